//! The filter whose bits are on the server.

use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use bloomgate::{Filter, Key, KeyKind, Provenance, Seed};

use crate::error::{Error, Result};
use crate::rotation::Rotator;
use crate::store::{self, Store};
use crate::{Description, FormerPrimary, Mirror, RemoteStats, Server, Settings};

/// A Bloom filter of `K` keys, plain or sliding, that every client of a server shares.
///
/// A query answers `Ok(false)` only when the key is certainly absent; an error means "unknown".
/// Clones are cheap. Handles follow rebuilds, rotations and recoveries by themselves.
pub struct RemoteFilter<K: ?Sized> {
    pub(crate) store: Arc<Store>,
    rotator: Arc<Rotator>,
    pub(crate) seed: Seed,
    waits: bool,
    key: PhantomData<fn(&K)>,
}

impl<K: Key + ?Sized> RemoteFilter<K> {
    /// Creates the filter, or opens it if it exists with the same settings. Other settings are an
    /// error that names the difference.
    ///
    /// A name that was flushed looks like one that never existed, so a new filter takes inserts
    /// but answers no query until it is [rebuilt](Self::begin_rebuild),
    /// [replaced](Self::replace) or [declared complete](Self::declare_complete), or until its
    /// window has passed. That makes this call safe at every start of a service.
    pub async fn create(server: &Server, name: &str, settings: &Settings) -> Result<Self> {
        let wanted = settings.to_manifest(K::type_name())?;
        let filter = Self::over(Store::create(server, name, wanted).await?)?;
        filter.keep_rotating().await;
        Ok(filter)
    }

    /// Opens an existing filter, whose key type must be `K`. It writes nothing.
    pub async fn open(server: &Server, name: &str) -> Result<Self> {
        Self::over(Store::open(server, name).await?)
    }

    fn over(store: Store) -> Result<Self> {
        let manifest = store.manifest();
        Error::unless_equal("key type", &K::type_name(), &manifest.key_type)?;
        Ok(Self {
            store: Arc::new(store),
            rotator: Arc::default(),
            seed: Seed::new(manifest.seed),
            waits: true,
            key: PhantomData,
        })
    }

    /// Vouches that the source has no key but those inserted since the filter was created, so
    /// that it starts to answer. It does nothing to a filter that answers already.
    ///
    /// Call it where the source is set up, never at each start of a service: after a flush it would
    /// vouch for an empty filter. It fails if the server shows that an earlier filter was lost.
    pub async fn declare_complete(&self) -> Result<()> {
        let (manifest, _) = self.store.refresh().await?;
        if let Some(first) = manifest.first() {
            match self.store.promote(&first, None).await {
                // Another client may have declared it too.
                Err(Error::Superseded(_)) => {}
                outcome => outcome?,
            }
        }
        match self.store.check_loaded(&self.store.manifest()) {
            Err(Error::NotLoaded(name)) => Err(Error::InvalidSetting(format!(
                "`{name}` has lost keys or is being rebuilt, so only a rebuild can complete it"
            ))),
            outcome => outcome.map(drop),
        }
    }

    /// This handle, with inserts that return without waiting for mirrors.
    ///
    /// A mirror may then deny a key for up to one lease after its insert has returned. Queries to
    /// the server never do.
    #[must_use]
    pub fn without_mirror_wait(self) -> Self {
        Self {
            waits: false,
            ..self
        }
    }

    /// Adds the key, and returns whether it was certainly new. When it returns, no client and no
    /// mirror denies the key.
    pub async fn insert(&self, key: &K) -> Result<bool> {
        Ok(self.insert_hashes(&[K::hash(key, self.seed)]).await? == 1)
    }

    /// Adds any number of keys with one wait for mirrors, and returns how many were certainly new.
    /// After an error, some may have been added.
    pub async fn insert_batch(&self, keys: &[impl Borrow<K>]) -> Result<usize> {
        self.insert_hashes(&self.hashes(keys)).await
    }

    async fn insert_hashes(&self, hashes: &[u64]) -> Result<usize> {
        if hashes.is_empty() {
            return Ok(0);
        }
        self.keep_rotating().await;
        let new = self.store.insert(hashes).await?;
        self.wait_as_writer().await;
        Ok(new)
    }

