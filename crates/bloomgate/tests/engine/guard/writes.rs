use std::convert::Infallible;
use std::future::pending;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::thread::sleep;
use std::time::{Duration, Instant};

use bloomgate::guard::WriteError;

use super::{Table, filter, now, poll_once};

#[test]
fn the_key_is_marked_before_the_write_runs() {
    let table = Table::loaded([], 0);
    let commit_and_read = |key| Ok::<_, Infallible>(table.commit(key) && table.finds(key));
    assert_eq!(table.guard.write(&1, || commit_and_read(1)), Ok(true));
    let write = table.guard.write_async(&2, || async { commit_and_read(2) });
    assert_eq!(now(write), Ok(true));
    let stats = table.guard.stats();
    assert_eq!((stats.writes, stats.writes_in_doubt), (2, 0));
}

/// Key 1 fails, 2 panics, 3 is cancelled and 4 is dropped.
fn leave_in_doubt(table: &Table) {
    let failed = table.guard.write(&1, || Err::<(), _>("timeout"));
    assert_eq!(failed, Err(WriteError::Write("timeout")));
    let panics = || table.guard.write::<(), ()>(&2, || panic!("in a write"));
    catch_unwind(AssertUnwindSafe(panics)).unwrap_err();
    let hangs = table.guard.write_async::<(), (), _>(&3, pending);
    assert!(poll_once(pin!(hangs)).is_pending());
    drop(table.guard.begin_write(&[4]));
}

#[test]
fn a_write_in_doubt_is_carried_through_every_rebuild() {
    let table = Table::loaded([], 0);
    leave_in_doubt(&table);
    assert_eq!(table.guard.stats().writes_in_doubt, 4);
    for _ in 0..3 {
        table.rebuild(filter());
    }
    assert!((1..=4).all(|key| table.commit(key) && table.finds(key)));
}

#[test]
fn settling_covers_only_writes_that_had_failed_by_then() {
    let table = Table::loaded([], 0);
    leave_in_doubt(&table);
    let running = table.guard.begin_write(&[5]).unwrap();
    let failing = table.guard.begin_write(&[6]).unwrap();
    sleep(Duration::from_millis(1));
    let checked = Instant::now();
    drop(failing);

    assert_eq!(table.guard.settle_failed_before(checked), 4);
    table.rebuild(filter());
    assert!((1..=4).all(|key| table.skips(key)));
    assert!(!table.skips(5) && !table.skips(6));
    running.rolled_back();
    table.rebuild(filter());
    assert!(table.skips(5));
}

#[test]
fn settling_one_write_leaves_another_of_the_same_key() {
    let table = Table::loaded([], 0);
    let slow = table.guard.begin_write(&[1, 2]).unwrap();
    table.guard.begin_write(&[1]).unwrap().rolled_back();
    table.rebuild(filter());
    assert!(table.commit(1) && table.commit(2));
    slow.committed();
    assert!(table.finds(1) && table.finds(2));
}
