//! Guarded writes that race rebuilds and losses.

use std::time::{Duration, Instant};

use bloomgate::guard::{Answer, Backend, BlockingBackend, Expiry, Guard, Trust, WriteError};
use bloomgate_valkey::blocking::{RemoteFilter, Shared};
use bloomgate_valkey::{Damage, FormerPrimary, Reads};
use valkey_harness::{Node, wait_until};

use crate::relay::Relay;
use crate::support::*;

fn guard(url: &str, reads: Reads) -> Guard<Shared<u64>> {
    Guard::new(Shared::new(open(url), reads).unwrap())
}

/// A rebuild whose scan finds no row.
fn rebuild_empty(filter: &RemoteFilter<u64>) {
    let rebuild = filter.begin_rebuild(CAPACITY, 0.01).unwrap();
    let local = rebuild.empty_filter().unwrap();
    rebuild.publish(&local).unwrap();
}

#[test]
#[ignore = "starts a server"]
fn a_write_marked_before_a_rebuild_may_commit_after_it() {
    let node = Node::start();
    let filter = create(&node.url(), &settings());
    let guard = guard(&node.url(), Reads::Mirror);
    let write = guard.begin_write(&keys(0..3000)).unwrap();
    rebuild_empty(&filter);
    rebuild_empty(&filter);
    assert_eq!(present(&filter, 0..3000), 3000);

    write.rolled_back();
    guard.backend().flush().unwrap();
    rebuild_empty(&filter);
    assert_eq!(present(&filter, 0..3000), 0);
}

#[test]
#[ignore = "starts a server"]
fn the_writes_of_a_process_that_died_are_carried_until_an_operator_settles_them() {
    let node = Node::start();
    let filter = create(&node.url(), &settings());
    let dying = guard(&node.url(), Reads::Server);
    for key in 0..3 {
        assert!(dying.write(&key, || Err::<(), _>("timed out")).is_err());
    }
    drop(dying);
    rebuild_empty(&filter);
    assert_eq!(
        (
            present(&filter, 0..3),
            filter.stats().unwrap().unsettled_writes
        ),
        (3, 3)
    );
    assert_eq!(
        filter
            .settle_writes_older_than(Duration::from_secs(600))
            .unwrap(),
        0
    );
    assert_eq!(filter.settle_writes_older_than(Duration::ZERO).unwrap(), 3);
    rebuild_empty(&filter);
    assert_eq!(present(&filter, 0..3), 0);
}

#[test]
#[ignore = "starts a server"]
fn a_write_in_flight_outlives_a_flush() {
    let node = Node::start();
    let deadline = Duration::from_secs(2);
    let filter = create(&node.url(), &settings().write_deadline(deadline));
    let guard = guard(&node.url(), Reads::Server);
    let _write = guard.begin_write(&[1]).unwrap();
    node.run::<()>(&["FLUSHALL"]);
    let flushed = Instant::now();
    let refused = guard.write(&2, || -> Result<(), ()> {
        panic!("an unmarked write was run")
    });
    assert!(matches!(refused, Err(WriteError::Mark(_))));
    rebuild_empty(&filter);
    assert!(flushed.elapsed() >= deadline);
    assert!(filter.contains(&1).unwrap());
    rebuild_empty(&filter);
    assert!(filter.contains(&1).unwrap());
}

#[test]
#[ignore = "starts a server"]
fn a_write_that_overruns_its_deadline_unheard_is_marked_again() {
    let node = Node::start();
    let relay = Relay::to(&node);
    let filter = create(&node.url(), &settings());
    let guard = guard(&relay.url(), Reads::Server);
    let write = guard.begin_write(&[1]).unwrap();
    relay.freeze(true);
    node.run::<()>(&["FLUSHALL"]);
    rebuild_empty(&filter);
    write.committed();
    relay.freeze(false);
    guard.backend().flush().unwrap();
    assert!(filter.contains(&1).unwrap());
}

