//! Whole generations, moved a chunk at a time.

use bloomgate::raw::Table;
use futures_util::{StreamExt, TryStreamExt, stream};
use redis::Value;

use super::{Generation, ROUNDS_IN_FLIGHT, Store};
use crate::error::{Damage, Error, Result};
use crate::server::only;

impl Store {
    /// ORs `table` into the next generation, beside the inserts that it is taking.
    pub async fn upload(&self, next: &Generation, table: &Table) -> Result<()> {
        next.plan.check_same_bits(table.plan())?;
        in_flight(
            (0..next.chunks())
                .map(|index| self.upload_chunk(next, index, table))
                .collect(),
        )
        .await
    }

    async fn upload_chunk(&self, next: &Generation, index: u64, table: &Table) -> Result<()> {
        self.retrying(|manifest| async move {
            if manifest.next().is_none_or(|found| found.id != next.id) {
                return Err(self.superseded());
            }
            let chunk = manifest.chunk(next, index);
            let part = self.member(&manifest, chunk.member);
            let mut words = vec![[0; 8]; chunk.bytes / 8];
            table.read_words(chunk.first_word, &mut words);
            let keys = [part.chunk_key(next.bank, chunk.number), part.scratch_key()];
            let mut call = part.call("merge", Some(&manifest), &keys);
            call.arg(chunk.bytes);
            if words.iter().any(|word| *word != [0; 8]) {
                call.arg(words.as_flattened());
            }
            self.call::<Value>(&manifest, part, call).await.map(drop)
        })
        .await
    }

    /// A copy of the current generation, with every insert that returned before the call.
    pub async fn download(&self) -> Result<Table> {
        self.retrying(|_| async move {
            let (manifest, _) = self.refresh().await?;
            let current = self.check_loaded(&manifest)?;
            let table = Table::new(current.plan)?;
            let chunks =
                (0..current.chunks()).map(|index| self.download_chunk(&current, index, &table));
            match in_flight(chunks.collect()).await {
                Err(Error::Superseded(_)) => Err(self.busy()),
                outcome => outcome.map(|()| table),
            }
        })
        .await
    }

    /// ORs one chunk into `table`. Fails as superseded once the generation has been dropped.
    pub async fn download_chunk(
        &self,
        generation: &Generation,
        index: u64,
        table: &Table,
    ) -> Result<()> {
        self.retrying(|manifest| async move {
            if !manifest.writes(generation) {
                return Err(self.superseded());
            }
            let chunk = manifest.chunk(generation, index);
            let part = self.member(&manifest, chunk.member);
            let mut read = redis::pipe();
            read.get(part.chunk_key(generation.bank, chunk.number));
            let bytes: Option<Vec<u8>> = only(self.checked(&manifest, part, read).await?)?;
            let bytes = bytes.filter(|bytes| bytes.len() == chunk.bytes);
            let bytes = bytes.ok_or_else(|| self.damaged(Damage::KeyLost))?;
            table.or_words(chunk.first_word, bytes.as_chunks().0);
            Ok(())
        })
        .await
    }
}

async fn in_flight(transfers: Vec<impl Future<Output = Result<()>>>) -> Result<()> {
    stream::iter(transfers)
        .buffer_unordered(ROUNDS_IN_FLIGHT)
        .try_collect()
        .await
}
