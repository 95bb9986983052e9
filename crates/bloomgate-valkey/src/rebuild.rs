//! Publishing a filter that was built in local memory.

use std::fmt;

use bloomgate::raw::Table;
use bloomgate::{Filter, Key, Plan, Provenance};

use crate::error::{Error, Result};
use crate::settings::plan_for;
use crate::store::{Generation, check_layout};
use crate::{FormerPrimary, RemoteFilter};

/// A new table on the server, which takes every client's inserts until it is published.
///
/// Scan the source only after this has been returned. If it is dropped, the old table goes on
/// serving, and the next rebuild takes this one's place and memory.
#[must_use = "a rebuild changes nothing until it is published"]
pub struct Rebuild<K: ?Sized> {
    remote: RemoteFilter<K>,
    generation: Generation,
}

impl<K: Key + ?Sized> RemoteFilter<K> {
    /// Begins a rebuild at a size given as to [`Settings::new`](crate::Settings::new), after
    /// [recovering](Self::recover) the filter if it needs that.
    ///
    /// The rebuild keeps every insert made from now on, and every guarded write that has not been
    /// settled. Within the [write deadline](crate::Settings::write_deadline) of the filter's
    /// creation or recovery, the call waits for the rest of that time.
    pub async fn begin_rebuild(&self, capacity: u64, rate: f64) -> Result<Rebuild<K>> {
        let manifest = self.store.manifest();
        let plan = plan_for(capacity, rate, manifest.window_ms, manifest.lease_ms)?;
        self.begin_rebuild_with(plan).await
    }

    /// [`begin_rebuild`](Self::begin_rebuild) with the exact plan of the new table.
    pub async fn begin_rebuild_with(&self, plan: Plan) -> Result<Rebuild<K>> {
        check_layout(&plan)?;
        self.recover(FormerPrimary::ShutOut).await?;
        let incarnation = self.store.manifest().incarnation;
        self.store.outlast_lost_writes().await?;
        let rebuild = self.begin(plan).await?;
        // Another loss during the wait would need a wait of its own.
        if self.store.manifest().incarnation != incarnation {
            return Err(Error::Superseded(self.name().into()));
        }
        Ok(rebuild)
    }

    /// Atomically makes the filter hold the keys of `local`, at its size, after
    /// [recovering](Self::recover) it if it needs that.
    ///
    /// Keys inserted before the call and missing from `local` are lost. While other clients write,
    /// use [`begin_rebuild`](Self::begin_rebuild) before the scan that fills `local`.
    pub async fn replace(&self, local: &Filter<K>) -> Result<()> {
        self.check_seed(local)?;
        check_layout(local.plan())?;
        self.recover(FormerPrimary::ShutOut).await?;
        self.begin(*local.plan()).await?.publish(local).await
    }

    /// Atomically adds every key of `local`, which must have the filter's seed and plan. It takes
    /// the place of any rebuild in progress, and renews every key of a sliding filter.
    ///
    /// It fails on a filter that does not answer, which may have lost keys that `local` lacks.
    pub async fn union(&self, local: &Filter<K>) -> Result<()> {
        self.check_seed(local)?;
        let (manifest, _) = self.store.refresh().await?;
        let plan = self.store.check_loaded(&manifest)?.plan;
        plan.check_same_bits(local.plan())?;
        let rebuild = self.begin(plan).await?;
        let merged = async {
            let table = self.store.download().await?;
            table.union(local.raw())?;
            rebuild.upload_and_promote(&table, None).await
        };
        rebuild.abandon_on_error(merged.await).await
    }

    /// [Declares the filter complete](Self::declare_complete) with the keys of `local` added to
    /// those inserted since it was created. To one that answers already, this is a
    /// [`union`](Self::union).
    pub async fn declare_complete_with(&self, local: &Filter<K>) -> Result<()> {
        self.check_seed(local)?;
        let (manifest, _) = self.store.refresh().await?;
        let Some(first) = manifest.first() else {
            return self.union(local).await;
        };
        first.plan.check_same_bits(local.plan())?;
        let rebuild = Rebuild {
            remote: self.clone(),
            generation: self.store.claim_first(&manifest, first).await?,
        };
        rebuild.publish(local).await
    }

    async fn begin(&self, plan: Plan) -> Result<Rebuild<K>> {
        let rebuild = Rebuild {
            remote: self.clone(),
            generation: self.store.begin(plan).await?,
        };
        rebuild
            .abandon_on_error(self.store.carry_unsettled().await)
            .await?;
        Ok(rebuild)
    }

    fn check_seed(&self, local: &Filter<K>) -> Result<()> {
        Error::unless_equal("seed", self.seed.value(), local.seed().value())
    }
}

impl<K: Key + ?Sized> Rebuild<K> {
    /// An empty local filter of the right size and seed, to fill from the scan.
    pub fn empty_filter(&self) -> Result<Filter<K>> {
        let provenance = Provenance {
            label: self.remote.description().label,
            position: None,
        };
        Ok(Filter::from_raw(
            Table::new(self.generation.plan)?,
            self.remote.seed,
            provenance,
        ))
    }

    /// Uploads `local` and makes it the filter, with its label, in one step for every reader.
    ///
    /// After an error, readers have the whole old filter or the whole new one.
    pub async fn publish(self, local: &Filter<K>) -> Result<()> {
        let published = async {
            self.remote.check_seed(local)?;
            self.upload_and_promote(local.raw(), Some(local.label()))
                .await
        };
        self.abandon_on_error(published.await).await
    }

    /// Gives the rebuild up and frees its table.
    pub async fn abandon(self) -> Result<()> {
        self.remote.store.abandon(&self.generation).await
    }

    async fn upload_and_promote(&self, table: &Table, label: Option<&str>) -> Result<()> {
        self.remote.store.upload(&self.generation, table).await?;
        self.remote.store.promote(&self.generation, label).await
    }

    async fn abandon_on_error(&self, outcome: Result<()>) -> Result<()> {
        if outcome.is_err() {
            // If this fails too, the next rebuild frees the table.
            let _ = self.remote.store.abandon(&self.generation).await;
        }
        outcome
    }
}

impl<K: ?Sized> fmt::Debug for Rebuild<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rebuild")
            .field("remote", &self.remote)
            .field("plan", &self.generation.plan)
            .finish()
    }
}
