//! The growing, deletable and frozen filters.

mod deletable;
mod frozen;
mod frozen_set;
mod growing;
mod snapshots;

use std::ops::Range;

use bloomgate::raw::{Persist, Store};
use bloomgate::{Key, Keyed};

/// No test stores a key from here on.
const ABSENT: u64 = 1 << 31;

fn keys(range: Range<u64>) -> Vec<u64> {
    range.collect()
}

fn answers<K: Key>(filter: &Keyed<K, impl Store>, keys: &[K]) -> Vec<bool> {
    let mut answers = vec![true; keys.len()];
    filter.contains_batch(keys, &mut answers);
    answers
}

fn passing<K: Key>(filter: &Keyed<K, impl Store>, keys: &[K]) -> usize {
    let answers = answers(filter, keys);
    answers.into_iter().filter(|&maybe| maybe).count()
}

#[track_caller]
fn assert_holds(filter: &Keyed<u64, impl Store>, range: Range<u64>) {
    let keys = keys(range);
    assert_eq!(passing(filter, &keys), keys.len());
}

/// Asks for enough absent keys to expect 1,000 false positives, and allows four deviations more.
#[track_caller]
fn assert_meets<K: Key>(filter: &Keyed<K, impl Store>, rate: f64, key: impl Fn(u64) -> K) {
    let absent: Vec<K> = (ABSENT..).take((1000.0 / rate) as usize).map(key).collect();
    let found = passing(filter, &absent);
    assert!(
        found <= 1126,
        "{found} false positives, not 1,000, at {rate}"
    );
}

fn snapshot(filter: &Keyed<u64, impl Persist>) -> Vec<u8> {
    let mut bytes = Vec::new();
    filter.write_to(&mut bytes).unwrap();
    bytes
}
