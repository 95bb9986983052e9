//! Calls that go through a whole filter, beside copying or filling as many bytes.

use std::cell::RefCell;
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use bloomgate::raw::Store;
use bloomgate::{
    DeletableFilter, Filter, FrozenFilter, FrozenSet, GrowingFilter, Keyed, RebuildableFilter,
    ReloadableFilter, SlidingFilter,
};
use bloomgate_benches::{heading, keys, per_item};

use crate::against::{Against, per_call};
use crate::case::Case;

/// Nanoseconds per kB that `work` takes on a fresh subject, of which small ones are timed by the
/// hundred.
fn per_kb<T, R>(bytes: u64, make: impl Fn() -> T, work: impl Fn(&mut T) -> R) -> f64 {
    let count = (256 << 10) / bytes as usize + 1;
    let mut subjects = Vec::from_iter((0..count).map(|_| make()));
    per_call(count, |n| work(&mut subjects[n])) * 1e3 / bytes as f64
}

fn stats_per_kb(filter: &Keyed<u64, impl Store>) -> f64 {
    per_kb(filter.stats().bytes, || (), |()| filter.stats())
}

fn at_size(name: &str, capacity: usize) {
    let case = Case::of(capacity);
    let (ours, other) = (case.full(0), case.full(capacity));
    let bytes = ours.plan().bytes();
    let copy = || {
        let mut copy = case.empty();
        copy.bulk_union(&ours).unwrap();
        copy
    };
    let (source, target) = (vec![1u8; bytes as usize], || vec![2u8; bytes as usize]);
    let peer = || {
        let words = keys::members(bytes as usize / 8, keys::random);
        fastbloom::AtomicBloomFilter::from_vec(words).hashes(7)
    };
    let other_peer = peer();
    let (growing, deletable, sliding) = (
        GrowingFilter::new(capacity as u64, 0.01).unwrap(),
        DeletableFilter::new(capacity as u64, 0.01).unwrap(),
        SlidingFilter::new(capacity as u64, 0.01, Duration::from_secs(600)).unwrap(),
    );
    let frozen = copy().freeze().unwrap();
    Against::new("memcpy", || {
        per_kb(bytes, target, |target| target.copy_from_slice(&source))
    })
    .row("union", || per_kb(bytes, copy, |it| it.union(&other)))
    .row("union, nothing new", || {
        per_kb(bytes, copy, |it| it.union(&ours))
    })
    .row("fastbloom's union", || {
        per_kb(bytes, peer, |it| it.union(&other_peer))
    })
    .row("bulk_union", || {
        per_kb(bytes, copy, |it| it.bulk_union(&other))
    })
    .row("intersect", || {
        per_kb(bytes, copy, |it| it.intersect(&other))
    })
    .row("freeze", || {
        per_kb(bytes, || Some(copy()), |it| it.take().map(Filter::freeze))
    })
    .row("stats", || stats_per_kb(&ours))
    .row("stats, growing", || stats_per_kb(&growing))
    .row("stats, deletable", || stats_per_kb(&deletable))
    .row("stats, sliding", || stats_per_kb(&sliding))
    .row("stats, frozen", || stats_per_kb(&frozen))
    .print(name, 3);
    Against::new("memset", || per_kb(bytes, target, |target| target.fill(0)))
        .row("clear", || per_kb(bytes, copy, Filter::clear))
        .print(name, 3);
}

pub fn run() {
    heading("Whole filters, per kB");
    at_size("1,000 keys", 1_000);
    at_size("50M keys", 50_000_000);
}

/// Replacing a small filter, so that the time is the swap's own.
pub fn swaps() {
    heading("Swaps of a 1,000-key filter, per call");
    let empty = || Case::of(1_000).empty::<u64>();
    let (reloadable, rebuildable) = (
        ReloadableFilter::new(empty()),
        RebuildableFilter::new(empty()),
    );
    let (set, member) = (FrozenSet::new(), empty().freeze().unwrap());
    let members = (0..1000).map(|name| (name, FrozenFilter::clone(&member)));
    set.replace(&[], members).unwrap();
    let plain = RefCell::new(empty());
    let race = |subject| {
        Against::new("assigning a new filter", || {
            per_call(100, |_| plain.replace(empty()))
        })
        .row("replace", || per_call(100, |_| reloadable.replace(empty())))
        .row("rebuild and commit", || {
            let next = || Filter::builder().capacity(1_000);
            per_call(100, |_| rebuildable.rebuild(next()).unwrap().commit())
        })
        .row("replacing one of a set of 1,000", || {
            per_item(1, || set.replace(&[7], [(7, member.clone())]).unwrap())
        })
        .print(subject, 7);
    };
    race("alone");
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Relaxed) {
                black_box(reloadable.contains(&7));
            }
        });
        race("beside a reader");
        done.store(true, Relaxed);
    });
}
