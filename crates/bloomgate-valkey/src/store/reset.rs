//! The beginning and end of an incarnation: creation, recovery and deletion.

use std::time::Duration;

use futures_util::future::try_join_all;
use redis::{Cmd, Value};

use super::{
    FormerPrimary, Generation, Inspection, Manifest, Origin, Part, Stage, Status, Store, outlast,
    possible_parts, random_id,
};
use crate::Server;
use crate::error::{Error, Result};

impl Store {
    /// Creates the filter that `wanted` describes, or opens it if it exists with those settings.
    pub async fn create(server: &Server, name: &str, wanted: Manifest) -> Result<Self> {
        let store = Self::new(possible_parts(server, name)?, wanted.clone());
        store.retrying(|_| store.try_create(&wanted)).await?;
        Ok(store)
    }

    async fn try_create(&self, wanted: &Manifest) -> Result<()> {
        let root = self.root().inspect().await?;
        let Some(found) = root.manifest else {
            let inspections = inspect_all(candidates(&self.parts)).await?;
            let remains = inspections.iter().any(|part| part.remains);
            let origin = if remains {
                Origin::Renewal
            } else {
                Origin::Creation
            };
            let wanted = Manifest {
                parts: self.one_part_per_primary().await?,
                ..wanted.clone()
            };
            self.check_room(&wanted, &wanted.plan).await?;
            return self
                .reset(&wanted, &root, origin, FormerPrimary::ShutOut)
                .await;
        };
        wanted.check_same_settings(&found)?;
        let unfinished = found.born_ms.is_none() && root.status == Status::Ok;
        self.adopt_incarnation(found)?;
        if unfinished {
            self.come_to_rest().await
        } else {
            Ok(())
        }
    }

    /// Makes a filter whose state cannot be trusted start afresh, taking inserts but not yet
    /// answering. It leaves any other filter as it is.
    pub async fn recover(&self, former: FormerPrimary) -> Result<()> {
        self.retrying(|_| async move {
            let root = self.root().inspect().await?;
            if let Some(found) = &root.manifest {
                self.adopt_incarnation(found.clone())?;
            }
            let known = self.manifest();
            if root.status == Status::Ok {
                if matches!(known.stage, Stage::Resetting(_)) {
                    self.reset_other_parts(&known, former).await?;
                }
                if self.is_sound(&known).await? {
                    // What another client left half done is no concern of a filter that serves.
                    let serving = known.current.is_some();
                    return if serving {
                        Ok(())
                    } else {
                        self.come_to_rest().await
                    };
                }
            }
            self.reset(&known, &root, Origin::Renewal, former).await
        })
        .await
    }

    /// Waits until writes whose records an earlier incarnation lost can no longer commit.
    pub async fn outlast_lost_writes(&self) -> Result<()> {
        let (manifest, now_ms) = self.refresh().await?;
        let age_ms = now_ms.saturating_sub(manifest.born_ms.unwrap_or(now_ms));
        tokio::time::sleep(Duration::from_millis(
            manifest.write_deadline_ms.saturating_sub(age_ms),
        ))
        .await;
        Ok(())
    }

    async fn is_sound(&self, manifest: &Manifest) -> Result<bool> {
        let parts = inspect_all(self.members(manifest)).await?;
        Ok(parts.iter().all(|part| {
            let in_step = |theirs: &Manifest| {
                theirs.incarnation == manifest.incarnation && theirs.version + 1 >= manifest.version
            };
            part.status == Status::Ok && part.manifest.as_ref().is_some_and(in_step)
        }))
    }

    /// Begins a new incarnation with the settings of `like`, if part 0 is still as inspected.
    async fn reset(
        &self,
        like: &Manifest,
        root: &Inspection,
        origin: Origin,
        former: FormerPrimary,
    ) -> Result<()> {
        let manifest = Manifest {
            incarnation: random_id(),
            version: 0,
            born_ms: None,
            promoted_ms: None,
            current: None,
            stage: Stage::Resetting(Generation::new(0, like.plan, origin)),
            ..like.clone()
        };
        self.root().join(&manifest, root, former).await?;
        self.adopt_incarnation(manifest.clone())?;
        self.reset_other_parts(&manifest, former).await?;
        self.come_to_rest().await
    }

