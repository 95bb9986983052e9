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

/// Beyond this size each read goes to memory, and is dearer than a mispredicted branch.
const SHARED_CACHE_BYTES: usize = 32 << 20;

/// Keys that [`Classic::sift`] takes at a time. Their lines must fit in the first-level cache.
const SIFT_KEYS: usize = 256;

/// Below this many keys, waiting for memory once per probe costs more than the lines saved.
pub(super) const MIN_SIFT_KEYS: usize = 64;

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

    /// Answers a batch one probe at a time, each time for the keys that are still in doubt. Half of
    /// the absent keys drop out at each probe, so they cost two lines and not one per probe.
    #[inline(never)]
    pub(super) fn sift<Q>(
        self,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        mut report: impl FnMut(usize, bool),
    ) {
        let mut doubtful = [(0, 0); SIFT_KEYS];
        for (first, keys) in (0..).step_by(SIFT_KEYS).zip(keys.chunks(SIFT_KEYS)) {
            for (at, (slot, key)) in doubtful.iter_mut().zip(keys).enumerate() {
                *slot = (self.place(hash(key)), at);
                prefetch(self.bit(slot.0, self.probes[0]).0);
            }
            let mut maybe = [false; SIFT_KEYS];
            for &(_, at) in self.survivors(&mut doubtful[..keys.len()]) {
                maybe[at] = true;
            }
            for (at, &maybe) in maybe[..keys.len()].iter().enumerate() {
                report(first + at, maybe);
            }
        }
    }

    /// The places, with their positions, whose bits are all set.
    fn survivors(self, mut doubtful: &mut [(u64, usize)]) -> &[(u64, usize)] {
        for (round, &probe) in self.probes.iter().enumerate() {
            if round > 0 {
                for &(place, _) in &*doubtful {
                    prefetch(self.bit(place, probe).0);
                }
            }
            let mut kept = 0;
            for index in 0..doubtful.len() {
                let entry = doubtful[index];
                let (word, mask) = self.bit(entry.0, probe);
                doubtful[kept] = entry;
                kept += usize::from(word.read() & mask != 0);
            }
            doubtful = &mut doubtful[..kept];
        }
        doubtful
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
        // A branch on the answer is mispredicted in mixed traffic, which costs a dozen near probes.
        if self.near && self.probes.len() <= 12 {
            return self.all_set(place, self.probes);
        }
        if !self.near && size_of_val(self.words) > SHARED_CACHE_BYTES {
            return self.bits(place).all(|(word, mask)| word.read() & mask != 0);
        }
        // These first probes turn most absent keys away, so the one branch follows the traffic.
        let first = if self.near { 8 } else { 3 };
        let (first, rest) = self.probes.split_at(self.probes.len().min(first));
        self.all_set(place, first) && self.all_set(place, rest)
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
