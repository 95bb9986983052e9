//! Counts the distinct hashes of an input in 64 KiB, to size a filter by.

use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

/// The error of the count is 1.04 / sqrt(REGISTERS): 0.4%.
const REGISTERS: usize = 1 << 16;

/// A HyperLogLog that threads share.
pub struct Distinct {
    registers: Vec<AtomicU8>,
    total: AtomicU64,
}

impl Distinct {
    pub fn new() -> Self {
        Self {
            registers: (0..REGISTERS).map(|_| AtomicU8::new(0)).collect(),
            total: AtomicU64::new(0),
        }
    }

    pub fn count(&self, hashes: &[u64]) {
        for hash in hashes {
            // The engine's integer hash is made for placing bits, not for counting zeros.
            let hash = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let hash = hash ^ hash >> 32;
            let (register, rank) = (
                &self.registers[hash as usize % REGISTERS],
                hash.leading_zeros() as u8 + 1,
            );
            if rank > register.load(Relaxed) {
                register.fetch_max(rank, Relaxed);
            }
        }
        self.total.fetch_add(hashes.len() as u64, Relaxed);
    }

    /// The number of hashes, repeats included.
    pub fn total(&self) -> u64 {
        self.total.load(Relaxed)
    }

    /// A bound on the distinct hashes: the estimate plus seven times its error, or their number.
    pub fn at_most(&self) -> u64 {
        let ranks = || self.registers.iter().map(|register| register.load(Relaxed));
        let (all, unused) = (
            REGISTERS as f64,
            ranks().filter(|&rank| rank == 0).count() as f64,
        );
        let harmonic: f64 = ranks().map(|rank| 0.5_f64.powi(rank.into())).sum();
        let estimate = match 0.7213 * all * all / harmonic {
            // Few keys are better counted by the registers that they leave unused.
            estimate if estimate < 2.5 * all && unused > 0.0 => all * (all / unused).ln(),
            estimate => estimate,
        };
        self.total().min((estimate * 1.03).ceil() as u64)
    }
}

#[cfg(test)]
mod tests {
    use bloomgate::Seed;

    use super::*;
    use crate::keys::Keys;
    use crate::stored::hashes;

    #[test]
    fn the_bound_is_close_above_the_distinct_keys() {
        for (count, shift) in [(100, 0), (50_000, 32), (170_000, 0), (600_000, 40)] {
            let keys: Vec<u64> = (0..count).map(|key| key << shift).collect();
            let (distinct, hashes) = (Distinct::new(), hashes(Keys::U64(&keys), Seed::default()));
            distinct.count(&hashes);
            assert_eq!(distinct.at_most(), count);
            distinct.count(&hashes);
            let bound = distinct.at_most();
            assert!(
                (count..=count * 107 / 100).contains(&bound),
                "{count}: {bound}"
            );
        }
    }
}
