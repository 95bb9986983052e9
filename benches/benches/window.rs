//! `SlidingFilter` beside a plain `Filter`, and beside two fastbloom filters behind a lock.

use std::hint::black_box;
use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use bloomgate::raw::{Insert, Store};
use bloomgate::{Filter, Keyed, ManualClock, ReloadableFilter, SlidingFilter};
use bloomgate_benches::{Race, Target, fastbloom, heading, keys, per_item, row, selected, warm};

const WINDOW: Duration = Duration::from_secs(3600);
const SLICES: u32 = 4;

#[inline(never)]
fn count(keys: &[u64], mut call: impl FnMut(&u64) -> bool) -> usize {
    keys.iter().filter(|&key| call(key)).count()
}

fn add_queries<'a>(
    race: &mut Race<'a>,
    names: [&'static str; 2],
    filter: &'a Keyed<u64, impl Store>,
    queries: &'a [u64],
) {
    let mut answers = vec![true; queries.len()];
    race.add(names[0], move || {
        warm(queries.len(), || count(queries, |key| filter.contains(key)))
    });
    race.add(names[1], move || {
        warm(queries.len(), || {
            filter.contains_batch(queries, &mut answers)
        })
    });
}

fn add_inserts<'a, S: Insert>(
    race: &mut Race<'a>,
    names: [&'static str; 2],
    empty: impl Fn() -> Keyed<u64, S> + Copy + 'a,
    members: &'a [u64],
) {
    race.add(names[0], move || {
        let filter = empty();
        per_item(members.len(), || count(members, |key| filter.insert(key)))
    });
    race.add(names[1], move || {
        let filter = empty();
        per_item(members.len(), || filter.insert_batch(members))
    });
}

/// Two threads, each inserting every tenth of its keys and asking for the rest.
fn mixed(
    keys: &[u64],
    read: impl Fn(&u64) -> bool + Sync,
    write: impl Fn(&u64) -> bool + Sync,
) -> f64 {
    let run = |keys: &[u64]| -> usize {
        keys.chunks(10)
            .map(|ten| {
                ten[1..].iter().filter(|&key| read(key)).count() + usize::from(write(&ten[0]))
            })
            .sum()
    };
    let (first, second) = keys.split_at(keys.len() / 2);
    per_item(keys.len(), || {
        thread::scope(|scope| (scope.spawn(|| run(first)), run(second)).1)
    })
}

