use std::io;

use crate::{Backend, SnapshotError};

/// Why a filter could not be made, combined, saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The false-positive rate is not a number between 0 and 1.
    #[error("the false-positive rate must be above 0 and below 1, not {0}")]
    InvalidRate(f64),

    /// A 64-bit hash collides more often than the rate allows.
    #[error(
        "a false-positive rate of {rate:e} is below what a 64-bit hash can deliver for {capacity} \
         keys; the lowest possible is {lowest:e}"
    )]
    RateTooLow {
        /// The rate asked for.
        rate: f64,
        /// The capacity asked for.
        capacity: u64,
        /// The lowest rate accepted at that capacity.
        lowest: f64,
    },

    /// The filter would be larger than the memory budget, or than
    /// [`Plan::MAX_BYTES`](crate::Plan::MAX_BYTES).
    #[error("the filter needs {needed} bytes, and the limit is {limit}")]
    TooLarge {
        /// The bytes that the filter would take.
        needed: u128,
        /// The bytes allowed.
        limit: u64,
    },

    /// The system refused the memory.
    #[error("could not allocate {bytes} bytes")]
    OutOfMemory {
        /// The bytes asked for.
        bytes: u64,
    },

    /// A setting is missing or out of range.
    #[error("{0}")]
    InvalidSetting(String),

    /// This CPU cannot run the backend.
    #[error("this CPU cannot run the {0} backend")]
    UnsupportedBackend(Backend),

    /// Two filters, or a filter and a snapshot, differ where they must agree.
    #[error("the {field} does not match: expected {expected}, found {found}")]
    Mismatch {
        /// What differs, such as `"seed"` or `"key type"`.
        field: &'static str,
        /// The value on this side.
        expected: String,
        /// The value on the other.
        found: String,
    },

    /// A handle runs one rebuild at a time.
    #[error("another rebuild is in progress")]
    RebuildInProgress,

    /// Keys did not fit into a deletable filter.
    #[error(transparent)]
    Full(#[from] crate::Full),

    /// The bytes are not a whole snapshot.
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),

    /// Reading, writing or starting a thread failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    /// Fails with [`Error::Mismatch`] unless the two values are equal.
    pub(crate) fn unless_equal<T>(field: &'static str, expected: T, found: T) -> Result<(), Self>
    where
        T: PartialEq + ToString,
    {
        if expected == found {
            return Ok(());
        }
        Err(Self::Mismatch {
            field,
            expected: expected.to_string(),
            found: found.to_string(),
        })
    }
}
