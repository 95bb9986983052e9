//! Short batches, beside the same keys in a loop of single calls.

use std::hint::black_box;
use std::time::Duration;

use bloomgate::raw::{Insert, Store};
use bloomgate::{
    DeletableFilter, GrowingFilter, Keyed, RebuildableFilter, ReloadableFilter, SlidingFilter,
};
use bloomgate_benches::{heading, keys, per_item, warm};

use crate::against::Against;
use crate::case::{Case, PASS, PRESENT};

const LENGTHS: [(&str, usize); 5] = [
    ("batches of 1", 1),
    ("batches of 8", 8),
    ("batches of 32", 32),
    ("batches of 100", 100),
    ("batches of 1,000", 1000),
];

fn queries(
    subject: &str,
    keys: &[u64],
    single: impl Fn(&u64) -> bool,
    batch: impl Fn(&[u64], &mut [bool]),
) {
    let mut rows = Against::new("contains", || {
        warm(keys.len(), || keys.iter().filter(|key| single(key)).count())
    });
    for (name, length) in LENGTHS {
        let (batch, mut answers) = (&batch, vec![true; length]);
        rows = rows.row(name, move || {
            warm(keys.len(), || {
                for keys in keys.chunks_exact(length) {
                    batch(keys, black_box(&mut answers));
                }
            })
        });
    }
    rows.print(subject, 3);
}

fn store_queries(subject: &str, keys: &[u64], filter: &Keyed<u64, impl Store>) {
    let batch = |keys: &[u64], answers: &mut [bool]| filter.contains_batch(keys, answers);
    queries(subject, keys, |key| filter.contains(key), batch);
}

fn inserts<F>(
    subject: &str,
    keys: &[u64],
    empty: impl Fn() -> F,
    single: impl Fn(&F, &u64) -> bool,
    batch: impl Fn(&F, &[u64]) -> usize,
) {
    let mut rows = Against::new("insert", || {
        let filter = empty();
        let new = keys.iter().filter(|key| single(&filter, key));
        per_item(keys.len(), || new.count())
    });
    for (name, length) in LENGTHS {
        let (batch, empty) = (&batch, &empty);
        rows = rows.row(name, move || {
            let filter = empty();
            let new = keys.chunks(length).map(|keys| batch(&filter, keys));
            per_item(keys.len(), || new.sum::<usize>())
        });
    }
    rows.print(subject, 3);
}

fn store_inserts<S: Insert>(subject: &str, keys: &[u64], empty: impl Fn() -> Keyed<u64, S>) {
    inserts(
        subject,
        keys,
        empty,
        |it, key| it.insert(key),
        |it, keys| it.insert_batch(keys),
    );
}

pub fn run() {
    heading("Short batches, per key");
    let fresh = keys::members(PASS, keys::random);
    for (size, capacity) in [("100k", 100_000), ("1M", 1_000_000), ("100M", 100_000_000)] {
        let case = Case::of(capacity);
        let name = format!("Filter of {size}");
        store_queries(&name, &case.queries(PRESENT), &case.full(0));
        store_inserts(&name, &fresh[..PASS.min(capacity)], || case.empty());
    }

    let case = Case::of(1_000_000);
    let (members, asked) = (
        keys::members(1_000_000, keys::random),
        case.queries(PRESENT),
    );
    let sliding = || SlidingFilter::new(1_000_000, 0.01, Duration::from_secs(600)).unwrap();
    let growing = || GrowingFilter::new(10_000, 0.01).unwrap();
    let (window, grown) = (sliding(), growing());
    let deletable = DeletableFilter::new(1_000_000, 0.01).unwrap();
    window.insert_batch(&members);
    grown.insert_batch(&members);
    deletable.insert_batch(&members).unwrap();
    store_queries("sliding", &asked, &window);
    store_inserts("sliding", &fresh, sliding);
    store_queries("growing", &asked, &grown);
    store_inserts("growing", &fresh, growing);
    store_queries("deletable", &asked, &deletable);
    store_queries("frozen", &asked, &case.full(0).freeze().unwrap());

    let live = ReloadableFilter::new(case.full(0));
    let batch = |keys: &[u64], answers: &mut [bool]| live.contains_batch(keys, answers);
    queries("reloadable", &asked, |key| live.contains(key), batch);
    inserts(
        "rebuildable",
        &fresh,
        || RebuildableFilter::new(case.empty::<u64>()),
        |live, key| live.insert(key),
        |live, keys| live.insert_batch(keys),
    );
}
