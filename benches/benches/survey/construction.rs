//! Making and dropping filters, beside what their memory alone costs.

use std::hint::black_box;
use std::time::Duration;

use bloomgate::guard::{Guard, InProcess};
use bloomgate::{
    DeletableFilter, Filter, FrozenFilter, GrowingFilter, Layout, ReloadableFilter, SlidingFilter,
};
use bloomgate_benches::floor::Floor;
use bloomgate_benches::{fastbloom, heading, keys, per_item};

use crate::against::{Against, per_call};

const KEYS: u64 = 1_000;
const WINDOW: Duration = Duration::from_secs(600);

/// Users keep thousands, so each is made while the others are alive.
fn kept<F>(count: usize, make: impl Fn(usize) -> F) -> f64 {
    per_item(count, || {
        drop(black_box(Vec::from_iter((0..count).map(&make))));
    })
}

pub fn run() {
    heading("Making and dropping a filter");
    let small = |rate| Filter::<u64>::new(black_box(KEYS), rate).unwrap();
    let (bytes, members) = (
        small(0.01).plan().bytes(),
        keys::members(1000, keys::random),
    );
    let builder = || Filter::<u64>::builder();
    let sliding = || SlidingFilter::<u64>::builder(WINDOW).capacity(KEYS);
    Against::new("a `Vec` of its bytes", || {
        kept(2000, |_| vec![1u8; bytes as usize])
    })
    .row("Filter", || kept(2000, |_| small(0.01)))
    .row("fastbloom", || kept(2000, |_| fastbloom(1000, 0.01)))
    .row("Filter, four rates in turn", || {
        kept(2000, |n| small([0.01, 0.02, 0.005, 0.001][n % 4]))
    })
    .row("Filter, a new rate each time", || {
        kept(2000, |n| small(0.01 + n as f64 * 1e-7))
    })
    .row("Filter, classic", || {
        kept(2000, |_| {
            builder().layout(Layout::Classic).capacity(KEYS).build()
        })
    })
    .row("Filter, by memory", || {
        kept(200, |_| builder().memory(bytes).build())
    })
    .row("Filter, by memory and capacity", || {
        kept(2000, |_| builder().memory(bytes).capacity(KEYS).build())
    })
    .row("growing", || {
        kept(2000, |_| GrowingFilter::<u64>::new(KEYS, 0.01))
    })
    .row("deletable", || {
        kept(2000, |_| DeletableFilter::<u64>::new(KEYS, 0.01))
    })
    .row("sliding, manual", || {
        kept(2000, |_| sliding().manual().build())
    })
    .row("sliding, with its thread", || {
        kept(200, |_| sliding().build())
    })
    .row("frozen, with its keys", || {
        kept(2000, |_| FrozenFilter::<u64>::from_keys(&members, 0.01))
    })
    .row("reloadable", || {
        kept(2000, |_| ReloadableFilter::new(small(0.01)))
    })
    .row("guard, loaded", || {
        kept(2000, |_| {
            let guard = Guard::new(InProcess::sole_writer());
            guard.begin_rebuild(small(0.01)).unwrap().finish();
            guard
        })
    })
    .print("1,000 keys", 7);

    let large = || Filter::<u64>::new(100_000_000, 0.01).unwrap();
    let bytes = large().plan().bytes() as usize;
    Against::new("filling new huge pages", || {
        per_call(1, |_| Floor::new(bytes))
    })
    .row("Filter", || per_call(1, |_| large()))
    .row("fastbloom", || {
        per_call(1, |_| fastbloom(100_000_000, 0.01))
    })
    .print("100M keys", 3);
}
