//! Inserts.

use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use redis::{Cmd, Pipeline, from_redis_value};

use super::manifest::{LINE_BYTES, Place};
use super::{
    Manifest, Origin, Part, ROUND_KEYS, ROUNDS_IN_FLIGHT, Stage, Store, bytes_of, pending,
};
use crate::error::{Damage, Error, Result};

/// Keeps a script call under a millisecond.
const CALL_KEYS: usize = 128;

/// What a round of inserts did.
#[derive(Clone, Copy, Default)]
pub(crate) struct Written {
    pub incarnation: u64,
    /// The keys that changed a bit of the generation that is read.
    pub new: usize,
    /// Whether a chunk was gone. Its keys are in the log, and queries for them fail.
    pub chunk_lost: bool,
}

/// One part's share of a round.
#[derive(Default)]
struct Calls {
    pipeline: Pipeline,
    /// How many of the calls write to the generation that is read.
    counted: usize,
    inserts: usize,
}

impl Store {
    /// Adds the hashes, and returns how many were certainly new.
    pub async fn insert(&self, hashes: &[u64]) -> Result<usize> {
        let rounds: Vec<_> = hashes
            .chunks(ROUND_KEYS)
            .map(|round| self.insert_round(round))
            .collect();
        let written: Vec<_> = stream::iter(rounds)
            .buffered(ROUNDS_IN_FLIGHT)
            .try_collect()
            .await?;
        if written.iter().any(|round| round.chunk_lost) {
            return Err(self.damaged(Damage::KeyLost));
        }
        Ok(written.iter().map(|round| round.new).sum())
    }

    async fn insert_round(&self, hashes: &[u64]) -> Result<Written> {
        self.retrying(|manifest| async move {
            if manifest.written().next().is_some() {
                return self.try_write(&manifest, hashes, None).await;
            }
            match self.refresh().await?.0.as_ref() {
                Manifest {
                    current: None,
                    stage: Stage::Steady,
                    ..
                } => Err(Error::NotLoaded(self.name().into())),
                _ => Err(self.busy()),
            }
        })
        .await
    }

    /// Adds at most a round of hashes whose rows are in a source that rebuilds scan, or that are
    /// kept under `record` until they are. So it needs no generation to write to.
    pub async fn mark(&self, hashes: &[u64], record: Option<u64>) -> Result<Written> {
        self.retrying(|manifest| async move {
            match manifest.stage {
                // A first generation may be declared complete with no scan, so it must miss nothing.
                Stage::Resetting(first) | Stage::Preparing(first)
                    if first.origin == Origin::Creation =>
                {
                    self.refresh().await?;
                    Err(self.busy())
                }
                // A part that has not been reset yet still answers for the old incarnation.
                Stage::Resetting(_) => match self.refresh().await?.0.stage {
                    Stage::Resetting(_) => Err(self.damaged(Damage::Recovering)),
                    _ => Err(self.busy()),
                },
                _ => self.try_write(&manifest, hashes, record).await,
            }
        })
        .await
    }

    /// Marks any number of hashes that were marked before, in the generations now written.
    pub async fn mark_again(&self, hashes: &[u64]) -> Result<()> {
        for round in hashes.chunks(ROUND_KEYS) {
            self.mark(round, None).await?;
        }
        Ok(())
    }

    /// Writes every generation, and the record, under one version.
    async fn try_write(
        &self,
        manifest: &Manifest,
        hashes: &[u64],
        record: Option<u64>,
    ) -> Result<Written> {
        let parts = self.members(manifest);
        let mut calls: Vec<Calls> = parts.iter().map(|_| Calls::default()).collect();
        for (rank, generation) in manifest.written().enumerate() {
            let mut placed: Vec<_> = hashes
                .iter()
                .map(|&hash| (hash, manifest.place(&generation, hash)))
                .collect();
            placed.sort_by_key(|(_, place)| place.member);
            for in_part in placed.chunk_by(|(_, a), (_, b)| a.member == b.member) {
                let member = in_part[0].1.member;
                for keys in in_part.chunks(CALL_KEYS) {
                    let calls = &mut calls[member];
                    calls.pipeline.add_command(insert_call(
                        manifest,
                        parts[member],
                        generation.bank,
                        keys,
                    ));
                    calls.inserts += 1;
                    calls.counted += usize::from(rank == 0);
                }
            }
        }
        if let Some(record) = record {
            calls[0].pipeline.add_command(pending::record_call(
                manifest,
                self.root(),
                record,
                hashes,
            ));
        } else if manifest.written().next().is_none() {
            // With nothing to write, it must still be true that there is nothing to write.
            calls[0]
                .pipeline
                .add_command(self.root().call("check", Some(manifest), &[]));
        }

        let mut requests = Vec::new();
        for (part, calls) in parts.into_iter().zip(calls) {
            if !calls.pipeline.is_empty() {
                requests.push(self.write_part(manifest, part, calls));
            }
        }
        let shares = try_join_all(requests).await?;
        Ok(Written {
            incarnation: manifest.incarnation,
            new: shares.iter().map(|share| share.new).sum(),
            chunk_lost: shares.iter().any(|share| share.chunk_lost),
        })
    }

    async fn write_part(&self, manifest: &Manifest, part: &Part, calls: Calls) -> Result<Written> {
        let mut written = Written::default();
        for (index, reply) in part.run(&calls.pipeline).await?.into_iter().enumerate() {
            let result = self.accept(manifest, part, part.decode(reply)?).await?;
            if index < calls.inserts {
                let (new, lost): (usize, usize) = from_redis_value(result)?;
                written.new += if index < calls.counted { new } else { 0 };
                written.chunk_lost |= lost > 0;
            }
        }
        Ok(written)
    }
}

fn insert_call(manifest: &Manifest, part: &Part, bank: u8, keys: &[(u64, Place)]) -> Cmd {
    let chunks = keys
        .iter()
        .map(|(_, place)| part.chunk_key(bank, place.chunk_number));
    let names: Vec<_> = [part.log_key.clone()].into_iter().chain(chunks).collect();
    let mut call = part.call("insert", Some(manifest), &names);
    call.arg(bytes_of(keys.iter().map(|&(hash, _)| hash)));
    call.arg(bytes_of(keys.iter().flat_map(|(_, place)| place.masks)));
    for (_, place) in keys {
        call.arg(place.offset).arg(place.offset + LINE_BYTES - 1);
    }
    call
}
