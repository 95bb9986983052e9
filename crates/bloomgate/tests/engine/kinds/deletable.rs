use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use bloomgate::{Backend, DeletableFilter, Error, Layout, Local, Seed};

use super::{answers, assert_holds, assert_meets, keys, passing, snapshot};

/// A rate for each fingerprint width.
const WIDTHS: [(f64, u32); 6] = [
    (0.1, 10),
    (0.02, 12),
    (0.001, 16),
    (2e-5, 21),
    (1e-8, 32),
    (1e-12, 64),
];

fn filled(capacity: u64, rate: f64) -> DeletableFilter<u64> {
    let filter = DeletableFilter::new(capacity, rate).unwrap();
    filter.insert_batch(&keys(0..capacity)).unwrap();
    filter
}

#[test]
fn at_a_tenth_of_a_percent_a_key_takes_at_most_twenty_bits() {
    for capacity in [3_000, 100_000, 1_000_000] {
        let filter = DeletableFilter::<u64>::new(capacity, 0.001).unwrap();
        assert!(filter.stats().bytes * 8 <= 20 * capacity);
    }
}

#[test]
fn a_filter_at_capacity_meets_its_rate() {
    for rate in [0.1, 0.05, 0.02, 0.01, 0.001, 0.0007] {
        for capacity in [1, 50, 1_000, 100_000] {
            let filter = filled(capacity, rate);
            assert_meets(&filter, rate, |key| key);
            let stats = filter.stats();
            assert_eq!((stats.estimated_keys, stats.overfull), (capacity, false));
            assert!(stats.estimated_rate <= rate);
        }
    }
}

#[test]
fn wide_fingerprints_meet_a_low_rate() {
    let filter = filled(50_000, 2e-5);
    assert!(passing(&filter, &keys(50_000..3_050_000)) <= 60 + 31);
}

#[test]
fn patterned_keys_fit_and_meet_the_rate_under_many_seeds() {
    fn check<K: bloomgate::Key>(seed: u64, key: impl Fn(u64) -> K) {
        let builder = DeletableFilter::builder().capacity(30_000).rate(0.02);
        let filter = builder.seed(Seed::new(seed)).salt(seed).build().unwrap();
        filter
            .insert_batch(&Vec::from_iter((0..30_000).map(&key)))
            .unwrap();
        assert_meets(&filter, 0.02, key);
    }
    for seed in 0..12 {
        check(seed, |key| key);
        check(seed, |key| key << 32);
        check(seed, |key| format!("user:{key}"));
    }
}

#[test]
fn ten_turnovers_at_capacity_refuse_no_insert_and_lose_no_key() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (rate, bits) in WIDTHS {
        assert_eq!(filled(10_000, rate).fingerprint_bits(), bits);
        for capacity in [1, 70, 100, 150, 300, 1_000, 10_000] {
            for oldest_first in [true, false] {
                let (filter, mut stored) = (filled(capacity, rate), keys(0..capacity));
                for key in capacity..11 * capacity {
                    let leaving = if oldest_first { key } else { rng.u64(..) } % capacity;
                    assert!(filter.remove(&std::mem::replace(&mut stored[leaving as usize], key)));
                    filter.insert(&key).unwrap();
                }
                assert!(stored.iter().all(|key| filter.contains(key)));
                assert_eq!(filter.remove_batch(&stored), stored.len());
                assert_eq!(filter.stats().fill, 0.0);
            }
        }
    }
}

#[test]
fn a_key_is_there_until_each_insert_is_undone() {
    let filter = DeletableFilter::<Local<char>>::new(100, 0.001).unwrap();
    assert!(!filter.remove(&'a'));
    filter.insert_batch(&['a', 'a']).unwrap();
    assert!(filter.remove(&'a') && filter.contains(&'a'));
    assert!(filter.remove(&'a') && !filter.contains(&'a'));
}

#[test]
fn copies_of_one_key_stop_at_two_buckets() {
    let filter = DeletableFilter::<u64>::new(100_000, 0.001).unwrap();
    assert_eq!(
        filter.insert_batch(&[7; 66]).unwrap_err().refused(),
        [64, 65]
    );
    let error = Error::from(filter.insert(&7).unwrap_err());
    assert!(error.to_string().contains("many copies of one key"));
}

#[test]
fn a_full_filter_names_what_it_refused_and_drops_nothing() {
    let filter = DeletableFilter::<u64>::new(2_000, 0.001).unwrap();
    let mut stored = keys(0..20_000);
    let full = filter.insert_batch(&stored).unwrap_err();
    stored.retain(|&key| full.refused().binary_search(&(key as usize)).is_err());
    let stats = filter.stats();
    assert_eq!(stats.estimated_keys, stored.len() as u64);
    assert!(stats.overfull && stats.fill == 1.0 && stats.estimated_rate < 0.001);
    assert_eq!(passing(&filter, &stored), stored.len());
    assert_eq!(filter.remove_batch(&stored), stored.len());
}

