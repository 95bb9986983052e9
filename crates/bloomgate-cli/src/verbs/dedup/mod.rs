//! `bloomgate dedup`.

mod delivery;
mod seen;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bloomgate::{GrowingFilter, Key, Seed, SlidingFilter};

use crate::distinct::Distinct;
use crate::input::{Input, Purpose};
use crate::keys::KeyType;
use crate::parse::Batch;
use crate::printer::{self, Printer};
use crate::report;
use crate::stored::{self, Ageing, Destination, Size, Stored, with_key_type};
use crate::units::{self, show_count, show_share};
use seen::Seen;

/// Print the first occurrence of each record, in input order
///
/// A false positive drops a unique record. By default that happens to about one
/// record in a billion; where none may be lost, use `sort -u`. The filter grows as it must. One
/// that cannot, because of --window or --memory, stops the command once it is full.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloomgate dedup urls.txt
  bloomgate dedup --column order_id --state seen.bf orders.csv
  tail -f clicks.log | bloomgate dedup --window 10m -n 5M")]
pub struct Args {
    /// The distinct keys to make room for at first, or in each window [default: 1M, or as counted]
    #[arg(short = 'n', long, value_name = "KEYS", value_parser = units::count)]
    capacity: Option<u64>,

    /// The highest chance of dropping a unique record [default: 1e-9, or 1e-7 if the size is known]
    #[arg(short = 'p', long, value_parser = units::rate)]
    rate: Option<f64>,

    /// The most memory that the filter may take, such as 1GiB
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    memory: Option<u64>,

    /// Forget a key once it has not been seen for this long, such as 10m
    #[arg(long, value_name = "DURATION", value_parser = units::duration)]
    window: Option<Duration>,

    /// Start from the keys in this file, and save them there once the output is delivered
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,

    /// What the keys are: bytes (text), u64, or the pair u64,u32 [default: the state's, or bytes]
    #[arg(long, value_name = "TYPE", value_parser = KeyType::from_stored)]
    key_type: Option<KeyType>,

    #[command(flatten)]
    input: Input,
}

const RATE: f64 = 1e-9;
/// A filter that need not grow spends an eighth of its rate, and that only on the last records.
const SIZED_RATE: f64 = 1e-7;
const DEFAULT_CAPACITY: u64 = 1_000_000;
/// Files up to this size are counted first, since one layer is smaller and faster than several.
const COUNTED_BYTES: u64 = 1 << 30;
/// A key outstays the window by at most one part in this many.
const SLICES: u32 = 4;

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let mut state = self.state.as_deref().map(Destination::new).transpose()?;
        state.as_mut().map(Destination::lock).transpose()?;
        let saved = self
            .state
            .as_deref()
            .filter(|path| path.metadata().is_ok_and(|file| file.len() > 0));
        let filter = match saved {
            Some(path) => self
                .resume(path)
                .with_context(|| format!("cannot go on from {}", path.display()))?,
            None => with_key_type!(self.key_type.unwrap_or_default(), K => self.create::<K>())?,
        };
        let (key_type, seed) = (filter.key_type()?, filter.seed());
        let seen = Arc::new(Mutex::new(Seen::new(filter, state)));
        let lock = || seen.lock().unwrap_or_else(PoisonError::into_inner);
        if self.state.is_some() {
            let seen = Arc::clone(&seen);
            delivery::before_interruption(move || {
                seen.lock().unwrap_or_else(PoisonError::into_inner).close()
            })?;
        }

        let printer = Printer::default();
        let tally = self.input.read(key_type, Purpose::Records, |batch, turn| {
            let hashes = stored::hashes(batch.keys(), seed);
            turn.wait()?;
            lock().admit(&hashes, |new| printer.print(turn, &lines(batch, new)))
        })?;
        lock().close()?;
        let (kept, keys) = (show_count(lock().kept()), show_count(tally.keys));
        report::note(format_args!("{kept} of {keys} records kept{tally}"));
        Ok(ExitCode::SUCCESS)
    }

    fn resume(&self, path: &Path) -> Result<Box<dyn Stored>> {
        let filter = stored::load_with(path, Ageing::ByTheClock)?;
        let (stats, key_type) = (filter.stats(), filter.key_type()?);
        let (rate, window) = (stats.target_rate, stats.window.map(|stats| stats.window));
        ensure!(
            rate <= self.rate.unwrap_or(SIZED_RATE) * 1.001,
            "it would drop up to {} of the unique records; pass -p {rate} to accept that",
            show_share(rate)
        );
        ensure!(
            self.key_type.is_none_or(|given| given == key_type),
            "its keys are `{key_type}`"
        );
        ensure!(
            self.window.is_none() || self.window == window,
            "its window is {}",
            window.map_or("endless".to_owned(), |window| humantime::format_duration(
                window
            )
            .to_string())
        );
        Ok(filter)
    }

    fn create<K: Key + ?Sized + 'static>(&self) -> Result<Box<dyn Stored>> {
        // A memory limit settles the capacity, or where growth ends.
        let default = self.memory.is_none().then_some(DEFAULT_CAPACITY);
        let size = |capacity: Option<u64>, rate| Size {
            capacity: capacity.or(default),
            rate: self.rate.or(Some(rate)),
            memory: self.memory,
        };
        if let Some(window) = self.window {
            let builder = SlidingFilter::<K>::builder(window).ring(SLICES);
            return Ok(Box::new(size(self.capacity, RATE).apply(builder).build()?));
        }
        let capacity = self.capacity.or_else(|| default.and_then(|_| self.count()));
        let rate = if capacity.is_some() && self.state.is_none() {
            SIZED_RATE
        } else {
            RATE
        };
        Ok(Box::new(
            size(capacity, rate)
                .apply(GrowingFilter::<K>::builder())
                .build()?,
        ))
    }

    /// A bound on the distinct keys, if one is cheap to get. The real read reports any fault.
    fn count(&self) -> Option<u64> {
        self.input
            .size_on_disk()
            .filter(|&bytes| bytes <= COUNTED_BYTES)?;
        let distinct = Distinct::new();
        let read = self.input.read(
            self.key_type.unwrap_or_default(),
            Purpose::Keys,
            |batch, _| {
                distinct.count(&stored::hashes(batch.keys(), Seed::default()));
                Ok(())
            },
        );
        read.ok().map(|_| distinct.at_most())
    }
}

/// The records that are `new`, and the rows among them that have no key to compare.
fn lines(batch: &Batch, new: &[bool]) -> Vec<u8> {
    let first_occurrences = |from: usize, to: usize| {
        let records = batch.records()[from..to].iter().zip(&new[from..to]);
        printer::lines(records.filter(|(_, new)| **new).map(|(record, _)| *record))
    };
    let (mut lines, mut from) = (Vec::new(), 0);
    for &(to, row) in batch
        .keyless()
        .iter()
        .take_while(|(to, _)| *to <= new.len())
    {
        lines.extend(first_occurrences(from, to));
        lines.extend(printer::lines([row].into_iter()));
        from = to;
    }
    match lines.is_empty() {
        true => first_occurrences(from, new.len()),
        false => [lines, first_occurrences(from, new.len())].concat(),
    }
}
