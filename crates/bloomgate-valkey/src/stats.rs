//! What can be learned about a remote filter.

use std::time::Duration;

use bloomgate::{Plan, Seed};

use crate::error::Result;
use crate::store::{Manifest, Origin, Store};

/// A remote filter's stored settings.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Description {
    /// The version of the stored format.
    pub format: u32,
    /// The key's [`type_name`](bloomgate::Key::type_name).
    pub key_type: String,
    /// What the hash starts from.
    pub seed: Seed,
    /// Which data the filter holds.
    pub label: String,
    /// The size and shape of one table. A sliding filter has two.
    pub plan: Plan,
    /// For a sliding filter, the least time that a key stays.
    pub window: Option<Duration>,
    /// For a sliding filter, the time by which a key is gone while rotations are on time, apart
    /// from the round trips that they take.
    pub gone_by: Option<Duration>,
    /// How long a mirror may answer after it last heard from the server.
    pub lease: Duration,
    /// The longest time from the start of a guarded write to its commit.
    pub write_deadline: Duration,
    /// The cluster slots that the bits are spread over.
    pub parts: usize,
}

impl Description {
    pub(crate) fn of(manifest: &Manifest) -> Self {
        Self {
            format: manifest.format,
            key_type: manifest.key_type.clone(),
            seed: Seed::new(manifest.seed),
            label: manifest.label.clone(),
            plan: manifest.plan,
            window: manifest.window(),
            gone_by: manifest.period().map(|period| 2 * period),
            lease: manifest.lease(),
            write_deadline: Duration::from_millis(manifest.write_deadline_ms),
            parts: manifest.parts.len(),
        }
    }
}

/// The state of a remote filter that is whole.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RemoteStats {
    /// The fill and estimates of the table that queries read.
    pub table: bloomgate::Stats,
    /// Whether it answers queries. A new or recovering filter does not.
    pub loaded: bool,
    /// The time since that table took over, by the server's clock.
    pub age: Option<Duration>,
    /// Whether a rebuild has begun and has been neither published nor abandoned.
    pub rebuilding: bool,
    /// For a sliding filter, by how much its next rotation is late.
    pub rotation_overdue: Duration,
    /// The guarded writes that rebuilds and rotations still carry.
    pub unsettled_writes: usize,
}

impl RemoteStats {
    pub(crate) async fn read(store: &Store) -> Result<Self> {
        store.check_parts().await?;
        let (plan, set_bits) = store.count_bits().await?;
        let unsettled_writes = store.unsettled().await?.len();
        let (manifest, now_ms) = store.refresh().await?;
        if manifest.current.is_some() {
            store.check_loaded(&manifest)?;
        }
        let since = |then_ms: u64| Duration::from_millis(now_ms.saturating_sub(then_ms));
        Ok(Self {
            table: bloomgate::Stats::from_set_bits(&plan, set_bits),
            loaded: manifest.current.is_some(),
            age: manifest.promoted_ms.map(since),
            rebuilding: manifest
                .next()
                .is_some_and(|next| next.origin == Origin::Upload),
            rotation_overdue: manifest.rotation_due_ms().map(since).unwrap_or_default(),
            unsettled_writes,
        })
    }
}
