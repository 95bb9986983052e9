use std::sync::Arc;
use std::time::Duration;

use loom::thread::{JoinHandle, spawn, yield_now};

use super::check;
use crate::{ManualClock, SlidingFilter};

const WINDOW: Duration = Duration::from_secs(2);
const KEY: u64 = 1;

#[derive(Clone)]
struct Rig {
    filter: Arc<SlidingFilter<u64>>,
    clock: ManualClock,
    /// The rotations that a key must outlive.
    lifetime: u32,
}

impl Rig {
    fn rotate(&self, times: u32) {
        for _ in 0..times {
            self.clock.advance(WINDOW / self.lifetime);
            assert!(self.filter.rotate_if_due());
        }
    }

    fn spawn<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> JoinHandle<T> {
        let rig = self.clone();
        spawn(move || work(&rig))
    }

    fn insert(&self) -> bool {
        self.filter.insert(&KEY)
    }

    fn contains(&self) -> bool {
        self.filter.contains(&KEY)
    }

    fn batch_contains(&self) -> bool {
        let mut answers = [false];
        self.filter.contains_batch(&[KEY], &mut answers);
        answers[0]
    }
}

/// Runs `model` on two overlapping generations and on a ring of two slices.
fn for_both_schemes(preemptions: usize, model: impl Fn(&Rig) + Copy + Send + Sync + 'static) {
    for lifetime in [1, 2] {
        check(preemptions, move || {
            let clock = ManualClock::new();
            let builder = SlidingFilter::builder(WINDOW)
                .capacity(1)
                .clock(clock.clone());
            let builder = if lifetime > 1 {
                builder.ring(lifetime)
            } else {
                builder
            };
            model(&Rig {
                filter: Arc::new(builder.build().unwrap()),
                clock,
                lifetime,
            });
        });
    }
}

#[test]
fn an_insert_that_races_a_rotation_lasts_the_window() {
    for_both_schemes(3, |rig| {
        let rotator = rig.spawn(|rig| rig.rotate(1));
        rig.insert();
        rotator.join().unwrap();
        rig.rotate(rig.lifetime - 1);
        assert!(rig.contains());
    });
}

/// The table being cleared still has the key's stale bits, which the renewal must not rely on.
#[test]
fn a_renewal_after_a_rotation_lasts_the_window() {
    for_both_schemes(3, |rig| {
        rig.insert();
        rig.rotate(rig.lifetime - 1);
        let before = rig.filter.rotations();
        let writer = rig.spawn(move |rig| {
            let began_after = rig.filter.rotations() > before;
            rig.insert();
            began_after
        });
        rig.rotate(1);
        let began_after = writer.join().unwrap();
        rig.rotate(rig.lifetime - u32::from(!began_after));
        assert!(rig.contains());
    });
}

/// Either the insert sees the rotation end, or the rotation sees the time of the insert.
#[test]
fn the_window_counts_from_an_insert_that_a_rotation_overlaps() {
    for_both_schemes(3, |rig| {
        let step = WINDOW / rig.lifetime / 2;
        rig.clock.advance(2 * step);
        let writer = rig.spawn(move |rig| {
            rig.clock.advance(step);
            rig.insert();
        });
        assert!(rig.filter.rotate_if_due());
        writer.join().unwrap();
        for _ in 1..2 * rig.lifetime {
            rig.clock.advance(step);
            rig.filter.rotate_if_due();
        }
        assert!(rig.contains());
    });
}

#[test]
fn a_query_that_races_one_rotation_finds_the_key() {
    for query in [Rig::contains, Rig::batch_contains] {
        for_both_schemes(3, move |rig| {
            rig.insert();
            rig.rotate(rig.lifetime - 1);
            let reader = rig.spawn(query);
            rig.rotate(1);
            assert!(reader.join().unwrap());
        });
    }
}