#[test]
#[ignore = "starts a server"]
fn distrust_reaches_every_server_and_only_a_later_rebuild_ends_it() {
    let node = Node::start();
    let filter = create(&node.url(), &settings());
    let [auditor, other] = [Reads::Server, Reads::Mirror].map(|reads| guard(&node.url(), reads));
    wait_until("it is trusted", || {
        other.backend().status().trust == Trust::Trusted
    });
    let earlier = filter.begin_rebuild(CAPACITY, 0.01).unwrap();

    auditor.backend().distrust();
    assert_eq!(auditor.backend().probe(&1), Answer::Unknown);
    auditor.backend().flush().unwrap();
    assert_eq!(other.backend().probe(&1), Answer::Unknown);
    assert_eq!(
        damage(earlier.publish(&local(CAPACITY, 0..0))),
        Damage::Distrusted
    );
    assert_eq!(damage(filter.contains(&1)), Damage::Distrusted);
    wait_until("it is distrusted", || {
        other.backend().status().trust == Trust::Distrusted
    });
    other.write(&2, || Ok::<_, ()>(())).unwrap();

    rebuild_empty(&filter);
    for guard in [auditor, other] {
        wait_until("it answers", || guard.backend().probe(&1) == Answer::Absent);
    }
}

#[test]
#[ignore = "starts a server"]
fn a_sliding_filter_guards_only_rows_that_expire_within_its_window() {
    let node = Node::start();
    let second = Duration::from_secs(1);
    let filter = create(&node.url(), &settings().window(3 * second));
    let expiry = |lifetime| Expiry {
        row_lifetime: lifetime * second,
        write_deadline: second,
    };
    assert!(message(Shared::new(filter.clone(), Reads::Server)).contains("expiry"));
    assert!(message(Shared::expiring(filter.clone(), Reads::Server, expiry(3))).contains("window"));
    let guard = Guard::new(Shared::expiring(filter.clone(), Reads::Server, expiry(2)).unwrap());
    guard.write(&1, || Ok::<_, ()>(())).unwrap();
    assert_eq!(guard.backend().probe(&1), Answer::Maybe);
    filter.recover(FormerPrimary::ShutOut).unwrap();
    assert_eq!(guard.backend().probe(&2), Answer::Absent);
}

#[test]
#[ignore = "starts a server"]
fn a_write_that_is_paused_for_longer_than_the_window_keeps_its_key() {
    let node = Node::start();
    let tenth = Duration::from_millis(100);
    let filter = create(&node.url(), &settings().window(2 * tenth));
    let expiry = Expiry {
        row_lifetime: tenth,
        write_deadline: tenth,
    };
    let guard = Guard::new(Shared::expiring(filter.clone(), Reads::Server, expiry).unwrap());
    let write = guard.begin_write(&[1]).unwrap();
    for later in [2, 3] {
        filter.insert(&later).unwrap();
        wait_until("a later key has gone", || !filter.contains(&later).unwrap());
        assert!(filter.contains(&1).unwrap());
    }
    write.committed();
    wait_until("the key has gone", || !filter.contains(&1).unwrap());
}

#[test]
#[ignore = "starts a server"]
fn the_window_of_a_write_that_an_operator_settles_starts_then() {
    let node = Node::start();
    let window = Duration::from_secs(1);
    let expiry = Expiry {
        row_lifetime: window / 2,
        write_deadline: window / 2,
    };
    let filter = create(&node.url(), &settings().window(window));
    let dying = Shared::expiring(filter.clone(), Reads::Server, expiry).unwrap();
    drop(dying.begin_write(&[1]).unwrap());
    filter.insert(&2).unwrap();
    wait_until("a later key has gone", || !filter.contains(&2).unwrap());
    std::thread::sleep(window / 2);

    let settled = Instant::now();
    assert_eq!(filter.settle_writes_older_than(window).unwrap(), 1);
    wait_until("the key has gone", || !filter.contains(&1).unwrap());
    assert!(settled.elapsed() > window);
}
