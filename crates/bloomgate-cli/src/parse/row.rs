//! Rows of delimited fields.
//!
//! The `csv` crate forgives what must stop us: it lets an unclosed quote swallow the rest of
//! the file, and reads `a, "b,c"` as three fields. The tests hold this reader to that crate
//! on everything that is well formed.

use bumpalo::Bump;
use memchr::memchr;

use super::lines::after_line_end;
use super::scan::find;
use super::{Batch, FIELD_LIMIT, Fault, spelling};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub delimiter: u8,
    /// Whether a `"` at the start of a field opens a quoted field.
    pub quotes: bool,
    /// Many TSV writers never quote, so two stray quotes could join rows and hide a key.
    pub doubts_quotes: bool,
}

/// Why a row could not be split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Malformed {
    Unclosed,
    TextAfterQuote,
    TooWide,
}

impl Malformed {
    fn cause(self) -> &'static str {
        match self {
            Self::Unclosed => {
                "a quote is never closed; the file is cut short, or needs --no-quotes"
            }
            Self::TextAfterQuote => {
                "text follows a closing quote; if quotes are part of the data, pass --no-quotes"
            }
            Self::TooWide => "the row has more than the limit of 65,536 fields",
        }
    }
}

impl Dialect {
    /// Splits the row at `start` into `fields`, and returns where its line end begins.
    #[inline(always)]
    pub fn split<'a>(
        self,
        text: &'a [u8],
        start: usize,
        arena: &'a Bump,
        fields: &mut Vec<&'a [u8]>,
    ) -> Result<usize, Malformed> {
        fields.clear();
        let mut at = start;
        loop {
            let first = self.skip_spaces(text, at);
            let (field, end) = if self.quotes && text.get(first) == Some(&b'"') {
                self.quoted(text, first + 1, arena)?
            } else {
                let end = find(text, at, [self.delimiter, b'\n', b'\r']).unwrap_or(text.len());
                (&text[at..end], end)
            };
            fields.push(field);
            if text.get(end) != Some(&self.delimiter) {
                return Ok(end);
            }
            if fields.len() == FIELD_LIMIT {
                return Err(Malformed::TooWide);
            }
            at = end + 1;
        }
    }

    /// The value of the quoted field whose inside begins at `start`, and where the field ends.
    #[inline(always)]
    fn quoted<'a>(
        self,
        text: &'a [u8],
        start: usize,
        arena: &'a Bump,
    ) -> Result<(&'a [u8], usize), Malformed> {
        let (mut close, mut doubled) = (start, 0);
        loop {
            close = find(text, close, *b"\"").ok_or(Malformed::Unclosed)?;
            if text.get(close + 1) != Some(&b'"') {
                break;
            }
            close += 2;
            doubled += 1;
        }
        let end = self.skip_spaces(text, close + 1);
        if text.get(end).is_some_and(|&byte| !self.ends_field(byte)) {
            return Err(Malformed::TextAfterQuote);
        }
        let inside = &text[start..close];
        if doubled == 0 {
            return Ok((inside, end));
        }
        let mut at = 0;
        let value = arena.alloc_slice_fill_with(inside.len() - doubled, |_| {
            let byte = inside[at];
            at += if byte == b'"' { 2 } else { 1 };
            byte
        });
        Ok((value, end))
    }

    #[inline]
    pub(super) fn ends_field(self, byte: u8) -> bool {
        byte == self.delimiter || byte == b'\n' || byte == b'\r'
    }

    #[inline]
    pub(super) fn is_space(self, byte: u8) -> bool {
        matches!(byte, b' ' | b'\t') && byte != self.delimiter
    }

    #[inline]
    fn skip_spaces(self, text: &[u8], at: usize) -> usize {
        at + text[at..].iter().take_while(|&&b| self.is_space(b)).count()
    }
}

/// A table's dialect, its width and its key columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub dialect: Dialect,
    /// Each is below `min_fields`.
    pub columns: Vec<usize>,
    pub min_fields: usize,
    /// A longer row has a delimiter inside a value, which may have shifted the key.
    pub max_fields: usize,
    /// The header's names, if a second header could follow.
    pub names: Vec<Vec<u8>>,
}

