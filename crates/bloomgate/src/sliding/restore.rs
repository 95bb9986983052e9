//! Snapshots of a sliding filter, which keep their keys' ages.

use std::io::Read;
use std::marker::PhantomData;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::clock::nanos;
use super::{Clock, Driver, Generations, Scheme, Sliding, SlidingFilter};
use crate::raw::Persist;
use crate::snapshot::{Loaded, Parts};
use crate::{Error, Key, Kind, SnapshotError};

/// Loads a [`SlidingFilter`] with other choices than [`load`](crate::Keyed::load) makes, which are
/// a thread of its own and no ageing on disk.
#[must_use]
pub struct Restore<K: ?Sized> {
    driver: Driver,
    ageing: Ageing,
    key: PhantomData<fn(&K)>,
}

/// How much keys have aged since the save.
#[derive(Clone, Copy)]
enum Ageing {
    By(Duration),
    ByWallClock,
}

const NO_AGEING: Ageing = Ageing::By(Duration::ZERO);

impl<K: Key + ?Sized> SlidingFilter<K> {
    /// Loads a snapshot with a clock of the caller's, or with its time on disk counted.
    pub fn restore() -> Restore<K> {
        Restore {
            driver: Driver::OwnThread,
            ageing: NO_AGEING,
            key: PhantomData,
        }
    }
}

impl<K: Key + ?Sized> Restore<K> {
    /// As [`Builder::manual`](crate::Builder::manual).
    pub fn manual(mut self) -> Self {
        self.driver.hand_to_caller();
        self
    }

    /// As [`Builder::clock`](crate::Builder::clock). If the clock is still at zero, the keys go on
    /// ageing from the first time that `rotate_if_due` finds it set.
    pub fn clock(self, clock: impl Clock) -> Self {
        Self {
            driver: Driver::CallerWith(Box::new(clock)),
            ..self
        }
    }

    /// Ages the keys by the wall-clock time since the save. If this machine's clock is ahead of the
    /// one that saved, keys leave early by that much.
    pub fn count_time_on_disk(self) -> Self {
        Self {
            ageing: Ageing::ByWallClock,
            ..self
        }
    }

    /// Ages the keys by a time that the caller knows has passed since the save.
    pub fn aged_by(self, time: Duration) -> Self {
        Self {
            ageing: Ageing::By(time),
            ..self
        }
    }

    /// Reads the snapshot at `path`.
    pub fn load(self, path: impl AsRef<Path>) -> Result<SlidingFilter<K>, Error> {
        SlidingFilter::load_with(path.as_ref(), |loaded| {
            restore(loaded, self.driver, self.ageing)
        })
    }

    /// Reads a snapshot from a stream.
    pub fn read_from(self, mut reader: impl Read) -> Result<SlidingFilter<K>, Error> {
        SlidingFilter::read_with(&mut reader, None, |loaded| {
            restore(loaded, self.driver, self.ageing)
        })
    }
}

impl Persist for Sliding {
    const KIND: Kind = Kind::Sliding;

    fn with_parts<R>(&self, write: impl FnOnce(Parts<'_>) -> R) -> R {
        let (scheme, generations) = (self.window.scheme, &self.generations);
        self.window.without_rotation(|elapsed| {
            let mut parts = Parts::default();
            parts.fields.extend([
                nanos(scheme.window()),
                scheme.ring_slices().unwrap_or(0).into(),
                generations.rotations(),
                elapsed,
                unix_nanos().unwrap_or(u64::MAX),
            ]);
            generations
                .tables()
                .iter()
                .for_each(|table| parts.push_table(table));
            write(parts)
        })
    }

    fn from_parts(loaded: &mut Loaded) -> Result<Self, Error> {
        restore(loaded, Driver::OwnThread, NO_AGEING)
    }
}

fn restore(loaded: &mut Loaded, driver: Driver, ageing: Ageing) -> Result<Sliding, Error> {
    let [window, slices, rotations, elapsed, saved_at] = loaded.fields()?;
    let slices = (slices > 0).then(|| slices.try_into().unwrap_or(u32::MAX));
    let scheme = Scheme::new(Duration::from_nanos(window), slices)?;
    if rotations > 1 << 60 || elapsed > scheme.period() {
        return Err(SnapshotError::Invalid("impossible state of the window").into());
    }
    let tables = (0..scheme.generations()).map(|_| loaded.table());
    let generations = Generations::new(tables.collect::<Result<_, _>>()?, rotations)?;

    let on_disk = match ageing {
        Ageing::By(time) => nanos(time),
        Ageing::ByWallClock => unix_nanos().unwrap_or(0).saturating_sub(saved_at),
    };
    // Here rotations may be caught up, because nothing was written since the save. `elapsed` stops
    // at one period, so a rotation that was late then counts as due at the save and no earlier.
    let elapsed = elapsed.saturating_add(on_disk);
    for _ in 0..(elapsed / scheme.period()).min(scheme.generations().into()) {
        generations.rotate();
    }
    driver.start(generations, scheme, Some(elapsed % scheme.period()))
}

fn unix_nanos() -> Option<u64> {
    SystemTime::now().duration_since(UNIX_EPOCH).ok().map(nanos)
}
