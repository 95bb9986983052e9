//! Guarded reads: ask the filter, and call the loader only if the row may exist.

use std::borrow::Borrow;

use super::counters::{Event, Tally};
use super::{Answer, AsyncBackend, Backend, BatchError, BlockingBackend, Guard};

/// Why a key goes to the loader.
#[derive(Clone, Copy)]
enum Reason {
    Maybe,
    Unknown,
    Audit,
}

/// The keys of a batch that go to the loader, by position.
struct Survivors {
    batch_len: usize,
    reasons: Vec<(usize, Reason)>,
}

/// A batch's rows, and the positions of those that the filter had denied.
type Placed<T> = (Vec<Option<T>>, Vec<usize>);

impl Survivors {
    fn keys<'k, Q>(&self, batch: &'k [Q]) -> Option<Vec<&'k Q>> {
        let keys = self.reasons.iter().map(|&(at, _)| &batch[at]);
        (!self.reasons.is_empty()).then(|| keys.collect())
    }
}

impl<B: BlockingBackend> Guard<B> {
    /// Returns `None` without calling `load` when the key is certainly absent, and otherwise what
    /// `load` returns. `load` is the caller's cache, then database.
    #[inline(always)]
    pub fn get<T, E>(
        &self,
        key: &B::Key,
        load: impl FnOnce() -> Result<Option<T>, E>,
    ) -> Result<Option<T>, E> {
        let Some(reason) = self.admit(self.backend.probe(key)) else {
            return Ok(None);
        };
        let row = load()?;
        if self.record(reason, row.is_some()) {
            self.probe_again(key);
        }
        Ok(row)
    }

    /// Reads many keys, and returns a result for each, in order.
    ///
    /// `load` gets only the keys that may exist, and must return a result for each of those, in
    /// order. It is not called when there are none.
    pub fn get_batch<'k, Q: Borrow<B::Key>, T, E>(
        &self,
        keys: &'k [Q],
        load: impl FnOnce(Vec<&'k Q>) -> Result<Vec<Option<T>>, E>,
    ) -> Result<Vec<Option<T>>, BatchError<E>> {
        let mut answers = vec![Answer::Unknown; keys.len()];
        self.backend.probe_batch(keys, &mut answers);
        let survivors = self.admit_batch(&answers);
        let loaded = survivors.keys(keys).map_or(Ok(Vec::new()), load);
        let (rows, denied) = self.place(survivors, loaded)?;
        for at in denied {
            self.probe_again(keys[at].borrow());
        }
        Ok(rows)
    }

    #[cold]
    fn probe_again(&self, key: &B::Key) {
        self.conclude_audit(self.backend.probe(key));
    }
}

impl<B: AsyncBackend> Guard<B> {
    /// As [`get`](Self::get), with an async loader.
    #[inline]
    pub async fn get_async<T, E, F>(
        &self,
        key: &B::Key,
        load: impl FnOnce() -> F,
    ) -> Result<Option<T>, E>
    where
        F: Future<Output = Result<Option<T>, E>>,
    {
        let Some(reason) = self.admit(self.backend.probe_async(key).await) else {
            return Ok(None);
        };
        let row = load().await?;
        if self.record(reason, row.is_some()) {
            self.conclude_audit(self.backend.probe_async(key).await);
        }
        Ok(row)
    }

    /// As [`get_batch`](Self::get_batch), with an async loader.
    pub async fn get_batch_async<'k, Q: Borrow<B::Key> + Sync, T, E, F>(
        &self,
        keys: &'k [Q],
        load: impl FnOnce(Vec<&'k Q>) -> F,
    ) -> Result<Vec<Option<T>>, BatchError<E>>
    where
        F: Future<Output = Result<Vec<Option<T>>, E>>,
    {
        let mut answers = vec![Answer::Unknown; keys.len()];
        self.backend.probe_batch_async(keys, &mut answers).await;
        let survivors = self.admit_batch(&answers);
        let loaded = match survivors.keys(keys) {
            Some(keys) => load(keys).await,
            None => Ok(Vec::new()),
        };
        let (rows, denied) = self.place(survivors, loaded)?;
        for at in denied {
            let answer = self.backend.probe_async(keys[at].borrow());
            self.conclude_audit(answer.await);
        }
        Ok(rows)
    }
}

impl<B: Backend> Guard<B> {
    /// Counts an answer. `None` means that the read is skipped.
    #[inline(always)]
    fn admit(&self, answer: Answer) -> Option<Reason> {
        self.admit_on(self.counters.tally(), answer)
    }

    #[inline(always)]
    fn admit_on(&self, tally: &Tally, answer: Answer) -> Option<Reason> {
        let (event, reason) = match answer {
            Answer::Absent => return (!self.counters.skip(tally)).then_some(Reason::Audit),
            Answer::Maybe => (Event::Passed, Reason::Maybe),
            Answer::Unknown => (Event::Unknown, Reason::Unknown),
        };
        tally.bump(event);
        Some(reason)
    }

    fn admit_batch(&self, answers: &[Answer]) -> Survivors {
        let tally = self.counters.tally();
        let admit = |(at, &answer)| Some((at, self.admit_on(tally, answer)?));
        Survivors {
            batch_len: answers.len(),
            reasons: answers.iter().enumerate().filter_map(admit).collect(),
        }
    }

    /// Counts what the loader found. True means that an audit found a row.
    fn record(&self, reason: Reason, found: bool) -> bool {
        match (reason, found) {
            (Reason::Maybe, true) => self.counters.count(Event::TruePositive),
            (Reason::Maybe, false) => self.counters.count(Event::FalsePositive),
            (Reason::Audit, true) => return true,
            (Reason::Audit, false) | (Reason::Unknown, _) => {}
        }
        false
    }

    fn place<T, E>(
        &self,
        survivors: Survivors,
        loaded: Result<Vec<Option<T>>, E>,
    ) -> Result<Placed<T>, BatchError<E>> {
        let loaded = loaded.map_err(BatchError::Load)?;
        let (asked, returned) = (survivors.reasons.len(), loaded.len());
        if asked != returned {
            return Err(BatchError::WrongCount { asked, returned });
        }
        let mut rows: Vec<_> = (0..survivors.batch_len).map(|_| None).collect();
        let mut denied = Vec::new();
        for ((at, reason), row) in survivors.reasons.into_iter().zip(loaded) {
            if self.record(reason, row.is_some()) {
                denied.push(at);
            }
            rows[at] = row;
        }
        Ok((rows, denied))
    }

    /// A guarded write may have landed between the first probe and the load. It marked the filter
    /// first, so only a second "absent" shows a bypass.
    fn conclude_audit(&self, second_probe: Answer) {
        if second_probe == Answer::Absent {
            self.report_bypass();
        }
    }

    pub(super) fn report_bypass(&self) {
        self.backend.distrust();
        self.counters.count(Event::Bypassed);
    }
}
