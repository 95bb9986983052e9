//! Writes that have been marked and may yet commit. Part 0 keeps them in its state.

use std::collections::HashMap;
use std::time::Duration;

use redis::{Cmd, Value};

use super::{Manifest, Part, ROUND_KEYS, Store, bytes_of, words_in};
use crate::error::Result;
use crate::server::only;

const FIELD_PREFIX: &str = "write:";

pub(crate) struct Record {
    id: u64,
    marked_ms: u64,
    hashes: Vec<u64>,
}

pub(super) fn record_call(manifest: &Manifest, root: &Part, id: u64, hashes: &[u64]) -> Cmd {
    let mut call = root.call("record", Some(manifest), &[]);
    call.arg(field(id)).arg(bytes_of(hashes.iter().copied()));
    call
}

fn field(id: u64) -> String {
    format!("{FIELD_PREFIX}{id}")
}

impl Store {
    /// Every record that lasts from the start of the call to its end.
    pub async fn unsettled(&self) -> Result<Vec<Record>> {
        let mut records = HashMap::new();
        let mut cursor = 0;
        loop {
            let fields: HashMap<String, Vec<u8>>;
            (cursor, fields) = self
                .retrying(|manifest| async move {
                    let mut scan = redis::pipe();
                    scan.cmd("HSCAN").arg(&self.root().state_key).arg(cursor);
                    scan.arg("MATCH")
                        .arg(format!("{FIELD_PREFIX}*"))
                        .arg("COUNT")
                        .arg(100);
                    only::<(u64, _)>(self.checked(&manifest, self.root(), scan).await?)
                })
                .await?;
            for (field, value) in fields {
                let id = field
                    .trim_start_matches(FIELD_PREFIX)
                    .parse()
                    .unwrap_or_default();
                let mut words = words_in(&value);
                let marked_ms = words.next().unwrap_or_default();
                records.insert(
                    field,
                    Record {
                        id,
                        marked_ms,
                        hashes: words.collect(),
                    },
                );
            }
            if cursor == 0 {
                return Ok(records.into_values().collect());
            }
        }
    }

    /// Removes records. It fails as busy unless the filter is still of `manifest`'s incarnation.
    pub async fn settle(&self, manifest: &Manifest, ids: &[u64]) -> Result<()> {
        for ids in ids.chunks(ROUND_KEYS) {
            let mut call = self.root().call("settle", Some(manifest), &[]);
            for &id in ids {
                call.arg(field(id));
            }
            self.call::<Value>(manifest, self.root(), call).await?;
        }
        Ok(())
    }

    /// Settles the writes that were marked longer ago than `age`, and returns how many.
    pub async fn settle_older_than(&self, age: Duration) -> Result<usize> {
        let (manifest, now_ms) = self.refresh().await?;
        let mut records = self.unsettled().await?;
        records
            .retain(|record| Duration::from_millis(now_ms.saturating_sub(record.marked_ms)) > age);
        if manifest.window_ms.is_some() {
            // Any of them may have committed a moment ago, so its window starts now.
            self.carry(&records).await?;
        }
        let ids: Vec<_> = records.iter().map(|record| record.id).collect();
        self.settle(&manifest, &ids).await?;
        Ok(ids.len())
    }

    /// Marks every unsettled write again, so that a generation begun before the call has it.
    pub async fn carry_unsettled(&self) -> Result<()> {
        self.carry(&self.unsettled().await?).await
    }

    async fn carry(&self, records: &[Record]) -> Result<()> {
        let hashes: Vec<_> = records
            .iter()
            .flat_map(|record| &record.hashes)
            .copied()
            .collect();
        self.mark_again(&hashes).await
    }
}
