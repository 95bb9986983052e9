use std::borrow::Borrow;
use std::fmt;

use bloomgate::Key;
use bloomgate::guard::{Answer, Backend, BlockingBackend, Expiry, FilterStatus, Outcome};

use super::RemoteFilter;
use crate::error::{Error, Result};
use crate::{Mirror, Reads, Ticket};

/// The blocking form of [`crate::Shared`]. Reads from a mirror never leave the calling thread.
pub struct Shared<K: ?Sized> {
    inner: crate::Shared<K>,
    filter: RemoteFilter<K>,
}

impl<K: Key + ?Sized> Shared<K> {
    /// See [`crate::Shared::new`].
    pub fn new(filter: RemoteFilter<K>, reads: Reads) -> Result<Self> {
        let inner = filter
            .runtime
            .block_on(crate::Shared::new(filter.inner.clone(), reads))?;
        Ok(Self { inner, filter })
    }

    /// See [`crate::Shared::expiring`].
    pub fn expiring(filter: RemoteFilter<K>, reads: Reads, expiry: Expiry) -> Result<Self> {
        let starting = crate::Shared::expiring(filter.inner.clone(), reads, expiry);
        Ok(Self {
            inner: filter.runtime.block_on(starting)?,
            filter,
        })
    }

    /// The filter, to rebuild or recover it.
    pub fn filter(&self) -> &RemoteFilter<K> {
        &self.filter
    }

    /// The mirror that reads look in, if they do.
    pub fn mirror(&self) -> Option<&Mirror<K>> {
        self.inner.mirror()
    }

    /// See [`crate::Shared::flush`].
    pub fn flush(&self) -> Result<()> {
        self.filter.runtime.block_on(self.inner.flush())
    }

    fn ask_server(&self, keys: &[impl Borrow<K>], answers: &mut [Answer]) {
        let hashes = self.filter.inner.hashes(keys);
        self.filter
            .runtime
            .block_on(self.inner.ask_server(&hashes, answers));
    }
}

impl<K: Key + ?Sized> Backend for Shared<K> {
    type Key = K;
    type Ticket = Ticket;
    type Error = Error;

    fn settle(&self, ticket: Ticket, outcome: Outcome) {
        self.inner.settle(ticket, outcome);
    }

    fn distrust(&self) {
        self.inner.distrust();
    }

    fn status(&self) -> FilterStatus {
        self.inner.status()
    }

    fn expiry(&self) -> Option<Expiry> {
        self.inner.expiry()
    }
}

impl<K: Key + ?Sized> BlockingBackend for Shared<K> {
    #[inline]
    fn probe(&self, key: &K) -> Answer {
        self.inner.probe_locally(key).unwrap_or_else(|| {
            let mut answer = [Answer::Unknown];
            self.ask_server(&[key], &mut answer);
            answer[0]
        })
    }

    fn probe_batch<Q: Borrow<K>>(&self, keys: &[Q], answers: &mut [Answer]) {
        if !self.inner.probe_batch_locally(keys, answers) {
            self.ask_server(keys, answers);
        }
    }

    fn begin_write<Q: Borrow<K>>(&self, keys: &[Q]) -> Result<Ticket> {
        self.filter
            .runtime
            .block_on(self.inner.mark(self.filter.inner.hashes(keys)))
    }
}

impl<K: ?Sized> fmt::Debug for Shared<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}
