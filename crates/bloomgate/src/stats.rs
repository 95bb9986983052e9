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

    /// The statistics of filters that a key is looked up in together.
    pub(crate) fn of_union(parts: &[Self]) -> Self {
        let sum = |of: fn(&Self) -> u64| parts.iter().map(of).fold(0, u64::saturating_add);
        let any = |of: fn(&Self) -> f64| parts.iter().map(of).fold(0.0, |a, b| a + b - a * b);
        let bytes = sum(|part| part.bytes);
        let set_bytes = parts.iter().map(|part| part.fill * part.bytes as f64);
        Self {
            bytes,
            capacity: sum(|part| part.capacity),
            target_rate: any(|part| part.target_rate),
            fill: set_bytes.fold(0.0, |all, set| all + set) / bytes.max(1) as f64,
            estimated_keys: sum(|part| part.estimated_keys),
            estimated_rate: any(|part| part.estimated_rate),
            overfull: parts.iter().any(|part| part.overfull),
            window: None,
        }
    }

    /// The statistics of a filter's layers, oldest first, which share `target_rate`.
    pub(crate) fn of_layers(layers: &[Self], target_rate: f64) -> Self {
        if let [only] = layers {
            return Self {
                target_rate,
                ..only.clone()
            };
        }
        let all = Self::of_union(layers);
        // An older layer may have overflowed while memory was short, or have been given more than
        // its share because the hash can do no better. That matters only if the whole misses.
        let strained = all.overfull || all.target_rate > target_rate;
        let newest_overfull = layers.last().is_some_and(|newest| newest.overfull);
        Self {
            target_rate,
            overfull: newest_overfull || (strained && all.estimated_rate > target_rate),
            ..all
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
