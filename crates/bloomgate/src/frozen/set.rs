//! One key against many frozen filters.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use super::FrozenFilter;
use super::list::List;
use crate::live::free_here;
use crate::raw::Store;
use crate::swap::Swap;
use crate::sync::{Mutex, lock};
use crate::{Error, Key, KeyKind, Keyed, Provenance, Seed, Stats, layers};

/// Frozen filters of any sizes, each under a name of type `N`, that are queried together.
///
/// A query hashes its key once, and overlaps the cache misses of all filters. It never waits, and
/// sees the set as it was before or after each change, never in between.
///
/// ```
/// use bloomgate::{FrozenFilter, FrozenSet};
///
/// let files = FrozenSet::<str, u32>::new();
/// files.add(1, FrozenFilter::from_keys(&["apple", "pear"], 1e-9)?)?;
/// files.add(2, FrozenFilter::from_keys(&["pear", "quince"], 1e-9)?)?;
/// assert_eq!(files.candidates("pear"), [1, 2]);
/// assert_eq!(files.candidates("quince"), [2]);
/// # Ok::<(), bloomgate::Error>(())
/// ```
pub type FrozenSet<K, N> = Keyed<K, Members<N>>;

/// The store of a [`FrozenSet`]. It may hold a key if any of its filters may.
pub struct Members<N> {
    list: Swap<Arc<List<N>>>,
    /// Held while the list is copied, changed and put back.
    changing: Mutex<()>,
}

impl<K: Key + ?Sized, N: Clone + Eq + Hash + Send + Sync> FrozenSet<K, N> {
    /// An empty set, for filters with the default seed.
    pub fn new() -> Self {
        Self::with_seed(Seed::default())
    }

    /// An empty set for filters with this seed. They must share one, for a key to be hashed once.
    pub fn with_seed(seed: Seed) -> Self {
        let store = Members {
            list: Swap::new(Arc::new(List::new(Vec::new()))),
            changing: Mutex::new(()),
        };
        Self::assemble(store, seed, Provenance::default())
    }

    /// The names of the filters that may hold the key, in the order in which they were added.
    #[inline]
    #[must_use]
    pub fn candidates(&self, key: &K) -> Vec<N> {
        let mut names = Vec::new();
        self.candidates_into(key, &mut names);
        names
    }

    /// [`candidates`](Self::candidates) into a vector that can be used again. It is cleared first.
    #[inline]
    pub fn candidates_into(&self, key: &K, names: &mut Vec<N>) {
        let hash = K::hash(key, self.seed());
        names.clear();
        self.store.list.read(|list| {
            list.search(hash, |member| names.push(list.members[member].0.clone()));
        });
    }

    /// Each filter that may hold any of the keys, with the positions of those keys in rising order.
    /// So each file needs to be opened only once.
    #[must_use]
    pub fn candidates_batch(&self, keys: &[impl Borrow<K>]) -> Vec<(N, Vec<usize>)> {
        let hashes: Vec<u64> = keys.iter().map(self.hasher()).collect();
        let list = self.store.list();
        let mut found = vec![Vec::new(); list.members.len()];
        list.search_each(&hashes, |member, key| found[member].push(key));
        let found = list.members.iter().zip(found);
        (found.filter(|(_, keys)| !keys.is_empty()))
            .map(|((name, _), keys)| (name.clone(), keys))
            .collect()
    }

    /// Adds one filter. See [`replace`](Self::replace).
    pub fn add(&self, name: N, filter: FrozenFilter<'static, K>) -> Result<(), Error> {
        self.replace(&[], [(name, filter)])
    }

    /// Removes one filter, and returns whether it was there. See [`replace`](Self::replace).
    pub fn remove(&self, name: &N) -> bool {
        self.replace(std::slice::from_ref(name), []).is_ok()
    }

    /// Removes some filters and adds others in one step, as a compaction must: no query finds a key
    /// in neither the old files nor the new.
    ///
    /// This thread waits for the queries still in the old filters, and has let go of those by the
    /// time this returns. The work grows with the size of the set, so add many filters in one call.
    ///
    /// Nothing changes if a name to remove is not in the set, a name would be there twice, or a
    /// filter has another seed than the set.
    pub fn replace(
        &self,
        remove: &[N],
        add: impl IntoIterator<Item = (N, FrozenFilter<'static, K>)>,
    ) -> Result<(), Error> {
        let mut added = Vec::new();
        for (name, filter) in add {
            Error::unless_equal("seed", self.seed().value(), filter.seed().value())?;
            added.push((name, filter.store));
        }
        let changing = lock(&self.store.changing);
        let list = self.store.list().changed(remove, &added)?;
        let old = self.store.list.replace(Arc::new(list));
        // The destructor of a name, or of a filter's bytes, may change the set itself.
        drop(changing);
        free_here(old);
        Ok(())
    }

    /// The names of all filters, in the order in which they were added.
    pub fn names(&self) -> Vec<N> {
        let list = self.store.list();
        list.members.iter().map(|(name, _)| name.clone()).collect()
    }

    /// The groups of filters that place keys alike, having one size and one salt.
    ///
    /// As far as such filters hold the same keys, they also have the same false positives. Filters
    /// from [`FrozenFilter::builder`] and [`FrozenFilter::from_keys`] are in no group.
    pub fn placed_alike(&self) -> Vec<Vec<N>> {
        let (mut groups, mut positions) = (Vec::<Vec<N>>::new(), HashMap::new());
        for (name, filter) in &self.store.list().members {
            let placement = (filter.plans[0].words(), filter.plans[0].salt());
            let position = *positions.entry(placement).or_insert_with(|| {
                groups.push(Vec::new());
                groups.len() - 1
            });
            groups[position].push(name.clone());
        }
        groups.retain(|group| group.len() > 1);
        groups
    }
}

impl<K: Key + ?Sized, N: Clone + Eq + Hash + Send + Sync> Default for FrozenSet<K, N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<N: Send + Sync> Members<N> {
    /// For slow work, which must not stay pinned.
    fn list(&self) -> Arc<List<N>> {
        self.list.read(Arc::clone)
    }
}

impl<N: Send + Sync> Store for Members<N> {
    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        let mut maybe = false;
        self.list.read(|list| list.search(hash, |_| maybe = true));
        maybe
    }

    fn contains_hashes<Q>(&self, keys: &[Q], hash: impl Fn(&Q) -> u64, answers: &mut [bool]) {
        layers::in_chunks(keys, hash, |positions, hashes| {
            let answers = &mut answers[positions];
            answers.fill(false);
            (self.list).read(|list| list.search_each(hashes, |_, key| answers[key] = true));
        });
    }

    /// Sums over the filters. The rates are the chances that any filter says "maybe".
    fn stats(&self) -> Stats {
        let list = self.list();
        let each: Vec<_> = list
            .members
            .iter()
            .map(|(_, filter)| filter.stats())
            .collect();
        Stats::of_union(&each)
    }
}

impl<N: Send + Sync + fmt::Debug> fmt::Debug for Members<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(&self.list().members).finish()
    }
}
