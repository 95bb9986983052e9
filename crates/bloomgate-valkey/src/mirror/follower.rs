//! The thread that keeps a mirror's tables in step with the server.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use bloomgate::raw::{Insert, Table};
use futures_util::future::try_join_all;
use tokio::sync::oneshot;
use tokio::task::{JoinHandle, spawn_blocking};

use super::Published;
use super::lease::{Leased, Moment};
use crate::error::{Error, Result};
use crate::store::{Entries, Generation, Manifest, Origin, Store};

/// Several polls in a row may be late before a lease runs out.
const POLLS_PER_LEASE: u32 = 8;

pub(super) struct Follower {
    store: Store,
    published: Arc<Published>,
    incarnation: u64,
    /// How far each part's log has been applied to every copy.
    positions: Vec<Option<u64>>,
    copies: Vec<LocalCopy>,
    /// No longer followed, but perhaps still being read.
    retired: Vec<LocalCopy>,
    /// Touching a large table's pages takes longer than a lease, so another thread does it.
    allocating: Option<(Generation, JoinHandle<Result<Table, bloomgate::Error>>)>,
}

/// The local copy of one generation: the chunks downloaded so far, and the log since before them.
struct LocalCopy {
    generation: Generation,
    leased: Arc<Leased>,
    chunks_loaded: u64,
}

impl LocalCopy {
    fn is_loaded(&self) -> bool {
        self.chunks_loaded == self.generation.chunks()
    }
}

impl Follower {
    pub fn new(store: Store, published: Arc<Published>) -> Self {
        Self {
            store,
            published,
            incarnation: 0,
            positions: Vec::new(),
            copies: Vec::new(),
            retired: Vec::new(),
            allocating: None,
        }
    }

    /// Runs until the mirror is dropped. `started` is dropped at the first answer or failure.
    pub async fn run(mut self, started: oneshot::Sender<()>) {
        let mut started = Some(started);
        while Arc::strong_count(&self.published) > 1 {
            let interval = self.store.manifest().lease() / POLLS_PER_LEASE;
            let next_poll = Instant::now() + interval.max(Duration::from_millis(1));
            let outcome = self.round(next_poll).await;
            let more_to_do = matches!(
                outcome,
                Ok(true) | Err(Error::Busy(_) | Error::Superseded(_))
            );
            if !more_to_do {
                self.published.problem.store(outcome.err().map(Arc::new));
            }
            if self.published.problem.load().is_some() || self.published.is_ready() {
                drop(started.take());
            }
            if !more_to_do {
                tokio::time::sleep_until(next_poll.into()).await;
            }
        }
    }

    /// Polls once, then loads until `next_poll`. Returns whether there is more to do at once.
    async fn round(&mut self, next_poll: Instant) -> Result<bool> {
        let polled = self.store.manifest();
        if polled.incarnation != self.incarnation {
            self.incarnation = polled.incarnation;
            self.positions = vec![None; polled.parts.len()];
            self.retain(|_| false);
        }
        let asked = Moment::now();
        let mut polls = Vec::new();
        for (member, &position) in self.positions.iter().enumerate() {
            polls.push(self.store.poll(&polled, member, position));
        }
        let entries = try_join_all(polls).await?;
        let caught_up = self.apply(entries);

        // No part that answered is ahead of this manifest.
        let manifest = self.store.manifest();
        self.retain(|generation| manifest.writes(generation));
        let loaded = self.store.check_loaded(&manifest);
        if let (Ok(current), true) = (&loaded, caught_up) {
            self.serve(current, asked, manifest.lease());
        }
        let loading = self.load(&manifest, next_poll).await?;
        if !loading {
            loaded?;
        }
        Ok(loading || !caught_up)
    }

    /// Returns whether every log was read to its end.
    fn apply(&mut self, entries: Vec<Entries>) -> bool {
        let mut caught_up = true;
        let mut gap = false;
        for (position, entries) in self.positions.iter_mut().zip(entries) {
            let followed = position.replace(entries.position).is_some();
            caught_up &= entries.complete;
            gap |= followed && entries.hashes.is_none();
            for copy in &self.copies {
                let hashes = entries.hashes.as_deref().unwrap_or_default();
                copy.leased
                    .table
                    .insert_hashes(hashes, |&hash| hash, |_, _| ());
            }
        }
        if gap {
            self.published.resynchronisations.fetch_add(1, Relaxed);
            self.copies
                .iter_mut()
                .for_each(|copy| copy.chunks_loaded = 0);
        }
        caught_up
    }

    fn serve(&self, current: &Generation, asked: Moment, lease: Duration) {
        let Some(copy) = self.copy(current).filter(|copy| copy.is_loaded()) else {
            return;
        };
        copy.leased.renew(asked, lease);
        if !self.published.serves(&copy.leased) {
            self.published.served.store(Some(copy.leased.clone()));
        }
    }

    /// Works on the tables that are needed or soon will be. Returns whether it found work.
    async fn load(&mut self, manifest: &Manifest, until: Instant) -> Result<bool> {
        // An upload bypasses the log, so its generation is copied only when it is complete.
        let next = manifest.next().filter(|next| next.origin != Origin::Upload);
        let mut wanted = manifest.readable().into_iter().chain(next);
        let Some(generation) =
            wanted.find(|wanted| !self.copy(wanted).is_some_and(LocalCopy::is_loaded))
        else {
            return Ok(false);
        };
        let Some(copy) = self
            .copies
            .iter_mut()
            .find(|copy| copy.generation.id == generation.id)
        else {
            self.allocate(generation, until).await?;
            return Ok(true);
        };
        while !copy.is_loaded() {
            self.store
                .download_chunk(&generation, copy.chunks_loaded, &copy.leased.table)
                .await?;
            copy.chunks_loaded += 1;
            if Instant::now() >= until {
                break;
            }
        }
        Ok(true)
    }

    async fn allocate(&mut self, generation: Generation, until: Instant) -> Result<()> {
        let begun = self
            .allocating
            .take()
            .filter(|(begun, _)| begun.id == generation.id);
        let mut task = begun.map_or_else(
            || spawn_blocking(move || Table::new(generation.plan)),
            |(_, task)| task,
        );
        match tokio::time::timeout_at(until.into(), &mut task).await {
            Ok(table) => {
                let leased = Arc::new(Leased::new(table.map_err(std::io::Error::from)??));
                self.copies.push(LocalCopy {
                    generation,
                    leased,
                    chunks_loaded: 0,
                });
            }
            Err(_) => self.allocating = Some((generation, task)),
        }
        Ok(())
    }

    fn copy(&self, generation: &Generation) -> Option<&LocalCopy> {
        self.copies
            .iter()
            .find(|copy| copy.generation.id == generation.id)
    }

    fn retain(&mut self, keep: impl Fn(&Generation) -> bool) {
        self.retired
            .extend(self.copies.extract_if(.., |copy| !keep(&copy.generation)));
        // Neither a query nor a poll should pay for freeing a table.
        for unused in self
            .retired
            .extract_if(.., |copy| Arc::strong_count(&copy.leased) == 1)
        {
            spawn_blocking(move || drop(unused));
        }
    }
}
