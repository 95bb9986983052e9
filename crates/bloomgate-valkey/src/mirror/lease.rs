//! A table together with the time until which it may be believed.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;

use bloomgate::raw::Table;

/// Nanoseconds on a clock that goes on while the process is stopped or the machine suspended.
#[derive(Clone, Copy)]
pub(super) struct Moment(u64);

impl Moment {
    #[cfg(unix)]
    #[inline]
    pub fn now() -> Self {
        use rustix::time::{ClockId, clock_gettime};
        #[cfg(any(target_os = "linux", target_os = "android"))]
        let time = clock_gettime(ClockId::Boottime);
        #[cfg(not(any(target_os = "linux", target_os = "android")))]
        let time = clock_gettime(ClockId::Monotonic);
        Self(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
    }

    #[cfg(not(unix))]
    pub fn now() -> Self {
        use std::sync::LazyLock;
        use std::time::Instant;
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        Self(START.elapsed().as_nanos() as u64)
    }
}

pub(super) struct Leased {
    pub table: Table,
    expires: AtomicU64,
}

impl Leased {
    pub fn new(table: Table) -> Self {
        Self {
            table,
            expires: AtomicU64::new(0),
        }
    }

    /// Declares that the table has everything that the server held at `asked`.
    pub fn renew(&self, asked: Moment, lease: Duration) {
        // Release: pairs with `valid`, so a reader that sees this lease sees the bits set before it.
        self.expires
            .store(asked.0 + lease.as_nanos() as u64, Release);
    }

    /// The table, if it has every insert that has returned by now.
    #[inline]
    pub fn valid(&self) -> Option<&Table> {
        // Acquire: pairs with `renew`.
        let expires = self.expires.load(Acquire);
        (Moment::now().0 < expires).then_some(&self.table)
    }
}
