//! Fingerprints in two-choice buckets. Where a key goes is part of the stored format.
//!
//! A bucket is a cache line, and a key has one in each half of the table. Nothing is ever moved.
//! The right bucket follows from the left one and the fingerprint, so keys that share a fingerprint
//! and one bucket share both, and their copies stand in for each other.
//!
//! # Why no key is missed
//!
//! A scan could miss such a key if one copy appeared behind it while the one ahead was removed. So
//! queries, removals and saves all read words in the order of the table, and a removal takes the
//! first copy that it meets.
//!
//! Think of each stored key as owning one copy. A removal that takes another key's copy has not yet
//! passed its own, and hands that over. So a key's copy only ever moves forward, away from a scan.
//! A scan that finds a copy gone has read the removal's write with Acquire, and so also sees the
//! copy that was handed over.

use std::hint::select_unpredictable;

use crate::mix::{GOLDEN, wide_mul};
use crate::simd::{Match, Matches, Slots, prefetch};
use crate::sync::AtomicU64;
use crate::sync::Ordering::{Acquire, Relaxed, Release};
use crate::words::LINE_WORDS;

type Bucket = [AtomicU64; LINE_WORDS];

/// What a slot holds while it is free.
const FREE: u64 = 0;

/// A table of `BITS`-bit fingerprints.
#[derive(Clone, Copy)]
pub(super) struct Buckets<'a, S, const BITS: u32> {
    buckets: &'a [Bucket],
    multiplier: u64,
    simd: S,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    left: usize,
    right: usize,
    /// Never [`FREE`].
    pub(super) fingerprint: u64,
}

impl<'a, S: Match, const BITS: u32> Buckets<'a, S, BITS> {
    #[inline(always)]
    pub(super) fn new(words: &'a [AtomicU64], multiplier: u64, simd: S) -> Self {
        Self {
            buckets: words.as_chunks().0,
            multiplier,
            simd,
        }
    }

    /// See [`Simd::accelerate`](crate::simd::Simd::accelerate).
    #[inline(always)]
    pub(super) fn accelerate<R>(self, work: impl FnOnce() -> R) -> R {
        self.simd.accelerate(work)
    }

    #[inline(always)]
    pub(super) fn place(self, hash: u64) -> Place {
        let pairs = self.buckets.len() as u64 / 2;
        let (left, rest) = wide_mul(hash.wrapping_mul(self.multiplier), pairs);
        let fingerprint = wide_mul(rest, Slots::<BITS>::LARGEST).0 + 1;
        let right = left + wide_mul(fingerprint.wrapping_mul(GOLDEN), pairs).0;
        Place {
            left: left as usize,
            right: select_unpredictable(right < pairs, right + pairs, right) as usize,
            fingerprint,
        }
    }

    #[inline(always)]
    fn pair(self, place: Place) -> [&'a Bucket; 2] {
        [&self.buckets[place.left], &self.buckets[place.right]]
    }

    #[inline(always)]
    pub(super) fn prefetch(self, place: Place) {
        self.pair(place).into_iter().for_each(prefetch);
    }

    /// Reads a bucket's words in order, for the slots that hold `value`.
    #[inline(always)]
    fn scan(self, bucket: &Bucket, value: u64) -> Matches {
        // Acquire pairs with the Release in `replace`, and keeps the loads in order.
        let words = std::array::from_fn(|word| bucket[word].load(Acquire));
        Slots::<BITS>::matches(self.simd, words, value)
    }

    #[inline(always)]
    pub(super) fn contains(self, place: Place) -> bool {
        let [left, right] = self.pair(place);
        self.scan(left, place.fingerprint).any | self.scan(right, place.fingerprint).any
    }

    /// Adds a copy to the emptier bucket, and returns whether there was room. Ties go left, which
    /// evens buckets out better than a fair choice does.
    #[inline(always)]
    pub(super) fn insert(self, place: Place) -> bool {
        let emptier = |left: Matches, right: Matches| left.count >= right.count;
        self.replace(place, FREE, place.fingerprint, emptier)
    }

    /// Takes the first copy, and returns whether there was one.
    #[inline(always)]
    pub(super) fn remove(self, place: Place) -> bool {
        self.replace(place, place.fingerprint, FREE, |left, _| left.any)
    }

    /// Turns the first `old` of one bucket into `new`, and returns whether there was one.
    /// `use_left` chooses the bucket, given where each holds `old`.
    #[inline(always)]
    fn replace(
        self,
        place: Place,
        old: u64,
        new: u64,
        use_left: impl Fn(Matches, Matches) -> bool,
    ) -> bool {
        let [left, right] = self.pair(place);
        loop {
            let (in_left, in_right) = (self.scan(left, old), self.scan(right, old));
            let use_left = use_left(in_left, in_right);
            let bucket = select_unpredictable(use_left, left, right);
            let first = select_unpredictable(use_left, in_left.first_word, in_right.first_word);
            let Some(word) = bucket.get(first) else {
                return false;
            };
            let change = |word| Slots::<BITS>::replace(word, old, new);
            // Release pairs with the Acquire in `scan` and in a save. If another thread was first,
            // the next scan reads that write or a later one.
            if word.fetch_update(Release, Relaxed, change).is_ok() {
                return true;
            }
        }
    }

    #[inline(always)]
    pub(super) fn free_slots(self) -> u64 {
        let free = |bucket| u64::from(self.scan(bucket, FREE).count);
        self.buckets.iter().map(free).sum()
    }
}
