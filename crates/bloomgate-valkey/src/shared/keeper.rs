//! The task that does a guard's bookkeeping on the server.

use std::collections::HashMap;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bloomgate::guard::FilterStatus;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

use super::watcher::Watcher;
use crate::error::{Error, Result};
use crate::store::Store;

const LONGEST_TICK: Duration = Duration::from_millis(250);

/// Keys that the server keeps under one record, as far as this process knows.
#[derive(Clone)]
pub(super) struct Marked {
    pub hashes: Arc<[u64]>,
    pub incarnation: u64,
}

pub(super) enum Message {
    /// The write under this record can commit nothing more.
    Settled {
        id: u64,
        marked: Marked,
        late: bool,
    },
    /// The write under this record was never run.
    Withdrawn(u64),
    Distrusted,
    Flush(oneshot::Sender<Result<()>>),
}

/// What the keeper shares with the guard's calls.
#[derive(Default)]
pub(super) struct Books {
    /// The writes of this process that may yet commit, by record.
    open: Mutex<HashMap<u64, Marked>>,
    /// The calls of `distrust` that the server has not been told of.
    pub untold_distrust: AtomicU64,
    pub status: Mutex<FilterStatus>,
    pub count_wanted: AtomicBool,
}

impl Books {
    pub fn open(&self) -> MutexGuard<'_, HashMap<u64, Marked>> {
        lock(&self.open)
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Keeper {
    store: Arc<Store>,
    books: Arc<Books>,
    settled: Vec<(u64, Marked, bool)>,
    withdrawn: Vec<u64>,
    watcher: Watcher,
}

impl Keeper {
    /// Returns once the books have the filter's status.
    pub async fn new(store: Arc<Store>, books: Arc<Books>) -> Self {
        let mut watcher = Watcher::new(store.clone(), books.clone());
        watcher.update_status().await;
        Self {
            store,
            books,
            settled: Vec::new(),
            withdrawn: Vec::new(),
            watcher,
        }
    }

    /// Runs until the backend is dropped. Whatever fails is tried again at the next tick.
    pub async fn run(mut self, mut messages: UnboundedReceiver<Message>) {
        let mut next_tick = Instant::now();
        let mut inbox = Vec::new();
        loop {
            let closed =
                timeout_at(next_tick, messages.recv_many(&mut inbox, usize::MAX)).await == Ok(0);
            let mut flushes = Vec::new();
            for message in inbox.drain(..) {
                match message {
                    Message::Settled { id, marked, late } => self.settled.push((id, marked, late)),
                    Message::Withdrawn(id) => self.withdrawn.push(id),
                    Message::Distrusted => {}
                    Message::Flush(done) => flushes.push(done),
                }
            }
            let _ = self.catch_up().await;
            for done in flushes {
                let _ = done.send(self.catch_up().await);
            }
            if closed {
                return;
            }
            if Instant::now() >= next_tick {
                self.watcher.update_status().await;
                let _ = self.mark_lost_writes().await;
                let deadline = Duration::from_millis(self.store.manifest().write_deadline_ms);
                next_tick =
                    Instant::now() + (deadline / 4).clamp(Duration::from_millis(10), LONGEST_TICK);
            }
        }
    }

    async fn catch_up(&mut self) -> Result<()> {
        let withdrawn = std::mem::take(&mut self.withdrawn);
        let untold = self.books.untold_distrust.load(Relaxed);
        if untold > 0 {
            self.store.distrust().await?;
            // Release: pairs with the probes' Acquire, so they look only after the server knows.
            self.books.untold_distrust.fetch_sub(untold, Release);
        }
        loop {
            match self.settle(&withdrawn).await {
                Err(Error::Busy(_)) => tokio::time::sleep(Duration::from_millis(1)).await,
                outcome => return outcome,
            }
        }
    }

    /// Removes records, after marking again the keys that a new incarnation or a window may lack.
    async fn settle(&mut self, withdrawn: &[u64]) -> Result<()> {
        let manifest = self.store.manifest();
        let mut again = Vec::new();
        let mut ids = withdrawn.to_vec();
        for (id, marked, late) in &self.settled {
            ids.push(*id);
            if *late || marked.incarnation != manifest.incarnation {
                again.extend_from_slice(&marked.hashes);
            }
        }
        self.store.mark_again(&again).await?;
        self.store.settle(&manifest, &ids).await?;
        self.settled.clear();
        Ok(())
    }

    /// Records again the open writes that the server knew of only before it lost its data.
    async fn mark_lost_writes(&self) -> Result<()> {
        let incarnation = self.store.manifest().incarnation;
        let lost: Vec<_> = (self.books.open().iter())
            .filter(|(_, marked)| marked.incarnation != incarnation)
            .map(|(&id, marked)| (id, marked.hashes.clone()))
            .collect();
        for (id, hashes) in lost {
            let written = self.store.mark(&hashes, Some(id)).await?;
            if let Some(marked) = self.books.open().get_mut(&id) {
                marked.incarnation = written.incarnation;
            }
        }
        Ok(())
    }
}
