//! The calls that take keys, written once for every filter type.

#[cfg(feature = "rayon")]
mod parallel;
mod persist;

#[cfg(feature = "rayon")]
pub(crate) use parallel::TASK_KEYS;

use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;

use crate::raw::{Insert, Store};
use crate::{Hashed, Key, KeyKind, Provenance, Seed, Stats};

/// A filter of `K` keys over the store `S`. Name it by an alias, such as
/// [`Filter`](crate::Filter).
///
/// Share it between threads by reference or in an `Arc`. Inserts and queries never lock or read a
/// clock.
pub struct Keyed<K: ?Sized, S> {
    pub(crate) store: S,
    seed: Seed,
    pub(crate) provenance: Provenance,
    key: PhantomData<fn(&K)>,
}

impl<K: ?Sized, S> Keyed<K, S> {
    pub(crate) fn assemble(store: S, seed: Seed, provenance: Provenance) -> Self {
        Self {
            store,
            seed,
            provenance,
            key: PhantomData,
        }
    }

    /// What the filter's hash starts from.
    pub fn seed(&self) -> Seed {
        self.seed
    }

    /// Which data the filter holds, as given to the builder or recorded in its snapshot.
    pub fn label(&self) -> &str {
        &self.provenance.label
    }

    /// The label, and the position that the filter's snapshot recorded.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }
}

impl<K: Key + ?Sized, S> Keyed<K, S> {
    /// The store, which takes hashes made by [`KeyKind::hash`] with this filter's seed.
    pub fn raw(&self) -> &S {
        &self.store
    }

    /// [`raw`](Self::raw), for the calls that take `&mut`.
    pub fn raw_mut(&mut self) -> &mut S {
        &mut self.store
    }
}

impl<K: KeyKind + ?Sized, S> Keyed<K, S> {
    /// Hashes a key once, for use on several filters.
    #[inline]
    pub fn hash<'k>(&self, key: &'k K::Key) -> Hashed<'k, K> {
        Hashed::new(key, self.seed)
    }

    /// The hash function for the items of a batch.
    #[inline(always)]
    pub(crate) fn hasher<Q: Borrow<K::Key>>(&self) -> impl Fn(&Q) -> u64 + Copy + use<K, S, Q> {
        let seed = self.seed;
        #[inline(always)]
        move |key| K::hash(key.borrow(), seed)
    }
}

impl<K: KeyKind + ?Sized, S: Store> Keyed<K, S> {
    /// `false` if the key is certainly absent, and `true` if it may be present. Wait-free.
    #[inline(always)]
    #[must_use]
    pub fn contains(&self, key: &K::Key) -> bool {
        self.store.contains_hash(K::hash(key, self.seed))
    }

    /// [`contains`](Self::contains) for a key that is already hashed.
    #[inline]
    #[must_use]
    pub fn contains_hashed(&self, key: &Hashed<'_, K>) -> bool {
        self.store.contains_hash(key.under(self.seed))
    }

    /// Sets each answer as [`contains`](Self::contains) would, with the cache misses overlapped.
    ///
    /// # Panics
    ///
    /// If the two slices differ in length, as `copy_from_slice` does.
    #[inline]
    #[track_caller]
    pub fn contains_batch(&self, keys: &[impl Borrow<K::Key>], answers: &mut [bool]) {
        check_lengths(keys, answers);
        self.store.contains_hashes(keys, self.hasher(), answers);
    }

    /// The filter's size and state. This reads every word, so keep it off the hot path.
    pub fn stats(&self) -> Stats {
        self.store.stats()
    }
}

impl<K: KeyKind + ?Sized, S: Insert> Keyed<K, S> {
    /// Adds the key. Returns `true` if it is certainly new, and `false` if it was probably seen.
    ///
    /// Lock-free. Of the threads that race to insert one key, at most one gets `true`. A new key
    /// gets `false` at about the false-positive rate, so `false` is never a reason to skip writing
    /// the key elsewhere.
    #[inline(always)]
    pub fn insert(&self, key: &K::Key) -> bool {
        self.store.insert_hash(K::hash(key, self.seed))
    }

    /// [`insert`](Self::insert) for a key that is already hashed.
    #[inline]
    pub fn insert_hashed(&self, key: &Hashed<'_, K>) -> bool {
        self.store.insert_hash(key.under(self.seed))
    }

    /// Adds the keys in order, with the cache misses overlapped. Returns how many were new.
    #[inline]
    pub fn insert_batch(&self, keys: &[impl Borrow<K::Key>]) -> usize {
        let mut count = 0;
        self.store
            .insert_hashes(keys, self.hasher(), |_, new| count += usize::from(new));
        count
    }

    /// [`insert_batch`](Self::insert_batch) for a filter that is not shared yet. A fixed or growing
    /// filter then needs no atomic writes, and is several times as fast.
    #[inline]
    pub fn bulk_load(&mut self, keys: &[impl Borrow<K::Key>]) {
        self.store.bulk_load_hashes(keys, self.hasher(), |_, _| ());
    }

    /// [`insert_batch`](Self::insert_batch) that also reports whether each key was new.
    ///
    /// # Panics
    ///
    /// If the two slices differ in length, before any key is added.
    #[inline]
    #[track_caller]
    pub fn insert_batch_each(&self, keys: &[impl Borrow<K::Key>], new: &mut [bool]) -> usize {
        check_lengths(keys, new);
        self.store
            .insert_hashes(keys, self.hasher(), |index, is_new| new[index] = is_new);
        new.iter().filter(|&&is_new| is_new).count()
    }
}

/// An answer left unset would read as "absent".
#[inline]
#[track_caller]
pub(crate) fn check_lengths<Q, A>(keys: &[Q], answers: &[A]) {
    assert_eq!(
        keys.len(),
        answers.len(),
        "a batch needs one answer slot for each key"
    );
}

impl<K: ?Sized, S: fmt::Debug> fmt::Debug for Keyed<K, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The seed may be a secret.
        let mut fields = f.debug_struct("Keyed");
        fields
            .field("label", &self.label())
            .field("store", &self.store)
            .finish_non_exhaustive()
    }
}
