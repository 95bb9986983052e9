//! The filter that grows: a chain of ever larger tables, whose rates sum to the target.

mod chain;
mod insert;
mod policy;
mod tally;

use std::fmt;

use chain::Chain;
pub(crate) use policy::Policy;
use tally::Tally;

use crate::builder::{DEFAULT_RATE, Settings};
use crate::probe::View;
use crate::raw::{Build, Persist, Store, Table};
use crate::snapshot::{Loaded, Parts};
use crate::sync::AtomicU64;
use crate::{Backend, Builder, Error, KeyKind, Keyed, Kind, Plan, Stats, layers};

/// A Bloom filter for an unknown number of keys, safe under any number of threads.
///
/// It adds a larger layer whenever the newest fills up, and the target rate holds for all layers
/// together. Inserts and queries stay lock-free through growth, and repeated keys take no room. If
/// it cannot grow, it keeps every key and its [`Stats`] say that it is overfull.
///
/// ```
/// use bloomgate::GrowingFilter;
///
/// let seen = GrowingFilter::<u64>::new(1_000, 0.01)?;
/// seen.insert_batch(&Vec::from_iter(0..100_000));
/// assert!(seen.contains(&99_999));
/// assert!(seen.stats().estimated_rate < 0.01);
/// # Ok::<(), bloomgate::Error>(())
/// ```
pub type GrowingFilter<K> = Keyed<K, Growing>;

/// The store of a [`GrowingFilter`].
pub struct Growing {
    layers: Chain<Layer>,
    policy: Policy,
}

struct Layer {
    table: Table,
    tally: Tally,
    /// The next layer is due once the tally is above this.
    grow_after: AtomicU64,
}

impl Layer {
    fn new(table: Table, keys: u64) -> Self {
        Self {
            tally: Tally::new(table.plan().capacity(), keys),
            grow_after: AtomicU64::new(policy::keys_before_growth(table.plan())),
            table,
        }
    }

    #[inline(always)]
    fn view(&self) -> View<'_, AtomicU64> {
        self.table.view()
    }
}

impl<K: KeyKind + ?Sized> GrowingFilter<K> {
    /// An empty filter that meets the false-positive `rate` at every size, and first grows after
    /// `initial_capacity` distinct keys, or after 1,024 if that is more.
    pub fn new(initial_capacity: u64, rate: f64) -> Result<Self, Error> {
        let builder = Self::builder().capacity(initial_capacity);
        builder.rate(rate).build()
    }

    /// Chooses the layout, seed, label, [expansion](Builder::expansion) or a memory limit.
    ///
    /// Here [`capacity`](Builder::capacity) is the initial capacity and [`memory`](Builder::memory)
    /// the limit to growth. Both may be left out.
    pub fn builder() -> Builder<K, Growing> {
        Builder::new(2)
    }

    /// The size and shape of each layer, oldest first.
    pub fn plans(&self) -> Vec<Plan> {
        let tables = self.store.tables();
        tables.iter().map(|table| *table.plan()).collect()
    }

    /// How many times the keys of the layer before it each layer is sized for.
    pub fn expansion(&self) -> u64 {
        self.store.policy.expansion
    }

    /// The most memory that the layers may take together.
    pub fn memory_limit(&self) -> Option<u64> {
        Some(self.store.policy.memory_limit).filter(|&limit| limit != u64::MAX)
    }

    /// The instructions that the filter probes with.
    pub fn backend(&self) -> Backend {
        self.store.layers.newest().table.backend()
    }
}

impl<K: ?Sized> Builder<K, Growing> {
    /// Sizes each layer for `factor` times the keys of the one before, from 2 (the default) to
    /// 1,024. A higher factor makes fewer layers, so faster calls, and leaves more memory idle.
    pub fn expansion(mut self, factor: u64) -> Self {
        self.options = factor;
        self
    }
}

impl Growing {
    /// Newest first, so that the likeliest cache miss starts first.
    #[inline(always)]
    fn views(&self) -> impl Iterator<Item = View<'_, AtomicU64>> {
        self.layers.newest().and_older().map(Layer::view)
    }

    /// Oldest first.
    fn tables(&self) -> Vec<&Table> {
        let layers = self.layers.newest().and_older();
        let mut tables: Vec<_> = layers.map(|layer| &layer.table).collect();
        tables.reverse();
        tables
    }
}

impl Store for Growing {
    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        layers::contains(self.views(), hash)
    }

    #[inline]
    fn contains_hashes<Q>(&self, keys: &[Q], hash: impl Fn(&Q) -> u64, answers: &mut [bool]) {
        layers::in_chunks(keys, hash, |positions, hashes| {
            layers::contains_each(self.views(), hashes, &mut answers[positions]);
        });
    }

    fn stats(&self) -> Stats {
        let layers: Vec<_> = self.tables().into_iter().map(Table::stats).collect();
        Stats::of_layers(&layers, self.policy.rate)
    }
}

impl Build for Growing {
    /// The expansion.
    type Options = u64;

    fn build(settings: &Settings, expansion: u64) -> Result<Self, Error> {
        let policy = Policy {
            rate: settings.rate.unwrap_or(DEFAULT_RATE),
            expansion,
            memory_limit: settings.memory.unwrap_or(u64::MAX),
        };
        let capacity = settings.capacity.unwrap_or(0);
        let plan = policy.check()?.first(settings.layout, capacity)?;
        let first = Layer::new(settings.table(plan.with_salt(settings.salt))?, 0);
        Ok(Self {
            layers: Chain::new(first),
            policy,
        })
    }
}

impl Persist for Growing {
    const KIND: Kind = Kind::Growing;

    fn with_parts<R>(&self, write: impl FnOnce(Parts<'_>) -> R) -> R {
        let mut parts = Parts::default();
        parts.fields.extend(self.policy.to_fields());
        for table in self.tables() {
            parts.push_table(table);
        }
        write(parts)
    }

    fn from_parts(loaded: &mut Loaded) -> Result<Self, Error> {
        let policy = Policy::from_fields(loaded.fields()?)?;
        let next_layer = |loaded: &mut Loaded| {
            let table = loaded.table()?;
            // A stored count would lack the keys that were inserted while the bits were written.
            let keys = match loaded.has_section() {
                true => 0,
                false => table.stats().estimated_keys,
            };
            Ok::<_, Error>(Layer::new(table, keys))
        };
        let layers = Chain::new(next_layer(loaded)?);
        while loaded.has_section() {
            let newest = layers.newest();
            newest.attach(next_layer(loaded)?);
            newest.advance();
        }
        Ok(Self { layers, policy })
    }
}

impl fmt::Debug for Growing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Growing")
            .field("policy", &self.policy)
            .field("layers", &self.tables())
            .finish()
    }
}
