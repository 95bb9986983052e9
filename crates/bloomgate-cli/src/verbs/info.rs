//! `bloomgate info`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::remote::{Access, Location};

/// Show a filter's settings, and how full it is
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bloomgate info words.bf --json")]
pub struct Args {
    /// The filter: a file, or with --server a name
    filter: PathBuf,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    location: Location,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let filter = self.location.open(&self.filter, Access::Read)?;
        filter.describe()?.print(self.json)?;
        Ok(ExitCode::SUCCESS)
    }
}
