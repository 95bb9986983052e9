//! Calls that are another form of a call measured elsewhere, each beside that one.

use std::convert::Infallible;
use std::pin::pin;
use std::task::{Context, Waker};

use bloomgate::guard::{Guard, InProcess};
use bloomgate_benches::{heading, keys, per_item, warm};

use crate::against::{Against, per_call};
use crate::case::{Case, PRESENT, count_present, insert_each};

const CAPACITY: usize = 1_000_000;

pub fn run() {
    heading("Other forms of a call, on 1M keys, per key");
    let case = Case::of(CAPACITY);
    let members = keys::members(CAPACITY, keys::random);
    let (filter, asked) = (case.full(0), case.queries(PRESENT));

    let hashed: Vec<_> = asked.iter().map(|key| filter.hash(key)).collect();
    Against::new("contains", || {
        warm(asked.len(), || count_present(&filter, &asked))
    })
    .row("contains_hashed", || {
        warm(asked.len(), || {
            hashed
                .iter()
                .filter(|key| filter.contains_hashed(key))
                .count()
        })
    })
    .print("Filter", 5);

    let hashed: Vec<_> = members.iter().map(|key| filter.hash(key)).collect();
    Against::new("insert", || {
        let empty = case.empty::<u64>();
        per_item(CAPACITY, || insert_each(&empty, &members))
    })
    .row("insert_hashed", || {
        let empty = case.empty::<u64>();
        per_item(CAPACITY, || {
            hashed.iter().filter(|key| empty.insert_hashed(key)).count()
        })
    })
    .print("Filter", 5);

    let [mut serial, mut parallel] = [(); 2].map(|()| vec![true; asked.len()]);
    Against::new("contains_batch", || {
        warm(asked.len(), || filter.contains_batch(&asked, &mut serial))
    })
    .row("par_contains", || {
        warm(asked.len(), || filter.par_contains(&asked, &mut parallel))
    })
    .print("Filter", 5);

    Against::new("par_insert", || {
        let empty = case.empty::<u64>();
        per_item(CAPACITY, || empty.par_insert(&members))
    })
    .row("par_insert_iter", || {
        let empty = case.empty::<u64>();
        per_item(CAPACITY, || empty.par_insert_iter(&members))
    })
    .print("Filter", 5);

    let loaded = || {
        let guard = Guard::new(InProcess::<u64>::sole_writer());
        guard.begin_rebuild(case.empty()).unwrap().finish();
        guard
    };
    Against::new("write", || {
        let guard = loaded();
        per_call(100_000, |n| {
            guard.write(&members[n], || Ok::<_, Infallible>(()))
        })
    })
    .row("write_async", || {
        let (guard, mut context) = (loaded(), Context::from_waker(Waker::noop()));
        per_call(100_000, |n| {
            let write = guard.write_async(&members[n], async || Ok::<_, Infallible>(()));
            assert!(pin!(write).poll(&mut context).is_ready());
        })
    })
    .print("guard", 5);
}
