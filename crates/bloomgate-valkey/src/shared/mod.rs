//! A remote filter as the backend of a guard.

mod keeper;
mod watcher;

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use bloomgate::Key;
use bloomgate::guard::{Answer, AsyncBackend, Backend, Expiry, FilterStatus, Outcome, Trust};
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::sync::oneshot;

use crate::error::{Error, Result};
use crate::store::{ROUND_KEYS, random_id};
use crate::{Mirror, RemoteFilter};
use keeper::{Books, Keeper, Marked, Message, lock};

/// Where a guard's reads look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    /// In a [`Mirror`], at memory speed.
    Mirror,
    /// On the server, at one round trip each and with no local memory.
    Server,
}

/// The [`Backend`] of a guard whose filter every server of a fleet shares.
///
/// A guarded write is recorded on the server until it is settled, so a rebuild by any client keeps
/// its keys. A task on the current runtime settles writes in the background.
pub struct Shared<K: ?Sized> {
    filter: RemoteFilter<K>,
    mirror: Option<Mirror<K>>,
    expiry: Option<Expiry>,
    books: Arc<Books>,
    keeper: UnboundedSender<Message>,
}

/// Stands for a write that is recorded on the server and may yet commit.
#[derive(Debug)]
pub struct Ticket {
    records: Vec<u64>,
}

impl<K: Key + ?Sized> Shared<K> {
    /// A backend over a plain filter.
    pub async fn new(filter: RemoteFilter<K>, reads: Reads) -> Result<Self> {
        if filter.description().window.is_some() {
            let name = filter.name();
            let problem = format!("`{name}` forgets keys, so its guard needs the rows' expiry");
            return Err(Error::InvalidSetting(problem));
        }
        Self::start(filter, reads, None).await
    }

    /// A backend over a sliding filter, whose window must cover the `expiry`.
    pub async fn expiring(filter: RemoteFilter<K>, reads: Reads, expiry: Expiry) -> Result<Self> {
        if let Some(window) = filter.description().window {
            expiry
                .check(window)
                .map_err(|error| Error::InvalidSetting(error.to_string()))?;
        }
        Self::start(filter, reads, Some(expiry)).await
    }

    async fn start(filter: RemoteFilter<K>, reads: Reads, expiry: Option<Expiry>) -> Result<Self> {
        filter.keep_rotating().await;
        let mirror = match reads {
            Reads::Mirror => Some(filter.mirror().await?),
            Reads::Server => None,
        };
        let books = Arc::new(Books::default());
        books.count_wanted.store(true, Relaxed);
        let keeper = Keeper::new(filter.store.clone(), books.clone()).await;
        let (sender, messages) = mpsc::unbounded_channel();
        tokio::spawn(keeper.run(messages));
        Ok(Self {
            filter,
            mirror,
            expiry,
            books,
            keeper: sender,
        })
    }

    /// The filter, to rebuild or recover it.
    pub fn filter(&self) -> &RemoteFilter<K> {
        &self.filter
    }

    /// The mirror that reads look in, if they do.
    pub fn mirror(&self) -> Option<&Mirror<K>> {
        self.mirror.as_ref()
    }

    /// Returns when the server knows of every write settled so far. Call it before the process
    /// exits, or rebuilds will go on carrying those keys.
    pub async fn flush(&self) -> Result<()> {
        let (done, outcome) = oneshot::channel();
        self.tell(Message::Flush(done));
        outcome
            .await
            .map_err(|_| std::io::Error::other("the backend's runtime has shut down"))?
    }

    /// Whether a probe may believe the filter.
    fn believed(&self) -> bool {
        // Acquire: pairs with the keeper's Release, made once the server has stopped answering.
        self.books.untold_distrust.load(Acquire) == 0
    }

    /// The answer, unless only the server can give it.
    #[inline]
    pub(crate) fn probe_locally(&self, key: &K) -> Option<Answer> {
        if !self.believed() {
            return Some(Answer::Unknown);
        }
        self.mirror.as_ref().map(|mirror| mirror.contains(key))
    }

    /// Returns whether the answers are final.
    pub(crate) fn probe_batch_locally(
        &self,
        keys: &[impl Borrow<K>],
        answers: &mut [Answer],
    ) -> bool {
        match &self.mirror {
            _ if !self.believed() => answers.fill(Answer::Unknown),
            Some(mirror) => mirror.contains_batch(keys, answers),
            None => return false,
        }
        true
    }

