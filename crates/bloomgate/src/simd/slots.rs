//! Compares every fingerprint of a cache line at once.

use super::{Portable, Simd};
use crate::words::LINE_WORDS;

/// The slots of a line that hold some value. The compiler drops what the caller does not read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Matches {
    pub(crate) any: bool,
    pub(crate) count: u32,
    /// The first word with a match, or [`LINE_WORDS`] if there is none.
    pub(crate) first_word: usize,
}

/// Searches 16-bit slots, which vector instructions can do in fewer steps.
pub(crate) trait Match: Simd {
    #[inline(always)]
    fn matches(self, line: [u64; LINE_WORDS], value: u16) -> Matches {
        Slots::<16>::word_by_word(line, value.into())
    }
}

impl Match for Portable {}

/// Words cut into slots of `BITS` bits, from the low end.
pub(crate) struct Slots<const BITS: u32>;

impl<const BITS: u32> Slots<BITS> {
    /// The largest value of a slot.
    pub(crate) const LARGEST: u64 = u64::MAX >> (64 - BITS);

    /// The lowest bit of each slot.
    const LOW: u64 = (u64::MAX >> (64 % BITS)) / Self::LARGEST;

    /// The top bit of each slot.
    const TOP: u64 = Self::LOW << (BITS - 1);

    #[inline(always)]
    pub(crate) fn matches(simd: impl Match, line: [u64; LINE_WORDS], value: u64) -> Matches {
        match BITS {
            16 => simd.matches(line, value as u16),
            _ => Self::word_by_word(line, value),
        }
    }

    #[inline(always)]
    fn word_by_word(line: [u64; LINE_WORDS], value: u64) -> Matches {
        // A slot's top bit stands for the first word, the bit below it for the second, and so on.
        let mut found = 0;
        for (index, word) in line.into_iter().enumerate() {
            found |= Self::equal(word, value) >> index;
        }
        let words = (0..64 / BITS).fold(0, |all, slot| all | found >> (slot * BITS));
        Matches {
            any: found != 0,
            count: found.count_ones(),
            first_word: ((words >> (BITS - LINE_WORDS as u32)) as u8).leading_zeros() as usize,
        }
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
}

#[cfg(target_arch = "x86_64")]
impl Match for super::Native {
    #[inline(always)]
    fn matches(self, line: [u64; LINE_WORDS], value: u16) -> Matches {
        use std::arch::asm;
        use std::arch::x86_64::{__m128i, _mm_movemask_epi8, _mm_packs_epi16, _mm_set1_epi16};

        let compare = |pair: usize| {
            let equal: __m128i;
            // As a float, a word goes from its atomic load straight into a vector register.
            // SAFETY: `self` proves AVX2, and the block touches only its operands.
            unsafe {
                asm!(
                    "vpunpcklqdq {words}, {low}, {high}",
                    "vpcmpeqw {words}, {words}, {value}",
                    words = out(xmm_reg) equal,
                    low = in(xmm_reg) f64::from_bits(line[2 * pair]),
                    high = in(xmm_reg) f64::from_bits(line[2 * pair + 1]),
                    value = in(xmm_reg) _mm_set1_epi16(value as i16),
                    options(nomem, nostack, preserves_flags),
                );
            }
            equal
        };
        // SAFETY: every x86-64 CPU has SSE2, and these intrinsics touch only registers.
        let bits = |low, high| unsafe { _mm_movemask_epi8(_mm_packs_epi16(low, high)) as u32 };
        // One bit per slot, in order.
        let found = bits(compare(0), compare(1)) | bits(compare(2), compare(3)) << 16;
        let count: u32;
        // SAFETY: `self` proves POPCNT, and the block touches only its operands and the flags. It
        // cannot be hoisted above the check of the CPU, since its input cannot.
        unsafe {
            asm!("popcnt {:e}, {:e}", lateout(reg) count, in(reg) found, options(pure, nomem, nostack));
        }
        Matches {
            any: found != 0,
            count,
            first_word: found.trailing_zeros() as usize / 4,
        }
    }
}

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
impl Match for super::Native {
    #[inline(always)]
    fn matches(self, line: [u64; LINE_WORDS], value: u16) -> Matches {
        use std::arch::aarch64::{
            vceqq_u16, vcombine_u8, vcombine_u16, vcreate_u16, vdupq_n_u16, vget_lane_u64,
            vmovn_u16, vreinterpret_u64_u8, vreinterpretq_u16_u8, vshrn_n_u16,
        };

        // Four bits per slot, in order, for the half of the line that starts at word `first`.
        // SAFETY: `self` proves NEON, and these intrinsics touch only registers.
        let half = |first: usize| unsafe {
            let [low, high] = [first, first + 2].map(|at| {
                let words = vcombine_u16(vcreate_u16(line[at]), vcreate_u16(line[at + 1]));
                vmovn_u16(vceqq_u16(words, vdupq_n_u16(value)))
            });
            let nibbles = vshrn_n_u16::<4>(vreinterpretq_u16_u8(vcombine_u8(low, high)));
            vget_lane_u64::<0>(vreinterpret_u64_u8(nibbles))
        };
        let found = u128::from(half(0)) | u128::from(half(4)) << 64;
        Matches {
            any: found != 0,
            count: found.count_ones() / 4,
            first_word: found.trailing_zeros() as usize / 16,
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::{Match, Matches, Portable, Simd, Slots};
    use crate::simd::Native;

    fn matches_a_slot_by_slot_search<const BITS: u32>(simd: impl Match) {
        let (mut rng, largest) = (fastrand::Rng::with_seed(1), Slots::<BITS>::LARGEST);
        // The values at which carries cross from one slot to the next, and one that as a whole word
        // is a signalling NaN.
        let values = [0, 1, largest / 2, largest / 2 + 1, largest - 15, largest];
        let shifts = || (0..64 / BITS).map(|slot| slot * BITS);
        for _ in 0..2_000 {
            let odds = rng.u32(1..40);
            let mut pick = |odds| match rng.u32(..odds) {
                0 => values[rng.usize(..values.len())],
                _ => 2,
            };
            let (old, new) = (pick(1), pick(1));
            let line = [(); 8].map(|()| shifts().map(|shift| pick(odds) << shift).sum::<u64>());
            let hits = |word: u64| shifts().filter(move |shift| word >> shift & largest == old);

            let first_word = line.iter().position(|&word| hits(word).count() > 0);
            let expected = Matches {
                any: first_word.is_some(),
                count: line.into_iter().flat_map(hits).count() as u32,
                first_word: first_word.unwrap_or(8),
            };
            assert_eq!(Slots::<BITS>::matches(simd, line, old), expected);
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
