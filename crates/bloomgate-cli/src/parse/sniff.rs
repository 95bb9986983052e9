//! Settles how an input is laid out, from its first rows.
//!
//! A wrong guess here is a false negative later, so what could be read two ways is refused.

use std::ops::Range;

use bumpalo::Bump;

use super::columns::unchosen;
use super::json::Object;
use super::lines::line_at;
use super::shape::SAMPLE_ROWS;
use super::sniff_table::sniff_table;
use super::{Fault, Layout, count_lines, offset_in, spelling};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Lines,
    Csv,
    Tsv,
    Jsonl,
}

/// What the options and the file's name say about an input.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    pub format: Option<Format>,
    pub columns: Vec<String>,
    pub delimiter: Option<u8>,
    pub no_header: bool,
    pub no_quotes: bool,
    pub quotes: bool,
    /// The keys are integers, so a word above a lone column can only be its name.
    pub integers: bool,
}

/// What [`sniff`] found.
#[derive(Debug, PartialEq, Eq)]
pub struct Head {
    pub layout: Layout,
    pub header: Option<Range<usize>>,
    /// Where the records start.
    pub body: usize,
}

impl Head {
    /// Whether the two take the same keys from every row that both accept.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.header == other.header
            && match (&self.layout, &other.layout) {
                (Layout::Table(a), Layout::Table(b)) => {
                    (a.dialect, &a.columns) == (b.dialect, &b.columns)
                }
                (a, b) => a == b,
            }
    }

    pub(super) fn headless(layout: Layout) -> Self {
        Self {
            layout,
            header: None,
            body: 0,
        }
    }
}

/// `sample` is the whole lines at the top of the input.
pub fn sniff(sample: &[u8], hints: &Hints) -> Result<Head, Fault> {
    let arena = Bump::new();
    let lines = first_lines(sample);
    if lines.is_empty() && !hints.columns.is_empty() && count_lines(sample) >= SAMPLE_ROWS as u64 {
        return Err(Fault::new(
            0,
            "no header, only blank lines; pass --skip to get past them",
        ));
    }
    if hints.format == Some(Format::Lines) || lines.is_empty() {
        return Ok(Head::headless(Layout::Lines));
    }
    let mut object = Object::new(&arena);
    let is_object = |line: &&&[u8]| Object::new(&arena).read(line).is_ok();
    let objects = lines.iter().filter(is_object).count();
    let starts_with_object = object.read(lines[0]).is_ok();
    let at_top = |cause| Fault::new(offset_in(sample, lines[0]), cause);
    if is_json_document(&lines) && !starts_with_object {
        return Err(at_top(JSON_DOCUMENT.to_owned()));
    }
    let guessed = hints.format.is_none() && (starts_with_object || 2 * objects > lines.len());
    if !guessed && hints.format != Some(Format::Jsonl) {
        return sniff_table(sample, hints, &arena);
    }
    let fields = match &object.names[..] {
        _ if !hints.columns.is_empty() || objects == 0 => hints.columns.clone(),
        [name] if starts_with_object => vec![String::from_utf8_lossy(name).into_owned()],
        names => {
            let cause = Object::new(&arena).read(lines[0]).err();
            return Err(at_top(cause.unwrap_or_else(|| unchosen(names) + OR_LINES)));
        }
    };
    Ok(Head::headless(Layout::Json(fields)))
}

pub(super) const OR_LINES: &str = ", or take whole lines as keys with --format lines";
const JSON_DOCUMENT: &str = "this is a JSON document, not one object per line; convert it with \
                             `jq -c '.[]'`, or take whole lines as keys with --format lines";

/// The first lines that are not blank, trimmed.
fn first_lines(sample: &[u8]) -> Vec<&[u8]> {
    let (mut lines, mut start) = (Vec::new(), 0);
    while start < sample.len() && lines.len() < SAMPLE_ROWS {
        let (line, next) = line_at(sample, start);
        lines.extend(Some(spelling::trim(line)).filter(|line| !line.is_empty()));
        start = next;
    }
    lines
}

fn is_json_document(lines: &[&[u8]]) -> bool {
    let mut marks = lines
        .iter()
        .copied()
        .flatten()
        .filter(|byte| **byte != b' ');
    match (marks.next(), marks.next()) {
        (Some(b'['), Some(b'{' | b'"')) => true,
        (Some(b'['), Some(b'0'..=b'9')) => {
            let in_numbers = |byte: &u8| byte.is_ascii_digit() || b"[], ".contains(byte);
            lines[0] == b"[" || (lines[0].contains(&b',') && lines[0].iter().all(in_numbers))
        }
        (Some(b'{'), Some(b'"')) => lines[0] == b"{",
        _ => false,
    }
}
