//! The task that keeps a sliding filter rotating.

use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::task::AbortHandle;

use crate::store::Store;

/// Other clients rotate too, and may stop halfway, so no wait is longer than this.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// Rotates a sliding filter from the first write until it is dropped.
#[derive(Default)]
pub(crate) struct Rotator(OnceCell<AbortHandle>);

impl Rotator {
    /// Starts the task, unless it runs or the filter has no window.
    pub async fn start(&self, store: &Arc<Store>) {
        if self.0.initialized() || store.manifest().window_ms.is_none() {
            return;
        }
        // The first turn is taken here, so that a program that inserts and exits rotates too.
        let start = || async {
            let wait = turn(store).await;
            tokio::spawn(keep_rotating(Arc::downgrade(store), wait)).abort_handle()
        };
        self.0.get_or_init(start).await;
    }
}

impl Drop for Rotator {
    fn drop(&mut self) {
        if let Some(task) = self.0.get() {
            task.abort();
        }
    }
}

async fn keep_rotating(store: Weak<Store>, mut wait: Duration) {
    loop {
        tokio::time::sleep(wait).await;
        let Some(store) = store.upgrade() else { return };
        wait = turn(&store).await;
    }
}

/// A failure only makes the rotation late, which the statistics show.
async fn turn(store: &Store) -> Duration {
    match store.rotate_if_due().await {
        Ok(Some(wait)) => wait.min(LONGEST_WAIT),
        _ => LONGEST_WAIT / 10,
    }
}
