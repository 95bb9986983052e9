use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::sync::AtomicU64;
use crate::sync::Ordering::Relaxed;

/// The time that a [`SlidingFilter`](crate::SlidingFilter)'s window is measured in.
///
/// Only rotations, statistics and saves read it. A clock that stops or steps back delays expiry. One
/// that steps forward is believed, so do not use the wall clock. A clock that other threads move
/// must be written under a lock, by a read-modify-write or by a `SeqCst` store, so that an insert
/// cannot overtake the time that it happened at.
pub trait Clock: Send + Sync + 'static {
    /// The time since any fixed start, up to 584 years. Zero means that it is not set yet.
    fn now(&self) -> Duration;
}

/// The default: the system's monotonic clock, which setting the date does not move.
pub(super) struct Monotonic(pub(super) Instant);

impl Clock for Monotonic {
    fn now(&self) -> Duration {
        // Zero would say that the clock has not been set.
        self.0.elapsed() + Duration::from_nanos(1)
    }
}

/// A clock that moves only when told to, for event time and tests. Its clones share one time.
#[derive(Clone, Debug, Default)]
pub struct ManualClock(Arc<AtomicU64>);

impl ManualClock {
    /// A clock at zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves the clock forward by `step`.
    pub fn advance(&self, step: Duration) {
        let _ = self.0.fetch_update(Relaxed, Relaxed, |now| {
            Some(now.saturating_add(nanos(step)))
        });
    }

    /// Moves the clock to `time`, unless it is already later, as it is for an event out of order.
    pub fn advance_to(&self, time: Duration) {
        self.0.fetch_max(nanos(time), Relaxed);
    }
}

impl Clock for ManualClock {
    fn now(&self) -> Duration {
        Duration::from_nanos(self.0.load(Relaxed))
    }
}

pub(super) fn nanos(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
}
