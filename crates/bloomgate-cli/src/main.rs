//! The `bloomgate` command.

mod cores;
mod distinct;
mod input;
mod keys;
mod opened;
mod parse;
mod printer;
mod remote;
mod report;
mod simulate;
mod spool;
mod stored;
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
    Simulate(simulate::Args),
    Plan(verbs::plan::Args),
    Build(verbs::build::Args),
    Add(verbs::add::Args),
    Check(verbs::check::Args),
    Which(verbs::which::Args),
    Info(verbs::info::Args),
    Verify(verbs::verify::Args),
    Merge(verbs::merge::Args),
    Dedup(verbs::dedup::Args),
    Push(verbs::push::Args),
    Pull(verbs::pull::Args),
    Bench(verbs::bench::Args),
    Completions(verbs::completions::Args),
}

impl Verb {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Simulate(args) => args.run(),
            Self::Plan(args) => args.run(),
            Self::Build(args) => args.run(),
            Self::Add(args) => args.run(),
            Self::Check(args) => args.run(),
            Self::Which(args) => args.run(),
            Self::Info(args) => args.run(),
            Self::Verify(args) => args.run(),
            Self::Merge(args) => args.run(),
            Self::Dedup(args) => args.run(),
            Self::Push(args) => args.run(),
            Self::Pull(args) => args.run(),
            Self::Bench(args) => args.run(),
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