    pub(crate) async fn ask_server(&self, hashes: &[u64], answers: &mut [Answer]) {
        answers.fill(Answer::Unknown);
        let found = self.filter.store.contains(hashes).await.unwrap_or_default();
        for (answer, maybe) in answers.iter_mut().zip(found) {
            *answer = crate::mirror::answer(maybe);
        }
    }

    pub(crate) async fn mark(&self, hashes: Vec<u64>) -> Result<Ticket> {
        let mut attempt = Attempt {
            backend: self,
            records: Vec::new(),
        };
        for round in hashes.chunks(ROUND_KEYS) {
            let id = random_id();
            attempt.records.push(id);
            let incarnation = self.filter.store.mark(round, Some(id)).await?.incarnation;
            self.books.open().insert(
                id,
                Marked {
                    hashes: round.into(),
                    incarnation,
                },
            );
        }
        self.filter.wait_as_writer().await;
        Ok(Ticket {
            records: std::mem::take(&mut attempt.records),
        })
    }
}

impl<K: ?Sized> Shared<K> {
    /// Once the runtime has gone, records stay on the server, which is safe.
    fn tell(&self, message: Message) {
        let _ = self.keeper.send(message);
    }
}

/// Withdraws the records of a marking that fails or is cancelled, since its write is not run.
struct Attempt<'b, K: ?Sized> {
    backend: &'b Shared<K>,
    records: Vec<u64>,
}

impl<K: ?Sized> Drop for Attempt<'_, K> {
    fn drop(&mut self) {
        for &id in &self.records {
            self.backend.books.open().remove(&id);
            self.backend.tell(Message::Withdrawn(id));
        }
    }
}

impl<K: Key + ?Sized> Backend for Shared<K> {
    type Key = K;
    type Ticket = Ticket;
    type Error = Error;

    fn settle(&self, ticket: Ticket, outcome: Outcome) {
        for id in ticket.records {
            let marked = self.books.open().remove(&id);
            if let Some(marked) = marked {
                self.tell(Message::Settled {
                    id,
                    marked,
                    late: outcome == Outcome::Late,
                });
            }
        }
    }

    fn distrust(&self) {
        self.books.untold_distrust.fetch_add(1, Relaxed);
        self.tell(Message::Distrusted);
    }

    fn status(&self) -> FilterStatus {
        self.books.count_wanted.store(true, Relaxed);
        let mut status = lock(&self.books.status).clone();
        if !self.believed() {
            status.trust = Trust::Distrusted;
        } else if let Some(mirror) = &self.mirror {
            // The mirror hears from the server more often than the keeper does.
            status.trust = match (mirror.is_ready(), status.trust) {
                (true, Trust::NotLoaded | Trust::Unavailable) => Trust::Trusted,
                (false, Trust::Trusted) => Trust::Unavailable,
                (_, trust) => trust,
            };
        }
        status
    }

    fn expiry(&self) -> Option<Expiry> {
        self.expiry
    }
}

impl<K: Key + Sync + ?Sized> AsyncBackend for Shared<K> {
    async fn probe_async(&self, key: &K) -> Answer {
        if let Some(answer) = self.probe_locally(key) {
            return answer;
        }
        let mut answer = [Answer::Unknown];
        // Boxed, so that a mirror's callers do not carry this large future.
        Box::pin(self.ask_server(&self.filter.hashes(&[key]), &mut answer)).await;
        answer[0]
    }

    async fn probe_batch_async<Q: Borrow<K> + Sync>(&self, keys: &[Q], answers: &mut [Answer]) {
        if !self.probe_batch_locally(keys, answers) {
            Box::pin(self.ask_server(&self.filter.hashes(keys), answers)).await;
        }
    }

    async fn begin_write_async<Q: Borrow<K> + Sync>(&self, keys: &[Q]) -> Result<Ticket> {
        self.mark(self.filter.hashes(keys)).await
    }
}

impl<K: ?Sized> fmt::Debug for Shared<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shared")
            .field("filter", &self.filter)
            .field("mirror", &self.mirror)
            .finish_non_exhaustive()
    }
}
