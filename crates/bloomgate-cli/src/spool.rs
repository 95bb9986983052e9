//! Holds the hashes of an input until its size is known, so that even a pipe is read only once.

use std::io::{Read, Seek, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use anyhow::{Context, Result};
use tempfile::SpooledTempFile;

const IN_MEMORY: usize = 4 << 20;
const TROUBLE: &str = "cannot hold the keys in a temporary file; pass -n, and none is needed";
/// The counter of distinct hashes is a HyperLogLog, whose error is 1.04 / sqrt(REGISTERS): 0.4%.
const REGISTERS: usize = 1 << 16;

pub struct Spool {
    file: Mutex<SpooledTempFile>,
    len: AtomicU64,
    registers: Vec<AtomicU8>,
}

impl Spool {
    /// What outgrows memory goes to a nameless file in `folder`. `/tmp` may itself be memory.
    pub fn new(folder: &Path) -> Self {
        Self {
            file: Mutex::new(SpooledTempFile::new_in(IN_MEMORY, folder)),
            len: AtomicU64::new(0),
            registers: (0..REGISTERS).map(|_| AtomicU8::new(0)).collect(),
        }
    }

    pub fn push(&self, hashes: &[u64]) -> Result<()> {
        for hash in hashes {
            // The engine's integer hash is made for placing bits, not for counting zeros.
            let hash = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let hash = hash ^ hash >> 32;
            let (register, rank) = (
                &self.registers[hash as usize % REGISTERS],
                hash.leading_zeros() as u8 + 1,
            );
            if rank > register.load(Relaxed) {
                register.fetch_max(rank, Relaxed);
            }
        }
        self.len.fetch_add(hashes.len() as u64, Relaxed);
        let bytes: Vec<_> = hashes.iter().map(|hash| hash.to_ne_bytes()).collect();
        self.file().write_all(bytes.as_flattened()).context(TROUBLE)
    }

    pub fn len(&self) -> u64 {
        self.len.load(Relaxed)
    }

    /// A bound on the distinct hashes: the estimate plus seven times its error, or their number.
    pub fn distinct_at_most(&self) -> u64 {
        let ranks = || self.registers.iter().map(|register| register.load(Relaxed));
        let (all, unused) = (
            REGISTERS as f64,
            ranks().filter(|&rank| rank == 0).count() as f64,
        );
        let harmonic: f64 = ranks().map(|rank| 0.5_f64.powi(rank.into())).sum();
        let estimate = match 0.7213 * all * all / harmonic {
            // Few keys are better counted by the registers that they leave unused.
            estimate if estimate < 2.5 * all && unused > 0.0 => all * (all / unused).ln(),
            estimate => estimate,
        };
        self.len().min((estimate * 1.03).ceil() as u64)
    }

    /// Passes every hash to `each`, in batches, from `threads` threads.
    pub fn replay(&self, threads: usize, each: impl Fn(&[u64]) -> Result<()> + Sync) -> Result<()> {
        self.file().rewind().context(TROUBLE)?;
        let batch_bytes = 8 * ((1 << 16) / threads) as u64;
        let work = || {
            let mut bytes = Vec::with_capacity(batch_bytes as usize);
            loop {
                bytes.clear();
                let read = Read::by_ref(&mut *self.file())
                    .take(batch_bytes)
                    .read_to_end(&mut bytes);
                if read.context(TROUBLE)? == 0 {
                    return Ok(());
                }
                let hashes = bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
                each(&hashes.collect::<Vec<_>>())?;
            }
        };
        thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            let join = |worker: thread::ScopedJoinHandle<_>| {
                worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            workers.into_iter().try_for_each(join)
        })
    }

    fn file(&self) -> MutexGuard<'_, SpooledTempFile> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use bloomgate::Seed;

    use super::*;
    use crate::keys::Keys;
    use crate::stored::hashes;

    #[test]
    fn the_bound_is_close_above_the_distinct_keys() {
        for (distinct, shift) in [(100, 0), (50_000, 32), (170_000, 0), (600_000, 40)] {
            let keys: Vec<u64> = (0..distinct).map(|key| key << shift).collect();
            let (spool, hashes) = (
                Spool::new(&std::env::temp_dir()),
                hashes(Keys::U64(&keys), Seed::default()),
            );
            spool.push(&hashes).unwrap();
            assert_eq!(spool.distinct_at_most(), distinct);
            spool.push(&hashes).unwrap();
            let bound = spool.distinct_at_most();
            assert!(
                (distinct..=distinct * 107 / 100).contains(&bound),
                "{distinct}: {bound}"
            );
        }
    }
}
