use std::sync::{Arc, OnceLock};

use loom::thread::spawn;

use super::check;
use crate::{DeletableFilter, KeyKind};

type Filter = Arc<DeletableFilter<u64>>;

const STAYS: u64 = 0;
const UNRELATED: u64 = u64::MAX;

/// One left and one right bucket, so every key has the same two.
fn two_buckets() -> Filter {
    Arc::new(DeletableFilter::new(40, 0.001).unwrap())
}

/// Two other keys with the fingerprint of [`STAYS`].
fn twins(filter: &Filter) -> [u64; 2] {
    static TWINS: OnceLock<[u64; 2]> = OnceLock::new();
    *TWINS.get_or_init(|| {
        let fingerprint = |key: &u64| filter.raw().fingerprint(u64::hash(key, filter.seed()));
        let mut twins = (1..).filter(|key| fingerprint(key) == fingerprint(&STAYS));
        [(); 2].map(|()| twins.next().unwrap())
    })
}

/// Runs `model` with [`STAYS`] in the left bucket, so that a twin lands ahead of it, and in the
/// right, so that a twin lands behind.
fn for_each_side(preemptions: usize, model: fn(Filter)) {
    for stored in [&[STAYS][..], &[UNRELATED, STAYS]] {
        check(preemptions, move || {
            let filter = two_buckets();
            filter.insert_batch(stored).unwrap();
            model(filter);
        });
    }
}

fn come_and_go(filter: &Filter, key: u64) {
    filter.insert(&key).unwrap();
    assert!(filter.remove(&key));
}

/// Runs `scan` beside a twin that comes and goes.
///
/// The scan has the spawned thread, which loom runs second. Were it first, the twin's own loads
/// would hide from loom that the order of the threads matters, and no other would be tried.
fn beside_a_twin(filter: &Filter, scan: fn(Filter)) {
    let shared = Arc::clone(filter);
    let scanner = spawn(move || scan(shared));
    come_and_go(filter, twins(filter)[0]);
    scanner.join().unwrap();
}

#[test]
fn a_twin_that_comes_and_goes_hides_no_key_from_a_query() {
    for_each_side(3, |filter| {
        beside_a_twin(&filter, |filter| assert!(filter.contains(&STAYS)));
    });
}

#[test]
fn two_twins_that_come_and_go_hide_no_key_from_a_query() {
    for_each_side(2, |filter| {
        let (shared, twin) = (Arc::clone(&filter), twins(&filter)[1]);
        let second = spawn(move || come_and_go(&shared, twin));
        beside_a_twin(&filter, |filter| assert!(filter.contains(&STAYS)));
        second.join().unwrap();
        assert!(filter.remove(&STAYS) && !filter.contains(&STAYS));
    });
}

#[test]
fn a_twin_that_comes_and_goes_hides_no_key_from_a_removal() {
    for_each_side(3, |filter| {
        beside_a_twin(&filter, |filter| assert!(filter.remove(&STAYS)));
        assert!(!filter.contains(&STAYS));
    });
}

#[test]
fn a_twin_that_comes_and_goes_hides_no_key_from_a_save() {
    for_each_side(3, |filter| {
        beside_a_twin(&filter, |filter| {
            let mut bytes = Vec::new();
            filter.write_to(&mut bytes).unwrap();
            let loaded = DeletableFilter::<u64>::read_from(&bytes[..]).unwrap();
            assert!(loaded.contains(&STAYS));
        });
    });
}

#[test]
fn racing_inserts_take_a_slot_each() {
    check(3, || {
        let filter = two_buckets();
        let shared = Arc::clone(&filter);
        let racer = spawn(move || shared.insert(&1).unwrap());
        filter.insert(&2).unwrap();
        racer.join().unwrap();
        assert!(filter.contains(&1) && filter.contains(&2));
    });
}

#[test]
fn the_last_slot_goes_to_one_of_two_inserts() {
    check(2, || {
        let filter = two_buckets();
        filter.insert_batch(&[STAYS; 63]).unwrap();
        let shared = Arc::clone(&filter);
        let racer = spawn(move || shared.insert(&1).is_ok());
        let fit = [filter.insert(&2).is_ok(), racer.join().unwrap()];
        assert_ne!(fit[0], fit[1]);
        assert_eq!([filter.contains(&2), filter.contains(&1)], fit);
    });
}
