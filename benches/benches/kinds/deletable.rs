use std::hash::{BuildHasher, Hasher};

use atomic_cuckoo_filter::{CuckooFilter, CuckooFilterBuilder};
use bloomgate::DeletableFilter;
use bloomgate_benches::{Race, Target, heading, keys, per_item, row};
use foldhash::fast::{FixedState, FoldHasher};

use crate::{PRESENT, QUERIES, ROUNDS, count, percent_false, time_batch, warm};

const RATE: f64 = 0.001;
const TURNOVERS: usize = 10;
const PEER: &str = "atomic-cuckoo-filter";

/// foldhash, which the peer takes in place of SipHash if it has a `Default`.
struct Fold(FoldHasher<'static>);

impl Default for Fold {
    #[inline(always)]
    fn default() -> Self {
        Self(FixedState::default().build_hasher())
    }
}

impl Hasher for Fold {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    #[inline(always)]
    fn write_u64(&mut self, value: u64) {
        self.0.write_u64(value);
    }

    #[inline(always)]
    fn write_usize(&mut self, value: usize) {
        self.0.write_usize(value);
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0.finish()
    }
}

/// Its fingerprints have 8 or 16 bits, and 8 cannot reach the rate. `clear` maps its pages.
fn empty_peer(size: usize) -> CuckooFilter<Fold> {
    let peer = CuckooFilterBuilder::default()
        .capacity(size)
        .build()
        .unwrap();
    peer.clear();
    peer
}

fn empty(size: usize) -> DeletableFilter<u64> {
    DeletableFilter::new(size as u64, RATE).unwrap()
}

pub fn run() {
    compare("100k", 100_000, [Target::None; 2]);
    compare("10M", 10_000_000, [2.0, 4.0].map(Target::Faster));
}

fn compare(name: &str, size: usize, [single, batch]: [Target; 2]) {
    let members = keys::members(size, keys::random);
    let queries = keys::queries(QUERIES, size, PRESENT, keys::random);
    let filled = || {
        let filter = empty(size);
        filter.insert_batch(&members).unwrap();
        filter
    };
    let fill_peer = |peer: &CuckooFilter<Fold>| count(&members, |key| peer.insert(key).is_ok());
    let (filter, peer) = (filled(), empty_peer(size));
    assert_eq!(fill_peer(&peer), size);

    let mut race = Race::new(format!("deletable {name}"));
    race.add("contains", || {
        warm(QUERIES, || count(&queries, |key| filter.contains(key)))
    });
    race.add("contains_batch", || time_batch(&filter, &queries));
    race.add("peer contains", || {
        warm(QUERIES, || count(&queries, |key| peer.contains(key)))
    });
    race.add("insert", || {
        let filter = empty(size);
        per_item(size, || count(&members, |key| filter.insert(key).is_ok()))
    });
    race.add("insert_batch", || {
        let filter = empty(size);
        per_item(size, || filter.insert_batch(&members))
    });
    race.add("peer insert", || {
        let peer = empty_peer(size);
        per_item(size, || fill_peer(&peer))
    });
    race.add("remove", || {
        let filter = filled();
        per_item(size, || count(&members, |key| filter.remove(key)))
    });
    race.add("remove_batch", || {
        let filter = filled();
        per_item(size, || filter.remove_batch(&members))
    });
    race.add("peer remove", || {
        let peer = empty_peer(size);
        fill_peer(&peer);
        per_item(size, || count(&members, |key| peer.remove(key)))
    });
    let times = race.run(if size > QUERIES { 3 } else { ROUNDS });

    heading(&format!("DeletableFilter, {name} keys"));
    for (call, theirs, target) in [
        ("contains", "peer contains", single),
        ("contains_batch", "peer contains", batch),
        ("insert", "peer insert", single),
        ("insert_batch", "peer insert", batch),
        ("remove", "peer remove", Target::None),
        ("remove_batch", "peer remove", Target::None),
    ] {
        row(call, times[call], PEER, times[theirs], target);
    }
    println!(
        "\nBits per key: {:.1}, and the peer {:.1}. False positives: {:.3}%, and the peer {:.3}%.",
        filter.stats().bytes as f64 * 8.0 / size as f64,
        peer.capacity() as f64 * 16.0 / size as f64,
        percent_false(size, |key| filter.contains(key)),
        percent_false(size, |key| peer.contains(key)),
    );
    let refused = turn_over(&filter, size);
    println!("Inserts refused in {TURNOVERS} turnovers at capacity: {refused}.");
}

/// Replaces the oldest keys with new ones, a few at a time.
fn turn_over(filter: &DeletableFilter<u64>, size: usize) -> usize {
    let step = size / 10_000;
    let numbered =
        |first: usize| Vec::from_iter((first..first + step).map(|i| keys::random(i as u64)));
    let replace = |oldest| {
        filter.remove_batch(&numbered(oldest));
        let result = filter.insert_batch(&numbered(oldest + size));
        result.map_or_else(|full| full.refused().len(), |()| 0)
    };
    (0..TURNOVERS * size).step_by(step).map(replace).sum()
}
