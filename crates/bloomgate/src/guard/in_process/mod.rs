//! The backend whose filter lives in this process.

mod deleting;
mod expiring;
mod generation;
mod ledger;
mod pins;
mod rebuild;
mod stores;

pub use rebuild::Rebuild;
pub use stores::{Guardable, Lasting};

use std::borrow::Borrow;
use std::convert::Infallible;
use std::fmt;
use std::future::ready;
use std::sync::Arc;

use super::{Answer, AsyncBackend, Backend, BlockingBackend, Expiry, FilterStatus, Outcome};
use crate::KeyKind;
use crate::layers::CHUNK;
use crate::raw::Fixed;
use crate::swap::Swap;
use crate::sync::{Mutex, MutexGuard, lock};
use expiring::Terms;
use generation::Generation;
use ledger::{Ledger, Ticket};

/// A filter of `K` keys in this process, for a [`Guard`](super::Guard). `S` is its type's store.
///
/// It starts with no filter, and passes every read through until the first
/// [rebuild](super::Guard::rebuild). Reads never wait. A write takes a lock for as long as it takes
/// to mark its keys.
pub struct InProcess<K: KeyKind<Key: ToOwned> + ?Sized, S = Fixed> {
    serving: Swap<Option<Arc<Generation<K, S>>>>,
    expiry: Option<Terms<K, S>>,
    /// Padded, so that writers do not take the readers' cache line.
    ledger: crossbeam_utils::CachePadded<Mutex<Ledger<K, S>>>,
}

impl<K: KeyKind<Key: ToOwned> + ?Sized, S: Lasting> InProcess<K, S> {
    /// Declares that this process makes every write to the table, all through this guard. A row
    /// that anything else inserts would be denied.
    pub fn sole_writer() -> Self {
        Self::new(None)
    }
}

impl<K: KeyKind<Key: ToOwned> + ?Sized, S: Guardable> InProcess<K, S> {
    fn new(expiry: Option<Terms<K, S>>) -> Self {
        Self {
            serving: Swap::new(None),
            expiry,
            ledger: Mutex::new(Ledger::new()).into(),
        }
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger<K, S>> {
        lock(&self.ledger)
    }
}

impl<K: KeyKind<Key: ToOwned> + ?Sized, S: Guardable> Backend for InProcess<K, S> {
    type Key = K::Key;
    type Ticket = Ticket;
    type Error = Infallible;

    fn settle(&self, ticket: Ticket, outcome: Outcome) {
        self.ledger().settle(ticket, outcome);
    }

    fn distrust(&self) {
        self.ledger().distrust();
    }

    fn status(&self) -> FilterStatus {
        let serving = (self.ledger().serving.as_ref())
            .map(|serving| (Arc::clone(&serving.generation), serving.since));
        serving.map_or_else(FilterStatus::default, |(generation, since)| {
            generation.status(since)
        })
    }

    fn expiry(&self) -> Option<Expiry> {
        Some(self.expiry.as_ref()?.expiry)
    }
}

impl<K: KeyKind<Key: ToOwned> + ?Sized, S: Guardable> BlockingBackend for InProcess<K, S> {
    #[inline(always)]
    fn probe(&self, key: &K::Key) -> Answer {
        self.serving.read(
            #[inline(always)]
            |serving| match serving {
                Some(generation) => generation.probe(key),
                None => Answer::Unknown,
            },
        )
    }

    fn probe_batch<Q: Borrow<K::Key>>(&self, keys: &[Q], answers: &mut [Answer]) {
        for (keys, answers) in keys.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
            self.serving.read(|serving| {
                if let Some(generation) = serving {
                    generation.probe_chunk(keys, answers);
                }
            });
        }
    }

    fn begin_write<Q: Borrow<K::Key>>(&self, keys: &[Q]) -> Result<Ticket, Infallible> {
        let keys = keys.iter().map(|key| key.borrow().to_owned()).collect();
        Ok(self.ledger().begin_write(keys))
    }
}

impl<K: KeyKind<Key: ToOwned> + ?Sized, S: Guardable> AsyncBackend for InProcess<K, S> {
    #[inline(always)]
    fn probe_async(&self, key: &K::Key) -> impl Future<Output = Answer> + Send {
        ready(self.probe(key))
    }

    fn probe_batch_async<Q: Borrow<K::Key> + Sync>(
        &self,
        keys: &[Q],
        answers: &mut [Answer],
    ) -> impl Future<Output = ()> + Send {
        self.probe_batch(keys, answers);
        ready(())
    }

    fn begin_write_async<Q: Borrow<K::Key> + Sync>(
        &self,
        keys: &[Q],
    ) -> impl Future<Output = Result<Ticket, Infallible>> + Send {
        ready(self.begin_write(keys))
    }
}

impl<K: KeyKind<Key: ToOwned> + ?Sized, S> fmt::Debug for InProcess<K, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InProcess").finish_non_exhaustive()
    }
}
