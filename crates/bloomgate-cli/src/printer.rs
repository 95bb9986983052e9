//! Prints records in input order, under their table's header.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use crate::input::{RETURNED_BYTES, Turn};
use crate::report;

#[derive(Default)]
pub struct Printer {
    last_header: Mutex<Option<Vec<u8>>>,
}

impl Printer {
    /// Prints `lines` when their turn comes. Inputs with one header share one copy of it.
    pub fn print(&self, turn: &Turn, lines: &[u8]) -> Result<()> {
        turn.wait()?;
        let mut last_header = self
            .last_header
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(header) = turn
            .header
            .filter(|&header| last_header.as_deref() != Some(header))
        {
            report::print([header, b"\n"].concat())?;
            *last_header = Some(header.to_vec());
        }
        report::print(lines)
    }
}

/// The records, each ended by LF.
pub fn lines<'a>(records: impl Iterator<Item = &'a [u8]> + Clone) -> Vec<u8> {
    let len = records.clone().map(|record| record.len() + 1).sum();
    let mut lines = Vec::with_capacity(if len > 1 << 20 { RETURNED_BYTES } else { len });
    for record in records {
        lines.extend_from_slice(record);
        lines.push(b'\n');
    }
    lines
}
