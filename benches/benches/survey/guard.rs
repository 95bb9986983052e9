//! The guard's writes, rebuilds and short batches, with a database that answers at once.

use std::convert::Infallible;
use std::hint::black_box;
use std::time::Duration;

use bloomgate::guard::{Expiry, Guard, Guardable, InProcess};
use bloomgate::{DeletableFilter, Keyed, SlidingFilter};
use bloomgate_benches::{heading, keys, per_item, warm};

use crate::against::{Against, per_call};
use crate::case::{Case, PRESENT, count_present, insert_each};

const CAPACITY: usize = 1_000_000;
const WRITES: usize = 100_000;

type RowGuard<S> = Guard<InProcess<u64, S>>;

fn loaded<S: Guardable>(
    backend: InProcess<u64, S>,
    filter: Keyed<u64, S>,
    rows: &[u64],
) -> RowGuard<S> {
    let guard = Guard::new(backend);
    let rebuild = guard.begin_rebuild(filter).unwrap();
    rebuild.add_batch(rows);
    rebuild.finish();
    guard
}

fn write_each<S: Guardable>(guard: &RowGuard<S>, keys: &[u64]) -> f64 {
    per_call(keys.len(), |n| {
        guard.write(&keys[n], || Ok::<_, Infallible>(()))
    })
}

pub fn run() {
    heading("The guard on 1M keys, per key");
    let case = Case::of(CAPACITY);
    let members = keys::members(CAPACITY, keys::random);
    let (fresh, capacity) = (&members[..WRITES], CAPACITY as u64);
    let fixed = |rows| loaded(InProcess::sole_writer(), case.empty(), rows);
    let deletable = |rows| {
        let filter = DeletableFilter::new(capacity, 0.01).unwrap();
        loaded(InProcess::sole_writer(), filter, rows)
    };
    let expiry = Expiry {
        row_lifetime: Duration::from_secs(600),
        write_deadline: Duration::from_secs(10),
    };
    Against::new("insert", || {
        let filter = case.empty::<u64>();
        per_item(WRITES, || insert_each(&filter, fresh))
    })
    .row("write", || write_each(&fixed(&[]), fresh))
    .row("write, sliding", || {
        let filter = SlidingFilter::new(capacity, 0.01, expiry.window()).unwrap();
        let backend = InProcess::sole_writer_of_expiring_rows(expiry);
        write_each(&loaded(backend, filter, &[]), fresh)
    })
    .row("write, deletable", || write_each(&deletable(&[]), fresh))
    .row("delete", || {
        let guard = deletable(fresh);
        per_call(WRITES, |n| {
            guard.delete(&fresh[n], || Ok::<_, Infallible>(true))
        })
    })
    .row("begin_write of 100 keys", || {
        let guard = fixed(&[]);
        let begin = |keys| guard.begin_write(keys).unwrap().committed();
        per_item(WRITES, || fresh.chunks(100).for_each(begin))
    })
    .print("guard", 5);

    Against::new("a new filter and insert_batch", || {
        per_item(CAPACITY, || case.empty::<u64>().insert_batch(&members))
    })
    .row("rebuild", || per_item(CAPACITY, || fixed(&members)))
    .print("guard", 5);

    let (guard, filter, asked) = (fixed(&members), case.full(0), case.queries(PRESENT));
    let in_batches = |length| {
        warm(asked.len(), || {
            for keys in asked.chunks(length) {
                let load = |keys: Vec<_>| Ok::<_, Infallible>(vec![Some(()); keys.len()]);
                black_box(guard.get_batch(keys, load)).unwrap();
            }
        })
    };
    Against::new("contains", || {
        warm(asked.len(), || count_present(&filter, &asked))
    })
    .row("get_batch of 8", || in_batches(8))
    .row("get_batch of 100", || in_batches(100))
    .print("guard, 20% present", 3);
    Against::new("the filter's stats", || per_call(10, |_| filter.stats()))
        .row("stats, per call", || per_call(10, |_| guard.stats()))
        .print("guard", 5);
}