    /// Brings the members into a new incarnation, and erases any other part that the name had.
    pub(super) async fn reset_other_parts(
        &self,
        manifest: &Manifest,
        former: FormerPrimary,
    ) -> Result<()> {
        let parts = candidates(&self.parts);
        let inspections = inspect_all(parts.clone()).await?;
        // What was inspected is only known to be older if the reset is still going on.
        let (now, _) = self.refresh().await?;
        if (now.incarnation, now.version) != (manifest.incarnation, 0) {
            return Err(self.busy());
        }
        for (index, (part, found)) in (0..).zip(parts.into_iter().zip(inspections)).skip(1) {
            if !manifest.parts.contains(&index) {
                part.erase(&found, former).await?;
            } else if found.incarnation != manifest.incarnation.to_string() {
                part.join(manifest, &found, former).await?;
            }
        }
        Ok(())
    }

    async fn one_part_per_primary(&self) -> Result<Vec<u8>> {
        let (mut chosen, mut primaries) = (Vec::new(), Vec::new());
        for (index, part) in (0..).zip(candidates(&self.parts)) {
            let primary = part.server.node(part.slot).await?.address();
            if !primaries.contains(&primary) {
                primaries.push(primary);
                chosen.push(index);
            }
        }
        Ok(chosen)
    }
}

/// Removes every key of a name, and returns whether there was any.
pub(crate) async fn delete(server: &Server, name: &str, former: FormerPrimary) -> Result<bool> {
    let parts = possible_parts(server, name)?;
    let inspections = inspect_all(candidates(&parts)).await?;
    // Every part is silenced before the first is removed, which lets the name be created again.
    for (part, found) in parts.iter().zip(&inspections).rev() {
        part.erase(found, former).await?;
    }
    let lease = inspections
        .iter()
        .find_map(|part| part.manifest.as_ref().map(Manifest::lease));
    outlast(lease.unwrap_or_default()).await;
    Ok(inspections.iter().any(|part| part.remains))
}

impl Part {
    async fn join(
        &self,
        manifest: &Manifest,
        found: &Inspection,
        former: FormerPrimary,
    ) -> Result<()> {
        self.shut_out(found, former).await?;
        let addresses: Vec<_> = self
            .addresses()
            .await?
            .iter()
            .map(ToString::to_string)
            .collect();
        let mut call = self.as_inspected(
            "reset",
            Some(manifest),
            found,
            former == FormerPrimary::Gone,
        );
        call.arg(manifest.to_json()).arg(addresses.join(" "));
        self.insist::<Value>(call).await.map(drop)
    }

    async fn erase(&self, found: &Inspection, former: FormerPrimary) -> Result<()> {
        if !found.remains {
            return Ok(());
        }
        self.shut_out(found, former).await?;
        self.insist::<Value>(self.as_inspected("erase", None, found, true))
            .await?;
        for bank in [0, 1] {
            self.unless_ok(self.release(None, bank, 0).await?)?;
        }
        Ok(())
    }

    fn as_inspected(
        &self,
        operation: &str,
        manifest: Option<&Manifest>,
        found: &Inspection,
        even_if_deposed: bool,
    ) -> Cmd {
        let mut call = self.call(operation, manifest, std::slice::from_ref(&self.log_key));
        call.arg(&found.incarnation)
            .arg(&found.replid)
            .arg(even_if_deposed);
        call
    }
}

/// The parts that a name may have had in this deployment.
fn candidates(parts: &[Part]) -> Vec<&Part> {
    let count = if parts[0].server.is_cluster() {
        parts.len()
    } else {
        1
    };
    parts[..count].iter().collect()
}

async fn inspect_all(parts: Vec<&Part>) -> Result<Vec<Inspection>, Error> {
    try_join_all(parts.into_iter().map(Part::inspect).collect::<Vec<_>>()).await
}
