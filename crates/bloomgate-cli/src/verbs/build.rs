//! `bloomgate build`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Result, ensure};
use bloomgate::{DeletableFilter, Filter, GrowingFilter, Key};

use crate::distinct::Distinct;
use crate::input::{Input, Purpose, Tally};
use crate::keys::Keys;
use crate::report;
use crate::spool::Spool;
use crate::stored::{self, Destination, Probes, Settings, Size, Stored, with_key_type};
use crate::units::show_count;

/// Build a filter from keys
///
/// Without -n or --memory, the filter is sized from the input, which may be a pipe. If the keys
/// do not fit the size that is given, nothing is written.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloomgate build -o words.bf words.txt
  bloomgate build -o ads.bf -n 100M -p 0.1% --column user_id,attribute export.csv.gz")]
pub struct Args {
    /// The filter to write. A file that is not a filter is never replaced
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    size: Size,

    #[command(flatten)]
    settings: Settings,

    /// Make a filter that grows as keys are added; -n is its first size, and --memory its limit
    #[arg(long, conflicts_with = "deletable")]
    growing: bool,

    /// Make a filter from which a service can remove keys; a repeated key takes room each time
    #[arg(long, conflicts_with = "layout")]
    deletable: bool,

    /// Write the filter even if it holds more keys than it was sized for
    #[arg(long)]
    allow_overfull: bool,

    #[command(flatten)]
    input: Input,
}

/// A filter that has taken the input.
struct Built {
    filter: Box<dyn Stored>,
    tally: Tally,
    /// A lower bound on its distinct keys.
    new: u64,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let mut destination = Destination::new(&self.output)?;
        let Built { filter, tally, new } = match (self.size.capacity, self.size.memory) {
            (None, None) if !self.growing => self.size_and_fill(&destination)?,
            _ => self.fill()?,
        };
        let mut stats = filter.stats();
        stats.overfull |= new > stats.capacity;
        stats.estimated_keys = stats.estimated_keys.max(new);
        let (name, summary) = (self.output.display(), stored::summary(&stats));
        ensure!(
            !stats.overfull || self.allow_overfull,
            "{name} was not written: it would be {summary}; pass -n {}, leave the size out, or \
             pass --allow-overfull",
            tally.keys + tally.respellings
        );
        destination.save(|path| filter.save(path))?;
        report::note(format_args!(
            "{name}: {} keys, {summary}{tally}",
            show_count(tally.keys)
        ));
        Ok(ExitCode::SUCCESS)
    }

    fn fill(&self) -> Result<Built> {
        let (filter, new) = (self.create(self.size)?, AtomicU64::new(0));
        let tally = self.read(|keys| {
            new.fetch_add(filter.insert_keys(keys)?, Relaxed);
            Ok(())
        })?;
        Ok(Built {
            filter,
            tally,
            new: new.into_inner(),
        })
    }

    fn size_and_fill(&self, destination: &Destination) -> Result<Built> {
        // Refuse bad settings before a long read.
        self.create(Size {
            capacity: Some(1),
            ..self.size
        })?;
        let (spool, distinct) = (Spool::new(destination.folder()), Distinct::new());
        let tally = self.read(|keys| {
            let hashes = stored::hashes(keys, self.settings.seed);
            distinct.count(&hashes);
            spool.push(&hashes)
        })?;
        let keys = if self.deletable {
            distinct.total()
        } else {
            distinct.at_most()
        };
        // A small filter's rate varies with the luck of its keys, so it gets some room.
        let capacity = Some((keys + 3 * keys.isqrt()).max(1000));
        let filter = self.create(Size {
            capacity,
            ..self.size
        })?;
        spool.replay(self.input.threads(), |hashes| {
            filter.insert(Probes::Hashes(hashes), &mut vec![false; hashes.len()])
        })?;
        Ok(Built {
            filter,
            tally,
            new: 0,
        })
    }

    fn read(&self, each: impl Fn(Keys<'_>) -> Result<()> + Sync) -> Result<Tally> {
        self.input
            .read(self.settings.key_type, Purpose::Keys, |batch, _| {
                batch.spellings().try_for_each(&each)
            })
    }

    fn create(&self, size: Size) -> Result<Box<dyn Stored>> {
        with_key_type!(self.settings.key_type, K => self.create_for::<K>(size))
    }

    fn create_for<K: Key + ?Sized + 'static>(&self, size: Size) -> Result<Box<dyn Stored>> {
        let settings = &self.settings;
        Ok(match (self.growing, self.deletable) {
            (true, _) => Box::new(
                settings
                    .apply(size.apply(GrowingFilter::<K>::builder()))
                    .build()?,
            ),
            (_, true) => Box::new(
                settings
                    .apply(size.apply(DeletableFilter::<K>::builder()))
                    .build()?,
            ),
            _ => Box::new(settings.apply(size.apply(Filter::<K>::builder())).build()?),
        })
    }
}
