//! The cores that the command may run on.

use std::num::NonZeroUsize;
use std::thread;

use anyhow::{Context, Result, ensure};

pub fn count() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// Pins the calling thread. Threads that are numbered from 0 take the cores in turn.
pub fn pin(thread: usize) -> Result<()> {
    let cores = core_affinity::get_core_ids().unwrap_or_default();
    let core = cores.iter().cycle().nth(thread);
    let core = core.context("cannot pin threads: this system lists no cores")?;
    let pinned = core_affinity::set_for_current(*core);
    ensure!(pinned, "cannot pin a thread to core {}", core.id);
    Ok(())
}
