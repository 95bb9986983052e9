#![doc = include_str!("../../../../docs/guard.md")]

mod backend;
mod counters;
mod error;
mod expiry;
#[cfg(feature = "metrics")]
mod export;
mod in_process;
mod read;
mod stats;
mod write;

pub use backend::{Answer, AsyncBackend, Backend, BlockingBackend, FilterStatus, Outcome, Trust};
pub use error::{BatchError, GuardError, RebuildError, WriteError};
pub use expiry::Expiry;
pub use in_process::{Guardable, InProcess, Lasting, Rebuild};
pub use stats::GuardStats;
pub use write::PendingWrite;

use std::fmt;

use counters::Counters;
use write::InDoubt;

/// Stands in front of a database and answers "none" for keys that are certainly absent.
///
/// Share one guard between threads or tasks. See the [module documentation](self).
pub struct Guard<B: Backend> {
    backend: B,
    counters: Counters,
    in_doubt: InDoubt<B::Ticket>,
}

impl<B: Backend> Guard<B> {
    /// One in this many "absent" answers is audited, unless told otherwise.
    pub const DEFAULT_AUDIT: u32 = 1000;

    /// A guard over `backend`, with the default audit.
    pub fn new(backend: B) -> Self {
        Self {
            backend,
            counters: Counters::new(Self::DEFAULT_AUDIT),
            in_doubt: InDoubt::default(),
        }
    }

    /// Sends about one in `reads` of the "absent" answers to the loader anyway, to catch writes
    /// that bypass the guard. Zero turns the audit off. The counters restart.
    #[must_use]
    pub fn audit_one_in(mut self, reads: u32) -> Self {
        self.counters = Counters::new(reads);
        self
    }

    /// The filter behind this guard.
    pub fn backend(&self) -> &B {
        &self.backend
    }

    /// The counters so far and the filter's state. It may read the whole filter, so call it from
    /// a monitoring path.
    pub fn stats(&self) -> GuardStats {
        GuardStats::collect(&self.counters, self.in_doubt.len(), self.backend.status())
    }
}

impl<B: Backend> fmt::Debug for Guard<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guard").finish_non_exhaustive()
    }
}
