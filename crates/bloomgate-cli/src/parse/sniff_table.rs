//! Settles a table's delimiter, header and key columns.

use bumpalo::Bump;

use super::columns::{choose_columns, unchosen};
use super::lines::line_at;
use super::shape::{self, Row};
use super::sniff::OR_LINES;
use super::{Dialect, Fault, Format, Head, Hints, Layout, Table, header, spelling};

const NO_HEADER: &str = " (with no header, pass --no-header and the column's number)";

/// The sample as one delimiter splits it.
struct Reading<'a> {
    dialect: Dialect,
    rows: Vec<Row<'a>>,
}

/// Gives [`Layout::Lines`] for what turns out to be no table.
pub fn sniff_table(sample: &[u8], hints: &Hints, arena: &Bump) -> Result<Head, Fault> {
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
            doubts_quotes: delimiter == b'\t' && !hints.no_quotes && !hints.quotes,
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
    let table = tables.clone().max_by_key(|(_, rows)| evenness(rows));
    let (dialect, rows) = table.unwrap_or((readings[0].dialect, &readings[0].rows));

    if rows.is_empty() || (table.is_none() && !declared) {
        return Ok(Head::headless(Layout::Lines));
    }
    let head = if hints.columns.is_empty() {
        lone_column(dialect, rows, table.is_some(), declared, hints)
    } else if hints.no_header {
        // No header settles a tie between delimiters, or overrules a format that means tabs.
        let tied = tables.filter(|(_, other)| evenness(other) == evenness(rows));
        let named = (hints.format == Some(Format::Tsv)).then_some(readings[0].dialect);
        let mut rivals = named.into_iter().chain(tied.map(|(other, _)| other));
        match rivals.find(|rival| *rival != dialect) {
            Some(rival) => Err(two_delimiters(rival, dialect)),
            None => numbered_columns(dialect, rows, &hints.columns),
        }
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

fn two_delimiters(first: Dialect, second: Dialect) -> String {
    let [first, second] = [first, second].map(|dialect| dialect.delimiter.escape_ascii());
    format!("the delimiter could be `{first}` or `{second}`; name it with --delimiter")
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
