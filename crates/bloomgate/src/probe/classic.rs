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

/// Probes tested together before a query may stop. They rule out 15 in 16 absent keys, so the
/// branch is predictable, and their cache misses overlap.
const FIRST_ROUND: usize = 4;

pub(super) struct Classic<'a, W> {
    words: &'a [W],
    multiplier: u64,
    probes: &'static [u64],
}

/// The bit, out of `bits`, that a probe with this multiplier tests.
#[inline(always)]
fn bit_index(place: u64, multiplier: u64, bits: u64) -> u64 {
    wide_mul(place.wrapping_mul(multiplier), bits).0
}

impl<'a, W: Word> Classic<'a, W> {
    #[inline(always)]
    pub(super) fn new(words: &'a [W], multiplier: u64, probes: u32) -> Self {
        Self {
            words,
            multiplier,
            probes: &MULTIPLIERS[..probes as usize],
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
        match self.probes.split_first_chunk::<FIRST_ROUND>() {
            Some((first, rest)) => self.all_set(place, first) && self.all_set(place, rest),
            None => self.all_set(place, self.probes),
        }
    }

    #[inline(always)]
    fn bits(self, place: u64) -> impl Iterator<Item = (&'a W, u64)> {
        self.probes.iter().map(move |&probe| self.bit(place, probe))
    }

    #[inline(always)]
    fn missing(self, place: u64, read: impl Fn(&W) -> u64) -> impl Iterator<Item = (&'a W, u64)> {
        let mut unset = 0u64;
        for (probe, (word, mask)) in self.bits(place).enumerate() {
            unset |= u64::from(read(word) & mask == 0) << probe;
        }
        let last = unset.checked_ilog2();
        let mut others = match last {
            None => 0,
            // Skipping set bits saves locked writes but is mispredicted, and beyond the cache a
            // misprediction also throws away the misses of the keys that follow.
            Some(last) if size_of_val(self.words) <= CACHED_BYTES => unset ^ (1 << last),
            Some(last) => (u64::MAX >> (64 - self.probes.len())) ^ (1 << last),
        };
        let last = last.map(|probe| self.bit(place, self.probes[probe as usize]));
        let others = iter::from_fn(move || {
            let probe = *self.probes.get(others.trailing_zeros() as usize)?;
            others &= others - 1;
            Some(self.bit(place, probe))
        });
        // Two probes can hit one bit. Set early, the last bit would cost a lone insert its win.
        let is_last =
            move |word, mask| last.is_some_and(|last| ptr::eq(word, last.0) && mask == last.1);
        others
            .filter(move |&(word, mask)| !is_last(word, mask))
            .chain(last)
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
