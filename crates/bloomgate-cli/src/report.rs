//! What the verbs print: results on stdout, one-line summaries on stderr.

use std::fmt::{self, Display};
use std::io::{self, Write};

use anyhow::{Context, Result};
use serde_json::{Map, Value};

/// Stdout's reader went away, as `head` does. The command ends in silence.
#[derive(Debug)]
pub struct ReaderLeft;

impl Display for ReaderLeft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("stdout was closed")
    }
}

impl std::error::Error for ReaderLeft {}

/// Writes to stdout and flushes. Unlike `print!`, it does not panic on a broken pipe.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes.as_ref()).and_then(|()| out.flush()) {
        // Only this pipe is excused: a broken connection to a server must stay an error.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(ReaderLeft.into()),
        result => result.context("cannot write to stdout"),
    }
}

/// Writes one line to stderr.
pub fn note(line: impl Display) {
    // A closed stderr is no reason to fail work that is done.
    let _ = writeln!(io::stderr(), "{line}");
}

/// Named facts, printed as aligned lines or as one JSON object.
#[derive(Default)]
pub struct Report {
    json: Map<String, Value>,
    lines: Vec<(String, String)>,
}

impl Report {
    /// Adds a fact under a `snake_case` name: `value` for programs, `shown` for people.
    pub fn add(&mut self, name: &str, value: impl Into<Value>, shown: impl Display) {
        self.json.insert(name.to_owned(), value.into());
        self.lines.push((name.replace('_', " "), shown.to_string()));
    }

    /// Adds a fact that reads the same to programs and to people.
    pub fn add_plain(&mut self, name: &str, value: impl Into<Value> + Display) {
        let shown = value.to_string();
        self.add(name, value, shown);
    }

    /// Adds a fact that people read as "yes" or "no".
    pub fn add_flag(&mut self, name: &str, value: bool) {
        self.add(name, value, if value { "yes" } else { "no" });
    }

    pub fn print(self, json: bool) -> Result<()> {
        match json {
            true => print_json(&Value::Object(self.json)),
            false => print_columns(vec![self], false),
        }
    }
}

/// Prints reports of the same facts side by side, or as a JSON array.
pub fn print_columns(reports: Vec<Report>, json: bool) -> Result<()> {
    let rows = cells(&reports);
    let facts = rows.first().map_or(0, Vec::len);
    let line = |fact: usize| rows.iter().map(|row: &Vec<_>| row[fact]).collect();
    print_table(&reports, (0..facts).map(line).collect(), json)
}

/// Prints reports of the same facts one to a line, or as a JSON array.
pub fn print_rows(reports: Vec<Report>, json: bool) -> Result<()> {
    print_table(&reports, cells(&reports), json)
}

/// A row of the facts' names, then a row for each report.
fn cells(reports: &[Report]) -> Vec<Vec<&str>> {
    let names = reports
        .first()
        .map(|first| first.lines.iter().map(|line| &*line.0).collect());
    let values = reports
        .iter()
        .map(|report| report.lines.iter().map(|line| &*line.1).collect());
    names.into_iter().chain(values).collect()
}

fn print_table(reports: &[Report], rows: Vec<Vec<&str>>, json: bool) -> Result<()> {
    if json {
        return print_json(&reports.iter().map(|report| report.json.clone()).collect());
    }
    print(table(&rows, Align::Left))
}

/// Where the cells after the first of each row stand in their columns.
#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Right,
}

/// Rows of equal length, as lines whose columns are two spaces apart.
pub fn table(rows: &[Vec<&str>], align: Align) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let pad = |(column, cell): (usize, &&str)| {
        // A label may be longer than the widths that `format!` takes.
        let padding = " ".repeat(width(column).unwrap_or(0) - cell.chars().count());
        match align {
            Align::Right if column > 0 => format!("{padding}{cell}  "),
            _ => format!("{cell}{padding}  "),
        }
    };
    let line = |row: &Vec<&str>| {
        let cells: String = row.iter().enumerate().map(pad).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}

pub fn print_json(value: &Value) -> Result<()> {
    print(format!("{value:#}\n"))
}
