use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::Duration;

use bloomgate::{Clock, Error, Filter, RebuildableFilter, ReloadableFilter, Seed, SlidingFilter};

use crate::filter::races::race;

fn resized(round: u64) -> bloomgate::Builder<u64, bloomgate::raw::Fixed> {
    Filter::builder()
        .capacity(100_000 + round % 5 * 50_000)
        .rate(1e-6)
        .seed(Seed::new(round))
}

/// A clock that notes which thread drops its filter.
struct Witness(Arc<Mutex<Vec<ThreadId>>>);

impl Clock for Witness {
    fn now(&self) -> Duration {
        Duration::ZERO
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        self.0.lock().unwrap().push(thread::current().id());
    }
}

#[test]
fn readers_miss_nothing_and_the_replacing_thread_frees_at_once() {
    let droppers = Arc::default();
    let filter = |round: u64| {
        let builder =
            SlidingFilter::<u64>::builder(super::WINDOW).clock(Witness(Arc::clone(&droppers)));
        let filter = builder
            .capacity(100 * round)
            .seed(Seed::new(round))
            .build()
            .unwrap();
        filter.insert(&7u64);
        filter
    };
    let (live, done) = (ReloadableFilter::new(filter(1)), AtomicBool::new(false));
    let mut freed = Vec::new();
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                while !done.load(Relaxed) {
                    assert!(live.contains(&7) && live.stats().estimated_keys == 1);
                    thread::yield_now();
                }
            });
        }
        for round in 1..=50 {
            live.replace(filter(round));
            freed.push(droppers.lock().unwrap().len());
        }
        done.store(true, Relaxed);
    });
    assert_eq!(freed, Vec::from_iter(1..=50));
    assert!(
        droppers
            .lock()
            .unwrap()
            .iter()
            .all(|&id| id == thread::current().id())
    );
}

#[test]
fn rebuilds_lose_no_insert() {
    let live = RebuildableFilter::new(resized(0).build().unwrap());
    let (source, done) = (AtomicU64::new(0), AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            for first in (0..).step_by(4).take_while(|_| !done.load(Relaxed)) {
                source.store(first + 4, Release);
                live.insert(&first);
                live.insert_batch(&[first + 1, first + 2, first + 3]);
                assert!((first.saturating_sub(40)..first + 4).all(|key| live.contains(&key)));
                thread::yield_now();
            }
        });
        for round in 1..30 {
            let rebuild = live.rebuild(resized(round)).unwrap();
            rebuild.insert_batch(&Vec::from_iter(0..source.load(Acquire)));
            rebuild.commit();
        }
        done.store(true, Relaxed);
    });
    assert!((0..source.into_inner()).all(|key| live.contains(&key)));
}

#[test]
fn an_abandoned_rebuild_leaves_the_old_filter_and_frees_the_turn() {
    let live = RebuildableFilter::new(resized(0).label("old").build().unwrap());
    let rebuild = live.rebuild(resized(1)).unwrap();
    live.insert(&7);
    assert!(matches!(
        live.rebuild(resized(2)),
        Err(Error::RebuildInProgress)
    ));
    drop(rebuild);
    assert!(matches!(
        live.rebuild(resized(2).rate(7.0)),
        Err(Error::InvalidRate(_))
    ));
    assert!(live.contains(&7) && live.provenance().label == "old");

    live.rebuild(resized(3).label("new")).unwrap().commit();
    assert!(!live.contains(&7) && live.provenance().label == "new");
}

#[test]
fn racing_threads_have_at_most_one_winner_across_a_commit() {
    for round in 0..20 {
        let live = RebuildableFilter::new(resized(round).build().unwrap());
        let rebuild = Mutex::new(Some(live.rebuild(resized(round + 1)).unwrap()));
        let without_winner = race(2_048, |&key| {
            if let Some(rebuild) = (key == 700)
                .then(|| rebuild.lock().unwrap().take())
                .flatten()
            {
                rebuild.commit();
            }
            if key % 2 == 0 {
                live.insert(&key)
            } else {
                live.insert_batch(&[key]) == 1
            }
        });
        assert!(without_winner <= 4);
    }
}
