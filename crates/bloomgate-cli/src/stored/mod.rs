//! A filter of any kind and key type, as a file holds it.

mod file;
mod lock;
mod settings;
mod store;

use std::path::Path;

use anyhow::{Context, Result, bail};
use bloomgate::{
    DeletableFilter, Filter, GrowingFilter, Key, KeyKind, Keyed, Kind, ManualClock, Seed,
    SlidingFilter, SnapshotInfo, Stats,
};

pub use file::FilterFile;
pub use lock::Destination;
pub use settings::{Settings, Size, layout};
pub use store::Probes;

use crate::keys::{KeyType, Keys};
use crate::report::Report;
use crate::units::{show_count, show_share, show_size};
use store::AnyStore;

/// Evaluates `$body` with `$K` as the Rust type of a [`KeyType`].
macro_rules! with_key_type {
    ($key_type:expr, $K:ident => $body:expr) => {
        match $key_type {
            $crate::keys::KeyType::Bytes => {
                type $K = [u8];
                $body
            }
            $crate::keys::KeyType::U64 => {
                type $K = u64;
                $body
            }
            $crate::keys::KeyType::U64U32 => {
                type $K = (u64, u32);
                $body
            }
        }
    };
}
pub(crate) use with_key_type;

/// The hashes that a filter of this seed gives the keys.
pub fn hashes(keys: Keys<'_>, seed: Seed) -> Vec<u64> {
    match keys {
        Keys::Bytes(keys) => keys.iter().map(|key| <[u8]>::hash(key, seed)).collect(),
        Keys::U64(keys) => keys.iter().map(|key| u64::hash(key, seed)).collect(),
        Keys::U64U32(keys) => keys
            .iter()
            .map(|key| <(u64, u32)>::hash(key, seed))
            .collect(),
    }
}

/// A filter whose type is known only at run time.
pub trait Stored: Send + Sync {
    fn key_type(&self) -> Result<KeyType>;
    fn seed(&self) -> Seed;
    fn stats(&self) -> Stats;
    fn contains(&self, probes: Probes<'_>, answers: &mut [bool]);
    /// Sets `new[i]` to whether key `i` was certainly new.
    fn insert(&self, probes: Probes<'_>, new: &mut [bool]) -> Result<()>;
    /// [`insert`](Self::insert) for a filter that is not shared.
    fn insert_alone(&mut self, hashes: &[u64], new: &mut [bool]) -> Result<()>;
    fn save(&self, path: &Path) -> Result<(), bloomgate::Error>;
    fn describe(&self) -> Report;

    fn contains_keys(&self, keys: Keys<'_>, answers: &mut [bool]) {
        with_probes(keys, self.seed(), |probes| self.contains(probes, answers));
    }

    /// Returns how many keys were certainly new.
    fn insert_keys(&self, keys: Keys<'_>) -> Result<u64> {
        let mut new = vec![false; keys.len()];
        with_probes(keys, self.seed(), |probes| self.insert(probes, &mut new))?;
        Ok(new.iter().filter(|&&new| new).count() as u64)
    }
}

fn with_probes<T>(keys: Keys<'_>, seed: Seed, with: impl FnOnce(Probes<'_>) -> T) -> T {
    match keys {
        Keys::Bytes(keys) => with(Probes::Text(keys, seed)),
        integers => with(Probes::Hashes(&hashes(integers, seed))),
    }
}

impl<K: Key + ?Sized, S: AnyStore> Stored for Keyed<K, S> {
    fn key_type(&self) -> Result<KeyType> {
        KeyType::from_stored(&K::type_name())
    }

    fn seed(&self) -> Seed {
        self.seed()
    }

    fn stats(&self) -> Stats {
        self.raw().stats()
    }

    fn contains(&self, probes: Probes<'_>, answers: &mut [bool]) {
        store::contains(self.raw(), probes, answers);
    }

    fn insert(&self, probes: Probes<'_>, new: &mut [bool]) -> Result<()> {
        store::add(self.raw(), probes, new)
    }

