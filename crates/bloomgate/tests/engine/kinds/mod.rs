//! The growing, deletable and frozen filters.

mod deletable;
mod frozen;
mod frozen_set;
mod growing;
mod snapshots;

use std::ops::Range;

use bloomgate::raw::{Persist, Store};
use bloomgate::{DeletableFilter, FrozenFilter, FrozenSet, GrowingFilter, Key, Keyed};

use crate::filter::allocation::allocated_by;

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
    let queries = (1000.0 / rate) as u64;
    let found = passing(filter, &Vec::from_iter((ABSENT..ABSENT + queries).map(key)));
    crate::filter::assert_meets(rate, found, queries, "false positives");
}

fn snapshot(filter: &Keyed<u64, impl Persist>) -> Vec<u8> {
    let mut bytes = Vec::new();
    filter.write_to(&mut bytes).unwrap();
    bytes
}

#[test]
fn calls_allocate_only_to_grow_or_to_name_refused_keys() {
    let (keys, mut answers) = (keys(0..2_000), vec![false; 2_000]);
    let growing = GrowingFilter::<u64>::new(0, 0.01).unwrap();
    growing.insert_batch(&keys[..1_500]);
    let deletable = DeletableFilter::<u64>::new(3_000, 0.001).unwrap();
    let (files, mut names) = (FrozenSet::new(), Vec::with_capacity(1));
    let file = FrozenFilter::<u64>::from_keys(&keys, 0.01).unwrap();
    files.add(1, file.clone()).unwrap();
    // A thread's first pins may set up the reclaimer's state.
    assert!((0..1_000).all(|key| files.contains(&key)));
    let calls = || {
        growing.insert_batch(&keys);
        growing.contains_batch(&keys, &mut answers);
        deletable.insert_batch(&keys).unwrap();
        deletable.insert(&1).unwrap();
        deletable.remove_batch(&keys);
        file.contains_batch(&keys, &mut answers);
        files.candidates_into(&1, &mut names);
    };
    assert_eq!(allocated_by(calls), 0);
}
