//! Where the blocked layout puts a key. This is part of the stored format.
//!
//! A line's eight words form `WORDS` equal groups. A key takes one word from each group, and one
//! bit in each `LANE`-bit lane of those words.

use crate::Plan;
use crate::mix::{ROOT_3, fold, wide_mul};
use crate::plan::{Geometry, Shape};
use crate::simd::{Portable, Simd};
use crate::words::LINE_WORDS;

#[derive(Clone, Copy, Default)]
pub(super) struct Place<const WORDS: usize, const LANE: u32> {
    hash: u64,
    /// Any word of the table, which fixes the line.
    first: u64,
    /// Three bits that choose the key's other words within their groups.
    choices: u64,
}

impl<const WORDS: usize, const LANE: u32> Place<WORDS, LANE> {
    /// What to XOR `first` with, by group and by `choices`. Each group takes bits of its own, from
    /// the top down. A lookup is fewer instructions than the arithmetic.
    const OFFSETS: [[u64; 8]; WORDS] = {
        let group_words = LINE_WORDS / WORDS;
        let mut offsets = [[0; 8]; WORDS];
        let mut index = 8;
        while index < 8 * WORDS {
            let (group, choices) = (index / 8, index % 8);
            let choice = (choices >> (3 - group_words.ilog2() as usize * group)) % group_words;
            offsets[group][choices] = (group * group_words + choice) as u64;
            index += 1;
        }
        offsets
    };

    #[inline(always)]
    pub(super) fn new(hash: u64, multiplier: u64, table_words: u64) -> Self {
        // The multiplier makes the line independent of the hash bits that pick the masks.
        let (first, fraction) = wide_mul(hash.wrapping_mul(multiplier), table_words);
        Self {
            hash,
            first,
            choices: fraction >> 61,
        }
    }

    /// The table index of the key's word in this group, counted from the group of `first`.
    #[inline(always)]
    pub(super) fn word(self, group: usize) -> u64 {
        match (group, WORDS) {
            (0, _) | (_, LINE_WORDS) => self.first ^ group as u64,
            _ => self.first ^ Self::OFFSETS[group][self.choices as usize % 8],
        }
    }

    /// The bit choices of groups `2 * pair` and `2 * pair + 1`, from hash bits of their own.
    #[inline(always)]
    pub(super) fn picks(self, pair: usize) -> u64 {
        let source = if pair < 2 {
            self.hash
        } else {
            fold(self.hash, ROOT_3)
        };
        source >> (pair % 2 * if LANE == 16 { 4 } else { 32 })
    }

    #[inline(always)]
    pub(super) fn masks(self, simd: impl Simd) -> [u64; WORDS] {
        let mut masks = [0; WORDS];
        for (pair, two) in masks.as_chunks_mut().0.iter_mut().enumerate() {
            *two = simd.masks::<LANE>(self.picks(pair));
        }
        masks
    }

    fn line(self) -> Line {
        let mut line = Line {
            index: self.first / LINE_WORDS as u64,
            masks: [0; LINE_WORDS],
        };
        for (group, mask) in self.masks(Portable).into_iter().enumerate() {
            line.masks[self.word(group) as usize % LINE_WORDS] = mask;
        }
        line
    }
}

/// A key's bits in a blocked table, for code that keeps the table elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    /// Which of the table's 64-byte lines holds the key.
    pub index: u64,
    /// The bits to set or test in each of the line's words, which are stored little-endian.
    pub masks: [u64; LINE_WORDS],
}

impl Line {
    /// The line of this hash, or `None` if the plan is of the classic layout.
    pub fn of(plan: &Plan, hash: u64) -> Option<Self> {
        let Shape::Blocked(geometry) = plan.shape() else {
            return None;
        };
        let (multiplier, words) = (plan.multiplier(), plan.words());
        Some(match geometry {
            Geometry::TwoBy32 => Place::<2, 32>::new(hash, multiplier, words).line(),
            Geometry::TwoBy16 => Place::<2, 16>::new(hash, multiplier, words).line(),
            Geometry::FourBy32 => Place::<4, 32>::new(hash, multiplier, words).line(),
            Geometry::FourBy16 => Place::<4, 16>::new(hash, multiplier, words).line(),
            Geometry::EightBy32 => Place::<8, 32>::new(hash, multiplier, words).line(),
        })
    }
}