#[cfg(feature = "rayon")]
#[test]
fn a_parallel_insert_names_what_it_refused() {
    let filter = DeletableFilter::<u64>::new(20_000, 1e-8).unwrap();
    let mut stored = keys(0..50_000);
    let full = filter.par_insert(&stored).unwrap_err();
    let absent = (0..50_000).filter(|&key| !filter.contains(&(key as u64)));
    assert!(absent.eq(full.refused().iter().copied()));
    stored.retain(|key| filter.contains(key));
    assert_eq!(filter.par_remove(&stored), stored.len());
}

#[test]
fn each_backend_and_each_way_to_call_gives_the_same_bytes_and_answers() {
    let queries = keys(0..50_000);
    for (rate, _) in WIDTHS {
        let empty = |backend| {
            let builder = DeletableFilter::builder().capacity(5_000).rate(rate);
            builder.backend(backend).build().unwrap()
        };
        let (single, batched) = (empty(Backend::Portable), empty(Backend::best()));
        assert_eq!(single.backend(), Backend::Portable);
        (0..5_000).for_each(|key| single.insert(&key).unwrap());
        assert!((0..2_000).all(|key| single.remove(&key)));
        batched.insert_batch(&keys(0..5_000)).unwrap();
        batched.remove_batch(&keys(0..2_000));
        assert_eq!(snapshot(&single), snapshot(&batched));
        let loaded = DeletableFilter::read_from(&snapshot(&single)[..]).unwrap();
        let each = queries.iter().map(|key| single.contains(key));
        assert!(each.eq(answers(&loaded, &queries)));
        assert_eq!(loaded.stats(), single.stats());
    }
}

#[test]
fn a_memory_budget_gives_the_highest_capacity_or_the_lowest_rate() {
    let builder = || DeletableFilter::<u64>::builder().memory(100_000);
    let largest = builder().rate(0.001).build().unwrap().stats();
    assert!(largest.bytes <= 100_000);
    let one_more = builder().rate(0.001).capacity(largest.capacity + 1).build();
    assert!(matches!(
        one_more,
        Err(Error::TooLarge { limit: 100_000, .. })
    ));

    let filter = builder().capacity(40_000).build().unwrap();
    filter.insert_batch(&keys(0..40_000)).unwrap();
    assert!(filter.stats().target_rate < 0.0008 && filter.stats().bytes <= 100_000);
    assert_meets(&filter, filter.stats().target_rate, |key| key);
    assert!(matches!(
        builder().capacity(80_000).build(),
        Err(Error::TooLarge { .. })
    ));
}

#[test]
fn edge_settings_give_a_working_filter_or_a_typed_error() {
    for (capacity, rate) in [(0, 0.01), (1, 0.99), (1, 1e-18)] {
        let filter = DeletableFilter::new(capacity, rate).unwrap();
        filter.insert(&0).unwrap();
        assert_holds(&filter, 0..1);
    }
    let error = |capacity, rate| DeletableFilter::<u64>::new(capacity, rate).unwrap_err();
    for rate in [0.0, 1.0, -1.0, f64::NAN] {
        assert!(matches!(error(10, rate), Error::InvalidRate(_)));
    }
    for capacity in [10u64.pow(18), u64::MAX] {
        assert!(matches!(error(capacity, 0.01), Error::TooLarge { .. }));
    }
    assert!(matches!(error(1_000, 1e-300), Error::RateTooLow { .. }));
    let builder = DeletableFilter::<u64>::builder;
    for builder in [builder(), builder().capacity(1).layout(Layout::Classic)] {
        assert!(matches!(builder.build(), Err(Error::InvalidSetting(_))));
    }
}

/// Two buckets and 10-bit fingerprints, so that the keys that come and go often have the
/// fingerprint of one that stays, or of each other.
#[test]
fn queries_and_saves_beside_colliding_inserts_and_removals_miss_no_key() {
    let filter = DeletableFilter::<u64>::new(76, 0.1).unwrap();
    filter.insert_batch(&keys(0..8)).unwrap();
    let twins = Vec::from_iter((8..).filter(|key| filter.contains(key)).take(16));
    let stop = AtomicBool::new(false);
    thread::scope(|scope| {
        for seed in 0..3 {
            let (filter, twins, stop) = (&filter, &twins, &stop);
            scope.spawn(move || {
                let mut rng = fastrand::Rng::with_seed(seed);
                while !stop.load(Relaxed) {
                    let visiting = rng.choose_multiple(twins.iter().copied(), 5);
                    filter.insert_batch(&visiting).unwrap();
                    assert!(visiting.iter().all(|key| filter.contains(key)));
                    assert_eq!(filter.remove_batch(&visiting), visiting.len());
                }
            });
        }
        let nothing_missed = (0..3_000).all(|_| {
            let saved = DeletableFilter::<u64>::read_from(&snapshot(&filter)[..]).unwrap();
            saved.remove_batch(&keys(0..8)) == 8 && (0..400).all(|i| filter.contains(&(i % 8)))
        });
        stop.store(true, Relaxed);
        assert!(nothing_missed);
    });
    assert_eq!(filter.stats().estimated_keys, 8);
}
