use std::sync::Barrier;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread;

use bloomgate::{Backend, Error, Filter, GrowingFilter, Layout, Local, Plan, Seed};

use super::{answers, assert_holds, assert_meets, keys, snapshot};

fn growing(initial_capacity: u64, rate: f64) -> GrowingFilter<u64> {
    GrowingFilter::new(initial_capacity, rate).unwrap()
}

#[test]
fn the_rate_holds_with_every_layer_full() {
    for layout in [Layout::Blocked, Layout::Classic] {
        for rate in [0.1, 0.01] {
            let builder = GrowingFilter::builder().layout(layout).rate(rate);
            let (filter, mut stored) = (builder.build().unwrap(), 0);
            for layers in 1..=7 {
                let full = 1024 * ((1 << layers) - 1);
                filter.insert_batch(&keys(stored..full));
                stored = full;
                assert_eq!(filter.plans().len(), layers);
                assert_meets(&filter, rate, |key| key);
                assert!(!filter.stats().overfull);
            }
            assert_holds(&filter, 0..stored);
            assert!(filter.plans().iter().map(Plan::rate).sum::<f64>() <= rate);
        }
    }
}

#[test]
fn patterned_keys_meet_the_rate_under_many_seeds() {
    for seed in (0..4).map(Seed::new) {
        let numbers = GrowingFilter::builder().seed(seed).build().unwrap();
        numbers.insert_batch(&Vec::from_iter((0..30_000u64).map(|key| key << 32)));
        assert_meets(&numbers, 0.01, |key| key << 32);

        let user = |key| format!("user:{key}");
        let names = GrowingFilter::builder().seed(seed).build().unwrap();
        names.insert_batch(&Vec::from_iter((0..30_000).map(user)));
        assert_meets::<String>(&names, 0.01, user);
    }
}

#[test]
fn a_hundredfold_growth_takes_under_three_times_the_right_size() {
    let filter = growing(10_000, 0.01);
    filter.insert_batch(&keys(0..1_000_000));
    let stats = filter.stats();
    assert!(stats.bytes <= 3 * Filter::<u64>::new(1_000_000, 0.01).unwrap().plan().bytes());
    assert!(
        stats.estimated_keys.abs_diff(1_000_000) < 15_000,
        "{stats:?}"
    );
    assert!(stats.estimated_rate < 0.01 && stats.target_rate == 0.01);
}

#[test]
fn repeated_keys_do_not_make_it_grow() {
    let filter = growing(1_024, 0.01);
    filter.insert_batch(&keys(0..7_000));
    let before = snapshot(&filter);
    for _ in 0..10 {
        assert_eq!(filter.insert_batch(&keys(0..7_000)), 0);
        assert!((0..7_000).all(|key| !filter.insert(&key)));
    }
    assert_eq!(snapshot(&filter), before);
}

#[test]
fn single_and_batch_calls_agree_on_what_is_new_and_what_is_there() {
    let mut rng = fastrand::Rng::with_seed(1);
    let stream = Vec::from_iter((0..30_000).map(|_| rng.u64(..20_000)));
    let mut seen = std::collections::HashSet::new();
    let expected: Vec<bool> = stream.iter().map(|key| seen.insert(key)).collect();

    let (single, batched) = (growing(0, 1e-9), growing(0, 1e-9));
    let mut new = vec![true; stream.len()];
    batched.insert_batch_each(&stream, &mut new);
    assert_eq!(new, expected);
    assert!(stream.iter().map(|key| single.insert(key)).eq(expected));
    assert_eq!((single.plans().len(), batched.plans().len()), (5, 5));

    let queries = keys(0..25_000);
    let present: Vec<bool> = queries.iter().map(|key| seen.contains(key)).collect();
    assert_eq!(answers(&single, &queries), present);
    assert!(queries.iter().map(|key| batched.contains(key)).eq(present));
}

