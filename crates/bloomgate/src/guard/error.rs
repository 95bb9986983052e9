//! What can go wrong around a guard.

use std::time::Duration;

use super::Expiry;

/// A guard refused to load, rebuild, mark or save a filter.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GuardError {
    /// Only one rebuild or catch-up runs at a time.
    #[error("another rebuild is in progress")]
    RebuildInProgress,
    /// A rebuild was given a filter that already holds keys.
    #[error("a rebuild needs an empty filter; use `restore` to catch a snapshot up")]
    NotEmpty,
    /// A snapshot was not saved by a guard.
    #[error("the snapshot records no position to catch up from; rebuild from a scan instead")]
    NoPosition,
    /// A snapshot of a table that changes was offered as the filter of rows that never do.
    #[error(
        "the snapshot records a position, so it may lack later rows; catch it up with `restore`"
    )]
    NotCaughtUp,
    /// A frozen filter takes no key.
    #[error("the filter is frozen, and takes no writes")]
    ReadOnly,
    /// The guard has been distrusted, and a snapshot may date from between the bypass and the alarm.
    #[error("a write has bypassed the guard, so a snapshot may lack rows; rebuild from a scan")]
    Bypassed,
    /// The filter may lack rows, so a snapshot of it would too.
    #[error("the filter is not loaded, is distrusted or is too full to save; rebuild it first")]
    Incomplete,
    /// The sliding filter could forget the key of a live row.
    #[error(
        "a window of {window:?} does not cover a row lifetime of {:?} plus a write deadline of {:?}",
        expiry.row_lifetime,
        expiry.write_deadline
    )]
    WindowTooShort {
        /// The filter's window.
        window: Duration,
        /// The terms that it must cover.
        expiry: Expiry,
    },
    /// The snapshot could not be written.
    #[error(transparent)]
    Snapshot(#[from] crate::Error),
}

/// A rebuild or catch-up failed, and the guard goes on as it was.
#[derive(Debug, thiserror::Error)]
pub enum RebuildError<E> {
    /// It was refused before the scan.
    #[error(transparent)]
    Refused(#[from] GuardError),
    /// The caller's scan failed.
    #[error("the scan of the source failed")]
    Scan(#[source] E),
}

/// A guarded write failed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteError<M, E> {
    /// The filter could not be marked, so the write was not run.
    #[error("the filter could not be marked, so the write was not run")]
    Mark(#[source] M),
    /// The caller's write failed. The guard assumes that it may still commit.
    #[error(transparent)]
    Write(E),
}

/// A guarded batch read failed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BatchError<E> {
    /// The caller's loader failed.
    #[error(transparent)]
    Load(E),
    /// The loader's results cannot be matched to its keys.
    #[error("the loader returned {returned} results for {asked} keys; it must return one for each")]
    WrongCount {
        /// How many keys the loader was given.
        asked: usize,
        /// How many results it returned.
        returned: usize,
    },
}
