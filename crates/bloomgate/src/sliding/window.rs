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

pub(super) struct Window {
    generations: Generations,
    pub(super) scheme: Scheme,
    clock: Box<dyn Clock>,
    /// Held by a rotation or a save. Inserts and queries never take it.
    maintenance: Mutex<()>,
    /// The clock's reading, in nanoseconds, from which the next rotation may start. Written under
    /// `maintenance`; a reader without it gets a hint.
    due: AtomicU64,
    late_rotations: AtomicU64,
}

impl Window {
    /// `elapsed` is the part of the current period, in nanoseconds, that has already passed.
    pub(super) fn new(
        generations: Generations,
        scheme: Scheme,
        clock: Box<dyn Clock>,
        elapsed: u64,
    ) -> Self {
        let due = nanos(clock.now()).saturating_add(scheme.period().saturating_sub(elapsed));
        Self {
            generations,
            scheme,
            clock,
            maintenance: Mutex::new(()),
            due: AtomicU64::new(due),
            late_rotations: AtomicU64::new(0),
        }
    }

    pub(super) fn until_due(&self) -> Duration {
        Duration::from_nanos(self.due.load(Relaxed)).saturating_sub(self.clock.now())
    }

    pub(super) fn rotate_if_due(&self) -> bool {
        if !self.is_due() {
            return false;
        }
        let _turn = lock(&self.maintenance);
        // Another rotator may have had the turn first.
        if !self.is_due() {
            return false;
        }
        self.generations.rotate();
        // A late rotation is never caught up: writers went on meanwhile, so the newest table has
        // taken every write only from now on.
        let now = nanos(self.clock.now());
        if !self.overdue(now).is_zero() {
            self.late_rotations.fetch_add(1, Relaxed);
        }
        self.due
            .store(now.saturating_add(self.scheme.period()), Relaxed);
        true
    }

    /// A clock at the end of its range has stopped, and must not make every call rotate.
    fn is_due(&self) -> bool {
        let due = self.due.load(Relaxed);
        due < u64::MAX && nanos(self.clock.now()) >= due
    }

    fn overdue(&self, now: u64) -> Duration {
        let behind = now.saturating_sub(self.due.load(Relaxed));
        Duration::from_nanos(if behind > self.scheme.slack() {
            behind
        } else {
            0
        })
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
            overdue: self.overdue(nanos(self.clock.now())),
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
