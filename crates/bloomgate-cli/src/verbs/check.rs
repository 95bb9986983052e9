//! `bloomgate check`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Result, bail};

use crate::input::{Input, Purpose, Tally};
use crate::opened;
use crate::parse::Batch;
use crate::printer::{self, Printer};
use crate::remote::{Access, Location};
use crate::report::{self, ReaderLeft};
use crate::units::show_count;

/// Print the keys that may be present
///
/// Lines come out in input order, and a table's rows come out whole, under their header. As with
/// grep, the exit code is 0 if anything was selected, 1 if nothing was, and 2 after an error.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloomgate check words.bf candidates.txt
  bloomgate check words.bf --key aardvark
  bloomgate check -v users.bf --column user_id orders.csv")]
pub struct Args {
    /// The filter: a file, or with --server a name
    filter: PathBuf,

    /// Select the keys that are certainly absent
    #[arg(short = 'v', long = "invert-match")]
    invert: bool,

    /// Print only how many were selected
    #[arg(short, long)]
    count: bool,

    /// Print nothing, and stop at the first that is selected
    #[arg(short, long)]
    quiet: bool,

    /// Check this key, and read no input; may be repeated
    #[arg(
        short,
        long,
        value_name = "KEY",
        allow_hyphen_values = true,
        conflicts_with = "paths"
    )]
    key: Vec<OsString>,

    #[command(flatten)]
    input: Input,

    #[command(flatten)]
    location: Location,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let filter = self.location.open(&self.filter, Access::Read)?;
        let selected = AtomicU64::new(0);
        // Returns the lines to print.
        let select = |batch: &Batch| {
            let answers = opened::answers(batch, |keys, answers| filter.contains(keys, answers))?;
            let count = answers
                .iter()
                .filter(|&&maybe| maybe != self.invert)
                .count();
            selected.fetch_add(count as u64, Relaxed);
            let records = batch.records().iter().zip(&answers);
            let records = records.filter(|&(_, &maybe)| maybe != self.invert);
            match (self.quiet, self.count) {
                // Nobody wants the rest, as when a pipe closes.
                (true, _) if count > 0 => bail!(ReaderLeft),
                (false, false) => Ok(printer::lines(records.map(|(record, _)| *record))),
                _ => Ok(Vec::new()),
            }
        };

        let tally = if !self.key.is_empty() {
            let rules = self.input.rules(filter.key_type())?;
            report::print(crate::input::given(&self.key, &rules, select)?)?;
            Tally {
                keys: self.key.len() as u64,
                ..Tally::default()
            }
        } else if self.count || self.quiet {
            let purpose = if self.quiet {
                Purpose::Answers
            } else {
                Purpose::Keys
            };
            self.input.read(filter.key_type(), purpose, |batch, _| {
                select(batch).map(drop)
            })?
        } else {
            let printer = Printer::default();
            self.input
                .read(filter.key_type(), Purpose::Records, |batch, turn| {
                    printer.print(turn, &select(batch)?)
                })?
        };

        let selected = selected.into_inner();
        if !self.quiet {
            self.report(selected, tally)?;
        }
        Ok(ExitCode::from(u8::from(selected == 0)))
    }

    fn report(&self, selected: u64, tally: Tally) -> Result<()> {
        if self.count {
            report::print(format!("{selected}\n"))?;
        }
        let verdict = if self.invert {
            "certainly absent"
        } else {
            "may be present"
        };
        let (selected, keys) = (show_count(selected), show_count(tally.keys));
        report::note(format_args!("{selected} of {keys} keys {verdict}{tally}"));
        Ok(())
    }
}
