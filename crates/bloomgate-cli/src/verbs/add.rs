//! `bloomgate add`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;

use crate::input::{Input, Purpose};
use crate::remote::{Access, Location};
use crate::report;
use crate::units::show_count;

/// Add keys to a filter
///
/// The file is locked and replaced whole, so several of these at once lose nothing, and bad input
/// leaves it untouched. Keys past the capacity are kept; the summary then says "overfull".
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bloomgate add users.bf --column user_id signups.csv")]
pub struct Args {
    /// The filter: a file, or with --server a name
    filter: PathBuf,

    #[command(flatten)]
    input: Input,

    #[command(flatten)]
    location: Location,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let filter = self.location.open(&self.filter, Access::Change)?;
        let new = AtomicU64::new(0);
        let tally = self
            .input
            .read(filter.key_type(), Purpose::Keys, |batch, _| {
                for keys in batch.spellings() {
                    new.fetch_add(filter.insert(keys)?, Relaxed);
                }
                Ok(())
            })?;
        filter.commit()?;
        let (name, keys, new) = (
            self.filter.display(),
            show_count(tally.keys),
            show_count(new.into_inner()),
        );
        let state = filter
            .summary()
            .map(|state| format!(", {state}"))
            .unwrap_or_default();
        report::note(format_args!(
            "{name}: {keys} keys added, {new} new{state}{tally}"
        ));
        Ok(ExitCode::SUCCESS)
    }
}
