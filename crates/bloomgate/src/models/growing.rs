use std::sync::Arc;

use loom::thread::spawn;

use super::check;
use crate::GrowingFilter;

type Insert = fn(&GrowingFilter<u64>, u64) -> bool;

const SINGLE_AND_BATCH: [Insert; 2] = [
    |filter, key| filter.insert(&key),
    |filter, key| filter.insert_batch(&[key]) == 1,
];

/// Holds key 1, and grows at the next new key.
fn about_to_grow() -> Arc<GrowingFilter<u64>> {
    let filter = GrowingFilter::new(1, 0.05).unwrap();
    filter.insert(&1);
    Arc::new(filter)
}

#[test]
fn a_query_during_growth_finds_the_older_keys() {
    check(3, || {
        let filter = about_to_grow();
        let shared = Arc::clone(&filter);
        // loom tries other orders only if the thread that just reads is the spawned one.
        let reader = spawn(move || assert!(shared.contains(&1)));
        filter.insert_batch(&[2, 3]);
        reader.join().unwrap();
        assert_eq!(filter.plans().len(), 2);
    });
}

#[test]
fn racing_growers_add_one_layer_and_lose_no_key() {
    for insert in SINGLE_AND_BATCH {
        check(3, move || {
            let filter = about_to_grow();
            let shared = Arc::clone(&filter);
            let racer = spawn(move || insert(&shared, 2) && shared.contains(&2));
            assert!(insert(&filter, 3) && filter.contains(&3));
            assert!(racer.join().unwrap());
            assert!((1..=3).all(|key| filter.contains(&key)));
            assert_eq!(filter.plans().len(), 2);
        });
    }
}

#[test]
fn racing_inserts_of_one_key_have_one_winner_across_growth() {
    for insert in SINGLE_AND_BATCH {
        check(3, move || {
            let filter = about_to_grow();
            let shared = Arc::clone(&filter);
            let grower = spawn(move || {
                shared.insert(&2);
                insert(&shared, 9)
            });
            assert_ne!(insert(&filter, 9), grower.join().unwrap());
        });
    }
}

/// Here the layer is attached by one thread, opened by a second, and read by a third.
#[test]
fn a_layer_opened_for_a_stalled_grower_is_seen_whole() {
    check(2, || {
        let filter = about_to_grow();
        let [opener, reader] = [(); 2].map(|()| Arc::clone(&filter));
        let opener = spawn(move || opener.insert(&3));
        let reader = spawn(move || reader.contains(&1));
        assert!(filter.insert(&2) && opener.join().unwrap() && reader.join().unwrap());
        assert!(filter.contains(&2) && filter.contains(&3));
    });
}

#[test]
fn mapping_the_pages_of_an_opened_layer_erases_no_key() {
    check(2, || {
        let filter = about_to_grow();
        let shared = Arc::clone(&filter);
        let grower = spawn(move || shared.insert(&2));
        filter.insert_batch(&[3, 4]);
        grower.join().unwrap();
        assert!((1..=4).all(|key| filter.contains(&key)));
    });
}

#[test]
fn a_save_during_growth_holds_the_inserts_that_returned_before_it() {
    check(2, || {
        let filter = about_to_grow();
        let shared = Arc::clone(&filter);
        let saver = spawn(move || {
            shared.insert(&3);
            let mut bytes = Vec::new();
            shared.write_to(&mut bytes).unwrap();
            bytes
        });
        filter.insert(&2);
        let bytes = saver.join().unwrap();
        let loaded = GrowingFilter::<u64>::read_from(&bytes[..]).unwrap();
        assert!(loaded.contains(&1) && loaded.contains(&3));
    });
}
