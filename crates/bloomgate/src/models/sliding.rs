use std::sync::Arc;
use std::time::Duration;

use loom::thread::{JoinHandle, spawn};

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
}

/// Runs `model` on two overlapping generations and on a ring of two slices.
fn for_both_schemes(preemptions: usize, model: fn(&Rig)) {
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
        let rotator = rig.spawn(|rig| rig.rotate(1));
        let began_after = rig.filter.rotations() > before;
        rig.insert();
        rotator.join().unwrap();
        rig.rotate(rig.lifetime - u32::from(!began_after));
        assert!(rig.contains());
    });
}

#[test]
fn a_query_that_races_one_rotation_finds_the_key() {
    for_both_schemes(3, |rig| {
        rig.insert();
        rig.rotate(rig.lifetime - 1);
        let rotator = rig.spawn(|rig| rig.rotate(1));
        let mut answers = [false];
        rig.filter.contains_batch(&[KEY], &mut answers);
        assert!(answers[0] && rig.contains());
        rotator.join().unwrap();
    });
}

#[test]
fn a_query_that_races_two_rotations_finds_a_key_that_is_renewed() {
    for_both_schemes(3, |rig| {
        rig.rotate(1);
        rig.insert();
        rig.rotate(rig.lifetime - 1);
        let rotator = rig.spawn(|rig| {
            rig.rotate(1);
            rig.insert();
            rig.rotate(1);
        });
        assert!(rig.contains());
        rotator.join().unwrap();
    });
}

/// An insert that a query has not yet seen takes effect after that query, so it must last a whole
/// window from there, although the table that it first chose is cleared and reused.
#[test]
fn a_writer_stalled_across_reuse_writes_again() {
    for_both_schemes(3, |rig| {
        let writer = rig.spawn(Rig::insert);
        rig.rotate(1);
        let seen = rig.contains();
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
