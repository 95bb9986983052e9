//! What `check`, `add` and `info` need from a filter, wherever it is kept.

use anyhow::Result;

use crate::keys::{KeyType, Keys};
use crate::parse::Batch;
use crate::report::Report;

/// An opened filter that takes batches of keys and may fail.
///
/// Several threads call it at once, each with up to some tens of thousands of keys (or none)
/// of [`Opened::key_type`].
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

    /// Its size and state in a few words, for the summary of `add`.
    fn summary(&self) -> Option<String> {
        None
    }
}

/// Whether each record's key may be present, in any of its spellings.
pub fn answers(
    batch: &Batch,
    contains: impl Fn(Keys<'_>, &mut [bool]) -> Result<()>,
) -> Result<Vec<bool>> {
    let ask = |keys: Keys<'_>| {
        let mut answers = vec![false; keys.len()];
        contains(keys, &mut answers).map(|()| answers)
    };
    let mut answers = ask(batch.keys())?;
    if let Some((keys, records)) = batch.respelled() {
        for (maybe, &record) in ask(keys)?.into_iter().zip(records) {
            answers[record] |= maybe;
        }
    }
    Ok(answers)
}
