use std::marker::PhantomData;

use crate::raw::{Build, Table};
use crate::{Backend, Error, Keyed, Layout, Plan, Provenance, Seed};

/// The false-positive rate where none is given and none follows from the other settings.
pub(crate) const DEFAULT_RATE: f64 = 0.01;

/// Sets up a filter of any type. Each type's `builder` makes one.
///
/// Give a capacity, a memory budget or both. With a budget and no capacity, the filter gets the
/// highest capacity that fits. With both and no rate, it gets the lowest rate that fits.
///
/// ```
/// use bloomgate::{Filter, Seed};
///
/// let filter = Filter::<str>::builder().memory(1 << 20).rate(0.001).seed(Seed::random()).build()?;
/// assert!(filter.stats().capacity > 500_000);
/// # Ok::<(), bloomgate::Error>(())
/// ```
#[must_use]
pub struct Builder<K: ?Sized, S: Build> {
    settings: Settings,
    pub(crate) options: S::Options,
    seed: Seed,
    label: String,
    key: PhantomData<fn(&K)>,
}

/// The settings that every store shares.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub(crate) capacity: Option<u64>,
    pub(crate) rate: Option<f64>,
    pub(crate) memory: Option<u64>,
    pub(crate) layout: Layout,
    pub(crate) salt: u64,
    pub(crate) backend: Option<Backend>,
}

impl Settings {
    /// The plan of one table that meets these settings.
    pub(crate) fn plan(&self) -> Result<Plan, Error> {
        let (layout, rate) = (self.layout, self.rate.unwrap_or(DEFAULT_RATE));
        let plan = match (self.capacity, self.memory) {
            (Some(capacity), Some(bytes)) if self.rate.is_none() => {
                Plan::for_memory_and_capacity(layout, bytes, capacity)
            }
            (Some(capacity), limit) => {
                Plan::for_rate(layout, capacity, rate)?.within(limit.unwrap_or(u64::MAX))
            }
            (None, Some(bytes)) => Plan::for_memory(layout, bytes, rate),
            (None, None) => Err(Self::unsized_error()),
        };
        Ok(plan?.with_salt(self.salt))
    }

    pub(crate) fn unsized_error() -> Error {
        Error::InvalidSetting("a filter needs a capacity or a memory budget".into())
    }

    /// An empty table on the chosen backend.
    pub(crate) fn table(&self, plan: Plan) -> Result<Table, Error> {
        let mut table = Table::new(plan)?;
        self.backend
            .map_or(Ok(()), |backend| table.set_backend(backend))?;
        Ok(table)
    }
}

impl<K: ?Sized, S: Build> Builder<K, S> {
    pub(crate) fn new(options: S::Options) -> Self {
        let (settings, seed, label) = Default::default();
        Self {
            settings,
            options,
            seed,
            label,
            key: PhantomData,
        }
    }

    /// The distinct keys up to which the rate must hold.
    pub fn capacity(mut self, keys: u64) -> Self {
        self.settings.capacity = Some(keys);
        self
    }

    /// The target false-positive rate, above 0 and below 1. The default is 0.01.
    pub fn rate(mut self, rate: f64) -> Self {
        self.settings.rate = Some(rate);
        self
    }

    /// The most memory that the bits may take.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.settings.memory = Some(bytes);
        self
    }

    /// How a key's bits are spread. The default is [`Layout::Blocked`].
    pub fn layout(mut self, layout: Layout) -> Self {
        self.settings.layout = layout;
        self
    }

    /// What the hash starts from. The default is fixed, so that separate builds merge.
    pub fn seed(mut self, seed: Seed) -> Self {
        self.seed = seed;
        self
    }

    /// Places keys differently without changing their hashes. Filters of one size that share keys
    /// also share false positives, unless their salts differ. Only equal salts merge.
    pub fn salt(mut self, salt: u64) -> Self {
        self.settings.salt = salt;
        self
    }

    /// Sets a [`salt`](Self::salt) that no other filter has.
    pub fn random_salt(self) -> Self {
        self.salt(Seed::random().value())
    }

    /// Says which data the filter holds, and as of when. Snapshots record it.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.label = label.into();
        self
    }

    /// Forces a backend, for tests and benchmarks. The default is [`Backend::best`].
    pub fn backend(mut self, backend: Backend) -> Self {
        self.settings.backend = Some(backend);
        self
    }

    /// Checks the settings, then allocates the filter.
    pub fn build(self) -> Result<Keyed<K, S>, Error> {
        let provenance = Provenance {
            label: self.label,
            position: None,
        };
        provenance.check()?;
        Ok(Keyed::assemble(
            S::build(&self.settings, self.options)?,
            self.seed,
            provenance,
        ))
    }
}
