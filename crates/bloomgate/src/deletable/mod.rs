//! The filter that deletes.

mod buckets;
mod sizing;
mod store;

use std::borrow::Borrow;

pub use store::Deletable;
use store::Step;

use crate::{Backend, Builder, Error, Hashed, KeyKind, Keyed};

/// A filter whose keys can be removed again, safe under any number of threads.
///
/// It stores a short fingerprint for each insert, so it counts: a key inserted twice is there until
/// it has been removed twice. All calls are lock-free, touch at most two cache lines per key, and
/// never hide a key that stays.
///
/// **Remove only what you inserted.** A key that was never stored can share its fingerprint with one
/// that was, and removing it erases that one. A [`Guard`](crate::guard::Guard) sees to this for the
/// rows of a database.
///
/// ```
/// use bloomgate::DeletableFilter;
///
/// let sessions = DeletableFilter::<u64>::new(1_000, 0.001)?;
/// sessions.insert(&7)?;
/// assert!(sessions.contains(&7));
/// sessions.remove(&7);
/// assert!(!sessions.contains(&7));
/// # Ok::<(), bloomgate::Error>(())
/// ```
pub type DeletableFilter<K> = Keyed<K, Deletable>;

/// Keys did not fit into a [`DeletableFilter`], and are not in it. Every stored key is still there.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the filter has no room for {} of the keys: it is past its capacity, or holds many copies of \
     one key",
    .refused.len()
)]
pub struct Full {
    refused: Vec<usize>,
}

impl Full {
    /// The positions in the batch of the keys that did not fit, in rising order. For a single
    /// insert this is `[0]`.
    pub fn refused(&self) -> &[usize] {
        &self.refused
    }

    fn unless_empty(refused: Vec<usize>) -> Result<(), Self> {
        if refused.is_empty() {
            return Ok(());
        }
        Err(Self { refused })
    }

    #[inline(always)]
    fn unless(fit: bool) -> Result<(), Self> {
        if fit {
            return Ok(());
        }
        Err(Self { refused: vec![0] })
    }
}

impl<K: KeyKind + ?Sized> DeletableFilter<K> {
    /// An empty filter that has room, and meets the false-positive `rate`, for up to `capacity` keys
    /// at a time.
    pub fn new(capacity: u64, rate: f64) -> Result<Self, Error> {
        Self::builder().capacity(capacity).rate(rate).build()
    }

    /// Chooses the seed, label or a memory budget.
    pub fn builder() -> Builder<K, Deletable> {
        Builder::new(())
    }

    /// The bits that are stored for each key.
    pub fn fingerprint_bits(&self) -> u32 {
        self.store.fingerprint_bits()
    }

    /// The instructions that the filter probes with.
    pub fn backend(&self) -> Backend {
        self.store.backend()
    }

    /// Adds the key, even if it seems to be there: that may be another key, about to be removed.
    #[inline(always)]
    pub fn insert(&self, key: &K::Key) -> Result<(), Full> {
        self.insert_hashed(&self.hash(key))
    }

    /// [`insert`](Self::insert) for a key that is already hashed.
    #[inline(always)]
    pub fn insert_hashed(&self, key: &Hashed<'_, K>) -> Result<(), Full> {
        Full::unless(self.store.try_insert_hash(key.under(self.seed())))
    }

    /// Adds every key that fits, with the cache misses overlapped. The error names the others.
    pub fn insert_batch(&self, keys: &[impl Borrow<K::Key>]) -> Result<(), Full> {
        Full::unless_empty(self.refused(keys, 0))
    }

    /// Inserts `keys`, which start at position `first` of their batch.
    fn refused(&self, keys: &[impl Borrow<K::Key>], first: usize) -> Vec<usize> {
        let mut refused = Vec::new();
        self.store
            .each(Step::Insert, keys, self.hasher(), |at, fit| {
                if !fit {
                    refused.push(first + at);
                }
            });
        refused
    }

    /// Undoes one successful insert of the key, which must have returned before this call.
    ///
    /// Returns `false`, and changes nothing, if the key is certainly absent. `true` does not prove
    /// that it was there.
    #[inline(always)]
    pub fn remove(&self, key: &K::Key) -> bool {
        self.remove_hashed(&self.hash(key))
    }

    /// [`remove`](Self::remove) for a key that is already hashed.
    #[inline(always)]
    pub fn remove_hashed(&self, key: &Hashed<'_, K>) -> bool {
        self.store.remove_hash(key.under(self.seed()))
    }

    /// [`remove`](Self::remove) for each key, with the cache misses overlapped. Returns how many
    /// were found.
    pub fn remove_batch(&self, keys: &[impl Borrow<K::Key>]) -> usize {
        let mut count = 0;
        let report = |_, found| count += usize::from(found);
        self.store.each(Step::Remove, keys, self.hasher(), report);
        count
    }
}

#[cfg(feature = "rayon")]
mod parallel {
    use rayon::prelude::*;

    use super::{Borrow, DeletableFilter, Full, KeyKind};
    use crate::keyed::TASK_KEYS;

    impl<K: KeyKind + ?Sized> DeletableFilter<K> {
        /// [`insert_batch`](Self::insert_batch) on the current rayon pool.
        pub fn par_insert(&self, keys: &[impl Borrow<K::Key> + Sync]) -> Result<(), Full> {
            let tasks = keys.par_chunks(TASK_KEYS).enumerate();
            let refused = tasks.flat_map_iter(|(task, keys)| self.refused(keys, task * TASK_KEYS));
            Full::unless_empty(refused.collect())
        }

        /// [`remove_batch`](Self::remove_batch) on the current rayon pool.
        pub fn par_remove(&self, keys: &[impl Borrow<K::Key> + Sync]) -> usize {
            let tasks = keys.par_chunks(TASK_KEYS);
            tasks.map(|keys| self.remove_batch(keys)).sum()
        }
    }
}
