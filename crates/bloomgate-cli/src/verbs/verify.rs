//! `bloomgate verify`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use bloomgate::Stats;

use crate::input::{Input, Purpose, Tally};
use crate::opened;
use crate::report::{self, Report};
use crate::stored::{self, Probes, Stored};
use crate::units::{show_count, show_share};

/// Check a filter's checksum, its keys and its false-positive rate
///
/// The exit code is 0 if all is well, 1 if a given key is missing or the rate is missed, and 2 if
/// the filter is damaged or cannot be read. Keys are read from stdin unless it is a terminal.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bloomgate verify words.bf words.txt")]
pub struct Args {
    /// The filter
    filter: PathBuf,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: Input,
}

#[derive(Default)]
struct Missing {
    count: AtomicU64,
    first: OnceLock<String>,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let filter = stored::load(&self.filter)?;
        let missing = Missing::default();
        let tally = match self.input.paths.is_empty() && io::stdin().is_terminal() {
            true => Tally::default(),
            false => self.look_up(&*filter, &missing)?,
        };
        let stats = filter.stats();
        let (probes, false_positives) = probe(&*filter, stats.target_rate);
        let measured = false_positives as f64 / probes as f64;
        let rate_met = meets_target(&stats, probes, false_positives);
        let (first, missing) = (missing.first.into_inner(), missing.count.into_inner());
        let ok = rate_met && missing == 0;

        let mut report = Report::default();
        report.add_plain("checksum", "ok");
        report.add("keys_checked", tally.keys, show_count(tally.keys));
        report.add("keys_missing", missing, show_count(missing));
        if let Some(first) = first {
            report.add("first_missing", &*first, first.escape_debug());
        }
        report.add("random_probes", probes, show_count(probes));
        report.add("measured_rate", measured, show_share(measured));
        report.add(
            "target_rate",
            stats.target_rate,
            show_share(stats.target_rate),
        );
        report.add_flag("rate_met", rate_met);
        report.add_flag("ok", ok);
        // The verdict must not turn into success because the report had no reader.
        report
            .print(self.json)
            .or_else(|error| error.downcast::<report::ReaderLeft>().map(drop))?;

        let verdict = match (missing, rate_met) {
            (0, true) => "ok".to_owned(),
            (0, false) => format!("the target rate is missed ({})", stored::summary(&stats)),
            _ => format!(
                "{} of {} keys are missing",
                show_count(missing),
                show_count(tally.keys)
            ),
        };
        report::note(format_args!("{}: {verdict}{tally}", self.filter.display()));
        Ok(ExitCode::from(u8::from(!ok)))
    }

    fn look_up(&self, filter: &dyn Stored, missing: &Missing) -> Result<Tally> {
        self.input
            .read(filter.key_type()?, Purpose::Answers, |batch, turn| {
                let answers = opened::answers(batch, |keys, answers| {
                    filter.contains_keys(keys, answers);
                    Ok(())
                })?;
                if let Some(at) = answers.iter().position(|maybe| !maybe) {
                    let count = answers.iter().filter(|maybe| !**maybe).count();
                    missing.count.fetch_add(count as u64, Relaxed);
                    turn.wait()?;
                    let record = String::from_utf8_lossy(batch.records()[at]);
                    missing
                        .first
                        .get_or_init(|| record.chars().take(200).collect());
                }
                Ok(())
            })
    }
}

/// Asks for random hashes, which stand for absent keys, until about 1,000 should get through.
/// Returns how many were asked for, and how many got through.
fn probe(filter: &dyn Stored, rate: f64) -> (u64, u64) {
    const BATCH: usize = 10_000;
    let batches = (1000.0 / rate / BATCH as f64).ceil().clamp(10.0, 10_000.0) as u64;
    let (mut random, mut hashes, mut answers) =
        (fastrand::Rng::with_seed(1), [0; BATCH], [false; BATCH]);
    let mut false_positives = 0;
    for _ in 0..batches {
        hashes.fill_with(|| random.u64(..));
        filter.contains(Probes::Hashes(&hashes), &mut answers);
        false_positives += answers.iter().filter(|&&maybe| maybe).count() as u64;
    }
    (batches * BATCH as u64, false_positives)
}

/// Allows four standard errors for the sampling, and for the luck of a small filter's keys.
fn meets_target(stats: &Stats, probes: u64, false_positives: u64) -> bool {
    let expected = probes as f64 * stats.target_rate;
    let luck = 8.0 / (stats.capacity.max(1) as f64).sqrt();
    !stats.overfull
        && false_positives as f64 <= expected * (1.0 + luck) + 4.0 * expected.sqrt() + 1.0
}
