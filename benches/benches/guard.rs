//! What a guard costs beside a bare filter, and what it saves in front of PostgreSQL.

use std::cell::RefCell;
use std::convert::Infallible;
use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::thread;

use bloomgate::Filter;
use bloomgate::guard::{Guard, InProcess};
use bloomgate_benches::{Race, Target, heading, keys, per_item, row, selected};
use postgres_harness::Server;

const RATE: f64 = 0.01;

type RowGuard = Guard<InProcess<u64>>;

/// A bare filter and a guard, with the default audit, that hold the same bits.
fn load(members: &[u64]) -> (Filter<u64>, RowGuard) {
    let empty = || Filter::new(members.len() as u64, RATE).unwrap();
    let (filter, guard) = (empty(), Guard::new(InProcess::sole_writer()));
    filter.insert_batch(members);
    let rebuild = guard.begin_rebuild(empty()).unwrap();
    rebuild.add_batch(members);
    rebuild.finish();
    (filter, guard)
}

fn no_row() -> Result<Option<u64>, Infallible> {
    black_box(Ok(None))
}

#[inline(never)]
fn contains(filter: &Filter<u64>, keys: &[u64]) -> usize {
    keys.iter().filter(|key| filter.contains(key)).count()
}

#[inline(never)]
fn get(guard: &RowGuard, keys: &[u64]) -> usize {
    let found = |key: &&u64| matches!(guard.get(key, no_row), Ok(Some(_)));
    keys.iter().filter(found).count()
}

#[inline(never)]
fn get_async(guard: &RowGuard, keys: &[u64]) -> Poll<usize> {
    let task = pin!(async {
        let mut found = 0;
        for key in keys {
            let row = guard.get_async(key, || async { no_row() }).await;
            found += usize::from(matches!(row, Ok(Some(_))));
        }
        found
    });
    task.poll(&mut Context::from_waker(Waker::noop()))
}

#[inline(never)]
fn get_batch(guard: &RowGuard, keys: &[u64]) {
    for keys in keys.chunks(100) {
        let rows = guard.get_batch(keys, |keys| keys.iter().map(|_| no_row()).collect());
        black_box(rows).unwrap();
    }
}

/// Runs `work` on two threads, each on its half of the keys.
fn on_two_threads(keys: &[u64], work: impl Fn(&[u64]) -> usize + Sync) -> usize {
    let (first, second) = keys.split_at(keys.len() / 2);
    thread::scope(|scope| {
        let other = scope.spawn(|| work(second));
        work(first) + other.join().unwrap()
    })
}

fn skipped_reads(name: &str, capacity: usize) {
    let (filter, guard) = load(&keys::members(capacity, keys::random));
    let mut denied = keys::queries(8_000_000, capacity, 0.0, keys::random);
    denied.retain(|key| !filter.contains(key));
    let (filter, guard, keys, count) = (&filter, &guard, &denied[..], denied.len());

    let mut race = Race::new(name);
    race.add("contains", || per_item(count, || contains(filter, keys)));
    race.add("get", || per_item(count, || get(guard, keys)));
    race.add("get_async", || per_item(count, || get_async(guard, keys)));
    race.add("get_batch", || per_item(count, || get_batch(guard, keys)));
    race.add("two threads", || {
        per_item(count, || on_two_threads(keys, |keys| get(guard, keys)))
    });
    let times = race.run(11);

    heading(name);
    for call in ["get", "get_async", "get_batch"] {
        let bare = times["contains"];
        row(call, times[call], "contains", bare, Target::Within(3.0));
    }
    let (one, two) = (times["get"], times["two threads"]);
    row("get, two threads", two, "one", one, Target::Faster(1.8));
}

const ROWS: usize = 1_000_000;
const CONNECTIONS: usize = 8;

struct Reader(postgres::Client, postgres::Statement);

impl Reader {
    fn get(&mut self, key: u64) -> Result<Option<i64>, postgres::Error> {
        let row = self.0.query_opt(&self.1, &[&(key as i64)])?;
        Ok(row.map(|row| row.get(0)))
    }
}

/// Shares `keys` between the connections, and returns how many rows were found.
fn serve(readers: &mut [Reader], keys: &[u64], guard: Option<&RowGuard>) -> usize {
    let read = |reader: &mut Reader, key: u64| match guard {
        Some(guard) => guard.get(&key, || reader.get(key)),
        None => reader.get(key),
    };
    thread::scope(|scope| {
        let shares = readers
            .iter_mut()
            .zip(keys.chunks(keys.len().div_ceil(CONNECTIONS)));
        let threads: Vec<_> = shares
            .map(|(reader, keys)| {
                scope.spawn(move || {
                    (keys.iter().filter_map(|&key| read(reader, key).unwrap())).count()
                })
            })
            .collect();
        threads.into_iter().map(|it| it.join().unwrap()).sum()
    })
}

fn on_postgres(name: &str) {
    let server = Server::start();
    let members = keys::members(ROWS, keys::random);
    let ids: Vec<_> = members.iter().map(|&key| key as i64).collect();
    let mut client = server.connect();
    let create = "CREATE TABLE rows AS SELECT id, id AS value FROM unnest($1::bigint[]) id";
    client.execute(create, &[&ids]).unwrap();
    for statement in ["ALTER TABLE rows ADD PRIMARY KEY (id)", "VACUUM ANALYZE"] {
        client.batch_execute(statement).unwrap();
    }
    let readers = &RefCell::new([(); CONNECTIONS].map(|()| {
        let mut client = server.connect();
        let get = client.prepare("SELECT value FROM rows WHERE id = $1");
        Reader(client, get.unwrap())
    }));

    let (filter, guard) = load(&members);
    let requests = keys::queries(100_000, ROWS, 0.2, keys::random);
    let mut survivors = requests.clone();
    survivors.retain(|key| filter.contains(key));
    let (count, present) = (
        requests.len(),
        serve(&mut *readers.borrow_mut(), &requests, None),
    );

    let mut race = Race::new(name);
    for (way, keys, guard) in [
        ("unguarded", &requests, None),
        ("guarded", &requests, Some(&guard)),
        ("survivors only", &survivors, None),
    ] {
        race.add(way, move || {
            per_item(count, || {
                assert_eq!(serve(&mut *readers.borrow_mut(), keys, guard), present)
            })
        });
    }
    let times = race.run(21);

    heading(name);
    for (way, target) in [("unguarded", 4.0), ("survivors only", 0.9)] {
        let guarded = times["guarded"];
        row("get", guarded, way, times[way], Target::Faster(target));
    }
}

fn main() {
    for (name, capacity) in [("skipped, 100k", 100_000), ("skipped, 10M", 10_000_000)] {
        if selected(name) {
            skipped_reads(name, capacity);
        }
    }
    if selected("postgres") {
        on_postgres("postgres, 20% present");
    }
}
