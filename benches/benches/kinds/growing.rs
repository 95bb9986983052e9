use bloomgate::{Filter, GrowingFilter};
use bloomgate_benches::{Race, Target, heading, keys, per_item, row};
use growable_bloom_filter::GrowableBloom;

use crate::{PRESENT, QUERIES, ROUNDS, count, percent_false, time_batch, warm};

const RATE: f64 = 0.01;
const GROWTH: usize = 100;

/// The peer's rate is that of its first layer, and the others add to it. This makes the sum `RATE`.
const PEER_RATE: f64 = 0.002;
const PEER: &str = "growable-bloom-filter";

pub fn run() {
    compare("100k", 102_400, [Target::None; 2]);
    compare("10M", 10_000_000, [6.0, 10.0].map(Target::Faster));
}

fn compare(name: &str, size: usize, [single, batch]: [Target; 2]) {
    let members = keys::members(size, keys::random);
    let queries = keys::queries(QUERIES, size, PRESENT, keys::random);
    let empty = || GrowingFilter::<u64>::new((size / GROWTH) as u64, RATE).unwrap();
    let (filter, mut peer) = (empty(), GrowableBloom::new(PEER_RATE, size / GROWTH));
    filter.insert_batch(&members);
    let peer_insert = per_item(size, || count(&members, |key| peer.insert(key)));

    let mut race = Race::new(format!("growing {name}"));
    race.add("contains", || {
        warm(QUERIES, || count(&queries, |key| filter.contains(key)))
    });
    race.add("contains_batch", || time_batch(&filter, &queries));
    race.add(PEER, || {
        warm(QUERIES, || count(&queries, |key| peer.contains(key)))
    });
    race.add("insert", || {
        let filter = empty();
        per_item(size, || count(&members, |key| filter.insert(key)))
    });
    race.add("insert_batch", || {
        let filter = empty();
        per_item(size, || filter.insert_batch(&members))
    });
    let times = race.run(ROUNDS);

    heading(&format!("GrowingFilter, grown {GROWTH}x to {name} keys"));
    for (call, theirs, target) in [
        ("contains", times[PEER], single),
        ("contains_batch", times[PEER], batch),
        ("insert", peer_insert, Target::None),
        ("insert_batch", peer_insert, Target::None),
    ] {
        row(call, times[call], PEER, theirs, target);
    }
    let fixed = Filter::<u64>::new(size as u64, RATE)
        .unwrap()
        .plan()
        .bytes();
    println!(
        "\n{} layers, {:.2}x the memory of a right-sized `Filter`. False positives: {:.2}%, and \
         the peer {:.2}%.",
        filter.plans().len(),
        filter.stats().bytes as f64 / fixed as f64,
        percent_false(size, |key| filter.contains(key)),
        percent_false(size, |key| peer.contains(key)),
    );
}
