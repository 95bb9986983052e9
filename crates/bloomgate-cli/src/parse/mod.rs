//! From UTF-8 text to keys. No files, threads or filters, so that a fuzzer can include it.
//!
//! [`sniff`] settles a [`Layout`] from the top of an input, a [`Cutter`] splits the rest into
//! chunks of whole records, and a [`Parser`] turns each chunk into a [`Batch`] on any thread.

mod batch;
mod columns;
mod cut;
mod header;
mod json;
mod lines;
#[cfg(test)]
mod properties;
mod row;
mod scan;
mod shape;
mod sniff;
mod sniff_table;
mod spelling;
#[cfg(test)]
mod tests;
mod text;

use bumpalo::Bump;

pub use batch::Batch;
pub use columns::choose_columns;
pub use cut::Cutter;
pub use row::{Dialect, Table};
pub use sniff::{Format, Head, Hints, sniff};
pub use text::Charset;

use crate::keys::KeyType;

/// The longest record, in bytes.
pub const RECORD_LIMIT: usize = 16 << 20;
/// The most fields in a record.
const FIELD_LIMIT: usize = 1 << 16;

/// Why reading stopped, and at which byte of the text that was given.
#[derive(Debug, PartialEq, Eq)]
pub struct Fault {
    pub offset: usize,
    pub cause: String,
}

impl Fault {
    fn new(offset: usize, cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self { offset, cause }
    }

    pub fn too_long(offset: usize) -> Self {
        Self::new(offset, "the record is longer than the limit of 16 MiB")
    }
}

/// Where the keys are in an input's records.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout {
    Lines,
    Table(Table),
    /// The fields that make the key. With none, each line is one JSON string or integer.
    Json(Vec<String>),
}

/// How fields become a key.
#[derive(Clone, Debug)]
pub struct KeyRules {
    pub key_type: KeyType,
    /// Goes between the fields of a key.
    pub separator: Vec<u8>,
    /// Take each key as written, and in no other spelling.
    pub exact: bool,
}

/// All that is needed to read any chunk of one input.
#[derive(Clone, Debug)]
pub struct Parser {
    pub layout: Layout,
    pub rules: KeyRules,
    pub charset: Charset,
}

impl Parser {
    /// Reads whole records up to the first fault, if there is one.
    pub fn parse<'a>(&'a self, text: &'a [u8], arena: &'a Bump) -> (Batch<'a>, Option<Fault>) {
        let ascii = text::is_ascii_without_nul(text);
        let undecodable = (!ascii).then(|| self.charset.check(text).err()).flatten();
        let text = match &undecodable {
            Some(fault) => self.before(text, fault.offset),
            None => text,
        };
        let mut batch = Batch::new(&self.rules, arena, ascii);
        let result = match &self.layout {
            Layout::Lines => lines::parse(text, &mut batch),
            Layout::Table(table) => table.parse(text, &mut batch),
            Layout::Json(fields) => json::parse(text, fields, &mut batch),
        };
        (batch, result.err().or(undecodable))
    }

    /// The whole records that end before `offset`.
    fn before<'a>(&self, text: &'a [u8], offset: usize) -> &'a [u8] {
        &text[..self.cutter().cut(&text[..=offset]).unwrap_or(0)]
    }

    pub fn cutter(&self) -> Cutter {
        match &self.layout {
            Layout::Table(table) => Cutter::new(Some(table.dialect), true),
            Layout::Lines => Cutter::new(None, !self.rules.exact),
            Layout::Json(_) => Cutter::new(None, true),
        }
    }
}

/// The number of line ends in `text`: LF or CRLF, or CR where there is no LF at all.
pub fn count_lines(text: &[u8]) -> u64 {
    match memchr::memchr_iter(b'\n', text).count() {
        0 => memchr::memchr_iter(b'\r', text).count() as u64,
        count => count as u64,
    }
}

/// Where `part`, a slice of `text`, starts.
fn offset_in(text: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// A value as a message quotes it: short, and with nothing that a terminal would act on.
fn excerpt(value: &[u8]) -> String {
    const SHOWN: usize = 60;
    let text = String::from_utf8_lossy(&value[..value.len().min(SHOWN)]);
    let more = if value.len() > SHOWN { "..." } else { "" };
    format!("`{}{more}`", text.replace(char::is_control, "\u{fffd}"))
}
