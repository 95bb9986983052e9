//! The window's guarantee, on a manual clock.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bloomgate::Clock;

use super::{SCHEMES, WINDOW, builder, exact, pass};

const SECOND: Duration = Duration::from_secs(1);

#[test]
fn a_key_inserted_at_any_phase_lasts_the_window_and_no_longer_than_the_bound() {
    for ring in SCHEMES {
        for phase in (0..=1_200).step_by(25).map(Duration::from_secs) {
            let (filter, clock) = exact(ring);
            pass(
                &filter,
                &clock,
                phase.saturating_sub(Duration::from_nanos(1)),
            );
            assert!(filter.insert(&7));
            pass(&filter, &clock, WINDOW);
            assert!(filter.contains(&7), "{ring:?} at {phase:?}");
            pass(&filter, &clock, filter.max_age() - WINDOW);
            assert!(!filter.contains(&7), "{ring:?} at {phase:?}");
        }
    }
}

#[test]
fn the_filter_agrees_with_an_exact_map_of_insert_times() {
    for (ring, seed) in SCHEMES
        .into_iter()
        .flat_map(|ring| (0..8).map(move |seed| (ring, seed)))
    {
        let (mut rng, on_time) = (fastrand::Rng::with_seed(seed), seed % 2 == 0);
        let (filter, clock) = exact(ring);
        let mut inserted = HashMap::new();
        let (keys, mut answers) = (Vec::from_iter(0..200), [false; 200]);
        for _ in 0..600 {
            let step = SECOND
                * if rng.u8(..20) == 0 {
                    rng.u32(..2_000)
                } else {
                    rng.u32(..60)
                };
            if on_time {
                pass(&filter, &clock, step);
            } else {
                clock.advance(step);
                (0..rng.u8(..4) / 2 * 3).for_each(|_| _ = filter.rotate_if_due());
            }
            let batch = [(); 3].map(|()| rng.u64(..200));
            assert_eq!(!filter.contains(&batch[0]), filter.insert(&batch[0]));
            filter.insert_batch(&batch[1..]);
            inserted.extend(batch.map(|key| (key, clock.now())));

            filter.contains_batch(&keys, &mut answers);
            for (key, present) in keys.iter().zip(answers) {
                let age = inserted
                    .get(key)
                    .map_or(Duration::MAX, |&time| clock.now() - time);
                assert_eq!(present, filter.contains(key));
                assert!(
                    present || age > WINDOW,
                    "{ring:?}, seed {seed}: lost at {age:?}"
                );
                assert!(
                    !(present && on_time && age >= filter.max_age()),
                    "{ring:?}, seed {seed}"
                );
            }
        }
        assert_eq!(filter.stats().window.unwrap().late_rotations == 0, on_time);
    }
}

#[test]
fn a_late_rotation_is_reported_and_never_caught_up() {
    for ring in SCHEMES {
        let (filter, clock) = exact(ring);
        clock.advance(10 * WINDOW);
        filter.insert(&7);
        assert!(filter.stats().window.unwrap().overdue >= 9 * WINDOW);
        assert!(filter.rotate_if_due() && !filter.rotate_if_due());
        let stats = filter.stats().window.unwrap();
        assert_eq!(
            (stats.rotations, stats.late_rotations, stats.overdue),
            (1, 1, Duration::ZERO)
        );
        assert!(filter.contains(&7));
    }
}

struct Settable(Arc<Mutex<Duration>>);

impl Clock for Settable {
    fn now(&self) -> Duration {
        *self.0.lock().unwrap()
    }
}

#[test]
fn a_clock_that_steps_back_or_runs_out_only_delays_expiry() {
    let time = Arc::new(Mutex::new(100 * WINDOW));
    let filter = builder(WINDOW, None)
        .capacity(10)
        .clock(Settable(time.clone()))
        .build()
        .unwrap();
    filter.insert(&7);
    for (now, rotations) in [(Duration::ZERO, 0), (100 * WINDOW, 0), (Duration::MAX, 1)] {
        *time.lock().unwrap() = now;
        (0..3).for_each(|_| _ = filter.rotate_if_due());
        assert!(filter.contains(&7) && filter.rotations() == rotations);
    }
}

/// Panics at one reading, and otherwise reads one window.
struct Faulty(Arc<AtomicI32>);

impl Clock for Faulty {
    fn now(&self) -> Duration {
        match self.0.fetch_sub(1, Relaxed) {
            i32::MAX => Duration::ZERO,
            0 => panic!("the clock failed"),
            _ => WINDOW,
        }
    }
}

#[test]
fn a_clock_that_panics_causes_no_second_rotation() {
    for fails_at in 0..4 {
        let countdown = Arc::new(AtomicI32::new(i32::MAX));
        let filter = builder(WINDOW, None)
            .capacity(10)
            .clock(Faulty(countdown.clone()))
            .build()
            .unwrap();
        filter.insert(&7);
        countdown.store(fails_at, Relaxed);
        (0..4).for_each(|_| _ = catch_unwind(AssertUnwindSafe(|| filter.rotate_if_due())));
        assert!(filter.contains(&7) && filter.rotations() == 1);
    }
}