    fn insert_alone(&mut self, hashes: &[u64], new: &mut [bool]) -> Result<()> {
        self.raw_mut().add_alone(hashes, new)
    }

    fn save(&self, path: &Path) -> Result<(), bloomgate::Error> {
        self.save(path)
    }

    fn describe(&self) -> Report {
        let mut report = Report::default();
        report.add_plain("kind", S::KIND.to_string());
        report.add_plain("key_type", K::type_name());
        report.add("label", self.label(), self.label().escape_debug());
        if let Some(position) = &self.provenance().position {
            report.add("position", &**position, position.escape_debug());
        }
        report.add_plain("seed", self.seed().value());
        S::describe(self, &mut report);
        describe_stats(&self.raw().stats(), &mut report);
        report
    }
}

pub fn describe_stats(stats: &Stats, report: &mut Report) {
    if let Some(window) = &stats.window {
        for (name, time) in [
            ("window_seconds", window.window),
            ("max_age_seconds", window.max_age),
        ] {
            report.add_plain(name, time.as_secs_f64());
        }
        if let Some(slices) = window.ring_slices {
            report.add_plain("ring_slices", slices);
        }
        report.add_plain("rotations", window.rotations);
    }
    report.add("bytes", stats.bytes, show_size(stats.bytes));
    report.add("capacity", stats.capacity, show_count(stats.capacity));
    report.add(
        "estimated_keys",
        stats.estimated_keys,
        show_count(stats.estimated_keys),
    );
    report.add(
        "target_rate",
        stats.target_rate,
        show_share(stats.target_rate),
    );
    report.add(
        "estimated_rate",
        stats.estimated_rate,
        show_share(stats.estimated_rate),
    );
    report.add("fill", stats.fill, show_share(stats.fill));
    report.add_flag("overfull", stats.overfull);
}

/// The size and state of a filter, for a summary line.
pub fn summary(stats: &Stats) -> String {
    let (size, rate) = (show_size(stats.bytes), show_share(stats.estimated_rate));
    if !stats.overfull {
        return format!("{size}, {rate} false positives");
    }
    format!(
        "{size}, overfull: about {} keys for a capacity of {}, so {rate} false positives, not {}",
        show_count(stats.estimated_keys),
        show_count(stats.capacity),
        show_share(stats.target_rate),
    )
}

/// What becomes of the keys in a sliding filter's snapshot.
#[derive(Clone, Copy)]
pub enum Ageing {
    /// They stay as they were saved, so no clock can hide one.
    Paused,
    /// They have aged since the save, and go on ageing.
    ByTheClock,
}

/// Loads a snapshot as whatever it is, and checks its checksums.
pub fn load(path: &Path) -> Result<Box<dyn Stored>> {
    load_with(path, Ageing::Paused)
}

pub fn load_with(path: &Path, ageing: Ageing) -> Result<Box<dyn Stored>> {
    let load = || {
        let info = SnapshotInfo::read(path)?;
        with_key_type!(KeyType::from_stored(&info.key_type)?, K => load_as::<K>(path, info.kind, ageing))
    };
    load().with_context(|| path.display().to_string())
}

fn load_as<K: Key + ?Sized + 'static>(
    path: &Path,
    kind: Kind,
    ageing: Ageing,
) -> Result<Box<dyn Stored>> {
    let sliding = SlidingFilter::<K>::restore();
    Ok(match (kind, ageing) {
        (Kind::Fixed, _) => Box::new(Filter::<K>::load(path)?),
        (Kind::Growing, _) => Box::new(GrowingFilter::<K>::load(path)?),
        (Kind::Deletable, _) => Box::new(DeletableFilter::<K>::load(path)?),
        (Kind::Sliding, Ageing::Paused) => {
            Box::new(sliding.clock(ManualClock::default()).load(path)?)
        }
        (Kind::Sliding, Ageing::ByTheClock) => Box::new(sliding.count_time_on_disk().load(path)?),
        _ => bail!("this release cannot open a {kind} filter"),
    })
}
