//! Snapshots that earlier builds stored still open, with the same members and the same false
//! positives. They are never regenerated: a change of format adds a folder beside `v1`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bloomgate::raw::{Persist, Store};
use bloomgate::{
    DeletableFilter, Filter, FrozenFilter, GrowingFilter, Key, Keyed, Layout, ManualClock, Seed,
    SlidingFilter,
};

const MEMBERS: u64 = 300;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/engine/stored/v1")
}

fn snapshot(name: &str) -> PathBuf {
    folder().join(name).with_extension("bf")
}

/// The members are present, and the first false positives are those on the name's line of
/// `false-positives.txt`.
fn assert_answers<K: Key>(name: &str, filter: &Keyed<K, impl Store>, key: fn(u64) -> K) {
    assert!(
        (0..MEMBERS).all(|number| filter.contains(&key(number))),
        "{name}"
    );
    let false_positives = (MEMBERS..1 << 24).filter(|&number| filter.contains(&key(number)));
    let line = format!("{name} {:?}", Vec::from_iter(false_positives.take(10)));
    let recorded = fs::read_to_string(folder().join("false-positives.txt")).unwrap();
    assert!(recorded.lines().any(|recorded| recorded == line), "{line}");
}

/// `built` has the stored bytes, whatever CPU it was built on, and those give the stored answers.
fn assert_stored<K: Key, S: Persist>(name: &str, built: &Keyed<K, S>, key: fn(u64) -> K) {
    let mut bytes = Vec::new();
    built.write_to(&mut bytes).unwrap();
    assert!(bytes == fs::read(snapshot(name)).unwrap(), "{name}");
    assert_answers(name, &Keyed::<K, S>::load(snapshot(name)).unwrap(), key);
}

fn members<K>(key: fn(u64) -> K) -> Vec<K> {
    (0..MEMBERS).map(key).collect()
}

fn assert_fixed<K: Key>(name: &str, layout: Layout, rate: f64, capacity: u64, key: fn(u64) -> K) {
    let builder = Filter::<K>::builder()
        .layout(layout)
        .capacity(capacity)
        .rate(rate);
    let filter = builder.label("as of 2027-01-01").build().unwrap();
    filter.insert_batch(&members(key));
    assert_stored(name, &filter, key);
    assert_answers(name, &FrozenFilter::<K>::load(snapshot(name)).unwrap(), key);
}

/// The low rates are overfilled, so that they have false positives to compare.
#[test]
fn fixed_filters_of_every_shape() {
    let same = |number| number;
    assert_fixed("blocked-2x32", Layout::Blocked, 0.1, 300, same);
    assert_fixed("blocked-2x16", Layout::Blocked, 0.01, 300, same);
    assert_fixed("blocked-4x32", Layout::Blocked, 1e-3, 300, same);
    assert_fixed("blocked-4x16", Layout::Blocked, 1e-4, 150, same);
    assert_fixed("blocked-8x32", Layout::Blocked, 1e-8, 40, same);
    assert_fixed("classic", Layout::Classic, 0.01, 300, same);
}

#[test]
fn fixed_filters_of_every_kind_of_key() {
    let layout = Layout::Blocked;
    // Lengths from 1 to 300 bytes, which reach each branch of the hash.
    assert_fixed("text", layout, 0.01, 300, |number| {
        format!("{number:0>0$}", number as usize % 301)
    });
    assert_fixed("tuple", layout, 0.01, 300, |number| {
        (number / 7, number as u32 % 7)
    });
    assert_fixed("signed", layout, 0.01, 300, |number| {
        (-(number as i32), -i128::from(number))
    });
}

#[test]
fn a_seed_and_a_salt() {
    let filter = Filter::<u64>::builder()
        .capacity(300)
        .seed(Seed::new(7))
        .salt(9)
        .build()
        .unwrap();
    filter.insert_batch(&members(|number| number));
    assert_stored("seeded", &filter, |number| number);
}

/// Each was saved 45 seconds into a one-minute window, with half of its members inserted at 0 and
/// half at 45 seconds.
#[test]
fn sliding_filters() {
    for (name, first_expiry) in [("sliding-overlap", 75), ("sliding-ring", 35)] {
        let aged = |seconds| {
            let restore = SlidingFilter::<u64>::restore().clock(ManualClock::new());
            restore
                .aged_by(Duration::from_secs(seconds))
                .load(snapshot(name))
                .unwrap()
        };
        assert_answers(name, &aged(0), |number| number);
        assert!(
            aged(first_expiry - 1).contains(&0) && !aged(first_expiry).contains(&0),
            "{name}"
        );
    }
}

/// Its members are in its first and last layers.
#[test]
fn a_growing_filter() {
    let stored = GrowingFilter::<u64>::load(snapshot("growing")).unwrap();
    assert!(stored.plans().len() > 1);
    assert_answers("growing", &stored, |number| number);
    assert_answers(
        "growing",
        &FrozenFilter::load(snapshot("growing")).unwrap(),
        |number| number,
    );
}

#[test]
fn a_deletable_filter() {
    let filter = DeletableFilter::<u64>::new(300, 0.001).unwrap();
    filter.insert_batch(&members(|number| number)).unwrap();
    assert_stored("deletable", &filter, |number| number);
}
