//! One key per line.

use bumpalo::Bump;
use bumpalo::collections::Vec;
use memchr::memchr;

use super::scan::each_match;
use super::{Batch, Fault, RECORD_LIMIT, offset_in, spelling};
use crate::keys::KeyType;

pub fn parse<'a>(text: &'a [u8], batch: &mut Batch<'a>) -> Result<(), Fault> {
    let lines = split(text, !batch.rules.exact, batch.arena);
    if batch.rules.key_type == KeyType::Bytes
        && batch.simple
        && text.len() <= RECORD_LIMIT
        && lines.iter().all(|line| spelling::is_plain(line))
    {
        batch.adopt(lines);
        return Ok(());
    }
    for line in lines {
        if batch.is_empty(line) {
            batch.push_blank();
        } else {
            let at_line = |cause| Fault::new(offset_in(text, line), cause);
            batch.push(line, &[line]).map_err(at_line)?;
        }
    }
    Ok(())
}

/// Splits at LF and, if `cr_ends_lines`, at CRLF and CR too.
pub fn split<'a>(text: &'a [u8], cr_ends_lines: bool, arena: &'a Bump) -> Vec<'a, &'a [u8]> {
    let mut lines = Vec::with_capacity_in((text.len() / 8).min(1 << 15), arena);
    let mut start = 0;
    if cr_ends_lines && memchr(b'\r', text).is_some() {
        each_match(text, *b"\r\n", |end| {
            if end >= start {
                lines.push(&text[start..end]);
                start = after_line_end(text, end);
            }
        });
    } else {
        each_match(text, *b"\n", |end| {
            lines.push(&text[start..end]);
            start = end + 1;
        });
    }
    if start < text.len() {
        lines.push(&text[start..]);
    }
    lines
}

/// Where the next line starts, given where this one ends.
#[inline]
pub fn after_line_end(text: &[u8], end: usize) -> usize {
    match text[end..] {
        [] => end,
        [b'\r', b'\n', ..] => end + 2,
        _ => end + 1,
    }
}

/// The line that starts at `start`, and where the next one does.
pub fn line_at(text: &[u8], start: usize) -> (&[u8], usize) {
    let len = memchr::memchr2(b'\n', b'\r', &text[start..]);
    let end = len.map_or(text.len(), |len| start + len);
    (&text[start..end], after_line_end(text, end))
}
