use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Runtime;

use super::Server;
use crate::error::Result;
use crate::valkeyprob::{Bitmap, Filter, Shape, Stats};

/// The blocking form of [`valkeyprob::Filter`](Filter).
#[derive(Clone, Debug)]
pub struct ValkeyprobFilter {
    inner: Filter,
    runtime: Arc<Runtime>,
}

impl ValkeyprobFilter {
    /// See [`Filter::plain`].
    pub fn plain(server: &Server, name: &str, shape: Shape) -> Result<Self> {
        let inner = Filter::plain(&server.inner, name, shape)?;
        Ok(Self {
            inner,
            runtime: server.runtime.clone(),
        })
    }

    /// See [`Filter::sliding`].
    pub fn sliding(server: &Server, name: &str, shape: Shape, window: Duration) -> Result<Self> {
        let inner = Filter::sliding(&server.inner, name, shape, window)?;
        Ok(Self {
            inner,
            runtime: server.runtime.clone(),
        })
    }

    /// The number of bits and of hashes.
    pub fn shape(&self) -> Shape {
        self.inner.shape()
    }

    /// See [`Filter::create`].
    pub fn create(&self) -> Result<()> {
        self.runtime.block_on(self.inner.create())
    }

    /// See [`Filter::insert`].
    pub fn insert(&self, key: impl AsRef<[u8]>) -> Result<bool> {
        self.runtime.block_on(self.inner.insert(key))
    }

    /// See [`Filter::insert_batch`].
    pub fn insert_batch(&self, keys: &[impl AsRef<[u8]>]) -> Result<u64> {
        self.runtime.block_on(self.inner.insert_batch(keys))
    }

    /// See [`Filter::contains`].
    pub fn contains(&self, key: impl AsRef<[u8]>) -> Result<bool> {
        self.runtime.block_on(self.inner.contains(key))
    }

    /// See [`Filter::contains_batch`].
    pub fn contains_batch(&self, keys: &[impl AsRef<[u8]>]) -> Result<Vec<bool>> {
        self.runtime.block_on(self.inner.contains_batch(keys))
    }

    /// See [`Filter::stats`].
    pub fn stats(&self) -> Result<Stats> {
        self.runtime.block_on(self.inner.stats())
    }

    /// See [`Filter::load`].
    pub fn load(&self) -> Result<Bitmap> {
        self.runtime.block_on(self.inner.load())
    }

    /// See [`Filter::union`].
    pub fn union(&self, bitmap: &Bitmap) -> Result<()> {
        self.runtime.block_on(self.inner.union(bitmap))
    }

    /// See [`Filter::replace`].
    pub fn replace(&self, bitmap: &Bitmap) -> Result<()> {
        self.runtime.block_on(self.inner.replace(bitmap))
    }

    /// See [`Filter::delete`].
    pub fn delete(&self) -> Result<()> {
        self.runtime.block_on(self.inner.delete())
    }
}
