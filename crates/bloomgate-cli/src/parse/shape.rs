//! Tells a table from a list, by the rows at the top of an input.

use bumpalo::Bump;

use super::lines::{after_line_end, line_at};
use super::row::{Dialect, Malformed};
use super::spelling::{is_blank, trim};

/// The most rows that are looked at, blank ones aside.
pub const SAMPLE_ROWS: usize = 100;
/// A title and notes above a table take at most this many rows.
pub const TITLE_ROWS: usize = 30;

/// A row of the sample that is not blank.
pub struct Row<'a> {
    pub start: usize,
    /// The row without its line end.
    pub text: &'a [u8],
    /// Where the next row starts.
    pub next: usize,
    pub fields: Vec<&'a [u8]>,
    pub follows_blank: bool,
}

impl Row<'_> {
    pub fn is_filled(&self, column: usize) -> bool {
        self.fields
            .get(column)
            .is_some_and(|field| !is_blank(field))
    }

    pub fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !is_blank(field)).count()
    }

    /// Whether every field could be a column's name.
    fn is_names(&self) -> bool {
        let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_ ".contains(byte);
        // A space after the delimiter is the mark of a sentence.
        let is_name = |name: &[u8]| name.first().is_none_or(u8::is_ascii_alphabetic);
        self.fields
            .iter()
            .all(|field| is_name(field) && field.iter().all(in_name))
    }

    /// Whether it holds nothing but words.
    fn is_words(&self) -> bool {
        let in_word = |byte: &u8| byte.is_ascii_alphabetic() || b"_ ".contains(byte);
        self.fields
            .iter()
            .all(|field| trim(field).iter().all(in_word))
    }
}

/// Splits the sample from `start`. A malformed row, such as a title that opens with a quoted
/// word, counts as one field.
pub fn rows<'a>(
    sample: &'a [u8],
    mut start: usize,
    dialect: Dialect,
    arena: &'a Bump,
) -> Vec<Row<'a>> {
    let mut rows = Vec::<Row>::new();
    let mut follows_blank = false;
    while start < sample.len() && rows.len() < SAMPLE_ROWS {
        let mut fields = Vec::new();
        let end = match dialect.split(sample, start, arena, &mut fields) {
            Ok(end) => end,
            // The sample may end inside a long quoted field of a row like the one above.
            Err(Malformed::Unclosed) if rows.last().is_some_and(|row| row.fields.len() > 1) => {
                fields.resize(rows[rows.len() - 1].fields.len(), b"?");
                sample.len()
            }
            Err(_) => {
                fields = vec![line_at(sample, start).0];
                start + fields[0].len()
            }
        };
        let (text, next) = (&sample[start..end], after_line_end(sample, end));
        let row = Row {
            start,
            text,
            next,
            fields,
            follows_blank,
        };
        follows_blank = row.filled() == 0;
        if !follows_blank {
            rows.push(row);
        }
        start = next;
    }
    rows
}

/// The rows that make up a table of two or more fields, without any title above them.
///
/// `declared` says that the file's name or an option calls it a table, so less proof will do.
pub fn table_in<'r, 'a>(
    rows: &'r [Row<'a>],
    delimiter: u8,
    declared: bool,
) -> Option<&'r [Row<'a>]> {
    // Tabs that stand only at the ends of lines are padding.
    if delimiter == b'\t' && rows.iter().all(|row| row.filled() < 2) {
        return None;
    }
    let is_split = |row: &Row| row.fields.len() > 1;
    let mostly_split_from = |first: usize| {
        let split = rows[first..].iter().filter(|row| is_split(row)).count();
        (split > 1 || (declared && first == 0))
            && first <= TITLE_ROWS.max(split)
            && 3 * split >= 2 * (rows.len() - first)
    };
    let as_wide = |width| rows.iter().filter(|row| row.fields.len() == width).count();
    let widths = rows
        .iter()
        .filter(|row| is_split(row))
        .map(|row| row.fields.len());
    let width = widths.max_by_key(|&width| as_wide(width))?;

    // Rows of one width are a table. So are ragged ones under a header, or split by tabs.
    let regular = rows.iter().position(|row| row.fields.len() >= width);
    let regular = regular.filter(|first| 2 * as_wide(width) >= rows.len() - first);
    let ragged = rows.iter().position(is_split);
    let ragged = ragged.filter(|&first| delimiter == b'\t' || rows[first].is_names());
    let first = regular
        .into_iter()
        .chain(ragged)
        .find(|&first| mostly_split_from(first))?;
    let table = &rows[first..];

    // `user|attribute` is a common key, so two such fields need a header to be a table.
    let has_header = table[0].is_words() && !table.iter().all(Row::is_words);
    if delimiter == b'|' && width == 2 && !has_header {
        return None;
    }
    // A title that a spreadsheet padded with delimiters is as wide as the table.
    let titles = table.iter().position(|row| row.filled() > 1);
    Some(&table[titles.unwrap_or(0)..])
}
