//! Compares every fingerprint of a cache line at once.

use crate::words::LINE_WORDS;

/// Some of a line's slots. Each word is cut into slots of `BITS` bits, from its low end.
///
/// The top bit of a slot stands for that slot in the line's first word, the bit below it for that
/// slot in the second word, and so on.
#[derive(Clone, Copy)]
pub(crate) struct Slots<const BITS: u32>(u64);

impl<const BITS: u32> Slots<BITS> {
    /// The largest value of a slot.
    pub(crate) const LARGEST: u64 = u64::MAX >> (64 - BITS);

    /// The lowest bit of each slot.
    const LOW: u64 = (u64::MAX >> (64 % BITS)) / Self::LARGEST;

    /// The top bit of each slot.
    const TOP: u64 = Self::LOW << (BITS - 1);

    /// The top bit of each of the word's slots that holds `value`.
    #[inline(always)]
    fn equal(word: u64, value: u64) -> u64 {
        let (differences, below_top) = (word ^ (value * Self::LOW), Self::TOP - Self::LOW);
        !(((differences & below_top) + below_top) | differences) & Self::TOP
    }

    /// Whether any slot holds `value`.
    #[inline(always)]
    pub(crate) fn any(line: [u64; LINE_WORDS], value: u64) -> bool {
        // A borrow can mark a wrong slot, but only above a right one.
        let mark = |differences: u64| differences.wrapping_sub(Self::LOW) & !differences;
        let marks = line.map(|word| mark(word ^ (value * Self::LOW)));
        marks.into_iter().fold(0, |all, marks| all | marks) & Self::TOP != 0
    }

    /// The slots that hold `value`.
    #[inline(always)]
    pub(crate) fn holding(line: [u64; LINE_WORDS], value: u64) -> Self {
        let mut slots = 0;
        for (index, word) in line.into_iter().enumerate() {
            slots |= Self::equal(word, value) >> index;
        }
        Self(slots)
    }

    /// The shift of a slot of this word that holds `value`.
    #[inline(always)]
    pub(crate) fn in_word(word: u64, value: u64) -> Option<u32> {
        Some(Self(Self::equal(word, value)).any_slot()?.1)
    }

    #[inline(always)]
    pub(crate) fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// The word and the shift of one of these slots.
    #[inline(always)]
    pub(crate) fn any_slot(self) -> Option<(usize, u32)> {
        let bit = self.0.checked_ilog2()?;
        let word = (BITS - 1 - bit % BITS) as usize % LINE_WORDS;
        Some((word, bit / BITS * BITS))
    }
}
