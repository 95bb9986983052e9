//! Keeping a guard's status up to date.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use bloomgate::guard::{FilterStatus, Trust};

use super::keeper::{Books, lock};
use crate::error::{Damage, Error, Result};
use crate::store::Store;

/// Counting the bits reads the whole filter on the server.
const COUNT_INTERVAL: Duration = Duration::from_secs(10);

pub(super) struct Watcher {
    store: Arc<Store>,
    books: Arc<Books>,
    next_count: Instant,
    /// The generation whose bits were last counted, and whether a chunk of it was gone.
    counted: Option<(Option<u64>, bool)>,
}

impl Watcher {
    pub fn new(store: Arc<Store>, books: Arc<Books>) -> Self {
        Self {
            store,
            books,
            next_count: Instant::now(),
            counted: None,
        }
    }

    pub async fn update_status(&mut self) {
        let mut status = lock(&self.books.status).clone();
        status.trust = match self.read_status(&mut status).await {
            Ok(()) => Trust::Trusted,
            Err(Error::NotLoaded(_)) => Trust::NotLoaded,
            Err(Error::Damaged {
                damage: Damage::Replica,
                ..
            }) => Trust::Unavailable,
            Err(Error::Damaged { .. } | Error::NotFound(_) | Error::Engine(_)) => Trust::Distrusted,
            Err(_) => Trust::Unavailable,
        };
        *lock(&self.books.status) = status;
    }

    async fn read_status(&mut self, status: &mut FilterStatus) -> Result<()> {
        let (manifest, now_ms) = self.store.refresh().await?;
        status.label.clone_from(&manifest.label);
        status.bytes = manifest
            .written()
            .map(|generation| generation.plan.bytes())
            .sum();
        status.age = manifest
            .promoted_ms
            .map(|then| Duration::from_millis(now_ms.saturating_sub(then)));
        self.store.check_parts().await?;
        self.store.check_loaded(&manifest)?;

        let current = manifest.current.map(|current| current.id);
        let known = self.counted.filter(|(counted, _)| *counted == current);
        let due = known.is_none() || Instant::now() >= self.next_count;
        let mut chunk_lost = known.is_some_and(|(_, lost)| lost);
        if due && self.books.count_wanted.swap(false, Relaxed) {
            self.next_count = Instant::now() + COUNT_INTERVAL;
            chunk_lost = match self.store.count_bits().await {
                Ok((plan, set_bits)) => {
                    let stats = bloomgate::Stats::from_set_bits(&plan, set_bits);
                    (status.fill, status.overfull) = (stats.fill, stats.overfull);
                    false
                }
                Err(Error::Damaged { .. }) => true,
                Err(error) => return Err(error),
            };
            self.counted = Some((current, chunk_lost));
        }
        if chunk_lost {
            Err(self.store.damaged(Damage::KeyLost))
        } else {
            Ok(())
        }
    }
}
