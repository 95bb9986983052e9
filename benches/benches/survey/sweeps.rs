//! Queries across the whole range of one setting, as a table and a plot.

use bloomgate_benches::{heading, keys};

use crate::case::{Case, PASS, PRESENT, print};
use crate::plot::Plot;

const CALLS: [&str; 3] = ["contains", "contains_batch", "fastbloom"];

pub fn sizes() {
    heading("Queries by size");
    let mut points = Vec::new();
    for capacity in [1e3, 1e4, 1e5, 3e5, 1e6, 3e6, 1e7, 3e7, 1e8, 3e8] {
        let case = Case::of(capacity as usize);
        let queries = case.queries(PRESENT);
        let times = case.pair_for(&queries).race(&queries).run(3);
        print(&format!("{capacity:e} keys"), &times);
        points.push((capacity, times));
    }
    let plot = Plot {
        file: "survey-sizes.svg",
        title: "A query at a rate of 1%, by filter size",
        axis: "Keys in the filter",
        tick: |keys| match keys {
            ..1e6 => format!("{:.0}k", keys / 1e3),
            _ => format!("{:.0}M", keys / 1e6),
        },
    };
    plot.write(&CALLS, &points);
}

pub fn rates() {
    heading("By false-positive rate, in filters of 100k");
    let mut points = Vec::new();
    for rate in [0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6] {
        let case = Case {
            rate,
            ..Case::of(100_000)
        };
        let queries = case.queries(PRESENT);
        let pair = case.pair_for(&queries);
        let (ours, theirs) = (pair.ours.plan().bits_per_key(), pair.peer.num_bits());
        let theirs = theirs as f64 / case.capacity as f64;
        let name = format!("{rate:e}, {ours:.1} bits per key against {theirs:.1}");
        let times = pair.race(&queries).run(5);
        print(&name, &times);
        let fresh = keys::members(PASS, keys::random);
        print(&name, &case.time_inserts::<u64>(&fresh));
        points.push((rate, times));
    }
    let plot = Plot {
        file: "survey-rates.svg",
        title: "A query on 100k keys, by false-positive rate",
        axis: "False-positive rate",
        tick: |rate| format!("{rate:.0e}"),
    };
    plot.write(&CALLS, &points);
}
