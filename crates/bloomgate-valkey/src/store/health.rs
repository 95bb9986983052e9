//! Looking a whole filter over for damage, and measuring its fill.

use redis::{Value, from_redis_value};

use super::{Generation, Manifest, Store};
use crate::error::{Damage, Result};

/// Four megabytes, which the server counts in about a millisecond.
const CHUNKS_PER_COUNT: usize = 16;

impl Store {
    /// Fails unless every part's state can be trusted.
    pub async fn check_parts(&self) -> Result<()> {
        self.retrying(|manifest| async move {
            for part in self.members(&manifest) {
                self.checked(&manifest, part, redis::pipe()).await?;
            }
            Ok(())
        })
        .await
    }

    /// The set bits of the generation that is read, or that will be. Fails if any chunk of any
    /// generation in use is gone.
    pub async fn count_bits(&self) -> Result<(bloomgate::Plan, u64)> {
        self.retrying(|manifest| async move {
            let mut counts = Vec::new();
            for generation in manifest.written() {
                counts.push((
                    generation.plan,
                    self.count_generation(&manifest, &generation).await?,
                ));
            }
            Ok(counts.first().copied().unwrap_or((manifest.plan, 0)))
        })
        .await
    }

    async fn count_generation(&self, manifest: &Manifest, generation: &Generation) -> Result<u64> {
        let mut set_bits = 0;
        for (member, part) in self.members(manifest).into_iter().enumerate() {
            for chunks in manifest
                .chunks_in(generation, member)
                .chunks(CHUNKS_PER_COUNT)
            {
                let mut reads = redis::pipe();
                for chunk in chunks {
                    let key = part.chunk_key(generation.bank, chunk.number);
                    reads.bitcount(&key).strlen(&key);
                }
                let replies = self.checked(manifest, part, reads).await?;
                let counts: Vec<(u64, usize)> = from_redis_value(Value::Array(replies))?;
                for (chunk, (bits, bytes)) in chunks.iter().zip(counts) {
                    if bytes != chunk.bytes {
                        return Err(self.damaged(Damage::KeyLost));
                    }
                    set_bits += bits;
                }
            }
        }
        Ok(set_bits)
    }
}
