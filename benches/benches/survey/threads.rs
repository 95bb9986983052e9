//! More threads than cores, and every thread on one key. Times are wall time over all keys.

use std::hint::black_box;
use std::thread;

use bloomgate_benches::{fastbloom, fastbloom_count, heading, keys, per_item};

use crate::against::Against;
use crate::case::{Case, PRESENT, count_present, insert_each};

fn shared_out(threads: usize, keys: &[u64], work: impl Fn(&[u64]) -> usize + Sync) -> f64 {
    per_item(keys.len(), || {
        thread::scope(|scope| {
            for keys in keys.chunks(keys.len().div_ceil(threads)) {
                scope.spawn(|| black_box(work(keys)));
            }
        });
    })
}

fn race(subject: &str, threads: usize, case: Case, members: &[u64], queries: &[u64]) {
    let pair = case.pair::<u64>(members);
    Against::new("fastbloom", || {
        shared_out(threads, queries, |keys| fastbloom_count(&pair.peer, keys))
    })
    .row("contains", || {
        shared_out(threads, queries, |keys| count_present(&pair.ours, keys))
    })
    .print(subject, 3);
    Against::new("fastbloom", || {
        let peer = fastbloom(case.capacity, case.rate);
        shared_out(threads, members, |keys| {
            keys.iter().filter(|key| peer.insert(key)).count()
        })
    })
    .row("insert", || {
        let filter = case.empty::<u64>();
        shared_out(threads, members, |keys| insert_each(&filter, keys))
    })
    .row("insert_batch", || {
        let filter = case.empty::<u64>();
        shared_out(threads, members, |keys| filter.insert_batch(keys))
    })
    .print(subject, 3);
}

pub fn oversubscribed() {
    heading("Threads on one filter of 2M keys");
    let case = Case::of(2_000_000);
    let members = keys::members(case.capacity, keys::random);
    let queries = keys::queries(8_000_000, case.capacity, PRESENT, keys::random);
    for threads in [1, 2, 8, 64] {
        let name = format!("threads, {threads}");
        race(&name, threads, case, &members, &queries);
    }
}

pub fn hot_key() {
    heading("One hot key");
    let same = vec![7; 2_000_000];
    for threads in [1, 2] {
        let name = format!("threads, {threads}");
        race(&name, threads, Case::of(2_000_000), &same, &same);
    }
}
