//! The one reader behind every verb: files or stdin in, batches of keys out, on every core.
//!
//! Reader threads open, decompress and decode the inputs ([`source`]) and cut them into chunks
//! of whole records ([`text`], [`parquet`]). Workers parse the chunks and hand each batch to
//! the verb ([`workers`]). Only a few chunks exist at a time, whatever the size of the input.

mod chunk;
mod given;
mod options;
mod parquet;
mod readers;
mod source;
mod text;
mod workers;

use std::fmt::{self, Display};
use std::ops::AddAssign;

pub use chunk::RETURNED_BYTES;
pub use given::given;
pub use options::Input;
pub use workers::Turn;

use crate::units::show_count;

/// What a verb does with the records.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It needs only the keys, in any order.
    Keys,
    /// It needs only the keys, in order and as soon as they arrive.
    Answers,
    /// It prints whole records, in order and as soon as they arrive.
    Records,
}

/// What was read. It displays as the tail of a summary line: nothing, for a clean input.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// Records with a key.
    pub keys: u64,
    pub empty_keys: u64,
    /// Spellings besides the trimmed one.
    pub respellings: u64,
    /// Lines above a header.
    pub title_lines: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.keys += other.keys;
        self.empty_keys += other.empty_keys;
        self.respellings += other.respellings;
        self.title_lines += other.title_lines;
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let remarks = [
            (self.empty_keys, "empty key", ""),
            (self.respellings, "extra spelling", ""),
            (self.title_lines, "line", " above the header"),
        ];
        for (count, noun, rest) in remarks.into_iter().filter(|remark| remark.0 > 0) {
            let plural = if count == 1 { "" } else { "s" };
            write!(f, "; {} {noun}{plural}{rest}", show_count(count))?;
        }
        Ok(())
    }
}
