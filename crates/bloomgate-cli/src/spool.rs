//! Holds the hashes of an input until its size is known, so that even a pipe is read only once.

use std::io::{Read, Seek, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use anyhow::{Context, Result};
use tempfile::SpooledTempFile;

const IN_MEMORY: usize = 4 << 20;
const TROUBLE: &str = "cannot hold the keys in a temporary file; pass -n, and none is needed";

pub struct Spool(Mutex<SpooledTempFile>);

impl Spool {
    /// What outgrows memory goes to a nameless file in `folder`. `/tmp` may itself be memory.
    pub fn new(folder: &Path) -> Self {
        Self(Mutex::new(SpooledTempFile::new_in(IN_MEMORY, folder)))
    }

    pub fn push(&self, hashes: &[u64]) -> Result<()> {
        let bytes: Vec<_> = hashes.iter().map(|hash| hash.to_ne_bytes()).collect();
        self.file().write_all(bytes.as_flattened()).context(TROUBLE)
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
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
