//! Moving a filter from one version to the next. Any client can finish what another began.

use bloomgate::Plan;
use futures_util::future::try_join_all;
use redis::{Cmd, Value};

use super::{FormerPrimary, Generation, Manifest, Origin, Part, Stage, Store, random_id};
use crate::error::{Damage, Result};

/// A megabyte, which the server zeroes in well under a millisecond.
const CHUNKS_PER_ALLOCATION: usize = 4;

pub(super) fn install(part: &Part, manifest: &Manifest) -> Cmd {
    let mut call = part.call("install", Some(manifest), &[]);
    call.arg(manifest.to_json());
    call
}

impl Store {
    /// Starts a generation that takes every insert from now on, in place of any other next one.
    pub async fn begin(&self, plan: Plan) -> Result<Generation> {
        self.check_room(&self.manifest(), &plan).await?;
        let next = self
            .retrying(|from| async move {
                let next = Generation::new(from.spare_bank(), plan, Origin::Upload);
                self.advance(&from, |to| to.stage = Stage::Preparing(next))
                    .await?;
                Ok(next)
            })
            .await?;
        let begun = async {
            self.come_to_rest().await?;
            self.manifest()
                .next()
                .filter(|found| found.id == next.id)
                .ok_or_else(|| self.superseded())
        };
        let begun = begun.await;
        if begun.is_err() {
            // The server may be out of memory. The first error is the one to report.
            let _ = self.abandon(&next).await;
        }
        begun
    }

    /// Opens a new filter's first generation to an upload, with the inserts that it has taken.
    pub async fn claim_first(&self, from: &Manifest, first: Generation) -> Result<Generation> {
        // Under another id, so that mirrors drop what they have copied of it.
        let claimed = Generation {
            id: random_id(),
            origin: Origin::Upload,
            ..first
        };
        self.advance(from, |to| to.stage = Stage::Filling(claimed))
            .await?;
        Ok(claimed)
    }

    /// Makes `next` the generation that queries read, under a new label if one is given.
    pub async fn promote(&self, next: &Generation, label: Option<&str>) -> Result<()> {
        self.retrying(|_| async move {
            let (from, now_ms) = self.refresh().await?;
            let next = from
                .next()
                .filter(|found| found.id == next.id)
                .ok_or_else(|| self.superseded())?;
            if next.distrusted {
                return Err(self.damaged(Damage::Distrusted));
            }
            self.advance(&from, |to| {
                take_over(to, next, now_ms);
                to.label = label.unwrap_or(&from.label).to_owned();
            })
            .await
        })
        .await?;
        self.come_to_rest().await?;
        self.outlast_leases().await;
        Ok(())
    }

    /// Gives up `next`, if it is still the generation to come.
    pub async fn abandon(&self, next: &Generation) -> Result<()> {
        self.retrying(|from| async move {
            match from.stage {
                Stage::Preparing(found) if found.id == next.id => {
                    // First, because a full server refuses the change of version.
                    self.release_bank(&from, found.bank).await?;
                }
                Stage::Filling(found) if found.id == next.id => {}
                _ => return Ok(()),
            }
            let stage = match from.current {
                Some(_) => Stage::Steady,
                None => Stage::Preparing(Generation::new(
                    from.spare_bank(),
                    from.plan,
                    Origin::Renewal,
                )),
            };
            self.advance(&from, |to| to.stage = stage).await?;
            self.release_spare().await
        })
        .await?;
        self.come_to_rest().await
    }

    /// Stops every generation begun so far from answering. They go on taking inserts.
    pub async fn distrust(&self) -> Result<()> {
        self.refresh().await?;
        self.come_to_rest().await?;
        self.retrying(|from| async move {
            self.advance(&from, |to| {
                to.current
                    .iter_mut()
                    .for_each(|current| current.distrusted = true);
                if let Stage::Preparing(next) | Stage::Filling(next) = &mut to.stage {
                    next.distrusted = true;
                }
            })
            .await
        })
        .await?;
        self.come_to_rest().await?;
        self.outlast_leases().await;
        Ok(())
    }

    /// Takes every step that waits for nothing, and brings every part to the last version.
    pub async fn come_to_rest(&self) -> Result<()> {
        while !self
            .retrying(|from| async move { self.step(&from).await })
            .await?
        {}
        Ok(())
    }

