//! Saving and loading, beside copying the same file in the page cache.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use bloomgate::raw::Persist;
use bloomgate::{DeletableFilter, FrozenFilter, GrowingFilter, Keyed, SlidingFilter};
use bloomgate_benches::{Target, heading, keys};

use crate::against::{Against, per_call};
use crate::case::Case;

const TARGET: Target = Target::Within(2.0);

/// A copy that survives a crash as a save does: the file is synced, renamed, and its folder synced.
pub fn copy_durably(from: &Path, to: &Path) {
    let partial = to.with_extension("partial");
    fs::copy(from, &partial).unwrap();
    File::open(&partial).unwrap().sync_all().unwrap();
    fs::rename(partial, to).unwrap();
    (File::open(to.parent().unwrap()).unwrap().sync_all()).unwrap();
}

fn save_and_load<S: Persist>(name: &str, filter: &Keyed<u64, S>, frozen_too: bool) {
    let folder = tempfile::tempdir().unwrap();
    let [path, durable, fresh] = ["saved", "durable", "fresh"].map(|it| folder.path().join(it));
    filter.save(&path).unwrap();
    let bytes = fs::metadata(&path).unwrap().len();
    let calls = if bytes < 1 << 20 { 20 } else { 1 };
    let per_kb = |call: &dyn Fn()| per_call(calls, |_| call()) * 1e3 / bytes as f64;
    let into_new_file = |write: &dyn Fn()| {
        let times = (0..calls).map(|_| {
            let time = per_call(1, |_| write());
            fs::remove_file(&fresh).unwrap();
            time
        });
        times.sum::<f64>() * 1e3 / (bytes * calls as u64) as f64
    };
    Against::new("copy, synced", || per_kb(&|| copy_durably(&path, &durable)))
        .aiming(TARGET, "save", || per_kb(&|| filter.save(&path).unwrap()))
        .print(name, 5);
    let mut rows = Against::new("copy", || {
        into_new_file(&|| assert_eq!(fs::copy(&path, &fresh).unwrap(), bytes))
    })
    .aiming(TARGET, "write_to a file", || {
        into_new_file(&|| filter.write_to(File::create(&fresh).unwrap()).unwrap())
    })
    .aiming(TARGET, "load", || {
        per_kb(&|| drop(Keyed::<u64, S>::load(&path).unwrap()))
    });
    if frozen_too {
        rows = rows.aiming(TARGET, "load, frozen", || {
            per_kb(&|| drop(FrozenFilter::<u64>::load(&path).unwrap()))
        });
    }
    rows.print(name, 5);
}

pub fn run() {
    heading("Snapshots, per kB");
    for (name, capacity) in [("1,000", 1_000), ("1M", 1_000_000), ("100M", 100_000_000)] {
        let name = format!("Filter of {name}");
        save_and_load(&name, &Case::of(capacity).full(0), true);
    }
    let members = keys::members(5_000_000, keys::random);
    let sliding = SlidingFilter::new(5_000_000, 0.01, Duration::from_secs(600)).unwrap();
    let growing = GrowingFilter::new(50_000, 0.01).unwrap();
    let deletable = DeletableFilter::new(5_000_000, 0.01).unwrap();
    sliding.insert_batch(&members);
    growing.insert_batch(&members);
    deletable.insert_batch(&members).unwrap();
    save_and_load("sliding, 5M", &sliding, false);
    save_and_load("growing, 5M", &growing, false);
    save_and_load("deletable, 5M", &deletable, false);
}
