//! When to rotate: never sooner than a full period after the last rotation ended.

use std::time::Duration;

use super::Clock;
use super::clock::nanos;
use super::generations::Generations;
use super::scheme::Scheme;
use crate::Stats;
use crate::raw::{Store, Table};
use crate::sync::Ordering::Relaxed;
use crate::sync::{AtomicU64, Mutex, lock};

/// The part of [`Stats`] that only a sliding filter has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WindowStats {
    /// How long a key is certain to stay after its last insert.
    pub window: Duration,
    /// When it is gone, provided that rotations are on time.
    pub max_age: Duration,
    /// The slices that cover the window, if the filter is a ring.
    pub ring_slices: Option<u32>,
    /// Rotations so far.
    pub rotations: u64,
    /// Rotations since the filter was made or loaded that ended too late for `max_age` to hold.
    pub late_rotations: u64,
    /// How long the next rotation has been due, if that already makes it late, and otherwise zero.
    pub overdue: Duration,
    /// The generations or slices that hold more keys than they were sized for.
    pub overfull_slices: u32,
}

const COUNTING: u64 = u64::MAX;

pub(super) struct Window {
    generations: Generations,
    pub(super) scheme: Scheme,
    clock: Box<dyn Clock>,
    /// Held by a rotation or a save. Inserts and queries never take it.
    maintenance: Mutex<()>,
    /// The clock's reading, in nanoseconds, from which the next rotation may start. Written under
    /// `maintenance`; a reader without it gets a hint.
    due: AtomicU64,
    /// Unless this is [`COUNTING`], `due` is void, and this is the time to count from the clock's next
    /// reading above zero. Written under `maintenance`.
    owed: AtomicU64,
    late_rotations: AtomicU64,
}

impl Window {
    /// A restored window has `elapsed` nanoseconds of its period behind it.
    pub(super) fn new(
        generations: Generations,
        scheme: Scheme,
        clock: Box<dyn Clock>,
        elapsed: Option<u64>,
    ) -> Self {
        let now = nanos(clock.now());
        let left = scheme.period().saturating_sub(elapsed.unwrap_or(0));
        // A clock at zero has not been set yet, and its jump to the first event is not age.
        let unset = now == 0 && elapsed.is_some();
        Self {
            generations,
            scheme,
            clock,
            maintenance: Mutex::new(()),
            due: AtomicU64::new(now.saturating_add(left)),
            owed: AtomicU64::new(if unset { left } else { COUNTING }),
            late_rotations: AtomicU64::new(0),
        }
    }

    pub(super) fn until_due(&self) -> Duration {
        Duration::from_nanos(self.owed().unwrap_or_else(|| {
            self.due
                .load(Relaxed)
                .saturating_sub(nanos(self.clock.now()))
        }))
    }

    pub(super) fn rotate_if_due(&self) -> bool {
        if self.owed().is_none() && !self.is_due() {
            return false;
        }
        let _turn = lock(&self.maintenance);
        if let Some(owed) = self.owed() {
            self.start_counting(owed);
            return false;
        }
        // Another rotator may have had the turn first.
        if !self.is_due() {
            return false;
        }
        // A late rotation is never caught up: writers went on meanwhile, so the newest table has
        // taken every write only from the end of this one. That holds even if the clock panics.
        let was_due = self.due.load(Relaxed);
        self.owed.store(self.scheme.period(), Relaxed);
        self.generations.rotate();
        let ended = self.start_counting(self.scheme.period());
        if ended.saturating_sub(was_due) > self.scheme.slack() {
            self.late_rotations.fetch_add(1, Relaxed);
        }
        true
    }

    /// Makes the next rotation due `owed` from now, if the clock is set, and returns its reading.
    fn start_counting(&self, owed: u64) -> u64 {
        let now = nanos(self.clock.now());
        if now > 0 {
            self.due.store(now.saturating_add(owed), Relaxed);
            self.owed.store(COUNTING, Relaxed);
        }
        now
    }

    fn owed(&self) -> Option<u64> {
        Some(self.owed.load(Relaxed)).filter(|&owed| owed != COUNTING)
    }

    /// A clock at the end of its range has stopped, and must not make every call rotate.
    fn is_due(&self) -> bool {
        let due = self.due.load(Relaxed);
        due < u64::MAX && nanos(self.clock.now()) >= due
    }

    fn overdue(&self) -> Duration {
        let behind = nanos(self.clock.now()).saturating_sub(self.due.load(Relaxed));
        let late = behind > self.scheme.slack() && self.owed().is_none();
        Duration::from_nanos(if late { behind } else { 0 })
    }

    /// Holds off rotations while `work` runs, and tells it how much of the period has passed.
    pub(super) fn without_rotation<R>(&self, work: impl FnOnce(u64) -> R) -> R {
        let _turn = lock(&self.maintenance);
        work(self.scheme.period().saturating_sub(nanos(self.until_due())))
    }

    pub(super) fn stats(&self) -> Stats {
        let tables = self.generations.tables();
        let each: Vec<Stats> = self
            .generations
            .queried()
            .iter()
            .map(Table::stats)
            .collect();
        let (capacity, target_rate) = self.scheme.promise(tables[0].plan());
        let overfull_slices = each.iter().filter(|stats| stats.overfull).count() as u32;
        let window = Some(WindowStats {
            window: self.scheme.window(),
            max_age: self.scheme.max_age(),
            ring_slices: self.scheme.ring_slices(),
            rotations: self.generations.rotations(),
            late_rotations: self.late_rotations.load(Relaxed),
            overdue: self.overdue(),
            overfull_slices,
        });
        let bytes = tables[0].plan().bytes() * tables.len() as u64;
        Stats {
            bytes,
            capacity,
            target_rate,
            window,
            ..Stats::of_union(&each)
        }
    }
}
