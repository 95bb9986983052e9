use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bloomgate::{Filter, Key, Plan};
use tokio::runtime::Runtime;

use super::Server;
use crate::error::Result;
use crate::{Description, FormerPrimary, Mirror, RemoteStats, Settings};

/// The blocking form of [`crate::RemoteFilter`].
pub struct RemoteFilter<K: ?Sized> {
    pub(super) inner: crate::RemoteFilter<K>,
    pub(super) runtime: Arc<Runtime>,
}

/// The blocking form of [`crate::Rebuild`].
#[must_use = "a rebuild changes nothing until it is published"]
pub struct Rebuild<K: ?Sized> {
    inner: crate::Rebuild<K>,
    runtime: Arc<Runtime>,
}

impl<K: Key + ?Sized> RemoteFilter<K> {
    /// See [`crate::RemoteFilter::create`].
    pub fn create(server: &Server, name: &str, settings: &Settings) -> Result<Self> {
        let inner =
            server
                .runtime
                .block_on(crate::RemoteFilter::create(&server.inner, name, settings))?;
        Ok(Self {
            inner,
            runtime: server.runtime.clone(),
        })
    }

    /// See [`crate::RemoteFilter::open`].
    pub fn open(server: &Server, name: &str) -> Result<Self> {
        let inner = server
            .runtime
            .block_on(crate::RemoteFilter::open(&server.inner, name))?;
        Ok(Self {
            inner,
            runtime: server.runtime.clone(),
        })
    }

    /// See [`crate::RemoteFilter::without_mirror_wait`].
    #[must_use]
    pub fn without_mirror_wait(self) -> Self {
        Self {
            inner: self.inner.without_mirror_wait(),
            ..self
        }
    }

    /// The filter's name.
    pub fn name(&self) -> &str {
        self.inner.name()
    }

    /// See [`crate::RemoteFilter::description`].
    pub fn description(&self) -> Description {
        self.inner.description()
    }

    /// See [`crate::RemoteFilter::declare_complete`].
    pub fn declare_complete(&self) -> Result<()> {
        self.runtime.block_on(self.inner.declare_complete())
    }

    /// See [`crate::RemoteFilter::declare_complete_with`].
    pub fn declare_complete_with(&self, local: &Filter<K>) -> Result<()> {
        self.runtime
            .block_on(self.inner.declare_complete_with(local))
    }

    /// See [`crate::RemoteFilter::insert`].
    pub fn insert(&self, key: &K) -> Result<bool> {
        self.runtime.block_on(self.inner.insert(key))
    }

    /// See [`crate::RemoteFilter::insert_batch`].
    pub fn insert_batch(&self, keys: &[impl Borrow<K>]) -> Result<usize> {
        self.runtime.block_on(self.inner.insert_batch(keys))
    }

    /// See [`crate::RemoteFilter::wait_for_mirrors`].
    pub fn wait_for_mirrors(&self) {
        self.runtime.block_on(self.inner.wait_for_mirrors());
    }

    /// See [`crate::RemoteFilter::contains`].
    pub fn contains(&self, key: &K) -> Result<bool> {
        self.runtime.block_on(self.inner.contains(key))
    }

    /// See [`crate::RemoteFilter::contains_batch`].
    pub fn contains_batch(&self, keys: &[impl Borrow<K>]) -> Result<Vec<bool>> {
        self.runtime.block_on(self.inner.contains_batch(keys))
    }

    /// See [`crate::RemoteFilter::pull`].
    pub fn pull(&self) -> Result<Filter<K>> {
        self.runtime.block_on(self.inner.pull())
    }

    /// See [`crate::RemoteFilter::mirror`].
    pub fn mirror(&self) -> Result<Mirror<K>> {
        self.runtime.block_on(self.inner.mirror())
    }

    /// See [`crate::RemoteFilter::stats`].
    pub fn stats(&self) -> Result<RemoteStats> {
        self.runtime.block_on(self.inner.stats())
    }

    /// See [`crate::RemoteFilter::rotate_if_due`].
    pub fn rotate_if_due(&self) -> Result<()> {
        self.runtime.block_on(self.inner.rotate_if_due())
    }

    /// See [`crate::RemoteFilter::recover`].
    pub fn recover(&self, former: FormerPrimary) -> Result<()> {
        self.runtime.block_on(self.inner.recover(former))
    }

    /// See [`crate::RemoteFilter::settle_writes_older_than`].
    pub fn settle_writes_older_than(&self, age: Duration) -> Result<usize> {
        self.runtime
            .block_on(self.inner.settle_writes_older_than(age))
    }

    /// See [`crate::RemoteFilter::replace`].
    pub fn replace(&self, local: &Filter<K>) -> Result<()> {
        self.runtime.block_on(self.inner.replace(local))
    }

    /// See [`crate::RemoteFilter::union`].
    pub fn union(&self, local: &Filter<K>) -> Result<()> {
        self.runtime.block_on(self.inner.union(local))
    }

    /// See [`crate::RemoteFilter::begin_rebuild`].
    pub fn begin_rebuild(&self, capacity: u64, rate: f64) -> Result<Rebuild<K>> {
        let inner = self
            .runtime
            .block_on(self.inner.begin_rebuild(capacity, rate))?;
        Ok(Rebuild {
            inner,
            runtime: self.runtime.clone(),
        })
    }

    /// See [`crate::RemoteFilter::begin_rebuild_with`].
    pub fn begin_rebuild_with(&self, plan: Plan) -> Result<Rebuild<K>> {
        let inner = self.runtime.block_on(self.inner.begin_rebuild_with(plan))?;
        Ok(Rebuild {
            inner,
            runtime: self.runtime.clone(),
        })
    }
}

impl<K: Key + ?Sized> Rebuild<K> {
    /// See [`crate::Rebuild::empty_filter`].
    pub fn empty_filter(&self) -> Result<Filter<K>> {
        self.inner.empty_filter()
    }

    /// See [`crate::Rebuild::publish`].
    pub fn publish(self, local: &Filter<K>) -> Result<()> {
        self.runtime.block_on(self.inner.publish(local))
    }

    /// See [`crate::Rebuild::abandon`].
    pub fn abandon(self) -> Result<()> {
        self.runtime.block_on(self.inner.abandon())
    }
}

impl<K: ?Sized> Clone for RemoteFilter<K> {
    fn clone(&self) -> Self {
        Self {
            inner: self.inner.clone(),
            runtime: self.runtime.clone(),
        }
    }
}

impl<K: ?Sized> fmt::Debug for RemoteFilter<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

impl<K: ?Sized> fmt::Debug for Rebuild<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}
