//! `Filter`, and the parts that every filter type shares.

pub(crate) mod allocation;
mod backends;
mod keys;
mod merging;
pub(crate) mod races;
mod rates;
mod sizing;
mod snapshots;

use bloomgate::{Builder, Filter, Key, Layout, raw::Fixed};

const LAYOUTS: [Layout; 2] = [Layout::Blocked, Layout::Classic];

/// One rate for each geometry of the blocked layout.
const RATES: [f64; 5] = [0.1, 0.01, 0.001, 0.0001, 1e-8];

/// A builder for each layout at each of [`RATES`].
fn every_shape<K: Key + ?Sized>(capacity: u64) -> impl Iterator<Item = Builder<K, Fixed>> {
    let shapes = LAYOUTS
        .into_iter()
        .flat_map(|layout| RATES.map(|rate| (layout, rate)));
    shapes.map(move |(layout, rate)| {
        Filter::builder()
            .layout(layout)
            .capacity(capacity)
            .rate(rate)
    })
}

fn filled(capacity: u64, keys: std::ops::Range<u64>) -> Filter<u64> {
    let filter = Filter::new(capacity, 0.01).unwrap();
    filter.insert_batch(&keys.collect::<Vec<_>>());
    filter
}

fn bytes_of<K: Key + ?Sized>(filter: &Filter<K>) -> Vec<u8> {
    let mut bytes = Vec::new();
    filter.write_to(&mut bytes).unwrap();
    bytes
}

/// Fails if there are more false positives than four standard deviations above the target allows.
#[track_caller]
pub(crate) fn assert_meets(rate: f64, false_positives: usize, queries: u64, case: &str) {
    let expected = queries as f64 * rate;
    assert!(expected >= 999.0, "{case}: too few queries to tell");
    let allowed = expected + 4.0 * expected.sqrt();
    assert!(
        false_positives as f64 <= allowed,
        "{case}: {false_positives} against {expected}"
    );
}
