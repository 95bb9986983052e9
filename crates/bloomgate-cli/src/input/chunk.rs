//! Runs of whole records on their way from a reader to a worker, and the memory they use.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use crate::parse::{Fault, Layout, Parser, count_lines};

/// What to reserve for anything that holds a long record. Pages that are never touched cost
/// nothing, and glibc returns only a block this large to the system: a smaller one would stay with
/// each thread that ever met such a record.
pub const RETURNED_BYTES: usize = 33 << 20;

/// What the chunks of one input share.
pub struct Origin {
    pub name: String,
    pub parser: Parser,
    pub header: Option<Vec<u8>>,
    /// Places are rows, not lines.
    pub is_parquet: bool,
}

pub struct Chunk {
    pub origin: Arc<Origin>,
    pub buffer: Buffer,
    pub range: Range<usize>,
    /// The line, or the row, at which the chunk starts.
    pub place: u64,
    /// The lines above the header, on an input's first chunk.
    pub title_lines: u64,
}

impl Chunk {
    pub fn text(&self) -> &[u8] {
        &self.buffer.bytes[self.range.clone()]
    }

    pub fn locate(&self, fault: Fault) -> anyhow::Error {
        let before = &self.text()[..fault.offset];
        let (unit, passed) = match &self.origin.parser.layout {
            Layout::Table(table) if self.origin.is_parquet => ("row", table.count_rows(before)),
            _ => ("line", count_lines(before)),
        };
        let (name, place) = (&self.origin.name, self.place + passed);
        anyhow!("{name}: {unit} {place}: {}", fault.cause)
    }
}

/// Lends buffers of one size. One at a time may outgrow it, for a long record.
#[derive(Clone)]
pub struct Pool {
    pub size: usize,
    spare: (Sender<Vec<u8>>, Receiver<Vec<u8>>),
    /// Full while a buffer is oversized.
    oversized: (Sender<()>, Receiver<()>),
}

impl Pool {
    pub fn new(size: usize) -> Self {
        Self {
            size,
            spare: unbounded(),
            oversized: bounded(1),
        }
    }

    pub fn lend(&self) -> Buffer {
        let bytes = self.spare.1.try_recv().unwrap_or_default();
        Buffer {
            bytes,
            pool: self.clone(),
            oversized: false,
        }
    }
}

pub struct Buffer {
    pub bytes: Vec<u8>,
    pool: Pool,
    oversized: bool,
}

impl Buffer {
    /// Call before the buffer grows to `len`. Waits while another long record is in memory.
    pub fn admit(&mut self, len: usize) -> Result<()> {
        if len > 2 * self.pool.size && !self.oversized {
            self.pool.oversized.0.send(())?;
            self.oversized = true;
            self.bytes.reserve(RETURNED_BYTES);
        }
        Ok(())
    }

    pub fn is_oversized(&self) -> bool {
        self.oversized
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let bytes = std::mem::take(&mut self.bytes);
        // Neither can fail: this buffer holds both ends of both channels.
        if self.oversized {
            drop(bytes);
            let _ = self.pool.oversized.1.recv();
        } else {
            let _ = self.pool.spare.0.send(bytes);
        }
    }
}
