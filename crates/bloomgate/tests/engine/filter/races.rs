use std::sync::Barrier;
use std::thread;

use bloomgate::{Filter, Layout};

use super::bytes_of;

/// Four threads insert the same keys in step. Returns how many keys had no winner.
pub(crate) fn race(keys: u64, insert: impl Fn(&u64) -> bool + Sync) -> usize {
    let barrier = Barrier::new(4);
    let run = || {
        let insert_in_step = |key| {
            if key % 512 == 0 {
                barrier.wait();
            }
            insert(&key)
        };
        (0..keys).map(insert_in_step).collect::<Vec<bool>>()
    };
    let wins = thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(run))
            .map(|thread| thread.join().unwrap())
    });
    let winners = |key| wins.iter().filter(|wins| wins[key]).count();
    assert!(
        (0..keys as usize).all(|key| winners(key) <= 1),
        "a key had two winners"
    );
    (0..keys as usize).filter(|&key| winners(key) == 0).count()
}

#[test]
fn racing_threads_have_one_winner_per_key() {
    for (layout, rate) in [
        (Layout::Blocked, 0.01),
        (Layout::Blocked, 1e-4),
        (Layout::Classic, 0.01),
    ] {
        let builder = Filter::<u64>::builder()
            .layout(layout)
            .capacity(500_000)
            .rate(rate);
        let filter = builder.build().unwrap();
        let without_winner = race(500_000, |key| filter.insert(key));
        assert!(
            without_winner as f64 <= 500_000.0 * rate,
            "{without_winner} keys had no winner"
        );
    }
}

#[cfg(feature = "rayon")]
#[test]
fn a_parallel_build_has_the_bits_of_a_serial_one() {
    use rayon::prelude::*;

    let keys: Vec<u64> = (0..100_000).collect();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(5)
        .build()
        .unwrap();
    for builder in super::every_shape::<u64>(100_000) {
        let mut filter = builder.build().unwrap();
        let serial_new = filter.insert_batch(&keys);
        let serial = bytes_of(&filter);
        filter.clear();
        let new = pool.install(|| filter.par_insert(&keys));
        assert!(bytes_of(&filter) == serial && new.abs_diff(serial_new) < 500);
        filter.clear();
        let new = pool.install(|| filter.par_insert_iter((0..100_000u64).into_par_iter()));
        assert!(bytes_of(&filter) == serial && new.abs_diff(serial_new) < 500);
        assert_eq!(filter.par_insert_iter(keys.par_iter()), 0);

        let mut answers = vec![false; keys.len()];
        filter.par_contains(&keys, &mut answers);
        assert!(answers.iter().all(|&answer| answer));
    }
}

#[test]
fn a_save_beside_writers_holds_every_earlier_insert() {
    let filter = Filter::<u64>::new(2_000_000, 0.01).unwrap();
    let (inserted, progress) = std::sync::mpsc::channel();
    thread::scope(|scope| {
        let filter = &filter;
        scope.spawn(move || {
            for first in (0..2_000_000).step_by(200_000) {
                (first..first + 200_000).for_each(|key| _ = filter.insert(&key));
                inserted.send(first..first + 200_000).unwrap();
            }
        });
        for mut returned in progress {
            let copy = Filter::<u64>::read_from(&bytes_of(filter)[..]).unwrap();
            assert!(returned.all(|key| copy.contains(&key)));
        }
    });
}

#[test]
fn of_saves_that_overlap_the_older_never_replaces_the_newer() {
    let folder = tempfile::tempdir().unwrap();
    let (path, filter) = (
        folder.path().join("keys.bf"),
        Filter::<u64>::new(1_000, 1e-6).unwrap(),
    );
    let insert_and_save = |first: u64| {
        for key in first..first + 15 {
            filter.insert(&key);
            filter.save(&path).unwrap();
            let saved = Filter::<u64>::load(&path).unwrap();
            assert!((first..=key).all(|key| saved.contains(&key)));
        }
    };
    thread::scope(|scope| {
        [0, 100, 200, 300].map(|first| _ = scope.spawn(move || insert_and_save(first)))
    });
}
