//! What a guard tells a backend that is not its own, and how it takes that backend's failures.

use std::borrow::Borrow;
use std::sync::Mutex;
use std::thread::sleep;
use std::time::{Duration, Instant};

use bloomgate::guard::{
    Answer, Backend, BlockingBackend, Expiry, FilterStatus, Guard, Outcome, WriteError,
};

/// Knows nothing, refuses key 0, and logs what it is told.
#[derive(Default)]
struct Remote {
    expiry: Option<Expiry>,
    settled: Mutex<Vec<(u64, Outcome)>>,
}

impl Backend for Remote {
    type Key = u64;
    type Ticket = u64;
    type Error = &'static str;

    fn settle(&self, ticket: u64, outcome: Outcome) {
        self.settled.lock().unwrap().push((ticket, outcome));
    }

    fn distrust(&self) {
        panic!("an unknown answer denies nothing");
    }

    fn status(&self) -> FilterStatus {
        FilterStatus::default()
    }

    fn expiry(&self) -> Option<Expiry> {
        self.expiry
    }
}

impl BlockingBackend for Remote {
    fn probe(&self, _: &u64) -> Answer {
        Answer::Unknown
    }

    fn probe_batch<Q: Borrow<u64>>(&self, _: &[Q], _: &mut [Answer]) {}

    fn begin_write<Q: Borrow<u64>>(&self, keys: &[Q]) -> Result<u64, &'static str> {
        (Some(*keys[0].borrow()).filter(|&key| key != 0)).ok_or("unreachable")
    }
}

#[test]
fn a_write_that_cannot_be_marked_is_not_run() {
    let guard = Guard::new(Remote::default());
    let refused = guard.write::<(), ()>(&0, || panic!("the write ran"));
    assert_eq!(refused, Err(WriteError::Mark("unreachable")));
    let stats = guard.stats();
    assert_eq!((stats.refused_writes, stats.writes_in_doubt), (1, 0));
}

#[test]
fn unknown_answers_reach_the_loader() {
    let guard = Guard::new(Remote::default());
    assert_eq!(guard.get(&1, || Ok::<_, ()>(Some(1))), Ok(Some(1)));
    let rows = guard.get_batch(&[1, 2], |_| Ok::<_, ()>(vec![Some(1), None]));
    assert_eq!(rows, Ok(vec![Some(1), None]));
    assert_eq!(guard.stats().unknown, 3);
}

#[test]
fn the_backend_learns_how_each_write_ended() {
    for (write_deadline, late) in [(Duration::MAX, 0), (Duration::ZERO, 2)] {
        let guard = Guard::new(Remote {
            expiry: Some(Expiry {
                row_lifetime: Duration::from_secs(1),
                write_deadline,
            }),
            ..Remote::default()
        });
        let [first, second, third] = [1, 2, 3].map(|key| guard.begin_write(&[key]).unwrap());
        drop(first);
        sleep(Duration::from_millis(1));
        second.committed();
        third.only_updated();
        guard.settle_failed_before(Instant::now());

        let expected = match late {
            0 => [Outcome::Ended, Outcome::OnlyUpdated, Outcome::Late],
            _ => [Outcome::Late; 3],
        };
        let expected: Vec<_> = [2, 3, 1].into_iter().zip(expected).collect();
        assert_eq!(*guard.backend().settled.lock().unwrap(), expected);
        assert_eq!(guard.stats().late_writes, late);
    }
}
