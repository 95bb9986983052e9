//! The fixed-size filter.

use crate::builder::Settings;
use crate::probe::{Exclusive, Shared};
use crate::raw::{Build, Insert, Persist, Store, Table};
use crate::snapshot::{Loaded, Parts};
use crate::{Backend, Builder, Error, Key, KeyKind, Keyed, Kind, Plan, Provenance, Seed, Stats};

/// A Bloom filter of fixed size, safe under any number of threads.
///
/// Its single-key and batch calls never allocate.
///
/// ```
/// use bloomgate::Filter;
///
/// let words = Filter::<str>::new(1_000, 0.001)?;
/// assert_eq!(words.insert_batch(&["apple", "pear", "apple"]), 2);
///
/// let mut answers = [false; 2];
/// words.contains_batch(&["pear", "quince"], &mut answers);
/// assert_eq!(answers, [true, false]);
/// # Ok::<(), bloomgate::Error>(())
/// ```
pub type Filter<K> = Keyed<K, Fixed>;

/// The store of a [`Filter`]: one table.
pub type Fixed = Table;

impl<K: KeyKind + ?Sized> Filter<K> {
    /// An empty filter that meets the false-positive `rate` up to `capacity` distinct keys.
    pub fn new(capacity: u64, rate: f64) -> Result<Self, Error> {
        Self::builder().capacity(capacity).rate(rate).build()
    }

    /// Chooses the layout, seed, label or a memory budget.
    pub fn builder() -> Builder<K, Fixed> {
        Builder::new(())
    }

    /// The filter's size and shape.
    pub fn plan(&self) -> &Plan {
        self.store.plan()
    }

    /// The instructions that the filter probes with.
    pub fn backend(&self) -> Backend {
        self.store.backend()
    }

    /// Adds every key of `other`, beside readers and writers. If the filters differ in seed, layout
    /// or size, the error names the field and nothing changes.
    pub fn union(&self, other: &Self) -> Result<(), Error> {
        self.check_seed(other)?;
        self.store.union(&other.store)
    }

    /// [`union`](Self::union) for a filter that is not shared yet, which needs no atomic writes and
    /// is faster.
    pub fn bulk_union(&mut self, other: &Self) -> Result<(), Error> {
        self.check_seed(other)?;
        self.store
            .combine(&other.store, |ours, theirs| ours | theirs)
    }

    /// Keeps the keys that both filters may hold, and fails as [`union`](Self::union) does.
    ///
    /// The result can have more false positives than a filter built from the common keys.
    pub fn intersect(&mut self, other: &Self) -> Result<(), Error> {
        self.check_seed(other)?;
        self.store
            .combine(&other.store, |ours, theirs| ours & theirs)?;
        self.provenance.position = None;
        Ok(())
    }

    /// Removes every key. It takes `&mut`, because a clear that raced an insert could lose it.
    pub fn clear(&mut self) {
        self.store.clear();
        self.provenance.position = None;
    }

    fn check_seed(&self, other: &Self) -> Result<(), Error> {
        Error::unless_equal("seed", self.seed().value(), other.seed().value())
    }
}

impl<K: Key + ?Sized> Filter<K> {
    /// A filter over bits that were set elsewhere, by keys of type `K` hashed with `seed`.
    pub fn from_raw(table: Table, seed: Seed, provenance: Provenance) -> Self {
        Self::assemble(table, seed, provenance)
    }
}

impl Store for Table {
    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        self.view().contains(hash)
    }

    #[inline]
    fn contains_hashes<Q>(&self, keys: &[Q], hash: impl Fn(&Q) -> u64, answers: &mut [bool]) {
        self.view()
            .contains_each(keys, hash, move |index, maybe| answers[index] = maybe);
    }

    fn stats(&self) -> Stats {
        Stats::of_words(self.plan(), self.words())
    }
}

impl Insert for Table {
    #[inline(always)]
    fn insert_hash(&self, hash: u64) -> bool {
        self.view().insert::<Shared>(hash)
    }

    #[inline]
    fn insert_hashes<Q>(
        &self,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        report: impl FnMut(usize, bool),
    ) {
        self.view().insert_each::<Shared, _>(keys, hash, report);
    }

    #[inline]
    fn bulk_load_hashes<Q>(
        &mut self,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        report: impl FnMut(usize, bool),
    ) {
        self.view().insert_each::<Exclusive, _>(keys, hash, report);
    }
}

impl Build for Table {
    type Options = ();

    fn build(settings: &Settings, (): ()) -> Result<Self, Error> {
        settings.table(settings.plan()?)
    }
}

impl Persist for Table {
    const KIND: Kind = Kind::Fixed;

    fn with_parts<R>(&self, write: impl FnOnce(Parts<'_>) -> R) -> R {
        let mut parts = Parts::default();
        parts.push_table(self);
        write(parts)
    }

    fn from_parts(loaded: &mut Loaded) -> Result<Self, Error> {
        loaded.table()
    }
}
