//! Skips database reads for keys that are certainly absent, and keeps the filter true to the
//! database through writes, failures and rebuilds. It is tied to no driver or runtime.
//!
//! ```
//! use std::collections::HashMap;
//! use std::convert::Infallible;
//!
//! use bloomgate::Filter;
//! use bloomgate::guard::{Guard, InProcess};
//!
//! let mut table = HashMap::from([(1, "ada")]);
//! let guard = Guard::new(InProcess::<u64>::sole_writer());
//! guard.rebuild(Filter::new(1_000, 0.01)?, |rebuild| {
//!     table.keys().for_each(|key| rebuild.add(key));
//!     Ok::<_, Infallible>(())
//! })?;
//!
//! guard.write(&2, || Ok::<_, Infallible>(table.insert(2, "bob")))?;
//! assert_eq!(guard.get(&2, || Ok::<_, Infallible>(table.get(&2)))?, Some(&"bob"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The manual's `docs/guard.md` covers failed writes, snapshots, the audit and the metrics.

mod backend;
mod counters;
mod error;
mod expiry;
#[cfg(feature = "metrics")]
mod export;
mod immutable;
mod in_doubt;
mod in_process;
mod read;
mod stats;
mod write;

pub use backend::{Answer, AsyncBackend, Backend, BlockingBackend, FilterStatus, Outcome, Trust};
pub use error::{BatchError, GuardError, RebuildError, WriteError};
pub use expiry::Expiry;
pub use immutable::Immutable;
pub use in_process::{Guardable, InProcess, Lasting, Rebuild};
pub use stats::GuardStats;
pub use write::PendingWrite;

use std::fmt;

use counters::Counters;
use in_doubt::InDoubt;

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
            in_doubt: InDoubt::new(),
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
