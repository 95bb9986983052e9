use std::hint::black_box;

use bloomgate::{Filter, FrozenFilter, FrozenSet};
use bloomgate_benches::{Race, Target, heading, keys, per_item, row};
use foldhash::fast::FixedState;

use crate::{PRESENT, ROUNDS, count, warm};

const FILES: usize = 64;
const RATE: f64 = 0.01;
const QUERIES: usize = 100_000;
const PEER: &str = "fastbloom loop, hashed once";

pub fn run() {
    compare("10k", 10_000, Target::None);
    compare("1M", 1_000_000, Target::Faster(5.0));
}

#[inline(never)]
fn search(set: &FrozenSet<u64, usize>, queries: &[u64]) -> usize {
    let mut files = Vec::new();
    let found = |key| {
        set.candidates_into(key, &mut files);
        black_box(&files).len()
    };
    queries.iter().map(found).sum()
}

#[inline(never)]
fn search_peers(peers: &[fastbloom::BloomFilter<FixedState>], queries: &[u64]) -> usize {
    let mut files = Vec::new();
    let found = |key| {
        let hash = peers[0].source_hash(key);
        files.clear();
        files.extend((0..peers.len()).filter(|&file| peers[file].contains_hash(hash)));
        black_box(&files).len()
    };
    queries.iter().map(found).sum()
}

fn compare(name: &str, size: usize, target: Target) {
    let folder = tempfile::tempdir().unwrap();
    let path = |file: usize| folder.path().join(file.to_string());
    let (loaded, mapped, mut peers) = (FrozenSet::new(), FrozenSet::new(), Vec::new());
    for file in 0..FILES {
        let members = keys::members(size, |i| keys::random((file * size) as u64 + i));
        let filter = FrozenFilter::<u64>::from_keys(&members, RATE).unwrap();
        filter.save(path(file)).unwrap();
        loaded
            .add(file, FrozenFilter::load(path(file)).unwrap())
            .unwrap();
        // SAFETY: only this function knows the folder, and it writes each file once.
        mapped
            .add(file, unsafe { FrozenFilter::map(path(file)) }.unwrap())
            .unwrap();
        let peer = fastbloom::BloomFilter::with_false_pos(RATE).hasher(FixedState::default());
        peers.push(peer.items(members.iter()));
    }
    let queries = keys::queries(QUERIES, FILES * size, PRESENT, keys::random);
    let in_batches = |keys| {
        let batches = queries.chunks(keys);
        warm(QUERIES, || {
            (batches.clone()).for_each(|keys| drop(black_box(loaded.candidates_batch(keys))));
        })
    };

    let mut race = Race::new(format!("frozen {name}"));
    race.add("candidates, loaded", || {
        warm(QUERIES, || search(&loaded, &queries))
    });
    race.add("candidates, mapped", || {
        warm(QUERIES, || search(&mapped, &queries))
    });
    race.add("candidates_batch of 32", || in_batches(32));
    race.add("candidates_batch of 1,000", || in_batches(1000));
    race.add(PEER, || warm(QUERIES, || search_peers(&peers, &queries)));
    let times = race.run(ROUNDS);

    heading(&format!("FrozenSet, {FILES} filters of {name} keys"));
    for (call, target) in [
        ("candidates, loaded", target),
        ("candidates, mapped", target),
        ("candidates_batch of 32", Target::None),
        ("candidates_batch of 1,000", Target::None),
    ] {
        row(call, times[call], PEER, times[PEER], target);
    }
    let absent = keys::queries(QUERIES, FILES * size, 0.0, keys::random);
    let percent = |found: usize| 100.0 * found as f64 / (QUERIES * FILES) as f64;
    println!(
        "\nFalse positives per filter: {:.2}%, and the peer {:.2}%.",
        percent(search(&loaded, &absent)),
        percent(search_peers(&peers, &absent)),
    );
    one_filter(name, &path(0), size);
}

/// Opening and querying one snapshot in place, beside a loaded `Filter`.
fn one_filter(name: &str, path: &std::path::Path, size: usize) {
    let queries = keys::queries(crate::QUERIES, size, PRESENT, keys::random);
    let load = || Filter::<u64>::load(path).unwrap();
    // SAFETY: as in `compare`.
    let map = || unsafe { FrozenFilter::<u64>::map(path) }.unwrap();
    let (filter, frozen) = (load(), map());
    let mut race = Race::new(format!("one frozen {name}"));
    race.add("frozen", || {
        warm(queries.len(), || {
            count(&queries, |key| frozen.contains(key))
        })
    });
    race.add("filter", || {
        warm(queries.len(), || {
            count(&queries, |key| filter.contains(key))
        })
    });
    race.add("map", || per_item(1, map));
    race.add("load", || per_item(1, load));
    let times = race.run(ROUNDS);
    heading(&format!("FrozenFilter, {name} keys, mapped"));
    row(
        "contains",
        times["frozen"],
        "`Filter`",
        times["filter"],
        Target::None,
    );
    row(
        "map and verify",
        times["map"],
        "`Filter::load`",
        times["load"],
        Target::None,
    );
}