impl Table {
    pub(super) fn parse<'a>(&self, text: &'a [u8], batch: &mut Batch<'a>) -> Result<(), Fault> {
        let may_quote_crlf = batch.simple && memchr(b'\r', text).and(memchr(b'"', text)).is_some();
        let may_hide_rows = self.dialect.doubts_quotes && memchr(b'"', text).is_some();
        let (mut fields, mut key) = (Vec::new(), Vec::new());
        let mut start = 0;
        while start < text.len() {
            let end = self.dialect.split(text, start, batch.arena, &mut fields);
            let end = end.map_err(|malformed| Fault::new(start, malformed.cause()))?;
            let fits = (self.min_fields..=self.max_fields).contains(&fields.len());
            if fields.iter().all(|field| batch.is_empty(field)) {
                batch.push_blank();
            } else if may_hide_rows && self.reads_as_several_rows(&text[start..end]) {
                let cause = "a quote joins lines that each look like a row; pass --no-quotes if \
                             quotes are part of the data, or --quotes if they enclose a field";
                return Err(Fault::new(start, cause));
            } else if fits && self.is_reordered_header(&fields) {
                let cause = "a second header, with the columns in another order; give the joined \
                             files as separate inputs";
                return Err(Fault::new(start, cause));
            } else if fits {
                if may_quote_crlf {
                    batch.simple = find(text, start, *b"\r\n").is_none_or(|at| at >= end);
                }
                key.clear();
                key.extend(self.columns.iter().map(|&column| fields[column]));
                let pushed = batch.push(&text[start..end], &key);
                pushed.map_err(|cause| Fault::new(start, cause))?;
            } else if fields.iter().all(|field| spelling::is_blank(field)) {
                batch.push_blank();
            } else {
                return Err(Fault::new(start, self.misfit(fields.len())));
            }
            start = after_line_end(text, end);
        }
        Ok(())
    }

    fn reads_as_several_rows(&self, row: &[u8]) -> bool {
        let is_row = |line: &[u8]| {
            let fields = 1 + memchr::memchr_iter(self.dialect.delimiter, line).count();
            (self.min_fields.max(2)..=self.max_fields).contains(&fields)
        };
        let mut lines = row
            .split(|byte| b"\r\n".contains(byte))
            .filter(|line| !line.is_empty());
        memchr::memchr2(b'\r', b'\n', row).is_some() && lines.all(is_row)
    }

    #[inline]
    fn is_reordered_header(&self, fields: &[&[u8]]) -> bool {
        let same = |field: &[u8], name: &[u8]| spelling::trim(field).eq_ignore_ascii_case(name);
        let is_name = |field: &[u8]| {
            self.names
                .iter()
                .any(|name| name.eq_ignore_ascii_case(field))
        };
        let is_there = |name: &Vec<u8>| fields.iter().any(|field| same(field, name));
        let has_moved = |&at: &usize| {
            let (field, name) = (spelling::trim(fields[at]), &self.names[at]);
            // Two names may differ in case alone.
            field != name && (!same(field, name) || self.names.iter().any(|other| other == field))
        };
        // One field rules out nearly every row.
        fields
            .last()
            .is_some_and(|last| is_name(spelling::trim(last)))
            && self.names.iter().all(is_there)
            && self.columns.iter().any(has_moved)
    }

    fn misfit(&self, found: usize) -> String {
        let (min, max) = (self.min_fields, self.max_fields);
        if found < min {
            return format!("a short row: it has {found} of the table's {min} columns");
        }
        format!(
            "a long row: it has {found} fields, but the table has {max}; quote values that hold \
             the delimiter, or take whole lines as keys with --format lines"
        )
    }

    /// The number of rows in `text`, up to the first malformed one.
    pub fn count_rows(&self, text: &[u8]) -> u64 {
        let (arena, mut start, mut count) = (Bump::new(), 0, 0);
        let mut fields = Vec::new();
        while start < text.len()
            && let Ok(end) = self.dialect.split(text, start, &arena, &mut fields)
        {
            start = after_line_end(text, end);
            count += 1;
        }
        count
    }
}
