use crate::words::Word;
use crate::{Plan, WindowStats};

/// A filter's size and state, read from its bits. Inserts keep no counter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The memory that the filter's bits take.
    pub bytes: u64,
    /// The distinct keys up to which the target rate holds.
    pub capacity: u64,
    /// The false-positive rate that the filter was sized for.
    pub target_rate: f64,
    /// The share of bits that are set, from 0 to 1.
    pub fill: f64,
    /// The distinct keys that the fill implies. Once every bit is set, this is a lower bound.
    pub estimated_keys: u64,
    /// The false-positive rate to expect now.
    pub estimated_rate: f64,
    /// Whether the filter holds more keys than its capacity, beyond the error of the estimate. It
    /// still denies no key that is there, but it misses the target rate.
    pub overfull: bool,
    /// What only a [`SlidingFilter`](crate::SlidingFilter) has.
    pub window: Option<WindowStats>,
}

impl Stats {
    /// The statistics of a table of this plan with `set_bits` bits set.
    pub fn from_set_bits(plan: &Plan, set_bits: u64) -> Self {
        let bits = plan.bytes() as f64 * 8.0;
        let fill = (set_bits as f64 / bits).min(1.0);
        // Each key sets a given bit with chance `probes / bits`, in either layout.
        let keys = -(-fill.min(1.0 - 0.5 / bits)).ln_1p() * bits / f64::from(plan.probes());
        let capacity = plan.capacity() as f64;
        Self {
            bytes: plan.bytes(),
            capacity: plan.capacity(),
            target_rate: plan.rate(),
            fill,
            estimated_keys: keys.round() as u64,
            estimated_rate: if fill == 1.0 {
                1.0
            } else {
                plan.rate_at(keys.round() as u64)
            },
            overfull: fill == 1.0 || keys > capacity * 1.004 + 3.0 * capacity.sqrt() + 0.5,
            window: None,
        }
    }

    pub(crate) fn of_words(plan: &Plan, words: &[impl Word]) -> Self {
        let count = || {
            words
                .iter()
                .map(|word| u64::from(word.read().count_ones()))
                .sum()
        };
        Self::from_set_bits(plan, crate::simd::accelerate(count))
    }
}
