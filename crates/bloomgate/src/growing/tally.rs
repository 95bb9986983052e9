//! A count of keys that many threads can add to without sharing one cache line.

use crossbeam_utils::CachePadded;

use crate::sync::AtomicU64;
use crate::sync::Ordering::Relaxed;

const STRIPES: usize = 16;

/// The total is looked at about this many times on the way to the capacity.
const LOOKS: u64 = 4096;

pub(super) struct Tally {
    /// A power of two of them.
    stripes: Box<[CachePadded<AtomicU64>]>,
    /// The total is summed each time a stripe passes a multiple of two to this power.
    step: u32,
}

impl Tally {
    pub(super) fn new(capacity: u64, keys: u64) -> Self {
        let step = (capacity / LOOKS).max(1).ilog2();
        // Summing costs a read per stripe, so it must be that much rarer than adding.
        let stripes = if step < STRIPES.ilog2() { 1 } else { STRIPES };
        let counts = (0..stripes).map(|stripe| if stripe == 0 { keys } else { 0 });
        Self {
            stripes: counts.map(|count| AtomicU64::new(count).into()).collect(),
            step,
        }
    }

    /// Counts `keys` more on the stripe that `hash` picks. Returns the total at least once in every
    /// 256th of the capacity.
    #[inline(always)]
    pub(super) fn add(&self, hash: u64, keys: u64) -> Option<u64> {
        let stripe = &self.stripes[hash as usize & (self.stripes.len() - 1)];
        let before = stripe.fetch_add(keys, Relaxed);
        (before >> self.step != (before + keys) >> self.step)
            .then(|| self.stripes.iter().map(|count| count.load(Relaxed)).sum())
    }
}