    /// Returns when every mirror that answers has the inserts that returned before the call. With
    /// [`without_mirror_wait`](Self::without_mirror_wait), this lets many calls share one wait.
    pub async fn wait_for_mirrors(&self) {
        self.store.outlast_leases().await;
    }

    /// `false` if the key is certainly absent, and `true` if it may be present.
    pub async fn contains(&self, key: &K) -> Result<bool> {
        Ok(self.store.contains(&[K::hash(key, self.seed)]).await? != [false])
    }

    /// [`contains`](Self::contains) for any number of keys, answered in order.
    pub async fn contains_batch(&self, keys: &[impl Borrow<K>]) -> Result<Vec<bool>> {
        self.store.contains(&self.hashes(keys)).await
    }

    /// A local copy, with every key whose insert returned before the call. Of a sliding filter,
    /// it is the table that queries read.
    pub async fn pull(&self) -> Result<Filter<K>> {
        let table = self.store.download().await?;
        let provenance = Provenance {
            label: self.description().label,
            position: None,
        };
        Ok(Filter::from_raw(table, self.seed, provenance))
    }

    /// Starts a copy in this process that follows the server.
    ///
    /// It returns when the mirror answers, or has found that it cannot yet.
    pub async fn mirror(&self) -> Result<Mirror<K>> {
        Mirror::start(self.store.detached()?).await
    }

    /// The filter's name.
    pub fn name(&self) -> &str {
        self.store.name()
    }

    /// The stored settings, as this handle last saw them.
    pub fn description(&self) -> Description {
        Description::of(&self.store.manifest())
    }

    /// The filter's state. The server reads every chunk, so this finds any damage, and fails on it.
    pub async fn stats(&self) -> Result<RemoteStats> {
        RemoteStats::read(&self.store).await
    }

    /// Rotates a sliding filter if a rotation is due.
    ///
    /// A handle that has created, written or recovered the filter does this by itself.
    pub async fn rotate_if_due(&self) -> Result<()> {
        self.store.rotate_if_due().await.map(drop)
    }

    /// Makes a filter whose state was lost or rolled back take inserts again. It does nothing to
    /// any other.
    ///
    /// A sliding filter answers again a window later. A plain one needs a rebuild, which begins
    /// with this call.
    pub async fn recover(&self, former: FormerPrimary) -> Result<()> {
        self.store.recover(former).await?;
        self.keep_rotating().await;
        Ok(())
    }

    /// Declares that no guarded write marked longer ago than `age` can still commit, so that
    /// rebuilds and rotations stop carrying the keys of processes that died. Returns how many it
    /// settled.
    pub async fn settle_writes_older_than(&self, age: Duration) -> Result<usize> {
        self.store.settle_older_than(age).await
    }

    pub(crate) fn hashes(&self, keys: &[impl Borrow<K>]) -> Vec<u64> {
        keys.iter()
            .map(|key| K::hash(key.borrow(), self.seed))
            .collect()
    }

    pub(crate) async fn keep_rotating(&self) {
        self.rotator.start(&self.store).await;
    }

    pub(crate) async fn wait_as_writer(&self) {
        if self.waits {
            self.wait_for_mirrors().await;
        }
    }
}

impl Server {
    /// Reads the settings of the filter with this name, whatever its key type and condition.
    pub async fn describe_filter(&self, name: &str) -> Result<Description> {
        Ok(Description::of(&Store::open(self, name).await?.manifest()))
    }

    /// Removes the filter with this name, or what remains of it, and returns whether there was any.
    pub async fn delete_filter(&self, name: &str, former: FormerPrimary) -> Result<bool> {
        store::delete(self, name, former).await
    }
}

impl<K: ?Sized> Clone for RemoteFilter<K> {
    fn clone(&self) -> Self {
        Self {
            store: self.store.clone(),
            rotator: self.rotator.clone(),
            ..*self
        }
    }
}

impl<K: ?Sized> fmt::Debug for RemoteFilter<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RemoteFilter")
            .field("server", self.store.server())
            .field("name", &self.store.name())
            .finish_non_exhaustive()
    }
}
