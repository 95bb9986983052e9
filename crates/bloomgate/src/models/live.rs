use std::sync::Arc;

use loom::cell::UnsafeCell;
use loom::sync::mpsc::channel;
use loom::thread::{JoinHandle, spawn, yield_now};

use super::check;
use crate::swap::Swap;
use crate::{Filter, RebuildableFilter, ReloadableFilter};

fn filter_of(key: u64) -> Filter<u64> {
    let filter = Filter::new(1, 0.01).unwrap();
    filter.insert(&key);
    filter
}

/// loom fails the model if a read is not ordered after the value was made and before it is freed.
struct Tracked(UnsafeCell<()>);

// SAFETY: the cell is empty, and is there only for loom to watch.
#[allow(unsafe_code)]
unsafe impl Sync for Tracked {}

impl Drop for Tracked {
    fn drop(&mut self) {
        self.0.with_mut(|_| ());
    }
}

#[test]
fn a_value_is_read_only_between_its_making_and_its_freeing() {
    check(2, || {
        let swap = Arc::new(Swap::new(Tracked(UnsafeCell::new(()))));
        let shared = Arc::clone(&swap);
        let reader = spawn(move || shared.read(|value| value.0.with(|_| ())));
        swap.replace(Tracked(UnsafeCell::new(())));
        // The rest is crossbeam-epoch's teardown, which is slow to explore.
        loom::skip_branch();
        reader.join().unwrap();
    });
}

/// The reader's own swap can be the one that runs the first swap's deferred call.
#[test]
fn another_thread_may_report_that_the_readers_are_done() {
    check(0, || {
        let swap = Arc::new(Swap::new(Tracked(UnsafeCell::new(()))));
        let shared = Arc::clone(&swap);
        // A thread's first pin advances the epoch, which would leave the last step to the swap.
        swap.read(|_| ());
        let reader = spawn(move || {
            shared.read(|_| ());
            shared.read(|value| {
                (0..3).for_each(|_| yield_now());
                value.0.with(|_| ());
            });
            Swap::new(()).replace(());
        });
        yield_now();
        swap.replace(Tracked(UnsafeCell::new(())));
        loom::skip_branch();
        reader.join().unwrap();
    });
}

#[test]
fn a_reader_sees_the_whole_old_or_the_whole_new_filter() {
    check(1, || {
        let live = Arc::new(ReloadableFilter::new(filter_of(1)));
        let shared = Arc::clone(&live);
        let reader = spawn(move || {
            let mut answers = [false; 2];
            shared.contains_batch(&[1, 2], &mut answers);
            assert_ne!(answers[0], answers[1]);
        });
        live.replace(filter_of(2));
        assert!(live.contains(&2));
        reader.join().unwrap();
    });
}

#[test]
fn an_insert_is_captured_or_precedes_the_scan() {
    check(1, || {
        let live = Arc::new(RebuildableFilter::new(filter_of(1)));
        let shared = Arc::clone(&live);
        let writer = spawn(move || shared.insert(&2));
        let rebuild = live.rebuild(Filter::builder().capacity(1)).unwrap();
        // Inlined twice, the query overflows loom's small stack in an unoptimised build.
        let present = || live.contains(&2);
        // The old filter stands in for the source that a real rebuild scans.
        if present() {
            rebuild.insert_batch(&[2]);
        }
        rebuild.commit();
        loom::skip_branch();
        writer.join().unwrap();
        assert!(present());
    });
}

/// The commit waits for the early insert, so the one beyond it needs a third thread. Three threads
/// in crossbeam-epoch are too many to explore, so the commit and the late insert run as one step,
/// at each point of the early one.
fn race_across_a_commit(insert: fn(&RebuildableFilter<u64>) -> bool) {
    check(1, move || {
        let live = Arc::new(RebuildableFilter::new(filter_of(1)));
        let rebuild = live.rebuild(Filter::builder().capacity(1)).unwrap();
        let (start, started) = channel();
        let shared = Arc::clone(&live);
        let late = spawn(move || {
            let early: JoinHandle<bool> = started.recv().unwrap();
            let won = insert(&shared);
            loom::explore();
            assert!(!(won & early.join().unwrap()));
        });
        let shared = Arc::clone(&live);
        let early = spawn(move || {
            let won = insert(&shared);
            loom::skip_branch();
            won
        });
        yield_now();
        loom::stop_exploring();
        start.send(early).unwrap();
        rebuild.commit();
        late.join().unwrap();
    });
}

#[test]
fn racing_inserts_have_at_most_one_winner_across_a_commit() {
    race_across_a_commit(|live| live.insert(&2));
}

#[test]
fn racing_batches_have_at_most_one_winner_across_a_commit() {
    race_across_a_commit(|live| live.insert_batch(&[2]) == 1);
}
