//! Rotation under real threads and the real clock.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use bloomgate::{ManualClock, SlidingFilter};

use super::{SCHEMES, WINDOW, builder};
use crate::filter::allocation::allocated_by;
use crate::filter::races::race;

#[test]
fn an_idle_filter_rotates_by_itself_also_after_a_load() {
    let filter = SlidingFilter::<u64>::new(100, 0.01, Duration::from_millis(10)).unwrap();
    filter.insert(&7);
    let mut bytes = Vec::new();
    filter.write_to(&mut bytes).unwrap();
    let loaded = SlidingFilter::<u64>::read_from(&bytes[..]).unwrap();
    let deadline = Instant::now() + Duration::from_secs(30);
    while filter.contains(&7) || loaded.contains(&7) {
        assert!(Instant::now() < deadline);
        thread::sleep(Duration::from_millis(5));
    }
}

/// A drop joins the thread, so this would hang if one did not end.
#[test]
fn dropping_the_filter_ends_its_thread() {
    let start = Instant::now();
    (0..200).for_each(|_| drop(SlidingFilter::<u64>::new(100, 0.01, WINDOW).unwrap()));
    assert!(start.elapsed() < WINDOW);
}

#[test]
fn no_key_is_missed_inside_the_window_through_thousands_of_rotations() {
    for ring in SCHEMES {
        let clock = ManualClock::new();
        let filter = builder(WINDOW, ring)
            .capacity(2_000)
            .clock(clock.clone())
            .build()
            .unwrap();
        let (lifetime, done) = (u64::from(ring.unwrap_or(1)), AtomicBool::new(false));
        let work = |mut first: u64| {
            let (mut checked, mut answers) = (0, [false; 16]);
            while !done.load(Relaxed) || checked == 0 {
                let keys: [u64; 16] = std::array::from_fn(|offset| first + offset as u64);
                first += 16;
                let began = filter.rotations();
                filter.insert(&keys[0]);
                filter.insert_batch(&keys[1..]);
                for _ in 0..20 {
                    filter.contains_batch(&keys, &mut answers);
                    let present = answers == [true; 16] && filter.contains(&keys[0]);
                    // One more rotation than has ended may be under way.
                    if filter.rotations() - began < lifetime {
                        assert!(present, "{ring:?} lost a key");
                        checked += 1;
                    }
                }
                thread::yield_now();
            }
        };
        thread::scope(|scope| {
            (0..6).for_each(|thread| _ = scope.spawn(move || work(thread << 40)));
            let rotations = || {
                for _ in 0..3_000 {
                    clock.advance(filter.until_rotation());
                    filter.rotate_if_due();
                    thread::sleep(Duration::from_micros(50));
                }
            };
            let allocated = allocated_by(rotations);
            done.store(true, Relaxed);
            assert_eq!((allocated, filter.rotations()), (0, 3_000));
        });
    }
}

#[test]
fn racing_threads_have_at_most_one_winner_across_rotations() {
    for ring in SCHEMES {
        let clock = ManualClock::new();
        let filter = builder(WINDOW, ring)
            .capacity(2_000)
            .rate(0.001)
            .clock(clock.clone())
            .build()
            .unwrap();
        // The threads meet every 512 keys, and the first past the middle rotates, once.
        let without_winner = race(100_000, |&key| {
            if key % 512 == 256 {
                clock.advance_to(WINDOW * (key / 512 + 1) as u32);
                filter.rotate_if_due();
            }
            filter.insert(&key)
        });
        assert!(
            filter.rotations() > 190 && without_winner < 1_000,
            "{without_winner}"
        );
    }
}