/// The renewal has a thread of its own, so that its fence does not order the rotation's stores.
#[test]
fn a_query_that_moves_to_the_next_table_finds_a_renewal_there() {
    for_both_schemes(2, |rig| {
        rig.insert();
        rig.rotate(rig.lifetime);
        let reader = rig.spawn(Rig::contains);
        rig.spawn(Rig::insert).join().unwrap();
        rig.rotate(1);
        assert!(reader.join().unwrap());
    });
}

#[test]
fn a_query_that_races_two_rotations_finds_a_key_that_is_renewed() {
    for_both_schemes(1, |rig| {
        rig.rotate(1);
        rig.insert();
        rig.rotate(rig.lifetime - 1);
        let reader = rig.spawn(Rig::contains);
        // Lets the query start without spending a preemption.
        yield_now();
        rig.rotate(1);
        rig.insert();
        rig.rotate(1);
        assert!(reader.join().unwrap());
    });
}

/// An insert that a query has not yet seen takes effect after that query, so it must last a whole
/// window from there, although the table that it first chose is cleared and reused.
#[test]
fn a_writer_stalled_across_reuse_writes_again() {
    for_both_schemes(2, |rig| {
        let writer = rig.spawn(Rig::insert);
        // Lets the writer start without spending a preemption.
        yield_now();
        rig.rotate(1);
        let seen = rig.contains();
        rig.rotate(rig.lifetime);
        writer.join().unwrap();
        assert!(seen || rig.contains());
    });
}

/// As above, once the first attempt has been wiped out half written. Only the writer is preempted.
#[test]
fn a_writer_stalled_twice_writes_a_third_time() {
    for_both_schemes(2, |rig| {
        let writer = rig.spawn(Rig::insert);
        let mut seen = false;
        for rotations in [rig.lifetime + 1, 1] {
            yield_now();
            loom::stop_exploring();
            for _ in 0..rotations {
                rig.rotate(1);
                seen |= rig.contains();
            }
            loom::explore();
        }
        yield_now();
        loom::stop_exploring();
        rig.rotate(rig.lifetime);
        writer.join().unwrap();
        assert!(seen || rig.contains());
    });
}

#[test]
fn two_rotators_rotate_once() {
    for_both_schemes(3, |rig| {
        rig.insert();
        rig.rotate(rig.lifetime - 1);
        rig.clock.advance(WINDOW / rig.lifetime);
        let other = rig.spawn(|rig| rig.filter.rotate_if_due());
        assert_ne!(rig.filter.rotate_if_due(), other.join().unwrap());
        assert!(rig.contains());
    });
}

#[test]
fn a_save_that_races_a_rotation_holds_the_key() {
    for_both_schemes(2, |rig| {
        rig.insert();
        rig.rotate(rig.lifetime - 1);
        let rotator = rig.spawn(|rig| {
            rig.clock.advance(WINDOW / rig.lifetime / 2);
            rig.insert();
            rig.rotate(1);
        });
        let mut bytes = Vec::new();
        rig.filter.write_to(&mut bytes).unwrap();
        rotator.join().unwrap();
        let restore = SlidingFilter::<u64>::restore().clock(ManualClock::new());
        assert!(restore.read_from(&bytes[..]).unwrap().contains(&KEY));
    });
}

#[test]
fn racing_inserts_have_one_winner() {
    for_both_schemes(3, |rig| {
        let racer = rig.spawn(Rig::insert);
        assert_ne!(rig.insert(), racer.join().unwrap());
    });
}

#[test]
fn racing_inserts_have_at_most_one_winner_across_a_rotation() {
    for_both_schemes(3, |rig| {
        let early = rig.spawn(Rig::insert);
        rig.rotate(1);
        assert!(!(rig.insert() & early.join().unwrap()));
    });
}

/// The slower racer can win in the current table a second time, once that has been cleared.
#[test]
fn a_rotation_between_two_racers_makes_no_second_winner() {
    for_both_schemes(3, |rig| {
        let slow = rig.spawn(Rig::insert);
        let won = rig.insert();
        rig.rotate(1);
        assert!(!(won & slow.join().unwrap()));
    });
}
