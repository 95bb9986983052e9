//! The blocked layout's probe: one cache line per key.
#![allow(unsafe_code)]

use std::array;

use super::Probe;
use super::line::Place;
use crate::simd::{Simd, prefetch};
use crate::words::Word;

pub(super) struct Blocked<'a, W, S, const WORDS: usize, const LANE: u32> {
    words: &'a [W],
    multiplier: u64,
    simd: S,
}

impl<'a, W: Word, S: Simd, const WORDS: usize, const LANE: u32> Blocked<'a, W, S, WORDS, LANE> {
    /// # Safety
    ///
    /// `words` must be one or more whole lines, and the probe must be given no `Place` but its own.
    #[inline(always)]
    pub(super) unsafe fn new(words: &'a [W], multiplier: u64, simd: S) -> Self {
        Self {
            words,
            multiplier,
            simd,
        }
    }

    #[inline(always)]
    fn word(self, place: Place<WORDS, LANE>, group: usize) -> &'a W {
        // SAFETY: for `group < WORDS` the index is in the line of a word below `words.len()`, and
        // that line is whole by the contract of `new`.
        unsafe { self.words.get_unchecked(place.word(group) as usize) }
    }

    #[inline(always)]
    fn words_and_masks(self, place: Place<WORDS, LANE>) -> [(&'a W, u64); WORDS] {
        let masks = place.masks(self.simd);
        array::from_fn(|group| (self.word(place, group), masks[group]))
    }
}

impl<'a, W: Word, S: Simd, const WORDS: usize, const LANE: u32> Probe<'a, W>
    for Blocked<'a, W, S, WORDS, LANE>
{
    type Place = Place<WORDS, LANE>;

    #[inline(always)]
    fn place(self, hash: u64) -> Self::Place {
        Place::new(hash, self.multiplier, self.words.len() as u64)
    }

    #[inline(always)]
    fn prefetch(self, place: Self::Place) {
        prefetch(self.word(place, 0));
    }

    #[inline(always)]
    fn contains(self, place: Self::Place) -> bool {
        self.simd.covers::<LANE>((0..WORDS / 2).map(
            #[inline(always)]
            |pair| {
                let read = |group| self.word(place, group).read();
                (place.picks(pair), [read(2 * pair), read(2 * pair + 1)])
            },
        ))
    }

    #[inline(always)]
    fn bits(self, place: Self::Place) -> impl Iterator<Item = (&'a W, u64)> {
        let bits = self.words_and_masks(place);
        (0..WORDS).map(move |group| bits[group])
    }

    #[inline(always)]
    fn writes(
        self,
        place: Self::Place,
        read: impl Fn(&W) -> u64,
    ) -> Option<impl Iterator<Item = (&'a W, u64)>> {
        let bits = self.words_and_masks(place);
        let lacking: [u64; WORDS] = array::from_fn(|group| bits[group].1 & !read(bits[group].0));
        let incomplete = (0..WORDS).filter(move |&group| lacking[group] != 0);
        let writes = incomplete.map(move |group| bits[group]);
        (lacking.iter().fold(0, |any, bits| any | bits) != 0).then_some(writes)
    }

    #[inline(always)]
    fn accelerate<R>(self, work: impl FnOnce() -> R) -> R {
        self.simd.accelerate(work)
    }
}

impl<W, S: Copy, const WORDS: usize, const LANE: u32> Copy for Blocked<'_, W, S, WORDS, LANE> {}

impl<W, S: Copy, const WORDS: usize, const LANE: u32> Clone for Blocked<'_, W, S, WORDS, LANE> {
    fn clone(&self) -> Self {
        *self
    }
}
