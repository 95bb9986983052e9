use std::sync::Arc;

use loom::cell::UnsafeCell;
use loom::thread::spawn;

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
        reader.join().unwrap();
    });
}

#[test]
fn a_reader_sees_the_whole_old_or_the_whole_new_filter() {
    check(2, || {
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
        // The old filter stands in for the source that a real rebuild scans.
        if live.contains(&2) {
            rebuild.insert(&2);
        }
        rebuild.commit();
        writer.join().unwrap();
        assert!(live.contains(&2));
    });
}
