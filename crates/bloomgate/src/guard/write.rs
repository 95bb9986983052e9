//! Guarded writes: mark the filter, run the write, and remember it until it is settled.

use std::borrow::Borrow;
use std::fmt;
use std::time::Instant;

use super::counters::Event;
use super::{AsyncBackend, Backend, BlockingBackend, Guard, Outcome, WriteError};

impl<B: BlockingBackend> Guard<B> {
    /// Marks the key, then runs `write`, which must include the commit.
    ///
    /// If `write` fails or panics, it is held in doubt until
    /// [`settle_failed_before`](Self::settle_failed_before) covers it.
    pub fn write<T, E>(
        &self,
        key: &B::Key,
        write: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, WriteError<B::Error, E>> {
        let pending = self.begin_write(&[key]).map_err(WriteError::Mark)?;
        pending.conclude(write())
    }

    /// Marks the keys of a transaction that the caller runs next, commit included.
    pub fn begin_write<Q: Borrow<B::Key>>(
        &self,
        keys: &[Q],
    ) -> Result<PendingWrite<'_, B>, B::Error> {
        let deadline = self.deadline();
        self.pending(deadline, self.backend.begin_write(keys))
    }
}

impl<B: AsyncBackend> Guard<B> {
    /// As [`write`](Self::write). A write whose future is dropped is held in doubt too.
    pub async fn write_async<T, E, F>(
        &self,
        key: &B::Key,
        write: impl FnOnce() -> F,
    ) -> Result<T, WriteError<B::Error, E>>
    where
        B::Key: Sync,
        F: Future<Output = Result<T, E>>,
    {
        let pending = self.begin_write_async(&[key]).await;
        let pending = pending.map_err(WriteError::Mark)?;
        pending.conclude(write().await)
    }

    /// As [`begin_write`](Self::begin_write).
    pub async fn begin_write_async<Q: Borrow<B::Key> + Sync>(
        &self,
        keys: &[Q],
    ) -> Result<PendingWrite<'_, B>, B::Error> {
        let deadline = self.deadline();
        self.pending(deadline, self.backend.begin_write_async(keys).await)
    }
}

impl<B: Backend> Guard<B> {
    /// Declares that no write which failed, panicked or was cancelled before `instant` can still
    /// commit, so rebuilds stop carrying their keys. Returns how many writes that settled.
    pub fn settle_failed_before(&self, instant: Instant) -> usize {
        let outcome = match self.backend.expiry() {
            Some(_) => Outcome::Late,
            None => Outcome::Ended,
        };
        let tickets = self.in_doubt.take_before(instant);
        let settled = tickets.len();
        for ticket in tickets {
            self.backend.settle(ticket, outcome);
        }
        settled
    }

    fn deadline(&self) -> Option<Instant> {
        let expiry = self.backend.expiry()?;
        Instant::now().checked_add(expiry.write_deadline)
    }

    fn pending(
        &self,
        deadline: Option<Instant>,
        marked: Result<B::Ticket, B::Error>,
    ) -> Result<PendingWrite<'_, B>, B::Error> {
        let ticket = marked.inspect_err(|_| self.counters.count(Event::RefusedWrite))?;
        self.counters.count(Event::Write);
        Ok(PendingWrite {
            guard: self,
            ticket: Some(ticket),
            deadline,
        })
    }
}

/// A write whose keys are marked and which may yet commit.
///
/// Call one of its methods once the database has answered. Dropping it holds the write in doubt
/// until [`Guard::settle_failed_before`] covers it.
#[must_use = "a write that is dropped stays in doubt"]
pub struct PendingWrite<'g, B: Backend> {
    guard: &'g Guard<B>,
    ticket: Option<B::Ticket>,
    deadline: Option<Instant>,
}

impl<B: Backend> PendingWrite<'_, B> {
    /// Over a sliding filter, the instant by which the write must commit.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// The database confirmed the commit.
    pub fn committed(self) {
        self.settle(Outcome::Ended);
    }

    /// The database confirmed the commit, and that every row already existed. A deletable filter
    /// takes back the copies that this write added.
    pub fn only_updated(self) {
        self.settle(Outcome::OnlyUpdated);
    }

    /// The database confirmed that the write did not commit and never will.
    pub fn rolled_back(self) {
        self.settle(Outcome::Ended);
    }

    fn conclude<T, E>(self, result: Result<T, E>) -> Result<T, WriteError<B::Error, E>> {
        let value = result.map_err(WriteError::Write)?;
        self.committed();
        Ok(value)
    }

    fn settle(mut self, mut outcome: Outcome) {
        if self.deadline.is_some_and(|due| Instant::now() > due) {
            self.guard.counters.count(Event::LateWrite);
            outcome = Outcome::Late;
        }
        if let Some(ticket) = self.ticket.take() {
            self.guard.backend.settle(ticket, outcome);
        }
    }
}

impl<B: Backend> Drop for PendingWrite<'_, B> {
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket.take() {
            self.guard.in_doubt.push(ticket);
        }
    }
}

impl<B: Backend> fmt::Debug for PendingWrite<'_, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PendingWrite")
            .field("deadline", &self.deadline)
            .finish_non_exhaustive()
    }
}
