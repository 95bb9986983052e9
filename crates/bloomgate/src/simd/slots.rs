//! Compares every fingerprint of a cache line at once.

use super::{Portable, Simd};
use crate::words::LINE_WORDS;

/// Some of a line's slots. Each word is cut into slots of `BITS` bits, from its low end.
///
/// The top bit of a slot stands for that slot in the line's first word, the bit below it for that
/// slot in the second word, and so on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Slots<const BITS: u32>(u64);

/// Finds 16-bit slots, which vector instructions can do in fewer steps.
pub(crate) trait Match: Simd {
    #[inline(always)]
    fn holding(self, line: [u64; LINE_WORDS], value: u16) -> Slots<16> {
        Slots::word_by_word(line, value.into())
    }
}

impl Match for Portable {}

impl<const BITS: u32> Slots<BITS> {
    /// The largest value of a slot.
    pub(crate) const LARGEST: u64 = u64::MAX >> (64 - BITS);

    /// The lowest bit of each slot.
    const LOW: u64 = (u64::MAX >> (64 % BITS)) / Self::LARGEST;

    /// The top bit of each slot.
    const TOP: u64 = Self::LOW << (BITS - 1);

    /// The slots that hold `value`.
    #[inline(always)]
    pub(crate) fn holding(simd: impl Match, line: [u64; LINE_WORDS], value: u64) -> Self {
        match BITS {
            16 => Self(simd.holding(line, value as u16).0),
            _ => Self::word_by_word(line, value),
        }
    }

    #[inline(always)]
    fn word_by_word(line: [u64; LINE_WORDS], value: u64) -> Self {
        let mut slots = 0;
        for (index, word) in line.into_iter().enumerate() {
            slots |= Self::equal(word, value) >> index;
        }
        Self(slots)
    }

    /// The top bit of each of the word's slots that holds `value`.
    #[inline(always)]
    fn equal(word: u64, value: u64) -> u64 {
        let (differences, below_top) = (word ^ (value * Self::LOW), Self::TOP - Self::LOW);
        !(((differences & below_top) + below_top) | differences) & Self::TOP
    }

    /// `word` with its lowest slot that holds `old` set to `new`, if it has one.
    #[inline(always)]
    pub(crate) fn replace(word: u64, old: u64, new: u64) -> Option<u64> {
        let equal = Self::equal(word, old);
        (equal != 0).then(|| word ^ (old ^ new) << (equal.trailing_zeros() + 1 - BITS))
    }

    #[inline(always)]
    pub(crate) fn any(self) -> bool {
        self.0 != 0
    }

    #[inline(always)]
    pub(crate) fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// The first word that has one of these slots.
    #[inline(always)]
    pub(crate) fn first_word(self) -> Option<usize> {
        let words = (0..64 / BITS).fold(0, |all, slot| all | self.0 >> (slot * BITS));
        let words = (words >> (BITS - LINE_WORDS as u32)) as u8;
        self.any()
            .then(|| words.leading_zeros() as usize % LINE_WORDS)
    }
}

#[cfg(target_arch = "x86_64")]
impl Match for super::Native {
    #[inline(always)]
    fn holding(self, line: [u64; LINE_WORDS], value: u16) -> Slots<16> {
        use std::arch::x86_64::{
            _mm_and_si128, _mm_cmpeq_epi16, _mm_cvtsi128_si64, _mm_or_si128, _mm_set_epi64x,
            _mm_set1_epi16, _mm_setzero_si128, _mm_unpackhi_epi64,
        };
        // SAFETY: every x86-64 CPU has SSE2, and these intrinsics touch only registers.
        unsafe {
            let (value, mut slots) = (_mm_set1_epi16(value as i16), _mm_setzero_si128());
            for (pair, &[low, high]) in line.as_chunks().0.iter().enumerate() {
                let bits = Slots::<16>::TOP >> (2 * pair);
                let bits = _mm_set_epi64x((bits >> 1) as i64, bits as i64);
                let equal = _mm_cmpeq_epi16(_mm_set_epi64x(high as i64, low as i64), value);
                slots = _mm_or_si128(slots, _mm_and_si128(equal, bits));
            }
            Slots(_mm_cvtsi128_si64(_mm_or_si128(slots, _mm_unpackhi_epi64(slots, slots))) as u64)
        }
    }
}

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
impl Match for super::Native {
    #[inline(always)]
    fn holding(self, line: [u64; LINE_WORDS], value: u16) -> Slots<16> {
        use std::arch::aarch64::{
            vandq_u16, vceqq_u16, vcombine_u16, vcreate_u16, vdupq_n_u16, vgetq_lane_u64,
            vorrq_u16, vreinterpretq_u64_u16,
        };
        // SAFETY: `self` proves NEON, and these intrinsics touch only registers.
        unsafe {
            let vector = |low, high| vcombine_u16(vcreate_u16(low), vcreate_u16(high));
            let (value, mut slots) = (vdupq_n_u16(value), vdupq_n_u16(0));
            for (pair, &[low, high]) in line.as_chunks().0.iter().enumerate() {
                let bits = Slots::<16>::TOP >> (2 * pair);
                let equal = vceqq_u16(vector(low, high), value);
                slots = vorrq_u16(slots, vandq_u16(equal, vector(bits, bits >> 1)));
            }
            let halves = vreinterpretq_u64_u16(slots);
            Slots(vgetq_lane_u64::<0>(halves) | vgetq_lane_u64::<1>(halves))
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::{Match, Portable, Simd, Slots};
    use crate::simd::Native;

    fn matches_a_slot_by_slot_search<const BITS: u32>(simd: impl Match) {
        let (mut rng, largest) = (fastrand::Rng::with_seed(1), Slots::<BITS>::LARGEST);
        // The values at which carries and borrows cross from one slot to the next.
        let values = [0, 1, 2, largest / 2, largest / 2 + 1, largest];
        let shifts = || (0..64 / BITS).map(|slot| slot * BITS);
        for _ in 0..2_000 {
            let mut pick = || values[rng.usize(..values.len())];
            let (old, new) = (pick(), pick());
            let line = [(); 8].map(|()| shifts().map(|shift| pick() << shift).sum::<u64>());
            let hits = |word: u64| shifts().filter(move |shift| word >> shift & largest == old);

            let slots = Slots::<BITS>::holding(simd, line, old);
            assert_eq!(
                slots.count() as usize,
                line.into_iter().flat_map(hits).count()
            );
            assert_eq!(
                slots.first_word(),
                line.iter().position(|&word| hits(word).count() > 0)
            );
            let replaced = |shift: u32| line[0] & !(largest << shift) | new << shift;
            assert_eq!(
                Slots::<BITS>::replace(line[0], old, new),
                hits(line[0]).next().map(replaced)
            );
        }
    }

    #[test]
    fn every_width_and_backend_matches_a_slot_by_slot_search() {
        matches_a_slot_by_slot_search::<10>(Portable);
        matches_a_slot_by_slot_search::<12>(Portable);
        matches_a_slot_by_slot_search::<16>(Portable);
        matches_a_slot_by_slot_search::<21>(Portable);
        matches_a_slot_by_slot_search::<32>(Portable);
        matches_a_slot_by_slot_search::<64>(Portable);
        if let Some(simd) = Native::detect() {
            matches_a_slot_by_slot_search::<16>(simd);
        }
    }
}
