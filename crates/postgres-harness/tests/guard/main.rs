//! The guard against a real PostgreSQL, whose scans really do miss uncommitted rows.

#![cfg(unix)]

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use bloomgate::Filter;
use bloomgate::guard::{Guard, InProcess, Trust};
use postgres::{Client, Error, GenericClient};
use postgres_harness::Server;

type RowGuard = Guard<InProcess<i64>>;

fn start(audit_one_in: u32) -> (Server, RowGuard, Client) {
    let server = Server::start();
    let mut client = server.connect();
    let create = "CREATE TABLE rows (id bigint PRIMARY KEY)";
    client.batch_execute(create).unwrap();
    let guard = Guard::new(InProcess::sole_writer()).audit_one_in(audit_one_in);
    rebuild(&guard, &mut client);
    (server, guard, client)
}

fn insert(client: &mut impl GenericClient, id: i64) -> Result<u64, Error> {
    client.execute("INSERT INTO rows VALUES ($1)", &[&id])
}

fn load(client: &mut Client, id: i64) -> Result<Option<postgres::Row>, Error> {
    client.query_opt("SELECT FROM rows WHERE id = $1", &[&id])
}

fn finds(guard: &RowGuard, client: &mut Client, id: i64) -> bool {
    guard.get(&id, || load(client, id)).unwrap().is_some()
}

/// Returns how many rows the scan saw.
fn rebuild(guard: &RowGuard, client: &mut Client) -> usize {
    let filter = Filter::new(10_000, 0.0001).unwrap();
    let rebuild = guard.begin_rebuild(filter).unwrap();
    let rows = client.query("SELECT id FROM rows", &[]).unwrap();
    rows.iter().for_each(|row| rebuild.add(&row.get(0)));
    rebuild.finish();
    rows.len()
}

fn eventually(mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !done() {
        assert!(Instant::now() < deadline, "timed out");
        sleep(Duration::from_millis(5));
    }
}

#[test]
#[ignore = "starts PostgreSQL"]
fn a_row_that_commits_after_the_scan_and_the_swap_is_found() {
    let (server, guard, mut reader) = start(0);
    let mut writer = server.connect();
    let written = guard.write(&1, || {
        let mut transaction = writer.transaction()?;
        insert(&mut transaction, 1)?;
        assert_eq!(rebuild(&guard, &mut reader), 0);
        transaction.commit()?;
        Ok::<_, Error>(finds(&guard, &mut reader, 1))
    });
    assert!(written.unwrap());
    assert!(finds(&guard, &mut reader, 1) && !finds(&guard, &mut reader, 2));
    assert_eq!(guard.stats().skipped, 1);
}

#[test]
#[ignore = "starts PostgreSQL"]
fn a_write_that_timed_out_and_commits_two_rebuilds_later_is_found() {
    let (server, guard, mut reader) = start(0);
    let mut writer = server.connect();
    reader.batch_execute("SELECT pg_advisory_lock(1)").unwrap();
    scope(|scope| {
        let stuck = "INSERT INTO rows SELECT 1 FROM pg_advisory_xact_lock(1)";
        let gave_up = guard.write(&1, || {
            scope.spawn(|| writer.batch_execute(stuck).unwrap());
            Err::<(), _>("timeout")
        });
        assert!(gave_up.is_err());
        let seen = [(); 2].map(|()| rebuild(&guard, &mut reader));
        reader.batch_execute("DISCARD ALL").unwrap();
        assert_eq!(seen, [0, 0]);
    });
    assert!(finds(&guard, &mut reader, 1));
    assert_eq!(guard.settle_failed_before(Instant::now()), 1);
    assert_eq!(rebuild(&guard, &mut reader), 1);
    assert!(finds(&guard, &mut reader, 1));
}

#[test]
#[ignore = "starts PostgreSQL"]
fn an_insert_from_another_session_sets_off_the_audit() {
    let (server, guard, mut reader) = start(1000);
    insert(&mut server.connect(), 1).unwrap();
    assert!((0..1500).any(|_| finds(&guard, &mut reader, 1)));
    assert_eq!(guard.stats().filter.trust, Trust::Distrusted);
    assert!(finds(&guard, &mut reader, 1));
}

#[test]
#[ignore = "starts PostgreSQL"]
fn slow_transactions_lose_no_row_through_constant_rebuilds() {
    let (server, guard, mut scanner) = start(0);
    let stop = AtomicBool::new(false);
    let write_rows = |first: i64| {
        let mut client = server.connect();
        for id in (first..first + 1000).take_while(|_| !stop.load(Relaxed)) {
            let write = guard.begin_write(&[id]).unwrap();
            let mut transaction = client.transaction().unwrap();
            insert(&mut transaction, id).unwrap();
            sleep(Duration::from_millis(id as u64 % 20));
            transaction.commit().unwrap();
            assert!(finds(&guard, &mut client, id), "{id} was denied");
            write.committed();
        }
    };
    scope(|scope| {
        for writer in 0..6 {
            scope.spawn(move || write_rows(writer * 1000));
        }
        eventually(|| rebuild(&guard, &mut scanner) > 600);
        stop.store(true, Relaxed);
    });
    for row in scanner.query("SELECT id FROM rows", &[]).unwrap() {
        assert!(finds(&guard, &mut scanner, row.get(0)));
    }
}
