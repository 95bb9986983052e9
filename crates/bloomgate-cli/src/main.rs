//! The `bloomgate` command.

// Until the verbs that use them land.
#![allow(dead_code)]

mod input;
mod keys;
mod opened;
mod parse;
mod report;
mod units;
mod verbs;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Build, query and inspect Bloom filters.
#[derive(Parser)]
#[command(name = "bloomgate", version, after_help = EXAMPLE)]
struct Command {
    #[command(subcommand)]
    verb: Verb,
}

const EXAMPLE: &str = "\
Example:
  bloomgate build -o users.bf users.txt
  bloomgate check users.bf requests.txt";

/// Each verb's help text is the doc comment of its `Args`.
#[derive(Subcommand)]
enum Verb {
    Completions(verbs::completions::Args),
}

impl Verb {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Completions(args) => args.run(),
        }
    }
}

/// As grep: 0 and 1 are answers, 2 is trouble.
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    match Command::parse().verb.run() {
        Ok(code) => code,
        Err(error) if error.is::<report::ReaderLeft>() => ExitCode::SUCCESS,
        Err(error) => {
            // With stderr closed too, the exit code is all that is left to say it.
            let _ = writeln!(io::stderr(), "bloomgate: {error:#}");
            ExitCode::from(TROUBLE)
        }
    }
}
