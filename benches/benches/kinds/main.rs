//! The growing, deletable and frozen filters beside their peers.

mod deletable;
mod frozen;
mod growing;

use bloomgate::Keyed;
use bloomgate::raw::Store;
use bloomgate_benches::{keys, per_item, selected};

const PRESENT: f64 = 0.2;
const QUERIES: usize = 1_000_000;
const ROUNDS: usize = 5;

fn main() {
    if selected("growing") {
        growing::run();
    }
    if selected("deletable") {
        deletable::run();
    }
    if selected("frozen") {
        frozen::run();
    }
}

/// How many of `keys` pass, asked one at a time.
#[inline(never)]
fn count(keys: &[u64], mut passes: impl FnMut(&u64) -> bool) -> usize {
    keys.iter().filter(|&key| passes(key)).count()
}

/// The other contenders have evicted this one's filter, so an untimed pass comes first.
fn warm<R>(items: usize, mut pass: impl FnMut() -> R) -> f64 {
    per_item(items, &mut pass);
    per_item(items, pass)
}

fn time_batch(filter: &Keyed<u64, impl Store>, queries: &[u64]) -> f64 {
    let mut answers = vec![true; queries.len()];
    warm(queries.len(), || {
        filter.contains_batch(queries, &mut answers)
    })
}

/// The false-positive rate, in percent, of a filter that holds the first `members` keys.
fn percent_false(members: usize, contains: impl FnMut(&u64) -> bool) -> f64 {
    let absent = keys::queries(QUERIES, members, 0.0, keys::random);
    100.0 * count(&absent, contains) as f64 / QUERIES as f64
}
