//! A filter over a sliding window of time.

mod clock;
mod generations;
mod restore;
mod rotator;
mod scheme;
mod window;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clock::Monotonic;
pub use clock::{Clock, ManualClock};
use generations::Generations;
pub use restore::Restore;
use rotator::Rotator;
use scheme::Scheme;
use window::Window;
pub use window::WindowStats;

use crate::builder::Settings;
use crate::raw::{Build, Insert, Store};
use crate::words::Words;
use crate::{Builder, Error, KeyKind, Keyed, Stats};

/// A filter whose keys age out.
///
/// A key is present for at least the window after its last insert, whatever happens, and inserting
/// it again renews it. While rotations are on time it is gone by [`max_age`](Self::max_age). By
/// default a thread rotates the filter until it is dropped.
///
/// ```
/// use std::time::Duration;
/// use bloomgate::SlidingFilter;
///
/// let recent = SlidingFilter::<u64>::new(100_000, 0.01, Duration::from_secs(600))?;
/// assert!(recent.insert(&7));
/// assert!(recent.contains(&7));
/// # Ok::<(), bloomgate::Error>(())
/// ```
pub type SlidingFilter<K> = Keyed<K, Sliding>;

/// The store of a [`SlidingFilter`].
pub struct Sliding {
    generations: Generations,
    window: Arc<Window>,
    _rotator: Option<Rotator>,
}

/// The builder's settings that only a sliding filter has.
pub struct Options {
    window: Duration,
    ring_slices: Option<u32>,
    driver: Driver,
}

/// Who rotates, and by which clock.
#[derive(Default)]
enum Driver {
    #[default]
    OwnThread,
    Caller,
    CallerWith(Box<dyn Clock>),
}

impl Driver {
    fn hand_to_caller(&mut self) {
        if matches!(self, Self::OwnThread) {
            *self = Self::Caller;
        }
    }

    fn start(
        self,
        generations: Generations,
        scheme: Scheme,
        elapsed: Option<u64>,
    ) -> Result<Sliding, Error> {
        let own_thread = matches!(self, Self::OwnThread);
        let clock = match self {
            Self::OwnThread | Self::Caller => Box::new(Monotonic(Instant::now())),
            Self::CallerWith(clock) => clock,
        };
        let window = Arc::new(Window::new(generations.clone(), scheme, clock, elapsed));
        let rotator = own_thread
            .then(|| Rotator::start(Arc::clone(&window)))
            .transpose()?;
        Ok(Sliding {
            generations,
            window,
            _rotator: rotator,
        })
    }
}

impl<K: KeyKind + ?Sized> SlidingFilter<K> {
    /// An empty filter that meets the false-positive `rate` while no stretch of `window` brings
    /// more than `keys_per_window` distinct keys.
    pub fn new(keys_per_window: u64, rate: f64, window: Duration) -> Result<Self, Error> {
        Self::builder(window)
            .capacity(keys_per_window)
            .rate(rate)
            .build()
    }

    /// Chooses a ring, a clock or any setting of a [`Filter`](crate::Filter).
    pub fn builder(window: Duration) -> Builder<K, Sliding> {
        Builder::new(Options {
            window,
            ring_slices: None,
            driver: Driver::OwnThread,
        })
    }

    /// How long a key is certain to stay after its last insert.
    pub fn window(&self) -> Duration {
        self.store.window.scheme.window()
    }

    /// How long after its last insert a key is gone, while rotations are on time.
    pub fn max_age(&self) -> Duration {
        self.store.window.scheme.max_age()
    }

    /// Rotates once if a rotation is due, and returns whether it did. Any number of threads may
    /// call it at any time.
    ///
    /// A rotation clears a generation and waits for a save in progress, so keep it off request
    /// threads.
    pub fn rotate_if_due(&self) -> bool {
        self.store.window.rotate_if_due()
    }

    /// How many rotations have ended.
    pub fn rotations(&self) -> u64 {
        self.store.generations.rotations()
    }

    /// The time until [`rotate_if_due`](Self::rotate_if_due) next has work.
    pub fn until_rotation(&self) -> Duration {
        self.store.window.until_due()
    }
}

impl<K: ?Sized> Builder<K, Sliding> {
    /// Covers the window with a ring of 2 to 64 slices, for tighter expiry and less memory. A query
    /// then reads `slices + 1` cache lines.
    ///
    /// The capacity becomes distinct keys **per slice**, that is per `window / slices` of time: a
    /// key that repeats takes room in each slice that it is inserted in.
    pub fn ring(mut self, slices: u32) -> Self {
        self.options.ring_slices = Some(slices);
        self
    }

    /// Starts no thread. Keys then age out only through [`SlidingFilter::rotate_if_due`].
    pub fn manual(mut self) -> Self {
        self.options.driver.hand_to_caller();
        self
    }

    /// Measures the window by `clock`. This implies [`manual`](Self::manual).
    pub fn clock(mut self, clock: impl Clock) -> Self {
        self.options.driver = Driver::CallerWith(Box::new(clock));
        self
    }
}

impl Build for Sliding {
    type Options = Options;

    fn build(settings: &Settings, options: Options) -> Result<Self, Error> {
        let scheme = Scheme::new(options.window, options.ring_slices)?;
        let plan = scheme.plan(settings)?;
        // The system may grant each table and not have the memory for all, so ask for all first.
        Words::untouched(plan.words() * u64::from(scheme.generations()))?;
        let tables = (0..scheme.generations()).map(|_| settings.table(plan));
        options.driver.start(
            Generations::new(tables.collect::<Result<_, _>>()?, 0)?,
            scheme,
            None,
        )
    }
}

impl Store for Sliding {
    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        self.generations.contains(hash)
    }

    #[inline]
    fn contains_hashes<Q>(&self, keys: &[Q], hash: impl Fn(&Q) -> u64, answers: &mut [bool]) {
        self.generations.contains_each(keys, hash, answers);
    }

    fn stats(&self) -> Stats {
        self.window.stats()
    }
}

impl Insert for Sliding {
    #[inline(always)]
    fn insert_hash(&self, hash: u64) -> bool {
        self.generations.insert(hash)
    }

    #[inline]
    fn insert_hashes<Q>(
        &self,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        report: impl FnMut(usize, bool),
    ) {
        self.generations.insert_each(keys, hash, report);
    }
}

impl fmt::Debug for Sliding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sliding")
            .field("scheme", &self.window.scheme)
            .finish_non_exhaustive()
    }
}
