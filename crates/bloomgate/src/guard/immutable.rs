//! The backend for rows that never change.

use std::borrow::Borrow;
use std::convert::Infallible;
use std::fmt;
use std::future::ready;
use std::time::Instant;

use super::{Answer, AsyncBackend, Backend, BlockingBackend, FilterStatus, GuardError, Outcome};
use crate::layers::CHUNK;
use crate::sync::AtomicBool;
use crate::sync::Ordering::Relaxed;
use crate::{FrozenFilter, Key};

/// A [`FrozenFilter`] for a [`Guard`](super::Guard) over rows that never change, such as those of
/// one immutable file.
///
/// It refuses every write. Once distrusted, it passes every read through for good.
pub struct Immutable<'a, K: ?Sized> {
    filter: FrozenFilter<'a, K>,
    trusted: AtomicBool,
    since: Instant,
}

impl<'a, K: Key + ?Sized> Immutable<'a, K> {
    /// Declares that `filter` holds the key of every row, and that no row will be added.
    ///
    /// A snapshot that records a position is refused: its table may have changed since.
    pub fn holding_every_row(filter: FrozenFilter<'a, K>) -> Result<Self, GuardError> {
        if filter.provenance().position.is_some() {
            return Err(GuardError::NotCaughtUp);
        }
        Ok(Self {
            filter,
            trusted: AtomicBool::new(true),
            since: Instant::now(),
        })
    }
}

impl<K: Key + ?Sized> Backend for Immutable<'_, K> {
    type Key = K;
    type Ticket = Infallible;
    type Error = GuardError;

    fn settle(&self, ticket: Infallible, _: Outcome) {
        match ticket {}
    }

    fn distrust(&self) {
        self.trusted.store(false, Relaxed);
    }

    fn status(&self) -> FilterStatus {
        FilterStatus::of(&self.filter, self.trusted.load(Relaxed), self.since)
    }
}

impl<K: Key + ?Sized> BlockingBackend for Immutable<'_, K> {
    #[inline(always)]
    fn probe(&self, key: &K) -> Answer {
        match self.trusted.load(Relaxed) {
            true => Answer::of(self.filter.contains(key)),
            false => Answer::Unknown,
        }
    }

    fn probe_batch<Q: Borrow<K>>(&self, keys: &[Q], answers: &mut [Answer]) {
        if !self.trusted.load(Relaxed) {
            return;
        }
        let mut found = [false; CHUNK];
        for (keys, answers) in keys.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
            let found = &mut found[..keys.len()];
            self.filter.contains_batch(keys, found);
            for (answer, maybe) in answers.iter_mut().zip(found) {
                *answer = Answer::of(*maybe);
            }
        }
    }

    fn begin_write<Q: Borrow<K>>(&self, _: &[Q]) -> Result<Infallible, GuardError> {
        Err(GuardError::ReadOnly)
    }
}

impl<K: Key + ?Sized> AsyncBackend for Immutable<'_, K> {
    #[inline(always)]
    fn probe_async(&self, key: &K) -> impl Future<Output = Answer> + Send {
        ready(self.probe(key))
    }

    fn probe_batch_async<Q: Borrow<K> + Sync>(
        &self,
        keys: &[Q],
        answers: &mut [Answer],
    ) -> impl Future<Output = ()> + Send {
        self.probe_batch(keys, answers);
        ready(())
    }

    fn begin_write_async<Q: Borrow<K> + Sync>(
        &self,
        keys: &[Q],
    ) -> impl Future<Output = Result<Infallible, GuardError>> + Send {
        ready(self.begin_write(keys))
    }
}

impl<K: ?Sized> fmt::Debug for Immutable<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Immutable").finish_non_exhaustive()
    }
}
