//! What the benchmarks share: keys, contenders timed in turn, and the ratio table.

#[cfg(feature = "boost")]
pub mod boost;
pub mod floor;
pub mod keys;
mod race;
mod table;

use std::hash::Hash;

pub use race::{Race, Times, per_item, selected, warm};
pub use table::{Target, heading, row};

/// The best concurrent Rust filter, with foldhash in place of its slow default hasher.
pub type Fastbloom = fastbloom::AtomicBloomFilter<foldhash::fast::FixedState>;

/// An empty [`Fastbloom`] whose pages are already mapped, as bloomgate's are.
pub fn fastbloom(capacity: usize, rate: f64) -> Fastbloom {
    let builder = fastbloom::AtomicBloomFilter::with_false_pos(rate);
    let filter = builder.hasher(Default::default()).expected_items(capacity);
    filter.clear();
    filter
}

/// How many of `keys` fastbloom may hold. It has no batch call.
#[inline(never)]
pub fn fastbloom_count<K: Hash>(filter: &Fastbloom, keys: &[K]) -> usize {
    keys.iter().filter(|&key| filter.contains(key)).count()
}
