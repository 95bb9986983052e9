//! What `check`, `add` and `info` need from a filter, wherever it is kept.

use anyhow::Result;

use crate::keys::{KeyType, Keys};
use crate::report::Report;

/// An opened filter that takes batches of keys and may fail.
///
/// Several threads call it at once, each with a few thousand keys of [`Opened::key_type`].
pub trait Opened: Sync {
    fn key_type(&self) -> KeyType;

    /// Sets `answers[i]` to whether key `i` may be present. An unknown answer is an error.
    fn contains(&self, keys: Keys<'_>, answers: &mut [bool]) -> Result<()>;

    /// Inserts the keys, and returns how many were certainly new.
    fn insert(&self, keys: Keys<'_>) -> Result<u64>;

    /// Makes the inserts last. Called once, and only when the whole input was good.
    fn commit(&self) -> Result<()>;

    /// The facts that `info` prints.
    fn describe(&self) -> Result<Report>;
}