#[test]
fn each_backend_writes_the_same_bytes() {
    let [portable, best] = [Backend::Portable, Backend::best()].map(|backend| {
        let filter = GrowingFilter::builder().backend(backend).build().unwrap();
        filter.insert_batch(&keys(0..10_000));
        assert_eq!(filter.backend(), backend);
        snapshot(&filter)
    });
    assert_eq!(portable, best);
}

#[test]
fn at_a_memory_limit_it_keeps_every_key_and_reports_overfull() {
    for limit in [64, 3_000, 20_000, 33_000, 100_000] {
        let filter = GrowingFilter::builder().memory(limit).build().unwrap();
        let mut stored = 0;
        while !filter.stats().overfull {
            assert!(filter.stats().estimated_rate < 0.02 || limit < 20_000);
            filter.insert_batch(&keys(stored..stored + 500));
            stored += 500;
        }
        // The limit was put to use: a right-sized filter has 0.74 keys per byte.
        assert!(stored > limit / 3, "{stored} keys in {limit} bytes");
        filter.insert_batch(&keys(stored..10 * stored));
        assert_holds(&filter, 0..10 * stored);
        let stats = filter.stats();
        assert!(stats.overfull && stats.bytes <= limit);
        assert!((0.01..=1.0).contains(&stats.estimated_rate), "{stats:?}");
    }
}

