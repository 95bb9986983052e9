//! The options of `simulate`.

use std::path::PathBuf;
use std::time::Duration;

use crate::units;

/// Send the same ad-serving requests to a database, a cache, and a cache behind a guard
///
/// Loads a scratch table of user × attribute rows, checks every answer against the truth, and
/// prints database reads, throughput, latency and memory for each way. Exits with 1 if any answer
/// was wrong.
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// Use a scratch table on this PostgreSQL server [default: embedded SQLite]
    #[arg(long, value_name = "postgres://...")]
    pub(super) database: Option<String>,

    /// Share the filter with a second process, under a scratch name on this Valkey server
    #[arg(long, value_name = "valkey://HOST:PORT")]
    pub(super) server: Option<String>,

    /// Make the shared filter slide, and the rows expire within this window
    #[arg(long, value_name = "TIME", value_parser = run_time, requires = "server")]
    pub(super) window: Option<Duration>,

    /// Be that second process
    #[arg(long, hide = true)]
    pub(super) second_server: bool,

    /// Rows to load
    #[arg(long, default_value = "1M", value_name = "N", value_parser = count_up_to(MAX_ROWS))]
    pub(super) rows: u64,

    /// Requests for each way [default: 1M, or each key of --keys]
    #[arg(long, value_name = "N", value_parser = count_up_to(MAX_REQUESTS))]
    pub(super) requests: Option<u64>,

    /// Run each way for this long instead [default with --rps: 5s]
    #[arg(long, value_name = "TIME", value_parser = run_time, conflicts_with = "requests")]
    pub(super) duration: Option<Duration>,

    /// Send requests at this fixed rate, and count latency from their scheduled start
    #[arg(long, value_name = "N", value_parser = count_up_to(1_000_000_000))]
    pub(super) rps: Option<u64>,

    /// Share of requests whose row exists
    #[arg(long, default_value = "20%", value_name = "SHARE", value_parser = units::share)]
    pub(super) hit_ratio: f64,

    /// Writes mixed in, as a share of the requests
    #[arg(long, default_value = "1%", value_name = "SHARE", value_parser = units::share)]
    pub(super) writes: f64,

    /// Zipf exponent of key popularity; 0 is uniform
    #[arg(long, default_value_t = 0.8, value_name = "S", value_parser = skew)]
    pub(super) skew: f64,

    /// Replay the requests in this file, one key per line
    #[arg(long, value_name = "FILE", conflicts_with = "skew")]
    pub(super) keys: Option<PathBuf>,

    /// The filter's target false-positive rate
    #[arg(short = 'p', long, default_value = "1%", value_parser = units::rate)]
    pub(super) rate: f64,

    /// Entries in the cache [default: a tenth of the rows]
    #[arg(long, value_name = "N", value_parser = count_up_to(MAX_ROWS))]
    pub(super) cache: Option<u64>,

    /// Rebuild the filter from a scan of the table in mid-run
    #[arg(long)]
    pub(super) rebuild: bool,

    /// Client threads, each with a connection [default: one per core; four with PostgreSQL]
    #[arg(short = 'j', long, value_name = "N", value_parser = count_up_to(1024))]
    pub(super) threads: Option<u64>,

    /// Pin each client thread to a core
    #[arg(long)]
    pub(super) pin: bool,

    /// Run only the guarded way
    #[arg(long)]
    pub(super) guard_only: bool,

    /// Picks the stream of requests
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub(super) seed: u64,

    /// Print one JSON object
    #[arg(long)]
    pub(super) json: bool,

    /// Write a self-contained page with plots
    #[arg(long, value_name = "FILE.html")]
    pub(super) report: Option<PathBuf>,
}

const EXAMPLE: &str = "\
Example:
  bloomgate simulate
  bloomgate simulate --database postgres://me@localhost/scratch --rps 50000 --rebuild
  bloomgate simulate --server valkey://127.0.0.1:6379 --rps 50000";

pub const MAX_ROWS: u64 = 1_000_000_000;
const MAX_REQUESTS: u64 = 1_000_000_000_000;
const MAX_RUN_TIME: Duration = Duration::from_secs(24 * 3600);

fn count_up_to(most: u64) -> impl Fn(&str) -> Result<u64, String> + Clone {
    move |text| match units::count(text)? {
        count if (1..=most).contains(&count) => Ok(count),
        _ => Err(format!("expected 1 to {}", units::show_count(most))),
    }
}

fn run_time(text: &str) -> Result<Duration, String> {
    match units::duration(text)? {
        time if !time.is_zero() && time <= MAX_RUN_TIME => Ok(time),
        _ => Err("expected more than 0s and at most 24h".to_owned()),
    }
}

fn skew(text: &str) -> Result<f64, String> {
    match text.parse() {
        Ok(skew) if (0.0..=4.0).contains(&skew) => Ok(skew),
        _ => Err("expected a number from 0 to 4".to_owned()),
    }
}
