//! Batches over the network, and publishing.

use std::cell::Cell;

use bloomgate_benches::{Race, Target, heading, keys, per_item, row};
use futures_util::{StreamExt, stream};

use crate::baseline::Baseline;
use crate::{BATCH, Bench, KEYS, RATE};

const ROUNDS: usize = 7;
const KEYS_PER_ROUND: usize = 30_000;

/// Nanoseconds per key.
#[derive(Clone, Copy)]
struct Cost {
    wall: f64,
    server: f64,
}

pub fn run(bench: &Bench) {
    let (runtime, remote) = (&bench.runtime, &bench.remote);
    let hasty = remote.clone().without_mirror_wait();
    let baseline = runtime.block_on(Baseline::new(&bench.node.url(), KEYS, RATE));
    let queries = keys::queries(KEYS_PER_ROUND, KEYS, 0.2, keys::random);
    let inserted = Cell::new(KEYS as u64);
    let fresh = || {
        let first = inserted.replace(inserted.get() + KEYS_PER_ROUND as u64);
        Vec::from_iter((first..inserted.get()).map(keys::random))
    };

    heading("Remote, batches of 100, per key");
    let mut baseline_insert = f64::INFINITY;
    for in_flight in [1, 8] {
        let [ours, theirs] = compare(
            || {
                cost(bench, &queries, in_flight, async |keys| {
                    drop(remote.contains_batch(keys).await.unwrap())
                })
            },
            || {
                cost(bench, &queries, in_flight, async |keys| {
                    drop(baseline.contains_batch(keys).await)
                })
            },
        );
        print_rows(&format!("Query, {in_flight} in flight"), ours, theirs, 8.0);
        let [ours, theirs] = compare(
            || {
                cost(bench, &fresh(), in_flight, async |keys| {
                    _ = hasty.insert_batch(keys).await.unwrap()
                })
            },
            || {
                cost(bench, &fresh(), in_flight, async |keys| {
                    _ = baseline.insert_batch(keys).await
                })
            },
        );
        print_rows(
            &format!("Insert, no wait, {in_flight} in flight"),
            ours,
            theirs,
            2.0,
        );
        baseline_insert = baseline_insert.min(theirs.wall);
    }
    let many: Vec<_> = (0..20).flat_map(|_| fresh()).collect();
    let waiting = cost(bench, &many, 300, async |keys| {
        _ = remote.insert_batch(keys).await.unwrap()
    });
    row(
        "Insert, default wait, 300 in flight",
        waiting.wall,
        "baseline",
        baseline_insert,
        Target::None,
    );

    let mut race = Race::new("valkey");
    race.add("publish", || {
        per_item(KEYS, || {
            runtime.block_on(remote.replace(&bench.local)).unwrap()
        })
    });
    race.add("pull", || {
        per_item(KEYS, || runtime.block_on(remote.pull()).unwrap())
    });
    for (name, filter) in [("default", remote), ("no wait", &hasty)] {
        race.add(name, || {
            let keys = &fresh()[..BATCH];
            per_item(1, || runtime.block_on(filter.insert_batch(keys)).unwrap())
        });
    }
    let times = race.run(ROUNDS);
    row(
        "Publish 10M keys",
        times["publish"],
        "baseline's inserts",
        baseline_insert,
        Target::Faster(100.0),
    );
    println!(
        "\nOne batch of inserts returns in {:.1} ms by default, and in {:.2} ms with no wait. \
         Publishing takes {:.0} ms, and pulling {:.0} ms.",
        times["default"] / 1e6,
        times["no wait"] / 1e6,
        times["publish"] * KEYS as f64 / 1e6,
        times["pull"] * KEYS as f64 / 1e6
    );
    bench.print_longest_command();
}

fn cost(bench: &Bench, keys: &[u64], in_flight: usize, send: impl AsyncFn(&[u64])) -> Cost {
    let before = bench.node.cpu_time();
    let batches =
        stream::iter(keys.chunks(BATCH)).for_each_concurrent(in_flight, |keys| send(keys));
    let wall = per_item(keys.len(), || bench.runtime.block_on(batches));
    let server = (bench.node.cpu_time() - before).as_nanos() as f64 / keys.len() as f64;
    Cost { wall, server }
}

/// The medians of two contenders that run in turn.
fn compare(ours: impl Fn() -> Cost, theirs: impl Fn() -> Cost) -> [Cost; 2] {
    let rounds: Vec<_> = (0..ROUNDS).map(|_| [ours(), theirs()]).collect();
    [0, 1].map(|side| {
        let median = |of: fn(Cost) -> f64| {
            let mut samples: Vec<_> = rounds.iter().map(|round| of(round[side])).collect();
            samples.sort_by(f64::total_cmp);
            samples[ROUNDS / 2]
        };
        Cost {
            wall: median(|cost| cost.wall),
            server: median(|cost| cost.server),
        }
    })
}

fn print_rows(operation: &str, ours: Cost, theirs: Cost, goal: f64) {
    let goal = Target::Faster(goal);
    row(
        &format!("{operation}: time"),
        ours.wall,
        "baseline",
        theirs.wall,
        goal,
    );
    row(
        &format!("{operation}: server CPU"),
        ours.server,
        "baseline",
        theirs.server,
        goal,
    );
}
