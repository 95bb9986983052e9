//! One key against many frozen filters.

use std::borrow::Borrow;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::hash::Hash;

use super::store::Layer;
use super::{Frozen, FrozenFilter};
use crate::batch::pipeline;
use crate::raw::Store;
use crate::swap::Swap;
use crate::sync::{Mutex, lock};
use crate::{Error, Key, KeyKind, Keyed, Provenance, Seed, Stats, layers};

/// From this many keys on, a batch is faster filter by filter than key by key.
const LONG_BATCH: usize = 128;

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
    list: Swap<List<N>>,
    /// Held while the list is copied, changed and put back.
    changing: Mutex<()>,
}

struct List<N> {
    members: Vec<(N, Frozen<'static>)>,
    /// Every member's layers with its position, side by side so that a query chases no pointer.
    layers: Vec<(usize, Layer<'static>)>,
}

impl<N> List<N> {
    fn new(members: Vec<(N, Frozen<'static>)>) -> Self {
        let mut layers = Vec::new();
        for (position, (_, filter)) in members.iter().enumerate() {
            layers.extend(filter.layers.iter().map(|layer| (position, layer.clone())));
        }
        Self { members, layers }
    }

    /// Passes `found` the position of each member that may hold the key, once and in order.
    #[inline]
    fn search(&self, hash: u64, mut found: impl FnMut(usize)) {
        let mut last = usize::MAX;
        pipeline(
            &self.layers,
            #[inline(always)]
            |(_, layer)| layer.view().prefetch(hash),
            #[inline(always)]
            |at, ()| {
                let (member, layer) = &self.layers[at];
                if layer.view().contains(hash) && *member != last {
                    last = *member;
                    found(last);
                }
            },
        );
    }

    /// Passes `found` the positions of each member and each key that it may hold. One member's keys
    /// come in order.
    fn search_each(&self, hashes: &[u64], mut found: impl FnMut(usize, usize)) {
        if hashes.len() < LONG_BATCH {
            for (key, &hash) in hashes.iter().enumerate() {
                self.search(hash, |member| found(member, key));
            }
            return;
        }
        let mut answers = vec![false; hashes.len()];
        for (member, (_, filter)) in self.members.iter().enumerate() {
            filter.contains_hashes(hashes, |&hash| hash, &mut answers);
            let keys = answers.iter().enumerate().filter(|(_, maybe)| **maybe);
            keys.for_each(|(key, _)| found(member, key));
        }
    }
}

impl<K: Key + ?Sized, N: Clone + Eq + Hash + Send + Sync> FrozenSet<K, N> {
    /// An empty set, for filters with the default seed.
    pub fn new() -> Self {
        Self::with_seed(Seed::default())
    }

    /// An empty set for filters with this seed. They must share one, for a key to be hashed once.
    pub fn with_seed(seed: Seed) -> Self {
        let store = Members {
            list: Swap::new(List::new(Vec::new())),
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
        self.store.list.read(|list| {
            let mut found = vec![Vec::new(); list.members.len()];
            list.search_each(&hashes, |member, key| found[member].push(key));
            let found = list.members.iter().zip(found);
            (found.filter(|(_, keys)| !keys.is_empty()))
                .map(|((name, _), keys)| (name.clone(), keys))
                .collect()
        })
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
        let refuse = |cause: &str| Err(Error::InvalidSetting(cause.into()));
        let mut added = Vec::new();
        for (name, filter) in add {
            Error::unless_equal("seed", self.seed().value(), filter.seed().value())?;
            added.push((name, filter.store));
        }
        let _changing = lock(&self.store.changing);
        let mut members = self.store.members();
        let mut remove: HashSet<&N> = remove.iter().collect();
        members.retain(|(name, _)| !remove.remove(name));
        if !remove.is_empty() {
            return refuse("the set has no filter of a name that is to be removed");
        }
        members.append(&mut added);
        let mut names = HashSet::new();
        if !members.iter().all(|(name, _)| names.insert(name)) {
            return refuse("the set would have two filters of one name");
        }
        self.store.list.replace(List::new(members));
        Ok(())
    }

    /// The names of all filters, in the order in which they were added.
    pub fn names(&self) -> Vec<N> {
        let members = self.store.members();
        members.into_iter().map(|(name, _)| name).collect()
    }

    /// The groups of filters that place keys alike, having one size and one salt.
    ///
    /// As far as such filters hold the same keys, they also have the same false positives. Filters
    /// from [`FrozenFilter::builder`] and [`FrozenFilter::from_keys`] are in no group.
    pub fn placed_alike(&self) -> Vec<Vec<N>> {
        let (mut groups, mut positions) = (Vec::<Vec<N>>::new(), HashMap::new());
        for (name, filter) in self.store.members() {
            let placement = (filter.plans[0].words(), filter.plans[0].salt());
            let position = *positions.entry(placement).or_insert_with(|| {
                groups.push(Vec::new());
                groups.len() - 1
            });
            groups[position].push(name);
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

impl<N: Clone + Send + Sync> Members<N> {
    /// A copy, for slow work that must not hold up a change.
    fn members(&self) -> Vec<(N, Frozen<'static>)> {
        self.list.read(|list| list.members.clone())
    }
}

impl<N: Clone + Send + Sync> Store for Members<N> {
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
        let members = self.members();
        let each: Vec<_> = members.iter().map(|(_, filter)| filter.stats()).collect();
        Stats::of_union(&each)
    }
}

impl<N: Clone + Send + Sync + fmt::Debug> fmt::Debug for Members<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.members()).finish()
    }
}
