//! `bloomgate merge`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use bloomgate::{Filter, Key, SnapshotInfo};

use crate::keys::KeyType;
use crate::report;
use crate::stored::{self, Destination, with_key_type};

/// Combine filters: their union, or their intersection
///
/// They must be fixed filters of one key type, size, layout and seed, so build each with the same
/// -n and -p.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bloomgate merge -o week.bf monday.bf tuesday.bf")]
pub struct Args {
    /// The filter to write, which may be one of those merged
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// Keep the keys that any filter may hold [default]
    #[arg(long, conflicts_with = "intersection")]
    union: bool,

    /// Keep the keys that every filter may hold
    #[arg(long, visible_alias = "intersect")]
    intersection: bool,

    /// Which data the result holds [default: the first filter's label]
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,

    /// The filters to combine
    #[arg(required = true, value_name = "FILTER")]
    filters: Vec<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let mut destination = Destination::new(&self.output)?;
        // It may be an input too, which an `add` must not change between the load and the save.
        destination.lock()?;
        let first = &self.filters[0];
        let info = SnapshotInfo::read(first).with_context(|| first.display().to_string())?;
        with_key_type!(KeyType::from_stored(&info.key_type)?, K => self.merge::<K>(destination))?;
        Ok(ExitCode::SUCCESS)
    }

    fn merge<K: Key + ?Sized>(&self, mut destination: Destination) -> Result<()> {
        let load = |path: &Path| {
            Filter::<K>::load(path).with_context(|| format!("cannot merge {}", path.display()))
        };
        let mut merged = load(&self.filters[0])?;
        let mut provenance = merged.provenance().clone();
        for path in &self.filters[1..] {
            let other = load(path)?;
            // A guard catches up from the position, and would skip what a filter behind it lacks.
            if self.intersection || other.provenance().position != provenance.position {
                provenance.position = None;
            }
            let combined = match self.intersection {
                true => merged.intersect(&other),
                false => merged.bulk_union(&other),
            };
            combined.with_context(|| {
                let (first, other) = (self.filters[0].display(), path.display());
                format!("cannot merge {first} with {other}, which was not built with the same -n, -p, --layout, --seed and --salt")
            })?;
        }
        provenance.label = self.label.clone().unwrap_or(provenance.label);
        destination.save(|path| merged.save_as(path, &provenance))?;
        let (name, count) = (self.output.display(), self.filters.len());
        let summary = stored::summary(&merged.stats());
        report::note(format_args!("{name}: {count} filters merged, {summary}"));
        Ok(())
    }
}
