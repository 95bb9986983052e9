//! Starts a read, and runs the threads that turn inputs into chunks.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::chunk::{Chunk, Pool};
use super::source::{self, Source};
use super::workers::{Crew, Turn};
use super::{Input, Purpose, Tally, parquet, text};
use crate::keys::KeyType;
use crate::parse::{Batch, KeyRules};

/// Inputs, or row groups, that are decoded at once when order does not matter.
const DECODERS: usize = 4;
/// Chunks that a reader may get ahead by, so that a decompressor need not wait for a core.
const READ_AHEAD: usize = 6;

impl Input {
    /// Calls `each` on every batch, from several threads, and stops at the first error.
    pub fn read(
        &self,
        key_type: KeyType,
        purpose: Purpose,
        each: impl Fn(&Batch, &Turn) -> Result<()> + Sync,
    ) -> Result<Tally> {
        let stdin = [PathBuf::from("-")];
        let paths = if self.paths.is_empty() {
            &stdin
        } else {
            &self.paths[..]
        };
        let rules = self.rules(key_type)?;
        let progress = progress_bar(paths, purpose)?;
        let threads = self.threads();
        let decoders = if purpose == Purpose::Keys {
            threads.min(DECODERS)
        } else {
            1
        };
        // Two readers must not share stdin.
        let readers = match paths.iter().any(|path| source::is_stdin(path)) {
            true => 1,
            false => decoders.min(paths.len()),
        };

        let (queue, unread) = unbounded();
        paths.iter().try_for_each(|path| queue.send(path.clone()))?;
        drop(queue);
        let (sender, chunks) = bounded(threads + READ_AHEAD);
        let pool = Pool::new(((1 << 20) / threads).clamp(4 << 10, 256 << 10));
        let mut handles = Vec::new();
        for _ in 0..readers {
            let reader = Reader {
                input: self.clone(),
                rules: rules.clone(),
                purpose,
                pool: pool.clone(),
                lanes: decoders / readers,
                progress: progress.clone(),
                sender: sender.clone(),
                sent: AtomicU64::new(0),
            };
            let unread = unread.clone();
            // Not scoped: after an error nobody waits for a reader that is blocked on a pipe.
            handles.push(thread::Builder::new().spawn(move || reader.read_all(unread))?);
        }
        drop(sender);

        let result = Crew::new(purpose != Purpose::Keys).run(threads, &chunks, &each);
        progress.finish_and_clear();
        let tally = result?;
        // A reader that died must not pass for the end of the input.
        ensure!(
            handles.into_iter().all(|handle| handle.join().is_ok()),
            "a reader crashed"
        );
        Ok(tally)
    }
}

/// Checks that every input is there before any is read, and makes a bar for their bytes.
fn progress_bar(paths: &[PathBuf], purpose: Purpose) -> Result<ProgressBar> {
    let mut total = Some(0);
    let mut clashes = purpose == Purpose::Records && io::stdout().is_terminal();
    for path in paths {
        if source::is_stdin(path) {
            clashes |= io::stdin().is_terminal();
            total = None;
            continue;
        }
        let metadata = fs::metadata(path).with_context(|| source::name(path))?;
        ensure!(
            !metadata.is_dir(),
            "{}: this is a folder; name the files in it",
            path.display()
        );
        total = total
            .filter(|_| metadata.is_file())
            .map(|total| total + metadata.len());
    }
    if clashes || !io::stderr().is_terminal() {
        return Ok(ProgressBar::hidden());
    }
    let (bar, template) = match total {
        Some(total) => (
            ProgressBar::new(total),
            "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left",
        ),
        None => (
            ProgressBar::no_length(),
            "{spinner} {bytes}, {bytes_per_sec}",
        ),
    };
    Ok(bar
        .with_style(ProgressStyle::with_template(template)?)
        .with_finish(ProgressFinish::AndClear))
}

/// A chunk or a reader's error, with its place in the reader's output.
pub(super) type Message = (u64, Result<Chunk>);

pub(super) struct Reader {
    pub input: Input,
    pub rules: KeyRules,
    pub purpose: Purpose,
    pub pool: Pool,
    /// The threads that one Parquet file may use.
    pub lanes: usize,
    pub progress: ProgressBar,
    sender: Sender<Message>,
    sent: AtomicU64,
}

impl Reader {
    fn read_all(self, paths: Receiver<PathBuf>) {
        let read = |path: PathBuf| self.read(&path).with_context(|| source::name(&path));
        if let Err(error) = paths.iter().try_for_each(read) {
            // If the workers are gone, they have an error of their own to report.
            let _ = self.post(Err(error));
        }
    }

    fn read(&self, path: &Path) -> Result<()> {
        match source::open(path, &self.progress)? {
            Source::Text(head, rest) => text::read(self, path, head, rest),
            Source::Parquet(copy) => parquet::read(self, path, copy.as_ref()),
        }
    }

    pub fn send(&self, chunk: Chunk) -> Result<()> {
        self.post(Ok(chunk))
    }

    fn post(&self, chunk: Result<Chunk>) -> Result<()> {
        let message = (self.sent.fetch_add(1, Relaxed), chunk);
        self.sender.send(message).map_err(|_| anyhow!("stopped"))
    }
}