    /// Returns whether the filter was already at rest.
    async fn step(&self, from: &Manifest) -> Result<bool> {
        match from.stage {
            Stage::Resetting(first) => {
                self.reset_other_parts(from, FormerPrimary::ShutOut).await?;
                self.advance(from, |to| to.stage = Stage::Preparing(first))
                    .await?;
            }
            Stage::Preparing(next) => {
                self.spread(from).await?;
                self.allocate(from, &next).await?;
                self.advance(from, |to| to.stage = Stage::Filling(next))
                    .await?;
            }
            Stage::Filling(next) if next.since_ms.is_none() => {
                // The clock is read only when no part accepts an insert that skips `next`.
                self.spread(from).await?;
                let since_ms = Some(self.refresh().await?.1);
                self.advance(from, |to| {
                    to.stage = Stage::Filling(Generation { since_ms, ..next });
                    to.born_ms = to.born_ms.or(since_ms);
                })
                .await?;
            }
            Stage::Retiring(_) | Stage::Steady if from.window_ms.is_some() => {
                let next = Generation::new(from.spare_bank(), from.plan, Origin::Renewal);
                self.advance(from, |to| to.stage = Stage::Preparing(next))
                    .await?;
            }
            Stage::Retiring(_) => {
                self.advance(from, |to| to.stage = Stage::Steady).await?;
                self.release_spare().await?;
            }
            Stage::Filling(_) | Stage::Steady => return self.spread(from).await.map(|()| true),
        }
        Ok(false)
    }

    /// Makes the next version, once every part has this one. Fails as busy if another client did.
    pub(super) async fn advance(
        &self,
        from: &Manifest,
        change: impl FnOnce(&mut Manifest),
    ) -> Result<()> {
        self.spread(from).await?;
        let mut to = Manifest {
            version: from.version + 1,
            ..from.clone()
        };
        change(&mut to);
        let reply = self.root().send(install(self.root(), &to)).await?;
        let won = reply.manifest.as_ref() == Some(&to);
        self.accept(&to, self.root(), reply).await?;
        if won { Ok(()) } else { Err(self.busy()) }
    }

    /// Brings every part to `manifest`, which part 0 has had.
    async fn spread(&self, manifest: &Manifest) -> Result<()> {
        let mut installs = Vec::new();
        for part in self.members(manifest).into_iter().skip(1) {
            installs.push(self.call::<Value>(manifest, part, install(part, manifest)));
        }
        try_join_all(installs).await.map(drop)
    }

    async fn allocate(&self, manifest: &Manifest, next: &Generation) -> Result<()> {
        for (member, part) in self.members(manifest).into_iter().enumerate() {
            let chunks = manifest.chunks_in(next, member);
            part.unless_ok(
                part.release(Some(manifest), next.bank, chunks.len() as u64)
                    .await?,
            )?;
            for chunks in chunks.chunks(CHUNKS_PER_ALLOCATION) {
                let keys: Vec<_> = chunks
                    .iter()
                    .map(|chunk| part.chunk_key(next.bank, chunk.number))
                    .collect();
                let mut call = part.call("allocate", Some(manifest), &keys);
                for chunk in chunks {
                    call.arg(chunk.bytes - 1);
                }
                self.call::<Value>(manifest, part, call).await?;
            }
        }
        if manifest.current.is_none() {
            self.release_bank(manifest, next.bank ^ 1).await?;
        }
        Ok(())
    }

    /// Frees the chunks that a steady filter no longer uses.
    async fn release_spare(&self) -> Result<()> {
        let manifest = self.manifest();
        if manifest.stage == Stage::Steady {
            self.spread(&manifest).await?;
            self.release_bank(&manifest, manifest.spare_bank()).await?;
        }
        Ok(())
    }

    /// A part that has moved on refuses, and the client that moved it sees to its banks.
    async fn release_bank(&self, manifest: &Manifest, bank: u8) -> Result<()> {
        for part in self.members(manifest) {
            part.release(Some(manifest), bank, 0).await?;
        }
        Ok(())
    }
}

pub(super) fn take_over(to: &mut Manifest, next: Generation, now_ms: u64) {
    to.stage = to
        .current
        .replace(next)
        .map_or(Stage::Steady, Stage::Retiring);
    to.plan = next.plan;
    to.promoted_ms = Some(now_ms);
}
