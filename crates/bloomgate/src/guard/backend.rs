//! What a guard needs from the filter behind it.

use std::borrow::Borrow;
use std::time::{Duration, Instant};

use super::Expiry;
use crate::raw::Store;
use crate::{KeyKind, Keyed};

/// What a filter knows about a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// No row with this key had committed when the probe began.
    Absent,
    /// The row may exist.
    Maybe,
    /// The filter cannot vouch for itself, so the database must be asked.
    Unknown,
}

impl Answer {
    /// The answer of a filter that is trusted.
    #[inline(always)]
    pub(super) fn of(maybe: bool) -> Self {
        match maybe {
            true => Self::Maybe,
            false => Self::Absent,
        }
    }
}

/// How a write ended. In every case it can commit nothing more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Its rows may exist.
    Ended,
    /// The database confirmed that it only changed rows that already existed.
    OnlyUpdated,
    /// Its rows may have committed after the [`Expiry`] deadline, so a filter that forgets must
    /// mark their keys again.
    Late,
}

/// Whether a filter's "absent" can be believed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trust {
    /// It holds every committed row.
    Trusted,
    /// It has not been loaded yet.
    #[default]
    NotLoaded,
    /// It was found to lack a row, and stays out of use until it is rebuilt.
    Distrusted,
    /// It cannot be reached or is catching up, which may pass without a rebuild.
    Unavailable,
}

/// The state of the filter behind a guard.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FilterStatus {
    /// Whether reads are being skipped and, if not, why.
    pub trust: Trust,
    /// The share of the filter's bits or slots in use, from 0 to 1.
    pub fill: f64,
    /// The memory that the filter takes.
    pub bytes: u64,
    /// The filter's label.
    pub label: String,
    /// The time since the filter was put in service.
    pub age: Option<Duration>,
    /// Whether it holds more keys than its target rate allows.
    pub overfull: bool,
}

impl FilterStatus {
    /// The status of a filter in this process that has served from `since` on.
    pub(super) fn of<K: KeyKind + ?Sized>(
        filter: &Keyed<K, impl Store>,
        trusted: bool,
        since: Instant,
    ) -> Self {
        let stats = filter.stats();
        Self {
            trust: match trusted {
                true => Trust::Trusted,
                false => Trust::Distrusted,
            },
            fill: stats.fill,
            bytes: stats.bytes,
            label: filter.label().to_owned(),
            age: Some(since.elapsed()),
            overfull: stats.overfull,
        }
    }
}

/// A filter that a [`Guard`](super::Guard) can stand on, in this process or elsewhere.
///
/// Probing and marking are in [`BlockingBackend`] and [`AsyncBackend`]; implement either or both.
/// Loading and rebuilding belong to the backend's own API. The methods here never wait on a
/// network, since a guard calls them from blocking and from async code.
///
/// # Contract
///
/// - Once `begin_write` has returned a ticket, no probe anywhere answers [`Answer::Absent`] for
///   its keys while their rows exist.
/// - The write may commit at any moment until its ticket is [settled](Self::settle), so a rebuild
///   that begins before then must take the keys from the ticket: its scan may miss them.
/// - A ticket that is dropped was never settled.
/// - When in doubt, a probe answers [`Answer::Unknown`].
pub trait Backend {
    /// The key of a row.
    type Key: ?Sized;
    /// Stands for a write that has been marked and may yet commit.
    type Ticket;
    /// Why marking failed.
    type Error;

    /// Learns that the ticket's write can commit nothing more.
    fn settle(&self, ticket: Self::Ticket, outcome: Outcome);

    /// Learns that the filter denied a row that exists. From now on every probe answers
    /// [`Answer::Unknown`], until a rebuild that begins after this call has finished.
    fn distrust(&self);

    /// The filter's state, as last known.
    fn status(&self) -> FilterStatus;

    /// For a filter that forgets keys, the terms that its window was [checked](Expiry::check)
    /// against.
    fn expiry(&self) -> Option<Expiry> {
        None
    }
}

/// A [`Backend`] for blocking code.
pub trait BlockingBackend: Backend {
    /// Looks up one key. A failure is [`Answer::Unknown`].
    fn probe(&self, key: &Self::Key) -> Answer;

    /// Looks up `keys[i]` into `answers[i]`, which arrives as [`Answer::Unknown`].
    fn probe_batch<Q: Borrow<Self::Key>>(&self, keys: &[Q], answers: &mut [Answer]);

    /// Marks the keys of a write that is about to run. After an error the write is not run.
    fn begin_write<Q: Borrow<Self::Key>>(&self, keys: &[Q]) -> Result<Self::Ticket, Self::Error>;
}

/// A [`Backend`] for async code, on any runtime.
pub trait AsyncBackend: Backend {
    /// As [`BlockingBackend::probe`].
    fn probe_async(&self, key: &Self::Key) -> impl Future<Output = Answer> + Send;

    /// As [`BlockingBackend::probe_batch`].
    fn probe_batch_async<Q: Borrow<Self::Key> + Sync>(
        &self,
        keys: &[Q],
        answers: &mut [Answer],
    ) -> impl Future<Output = ()> + Send;

    /// As [`BlockingBackend::begin_write`]. If the future is dropped, the write is not run.
    fn begin_write_async<Q: Borrow<Self::Key> + Sync>(
        &self,
        keys: &[Q],
    ) -> impl Future<Output = Result<Self::Ticket, Self::Error>> + Send;
}
