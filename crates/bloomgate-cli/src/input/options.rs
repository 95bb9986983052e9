//! The options that every verb which reads keys has.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use encoding_rs::Encoding;

use super::source::is_stdin;
use crate::cores;
use crate::keys::KeyType;
use crate::parse::{Format, Hints, KeyRules};

#[derive(Clone, Default, clap::Args)]
pub struct Input {
    /// Lines, CSV, TSV, JSON Lines or Parquet, plain or in gzip or zstd [default: stdin]
    #[arg(value_name = "INPUT")]
    pub paths: Vec<PathBuf>,

    /// The column or JSON field that holds the key; several are joined
    #[arg(
        long = "column",
        value_name = "NAME,...",
        value_delimiter = ',',
        help_heading = "Input"
    )]
    pub(super) columns: Vec<String>,

    /// What joins several columns into one key
    #[arg(long, value_name = "TEXT", default_value = ":", help_heading = "Input")]
    pub(super) separator: String,

    /// The format of text inputs [default: by name and content]
    #[arg(long, value_parser = format(), help_heading = "Input")]
    format: Option<Format>,

    /// The character between a table's fields [default: comma, tab, semicolon or bar]
    #[arg(long, value_name = "CHAR", value_parser = delimiter, help_heading = "Input")]
    delimiter: Option<u8>,

    /// The table has no header; --column takes numbers, from 1
    #[arg(long, help_heading = "Input")]
    no_header: bool,

    /// Quotes in a table are part of the data
    #[arg(long, help_heading = "Input")]
    no_quotes: bool,

    /// Quotes in a TSV file enclose fields, even over lines that look like rows
    #[arg(long, conflicts_with = "no_quotes", help_heading = "Input")]
    quotes: bool,

    /// Ignore this many lines at the top of each text input
    #[arg(
        long,
        value_name = "LINES",
        default_value_t = 0,
        help_heading = "Input"
    )]
    pub(super) skip: u64,

    /// The text encoding, such as Shift_JIS [default: UTF-8, or UTF-16 with a BOM]
    #[arg(long, value_name = "NAME", value_parser = encoding, help_heading = "Input")]
    pub(super) encoding: Option<&'static Encoding>,

    /// Take keys as raw bytes, with no trimming and no check of the text
    #[arg(long, help_heading = "Input")]
    pub(super) exact: bool,

    /// Worker threads [default: one per core]
    #[arg(short = 'j', long, value_parser = clap::value_parser!(u16).range(1..=256), help_heading = "Input")]
    threads: Option<u16>,
}

impl Input {
    /// One file, read with the default options.
    pub fn file(path: &Path) -> Self {
        Self {
            paths: vec![path.to_owned()],
            separator: ":".to_owned(),
            ..Self::default()
        }
    }

    /// The size of the inputs, if all are files that can be read twice.
    pub fn size_on_disk(&self) -> Option<u64> {
        let size = |path: &PathBuf| {
            let metadata = path.metadata().ok().filter(|_| !is_stdin(path))?;
            metadata.is_file().then_some(metadata.len())
        };
        (!self.paths.is_empty()).then(|| self.paths.iter().map(size).sum())?
    }

    pub fn threads(&self) -> usize {
        // Beyond this the reader is the limit, and more threads would only cost memory.
        self.threads
            .map_or_else(|| cores::count().min(32), usize::from)
    }

    pub fn rules(&self, key_type: KeyType) -> Result<KeyRules> {
        let count = self.columns.len();
        let most = match key_type {
            KeyType::Bytes => count,
            KeyType::U64 => 1,
            KeyType::U64U32 => 2,
        };
        ensure!(
            count <= most,
            "a `{key_type}` key cannot be made of {count} columns"
        );
        ensure!(
            count == 0 || self.format != Some(Format::Lines),
            "lines have no columns; drop --column or --format lines"
        );
        let separator = self.separator.clone().into_bytes();
        Ok(KeyRules {
            key_type,
            separator,
            exact: self.exact,
        })
    }

    pub(super) fn hints(&self, path: &Path, key_type: KeyType) -> Hints {
        Hints {
            format: self.format.or_else(|| format_by_name(path)),
            columns: self.columns.clone(),
            delimiter: self.delimiter,
            no_header: self.no_header,
            no_quotes: self.no_quotes,
            quotes: self.quotes,
            integers: key_type != KeyType::Bytes,
        }
    }
}

fn format_by_name(path: &Path) -> Option<Format> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let mut extensions = name.split_once('.')?.1.rsplit('.');
    match extensions.find(|extension| !matches!(*extension, "gz" | "zst" | "zstd"))? {
        "csv" => Some(Format::Csv),
        "tsv" | "tab" => Some(Format::Tsv),
        "jsonl" | "ndjson" => Some(Format::Jsonl),
        _ => None,
    }
}

fn format() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(["lines", "csv", "tsv", "jsonl"]).map(|name| match &*name {
        "csv" => Format::Csv,
        "tsv" => Format::Tsv,
        "jsonl" => Format::Jsonl,
        _ => Format::Lines,
    })
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("expected `tab`, or one ASCII character other than a quote"),
    }
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("expected an encoding, such as windows-1252, Shift_JIS, GBK or UTF-16LE")
}