fn calls(name: &str, per_window: usize) {
    let sliding = || SlidingFilter::<u64>::new(per_window as u64, 0.01, WINDOW).unwrap();
    let per_slice = per_window / SLICES as usize;
    let ring_on = |clock| {
        SlidingFilter::<u64>::builder(WINDOW)
            .ring(SLICES)
            .capacity(per_slice as u64)
            .clock(clock)
            .build()
            .unwrap()
    };
    let generation = sliding().stats().bytes / 2;
    let plain = || Filter::<u64>::builder().memory(generation).build().unwrap();
    let members = keys::members(per_window, keys::random);
    let queries = keys::queries(
        per_window.clamp(500_000, 2_000_000),
        per_window,
        0.2,
        keys::random,
    );

    let clock = ManualClock::new();
    let (full_plain, full_sliding, full_ring, reloaded) =
        (plain(), sliding(), ring_on(clock.clone()), plain());
    full_plain.insert_batch(&members);
    full_sliding.insert_batch(&members);
    reloaded.insert_batch(&members);
    for slice in members.chunks(per_slice) {
        full_ring.insert_batch(slice);
        clock.advance(full_ring.until_rotation());
        full_ring.rotate_if_due();
    }
    let live = ReloadableFilter::new(reloaded);
    let mut race = Race::new(name);
    add_queries(&mut race, ["plain", "plain batch"], &full_plain, &queries);
    add_queries(
        &mut race,
        ["sliding", "sliding batch"],
        &full_sliding,
        &queries,
    );
    add_queries(&mut race, ["ring", "ring batch"], &full_ring, &queries);
    race.add("live", || {
        warm(queries.len(), || count(&queries, |key| live.contains(key)))
    });
    let reads = race.run(7);

    let locked = RwLock::new([(); 2].map(|()| fastbloom(2 * per_window, 0.01)));
    locked
        .read()
        .unwrap()
        .iter()
        .for_each(|generation| generation.insert_all(&members));
    let fresh = &members[..per_window.min(2_000_000)];
    let mut race = Race::new(name);
    add_inserts(&mut race, ["plain", "plain batch"], plain, fresh);
    add_inserts(&mut race, ["sliding", "sliding batch"], sliding, fresh);
    add_inserts(
        &mut race,
        ["ring", "ring batch"],
        || ring_on(ManualClock::new()),
        &fresh[..fresh.len().min(per_slice)],
    );
    race.add("mixed", || {
        mixed(
            &queries,
            |key| full_sliding.contains(key),
            |key| full_sliding.insert(key),
        )
    });
    race.add("mixed locked", || {
        let write = |key: &u64| {
            let [current, next] = &*locked.read().unwrap();
            next.insert(key);
            current.insert(key)
        };
        mixed(
            &queries,
            |key| locked.read().unwrap()[0].contains(key),
            write,
        )
    });
    let writes = race.run(7);

    heading(name);
    row(
        "contains",
        reads["sliding"],
        "`Filter`",
        reads["plain"],
        Target::Within(1.3),
    );
    row(
        "contains_batch",
        reads["sliding batch"],
        "`Filter`",
        reads["plain batch"],
        Target::Within(1.1),
    );
    row(
        "insert",
        writes["sliding"],
        "`Filter`",
        writes["plain"],
        Target::Within(2.2),
    );
    row(
        "insert_batch",
        writes["sliding batch"],
        "`Filter`",
        writes["plain batch"],
        Target::None,
    );
    row(
        "90% reads, two threads",
        writes["mixed"],
        "two fastblooms in an `RwLock`",
        writes["mixed locked"],
        Target::Faster(5.0),
    );
    row(
        "ring of 4: contains",
        reads["ring"],
        "`Filter`",
        reads["plain"],
        Target::None,
    );
    row(
        "ring of 4: contains_batch",
        reads["ring batch"],
        "`Filter`",
        reads["plain batch"],
        Target::None,
    );
    row(
        "ring of 4: insert",
        writes["ring"],
        "`Filter`",
        writes["plain"],
        Target::None,
    );
    row(
        "ring of 4: insert_batch",
        writes["ring batch"],
        "`Filter`",
        writes["plain batch"],
        Target::None,
    );
    row(
        "`ReloadableFilter`: contains",
        reads["live"],
        "`Filter`",
        reads["plain"],
        Target::None,
    );
    let bits = |filter: &SlidingFilter<u64>| filter.stats().bytes as f64 * 8.0 / per_window as f64;
    println!(
        "\nBits per key of the window: {:.1}, and {:.1} as a ring.",
        bits(&full_sliding),
        bits(&full_ring)
    );
}

/// The 99.9th percentile of single queries, clock reads included.
fn tail_latency(filter: &SlidingFilter<u64>, queries: &[u64]) -> f64 {
    let time = |key| {
        let start = Instant::now();
        black_box(filter.contains(key));
        start.elapsed().as_nanos() as u32
    };
    let mut nanos: Vec<u32> = queries.iter().map(time).collect();
    f64::from(*nanos.select_nth_unstable(queries.len() * 999 / 1000).1)
}

fn rotation(name: &str) {
    let clock = ManualClock::new();
    let filter = SlidingFilter::<u64>::builder(WINDOW)
        .memory(512_000_000)
        .clock(clock.clone())
        .build()
        .unwrap();
    let queries = keys::members(1_000_000, keys::random);
    let rotate = || {
        clock.advance(WINDOW);
        assert!(filter.rotate_if_due());
    };
    let mut bytes = vec![1u8; 256_000_000];
    let mut race = Race::new(name);
    race.add("quiet", || tail_latency(&filter, &queries));
    race.add("rotating", || {
        let done = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                while !done.load(Relaxed) {
                    rotate();
                }
            });
            let tail = tail_latency(&filter, &queries);
            done.store(true, Relaxed);
            tail
        })
    });
    race.add("rotation", || per_item(256_000, rotate));
    race.add("memset", move || {
        per_item(256_000, || black_box(&mut bytes).fill(0))
    });
    let times = race.run(5);
    heading(name);
    row(
        "p99.9 of a query during back-to-back rotations",
        times["rotating"],
        "no rotation",
        times["quiet"],
        Target::Within(2.0),
    );
    row(
        "one rotation, per kB",
        times["rotation"],
        "`memset`",
        times["memset"],
        Target::None,
    );
}

fn main() {
    for (name, per_window) in [
        ("100k keys per window", 100_000),
        ("10M keys per window", 10_000_000),
    ] {
        if selected(name) {
            calls(name, per_window);
        }
    }
    if selected("Generations of 256 MB") {
        rotation("Generations of 256 MB");
    }
}
