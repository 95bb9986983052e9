use std::sync::Arc;

use loom::thread::spawn;

use super::check;
use crate::sync::AtomicBool;
use crate::sync::Ordering::{Acquire, Relaxed, Release};
use crate::{Filter, Layout};

/// Filters of one line, so that every key collides: two and four words per key, and three probes.
const SHAPES: [(Layout, u64, f64); 3] = [
    (Layout::Blocked, 1, 0.01),
    (Layout::Blocked, 1, 0.001),
    (Layout::Classic, 50, 0.125),
];

fn for_each_shape(model: fn(Arc<Filter<u64>>)) {
    for (layout, capacity, rate) in SHAPES {
        check(3, move || {
            let builder = Filter::builder()
                .layout(layout)
                .capacity(capacity)
                .rate(rate);
            model(Arc::new(builder.build().unwrap()));
        });
    }
}

#[test]
fn concurrent_inserts_lose_no_bit() {
    for_each_shape(|filter| {
        let other = Arc::clone(&filter);
        let writer = spawn(move || other.insert_batch(&[1, 2]));
        filter.insert_batch(&[3]);
        writer.join().unwrap();
        assert!((1..=3).all(|key| filter.contains(&key)));
    });
}

#[test]
fn an_insert_that_happened_before_a_query_is_seen() {
    for_each_shape(|filter| {
        let done = Arc::new(AtomicBool::new(false));
        let racer = Arc::clone(&filter);
        let racer = spawn(move || racer.insert(&1));
        let (writer, signal) = (Arc::clone(&filter), Arc::clone(&done));
        // This insert may write nothing, having seen the racer's bits.
        let writer = spawn(move || {
            writer.insert(&1);
            signal.store(true, Release);
        });
        assert!(!done.load(Acquire) || filter.contains(&1));
        racer.join().unwrap();
        writer.join().unwrap();
    });
}

/// One winner rests on this edge. Without it, a second winner takes a load that is overtaken by a
/// later OR of its own thread, which the memory model allows and loom does not explore.
#[test]
fn an_insert_that_finds_a_racers_bits_sees_its_earlier_writes() {
    for_each_shape(|filter| {
        let earlier = Arc::new(AtomicBool::new(false));
        let (other, written) = (Arc::clone(&filter), Arc::clone(&earlier));
        let follower = spawn(move || {
            if other.contains(&1) {
                assert!(!other.insert(&1) && written.load(Relaxed));
            }
        });
        earlier.store(true, Relaxed);
        filter.insert(&1);
        follower.join().unwrap();
    });
}

#[test]
fn racing_inserts_of_one_key_have_one_winner() {
    for_each_shape(|filter| {
        let other = Arc::clone(&filter);
        let racer = spawn(move || other.insert(&1));
        let won = filter.insert(&1);
        assert_ne!(won, racer.join().unwrap());
    });
}

#[test]
fn a_third_key_in_the_line_makes_no_second_winner() {
    check(3, || {
        let filter = Arc::new(Filter::<u64>::new(1, 0.01).unwrap());
        let threads = [1, 1].map(|key| {
            let filter = Arc::clone(&filter);
            spawn(move || filter.insert(&key))
        });
        filter.insert_batch(&[2, 3]);
        assert_ne!(threads.map(|thread| thread.join().unwrap()), [true, true]);
    });
}

#[test]
fn a_save_holds_the_inserts_that_returned_before_it() {
    for_each_shape(|filter| {
        filter.insert(&1);
        let other = Arc::clone(&filter);
        let writer = spawn(move || other.insert(&2));
        let mut bytes = Vec::new();
        filter.write_to(&mut bytes).unwrap();
        writer.join().unwrap();
        assert!(Filter::<u64>::read_from(&bytes[..]).unwrap().contains(&1));
    });
}