/// Runs itself again in a process whose address space is too small for the second layer.
#[cfg(target_os = "linux")]
#[test]
fn when_allocation_fails_it_keeps_every_key_and_reports_overfull() {
    const LIMITED: &str = "BLOOMGATE_TEST_LIMITED";
    if std::env::var_os(LIMITED).is_none() {
        let mut child = std::process::Command::new("sh");
        child.args(["-c", r#"ulimit -v 1000000 && exec "$0" --exact "$1""#]);
        child.arg(std::env::current_exe().unwrap());
        child.arg(thread::current().name().unwrap());
        let output = child.env(LIMITED, "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("1 passed"), "{output:?}");
        return;
    }
    let builder = GrowingFilter::builder().capacity(600_000).expansion(1024);
    let filter = builder.build().unwrap();
    filter.insert_batch(&keys(0..900_000));
    assert_holds(&filter, 0..900_000);
    assert!(filter.stats().overfull && filter.plans().len() == 1);
}

#[test]
fn past_what_the_hash_can_deliver_it_goes_on_growing_and_reports_overfull() {
    let builder = GrowingFilter::builder().layout(Layout::Classic).rate(2e-15);
    let filter = builder.build().unwrap();
    filter.insert_batch(&keys(0..60_000));
    assert_holds(&filter, 0..60_000);
    let stats = filter.stats();
    assert!(stats.overfull && stats.estimated_rate < 1e-13, "{stats:?}");
}

#[test]
fn edge_settings_give_a_working_filter_or_a_typed_error() {
    for (capacity, rate) in [(0, 0.01), (1, 0.99), (1, 1e-12)] {
        let filter = growing(capacity, rate);
        filter.insert_batch(&keys(0..5_000));
        assert_holds(&filter, 0..5_000);
    }
    let error = |capacity, rate| GrowingFilter::<u64>::new(capacity, rate).unwrap_err();
    for rate in [0.0, 1.0, 2.0, -1.0, f64::NAN] {
        assert!(matches!(error(10, rate), Error::InvalidRate(_)));
    }
    for capacity in [10u64.pow(18), u64::MAX] {
        assert!(matches!(error(capacity, 0.01), Error::TooLarge { .. }));
    }
    let classic = |rate| {
        GrowingFilter::<u64>::builder()
            .layout(Layout::Classic)
            .rate(rate)
            .build()
    };
    let Err(Error::RateTooLow { rate, lowest, .. }) = classic(1e-18) else {
        panic!("the rate was accepted");
    };
    assert!(rate == 1e-18 && classic(lowest).is_ok());

    let builder = GrowingFilter::<u64>::builder;
    for factor in [0, 1, 1025] {
        let error = builder().expansion(factor).build().unwrap_err();
        assert!(error.to_string().contains("from 2 to 1024"));
    }
    let cramped = builder().capacity(1_000_000).memory(1_000).build();
    assert!(matches!(cramped, Err(Error::TooLarge { limit: 1_000, .. })));
}

#[test]
fn it_takes_local_keys() {
    let filter = GrowingFilter::<Local<char>>::new(1, 0.01).unwrap();
    assert!(filter.insert(&'a') && filter.contains(&'a'));
}

#[test]
fn a_loaded_filter_keeps_its_settings_and_goes_on_growing() {
    let builder = GrowingFilter::builder().expansion(3).memory(1 << 20);
    let mut filter = builder.salt(5).label("visits").build().unwrap();
    // Runs of adding a little and saving must not let a layer overfill.
    for run in 0..100 {
        filter.insert_batch(&keys(run * 400..(run + 1) * 400));
        filter = GrowingFilter::read_from(&snapshot(&filter)[..]).unwrap();
    }
    assert_eq!(
        (filter.expansion(), filter.memory_limit()),
        (3, Some(1 << 20))
    );
    assert_eq!((filter.label(), filter.plans().len()), ("visits", 4));
    assert!(filter.plans().iter().all(|plan| plan.salt() == 5));
    assert_holds(&filter, 0..40_000);
    assert_meets(&filter, 0.01, |key| key);
}

#[test]
fn threads_that_insert_the_same_keys_through_growth_have_one_winner_each() {
    let stream = keys(0..20_000);
    for _ in 0..10 {
        let (filter, start) = (growing(0, 1e-9), Barrier::new(4));
        let insert = |in_batches: bool| {
            start.wait();
            let mut new = vec![false; stream.len()];
            if in_batches {
                filter.insert_batch_each(&stream, &mut new);
            } else {
                new = stream.iter().map(|key| filter.insert(key)).collect();
            }
            new
        };
        let new = thread::scope(|scope| {
            let threads = [true, false, true, false].map(|way| scope.spawn(move || insert(way)));
            threads.map(|thread| thread.join().unwrap())
        });
        for key in 0..stream.len() {
            assert_eq!(new.iter().filter(|new| new[key]).count(), 1, "key {key}");
        }
    }
}

#[test]
fn queries_and_saves_during_growth_miss_no_key() {
    const EACH: u64 = 100_000;
    let filter = growing(0, 0.01);
    let done: [AtomicU64; 4] = Default::default();
    thread::scope(|scope| {
        for (writer, done) in (0..).zip(&done) {
            let filter = &filter;
            scope.spawn(move || {
                for key in 0..EACH {
                    filter.insert(&(writer * EACH + key));
                    done.store(key + 1, Release);
                }
            });
        }
        let mut counts = [0; 4];
        while counts != [EACH; 4] {
            counts = done.each_ref().map(|done| done.load(Acquire));
            let saved = GrowingFilter::read_from(&snapshot(&filter)[..]).unwrap();
            for (first, count) in (0..).step_by(EACH as usize).zip(counts) {
                let latest = first + count.saturating_sub(2_000)..first + count;
                assert_holds(&filter, latest.clone());
                assert_holds(&saved, latest);
            }
        }
    });
    assert_holds(&filter, 0..4 * EACH);
    assert_meets(&filter, 0.01, |key| key);
}

#[cfg(feature = "rayon")]
#[test]
fn a_parallel_build_on_many_threads_meets_the_rate() {
    let filter = growing(0, 0.01);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(16).build();
    pool.unwrap()
        .install(|| filter.par_insert(&keys(0..500_000)));
    assert_holds(&filter, 0..500_000);
    assert_meets(&filter, 0.01, |key| key);
}

#[test]
fn a_bulk_load_grows_as_a_batch_does() {
    let (shared, mut alone) = (growing(1_000, 0.01), growing(1_000, 0.01));
    shared.insert_batch(&keys(0..20_000));
    alone.bulk_load(&keys(0..20_000));
    assert!(alone.plans().len() > 3 && snapshot(&alone) == snapshot(&shared));
}
