//! `bloomgate completions`.

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::{Command, report};

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(bloomgate completions bash)")]
pub struct Args {
    /// The shell that will load the script
    shell: clap_complete::Shell,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        // The generator panics on a failed write, so it gets a buffer.
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut Command::command(),
            "bloomgate",
            &mut script,
        );
        report::print(script)?;
        Ok(ExitCode::SUCCESS)
    }
}
