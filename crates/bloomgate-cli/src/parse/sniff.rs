//! Settles how an input is laid out, from its first rows.
//!
//! A wrong guess here is a false negative later, so what could be read two ways is refused.

use std::ops::Range;

use bumpalo::Bump;

use super::columns::{choose_columns, unchosen};
use super::json::Object;
use super::lines::line_at;
use super::shape::{self, Row, SAMPLE_ROWS};
use super::{Dialect, Fault, Layout, Table, header, offset_in, spelling};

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

    fn headless(layout: Layout) -> Self {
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

const OR_LINES: &str = ", or take whole lines as keys with --format lines";
const NO_HEADER: &str = " (with no header, pass --no-header and the column's number)";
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

/// The sample as one delimiter splits it.
struct Reading<'a> {
    dialect: Dialect,
    rows: Vec<Row<'a>>,
}

fn sniff_table(sample: &[u8], hints: &Hints, arena: &Bump) -> Result<Head, Fault> {
    // Excel takes the delimiter from such a line.
    let (hinted, start) = match line_at(sample, 0) {
        (&[b's', b'e', b'p', b'=', delimiter], next) if b",;|\t".contains(&delimiter) => {
            (Some(delimiter), next)
        }
        _ => (None, 0),
    };
    let delimiters = match (hints.delimiter.or(hinted), hints.format) {
        (Some(delimiter), _) => vec![delimiter],
        (None, Some(Format::Tsv)) => b"\t,;|\x01".to_vec(),
        // The last is Hive's.
        (None, _) => b",\t;|\x01".to_vec(),
    };
    let read = |delimiter| {
        let dialect = Dialect {
            delimiter,
            quotes: !hints.no_quotes,
        };
        let rows = shape::rows(sample, start, dialect, arena);
        Reading { dialect, rows }
    };
    let readings: Vec<_> = delimiters.into_iter().map(read).collect();
    let declared = hints.format.is_some() || hints.delimiter.is_some() || !hints.columns.is_empty();

    // Decimal commas split the rows of a semicolon table too, but not its header or as evenly.
    let tables = readings.iter().filter_map(|reading| {
        let rows = shape::table_in(&reading.rows, reading.dialect.delimiter, declared)?;
        Some((reading.dialect, rows))
    });
    let evenness = |rows: &[Row]| {
        rows.iter()
            .filter(|row| row.fields.len() == rows[0].fields.len())
            .count()
    };
    let table = tables.max_by_key(|(_, rows)| evenness(rows));
    let (dialect, rows) = table.unwrap_or((readings[0].dialect, &readings[0].rows));

    if rows.is_empty() || (table.is_none() && !declared) {
        return Ok(Head::headless(Layout::Lines));
    }
    let head = if hints.columns.is_empty() {
        lone_column(dialect, rows, table.is_some(), declared, hints)
    } else if hints.no_header {
        numbered_columns(dialect, rows, &hints.columns)
    } else {
        return named_columns(&readings, &rows[0], &hints.columns);
    };
    let head = head.map_err(|cause| Fault::new(rows[0].start, cause))?;
    Ok(Head {
        body: head.body.max(start),
        ..head
    })
}

/// Without `--column`, only a table of one column is read. Its first row stays a key, since a
/// stored header does no harm and a dropped key does.
fn lone_column(
    dialect: Dialect,
    rows: &[Row],
    wide: bool,
    declared: bool,
    hints: &Hints,
) -> Result<Head, String> {
    let first = &rows[0];
    let only_first_filled = |row: &Row| row.filled() == 1 && row.is_filled(0);
    if wide && !(declared && rows.iter().all(only_first_filled)) {
        return Err(unchosen(&first.fields) + NO_HEADER + OR_LINES);
    }
    let max_fields = if wide { first.fields.len() } else { 1 };
    let table = Table {
        dialect,
        columns: vec![0],
        min_fields: 1,
        names: Vec::new(),
        max_fields,
    };
    let is_word = spelling::trim(first.fields[0])
        .first()
        .is_some_and(u8::is_ascii_alphabetic);
    if hints.integers && is_word && !hints.no_header {
        return Ok(under(first, table));
    }
    Ok(Head::headless(Layout::Table(table)))
}

fn numbered_columns(dialect: Dialect, rows: &[Row], wanted: &[String]) -> Result<Head, String> {
    let width = rows[0].fields.len();
    let position = |name: &String| match name.parse::<usize>() {
        Ok(number) if (1..=width).contains(&number) => Ok(number - 1),
        _ => Err(format!(
            "no column `{name}`; with --no-header, they are numbered 1 to {width}"
        )),
    };
    let columns = wanted.iter().map(position).collect::<Result<_, _>>()?;
    let table = Table {
        dialect,
        columns,
        min_fields: width,
        names: Vec::new(),
        max_fields: width,
    };
    Ok(Head::headless(Layout::Table(table)))
}

fn named_columns(
    readings: &[Reading],
    likely_header: &Row,
    wanted: &[String],
) -> Result<Head, Fault> {
    let found = readings.iter().filter_map(|reading| {
        let at = header::find(&reading.rows, wanted, reading.dialect.delimiter)?;
        Some((reading.dialect, &reading.rows[at], &reading.rows[at + 1..]))
    });
    // Reversed, so that a tie goes to the first delimiter.
    let Some((dialect, header, below)) = found.rev().max_by_key(|(_, header, _)| header.filled())
    else {
        let cause = choose_columns(&likely_header.fields, wanted).err();
        let cause = cause.unwrap_or_else(|| "the lines above this header may be keys".to_owned());
        let advice = " (if a title stands above the header, pass --skip LINES; with no header, \
                      pass --no-header and the column's number)";
        return Err(Fault::new(likely_header.start, cause + advice));
    };
    let columns = choose_columns(&header.fields, wanted);
    let columns = columns.map_err(|cause| Fault::new(header.start, cause))?;
    let width = header.fields.len();
    let named = (0..width)
        .rfind(|&column| header.is_filled(column))
        .map_or(0, |last| last + 1);
    // Some writers end every row but the header with a delimiter.
    let trails = |row: &Row| row.fields.len() == width + 1 && !row.is_filled(width);
    let max_fields = width + usize::from(below.len() > 1 && below.iter().all(trails));
    let last_key_column = columns.iter().max().map_or(0, |last| last + 1);
    let min_fields = named.max(last_key_column);
    Ok(under(
        header,
        Table {
            dialect,
            columns,
            min_fields,
            names: header
                .fields
                .iter()
                .map(|name| spelling::trim(name).to_vec())
                .collect(),
            max_fields,
        },
    ))
}

fn under(header: &Row, table: Table) -> Head {
    Head {
        layout: Layout::Table(table),
        header: Some(header.start..header.start + header.text.len()),
        body: header.next,
    }
}
