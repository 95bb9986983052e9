//! `bloomgate which`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::input;
use crate::opened::{self, Opened};
use crate::parse::KeyRules;
use crate::report;
use crate::stored::FilterFile;

/// Name the filters that may hold a key
///
/// The filters may be of any kind, size and seed. The exit code is 0 if one is named, 1 if none is,
/// and 2 if one cannot be read, since it might have held the key.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bloomgate which user:42 segments/*.bf")]
pub struct Args {
    /// The key; write a pair of integers as 42,7
    key: OsString,

    /// The filters
    #[arg(required = true, value_name = "FILTER")]
    filters: Vec<PathBuf>,

    /// Take the key as raw bytes, with no trimming
    #[arg(long)]
    exact: bool,

    /// Print the names as a JSON array
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let mut found = Vec::new();
        for path in &self.filters {
            let filter = FilterFile::open(path)?;
            let rules = KeyRules {
                key_type: filter.key_type(),
                separator: b":".to_vec(),
                exact: self.exact,
            };
            let answers = input::given(std::slice::from_ref(&self.key), &rules, |batch| {
                opened::answers(batch, |keys, answers| filter.contains(keys, answers))
            });
            if answers.with_context(|| path.display().to_string())? == [true] {
                found.push(path.as_os_str());
            }
        }
        // Nothing is printed before the end, so a list is never cut short by a damaged filter.
        match self.json {
            true => report::print_json(&found.iter().map(|name| name.to_string_lossy()).collect())?,
            false => report::print(crate::printer::lines(
                found.iter().map(|name| name.as_encoded_bytes()),
            ))?,
        }
        let (count, all) = (found.len(), self.filters.len());
        report::note(format_args!("{count} of {all} filters may hold the key"));
        Ok(ExitCode::from(u8::from(count == 0)))
    }
}
