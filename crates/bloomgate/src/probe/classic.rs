//! Bloom's layout: `probes` bits anywhere in the table.
#![allow(unsafe_code)]

use std::{iter, ptr};

use super::{CACHED_BYTES, Probe};
use crate::mix::{fold, scramble, wide_mul};
use crate::plan::MAX_PROBES;
use crate::simd::prefetch;
use crate::words::Word;

/// One odd multiplier per probe. Double hashing would be as cheap, but its probes are correlated,
/// and small tables then miss low rates.
static MULTIPLIERS: [u64; MAX_PROBES as usize] = {
    let mut multipliers = [0; MAX_PROBES as usize];
    let mut probe = 0;
    while probe < multipliers.len() {
        multipliers[probe] = scramble(probe as u64) | 1;
        probe += 1;
    }
    multipliers
};

pub(super) struct Classic<'a, W> {
    words: &'a [W],
    multiplier: u64,
    probes: &'static [u64],
    /// Whether the words are likely to be in cache when they are read. That decides which is dearer:
    /// a mispredicted branch, or a read or write that the branch would have saved.
    near: bool,
}

/// The bit, out of `bits`, that a probe with this multiplier tests.
#[inline(always)]
fn bit_index(place: u64, multiplier: u64, bits: u64) -> u64 {
    wide_mul(place.wrapping_mul(multiplier), bits).0
}

impl<'a, W: Word> Classic<'a, W> {
    #[inline(always)]
    pub(super) fn new(words: &'a [W], multiplier: u64, probes: u32, prefetched: bool) -> Self {
        assert!(!words.is_empty());
        let near = prefetched || size_of_val(words) <= CACHED_BYTES;
        Self {
            words,
            multiplier,
            probes: &MULTIPLIERS[..probes as usize],
            near,
        }
    }

    #[inline(always)]
    fn bit(self, place: u64, probe: u64) -> (&'a W, u64) {
        let index = bit_index(place, probe, self.words.len() as u64 * 64);
        // SAFETY: the index is below 64 times the length, which `new` showed is not zero.
        (
            unsafe { self.words.get_unchecked((index / 64) as usize) },
            1 << (index % 64),
        )
    }

    #[inline(always)]
    fn all_set(self, place: u64, probes: &[u64]) -> bool {
        let shifted = |&probe| {
            let (word, mask) = self.bit(place, probe);
            word.read() >> mask.trailing_zeros()
        };
        probes.iter().map(shifted).fold(1, |all, bits| all & bits) != 0
    }
}

impl<'a, W: Word> Probe<'a, W> for Classic<'a, W> {
    type Place = u64;

    #[inline(always)]
    fn place(self, hash: u64) -> u64 {
        fold(hash, self.multiplier)
    }

    #[inline(always)]
    fn prefetch(self, place: u64) {
        self.bits(place).for_each(|(word, _)| prefetch(word));
    }

    #[inline(always)]
    fn contains(self, place: u64) -> bool {
        if self.near {
            self.probes
                .chunks(8)
                .all(|probes| self.all_set(place, probes))
        } else {
            self.bits(place).all(|(word, mask)| word.read() & mask != 0)
        }
    }

    #[inline(always)]
    fn bits(self, place: u64) -> impl Iterator<Item = (&'a W, u64)> {
        self.probes.iter().map(move |&probe| self.bit(place, probe))
    }

    #[inline(always)]
    fn writes(
        self,
        place: u64,
        read: impl Fn(&W) -> u64,
    ) -> Option<impl Iterator<Item = (&'a W, u64)>> {
        let mut unset = 0u64;
        for (probe, (word, mask)) in self.bits(place).enumerate() {
            unset |= u64::from(read(word) & mask == 0) << probe;
        }
        let last_unset = unset.checked_ilog2()?;
        let (last_word, last_mask) = self.bit(place, self.probes[last_unset as usize]);
        // Far from the core every probe is written, so that no address waits for a read.
        let (every, mut chosen) = if self.near {
            (&[][..], unset ^ (1 << last_unset))
        } else {
            (self.probes, 0)
        };
        let chosen = iter::from_fn(move || {
            let probe = self.probes.get(chosen.trailing_zeros() as usize)?;
            chosen &= chosen - 1;
            Some(probe)
        });
        let others = every.iter().chain(chosen).map(move |&probe| {
            let (word, mask) = self.bit(place, probe);
            // Two probes can hit one bit. Set early, the last would cost a lone insert its win.
            let held_back = if ptr::eq(word, last_word) {
                last_mask
            } else {
                0
            };
            (word, mask & !held_back)
        });
        Some(others.chain(iter::once((last_word, last_mask))))
    }

    #[inline(always)]
    fn accelerate<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

impl<W> Copy for Classic<'_, W> {}

impl<W> Clone for Classic<'_, W> {
    fn clone(&self) -> Self {
        *self
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::{MULTIPLIERS, bit_index};
    use crate::mix::scramble;

    #[test]
    fn indexes_are_uniform_in_their_high_and_low_bits_beyond_32_bits() {
        for bits in [3 << 29, 1 << 32, 1 << 40] {
            let (mut high, mut low) = ([0; 64], [0; 64]);
            for (key, &multiplier) in (0..64_000).zip(MULTIPLIERS.iter().cycle()) {
                let index = bit_index(scramble(key), multiplier, bits);
                high[(index * 64 / bits) as usize] += 1;
                low[index as usize % 64] += 1;
            }
            assert!(
                high.iter()
                    .chain(&low)
                    .all(|count| (860..1140).contains(count)),
                "{bits}"
            );
        }
    }
}
