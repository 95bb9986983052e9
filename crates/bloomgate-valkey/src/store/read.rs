//! Queries, and the change log that mirrors follow.

use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use redis::{Cmd, Pipeline, Value};

use super::manifest::{LINE_BYTES, Place};
use super::{Manifest, Part, ROUND_KEYS, ROUNDS_IN_FLIGHT, Store, words_in};
use crate::error::{Damage, Result};

const POLL_BYTES: usize = 256 << 10;

/// What one part's log held after a position.
pub(crate) struct Entries {
    /// `None` if some of the entries are gone.
    pub hashes: Option<Vec<u64>>,
    /// Where to read next.
    pub position: u64,
    /// Whether the log ended there.
    pub complete: bool,
}

impl Store {
    /// Whether each hash may be present.
    pub async fn contains(&self, hashes: &[u64]) -> Result<Vec<bool>> {
        let rounds: Vec<_> = hashes
            .chunks(ROUND_KEYS)
            .map(|round| self.query_round(round))
            .collect();
        stream::iter(rounds)
            .buffered(ROUNDS_IN_FLIGHT)
            .try_concat()
            .await
    }

    async fn query_round(&self, hashes: &[u64]) -> Result<Vec<bool>> {
        self.retrying(|manifest| async move { self.try_query(&manifest, hashes).await })
            .await
    }

    async fn try_query(&self, manifest: &Manifest, hashes: &[u64]) -> Result<Vec<bool>> {
        let current = self.readable(manifest).await?;
        let places: Vec<_> = hashes
            .iter()
            .map(|&hash| manifest.place(&current, hash))
            .collect();
        let share = places.len().div_ceil(manifest.parts.len()) + 1;
        let mut reads: Vec<_> = manifest
            .parts
            .iter()
            .map(|_| Pipeline::with_capacity(share))
            .collect();
        for place in &places {
            let key = self
                .member(manifest, place.member)
                .chunk_key(current.bank, place.chunk_number);
            let mut read = Cmd::with_capacity(4, key.len() + 24);
            read.arg("GETRANGE")
                .arg(key)
                .arg(place.offset)
                .arg(place.offset + LINE_BYTES - 1);
            reads[place.member].add_command(read);
        }
        let mut requests = Vec::new();
        for (part, reads) in self.members(manifest).into_iter().zip(reads) {
            requests.push(self.read_lines(manifest, part, reads));
        }
        let mut lines: Vec<_> = try_join_all(requests)
            .await?
            .into_iter()
            .map(Vec::into_iter)
            .collect();
        let answers = places.iter().map(|place| match lines[place.member].next() {
            Some(Value::BulkString(line)) if line.len() == LINE_BYTES => Ok(covers(&line, place)),
            _ => Err(self.damaged(Damage::KeyLost)),
        });
        answers.collect()
    }

    async fn read_lines(
        &self,
        manifest: &Manifest,
        part: &Part,
        reads: Pipeline,
    ) -> Result<Vec<Value>> {
        if reads.is_empty() {
            return Ok(Vec::new());
        }
        self.checked(manifest, part, reads).await
    }

    /// Reads one part's log from `position`, and takes up any newer manifest that the part has.
    pub async fn poll(
        &self,
        manifest: &Manifest,
        member: usize,
        position: Option<u64>,
    ) -> Result<Entries> {
        let part = self.member(manifest, member);
        let mut call = part.call("poll", Some(manifest), std::slice::from_ref(&part.log_key));
        call.arg(position.map_or(-1, u64::cast_signed))
            .arg(POLL_BYTES);
        let (end, bytes): (u64, Option<Vec<u8>>) = self.call(manifest, part, call).await?;
        let reached = position
            .zip(bytes.as_ref())
            .map_or(end, |(from, bytes)| from + bytes.len() as u64);
        Ok(Entries {
            hashes: bytes.map(|bytes| words_in(&bytes).collect()),
            position: reached,
            complete: reached == end,
        })
    }
}

fn covers(line: &[u8], place: &Place) -> bool {
    words_in(line)
        .zip(place.masks)
        .all(|(word, mask)| word & mask == mask)
}
