//! Measured false-positive rates: past a filter's capacity, and at a billion keys.

use std::ops::Range;
use std::time::Instant;

use bloomgate::{Filter, Layout};
use bloomgate_benches::selected;
use rayon::prelude::*;

/// Absent keys start here, far above every member.
const ABSENT: u64 = 1 << 40;

fn count_present(filter: &Filter<u64>, keys: Range<u64>) -> u64 {
    const BATCH: u64 = 1 << 16;
    let batch = |index| {
        let first = keys.start + index * BATCH;
        let keys = Vec::from_iter(first..keys.end.min(first + BATCH));
        let mut answers = vec![false; keys.len()];
        filter.contains_batch(&keys, &mut answers);
        answers.iter().filter(|&&maybe| maybe).count() as u64
    };
    (0..(keys.end - keys.start).div_ceil(BATCH))
        .into_par_iter()
        .map(batch)
        .sum()
}

fn measured_percent(filter: &Filter<u64>, queries: u64) -> f64 {
    100.0 * count_present(filter, ABSENT..ABSENT + queries) as f64 / queries as f64
}

fn overfill() {
    const CAPACITY: u64 = 1_000_000;
    let shapes = [
        (Layout::Blocked, 0.01),
        (Layout::Classic, 0.01),
        (Layout::Blocked, 0.0001),
    ];
    let filters = shapes.map(|(layout, rate)| {
        Filter::<u64>::builder()
            .layout(layout)
            .capacity(CAPACITY)
            .rate(rate)
            .build()
            .unwrap()
    });
    println!("| Keys / capacity | Blocked, 1% | Classic, 1% | Blocked, 0.01% |\n|--:|--:|--:|--:|");
    for load in [0.5, 1.0, 1.25, 1.5, 2.0, 3.0, 5.0, 10.0] {
        let rates = filters.each_ref().map(|filter| {
            filter.par_insert_iter(0..(load * CAPACITY as f64) as u64);
            format!("{:.4}%", measured_percent(filter, 100_000_000))
        });
        println!("| {load} | {} |", rates.join(" | "));
    }
}

fn billion() {
    const KEYS: u64 = 1_000_000_000;
    let filter = Filter::<u64>::new(KEYS, 0.0001).unwrap();
    let start = Instant::now();
    filter.par_insert_iter(0..KEYS);
    let (seconds, stats) = (start.elapsed().as_secs_f64(), filter.stats());
    println!(
        "{KEYS} sequential keys at 0.01%: {} bytes, loaded in {seconds:.1} s, {} estimated, \
         {} denied, {:.5}% false positives among {KEYS} absent keys",
        stats.bytes,
        stats.estimated_keys,
        KEYS - count_present(&filter, 0..KEYS),
        measured_percent(&filter, KEYS),
    );
}

fn main() {
    if selected("overfill") {
        overfill();
    }
    if selected("billion") {
        billion();
    }
}
