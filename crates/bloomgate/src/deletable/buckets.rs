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

use super::sizing::Sizing;
use crate::mix::{GOLDEN, wide_mul};
use crate::simd::{Slots, prefetch};
use crate::sync::AtomicU64;
use crate::sync::Ordering::{self, Acquire, Relaxed, Release};
use crate::words::LINE_WORDS;

type Bucket = [AtomicU64; LINE_WORDS];

/// A table of `BITS`-bit fingerprints.
#[derive(Clone, Copy)]
pub(super) struct Buckets<'a, const BITS: u32> {
    buckets: &'a [Bucket],
    multiplier: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    left: usize,
    right: usize,
    /// Never 0, which marks a free slot.
    pub(super) fingerprint: u64,
}

pub(super) fn multiplier(sizing: &Sizing) -> u64 {
    crate::mix::scramble(crate::mix::scramble(sizing.salt) ^ sizing.words()) | 1
}

/// The words of a bucket, read in order.
#[inline(always)]
fn read(bucket: &Bucket, ordering: Ordering) -> [u64; LINE_WORDS] {
    std::array::from_fn(|word| bucket[word].load(ordering))
}

impl<'a, const BITS: u32> Buckets<'a, BITS> {
    #[inline(always)]
    pub(super) fn new(words: &'a [AtomicU64], multiplier: u64) -> Self {
        Self {
            buckets: words.as_chunks().0,
            multiplier,
        }
    }

    #[inline(always)]
    pub(super) fn place(self, hash: u64) -> Place {
        let pairs = self.buckets.len() as u64 / 2;
        let (left, rest) = wide_mul(hash.wrapping_mul(self.multiplier), pairs);
        let fingerprint = wide_mul(rest, Slots::<BITS>::LARGEST).0 + 1;
        let right = left + wide_mul(fingerprint.wrapping_mul(GOLDEN), pairs).0;
        Place {
            left: left as usize,
            right: std::hint::select_unpredictable(right < pairs, right + pairs, right) as usize,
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

    #[inline(always)]
    pub(super) fn contains(self, place: Place) -> bool {
        let [left, right] = self.pair(place);
        // Acquire pairs with the Release in `remove`, and keeps the loads in order.
        let holds = |bucket| Slots::<BITS>::any(read(bucket, Acquire), place.fingerprint);
        holds(left) | holds(right)
    }

    /// Adds a copy to the emptier bucket, and returns whether there was room. Ties go left, which
    /// evens buckets out better than a fair choice does.
    #[inline(always)]
    pub(super) fn insert(self, place: Place) -> bool {
        let [left, right] = self.pair(place);
        loop {
            let in_left = Slots::<BITS>::holding(read(left, Relaxed), 0);
            let in_right = Slots::<BITS>::holding(read(right, Relaxed), 0);
            let (bucket, free) = std::hint::select_unpredictable(
                in_left.count() >= in_right.count(),
                (left, in_left),
                (right, in_right),
            );
            let Some((word, shift)) = free.any_slot() else {
                return false;
            };
            let fill = |old: u64| {
                let still_free = old >> shift & Slots::<BITS>::LARGEST == 0;
                still_free.then_some(old | place.fingerprint << shift)
            };
            if bucket[word].fetch_update(Relaxed, Relaxed, fill).is_ok() {
                return true;
            }
        }
    }

    /// Takes the first copy, and returns whether there was one.
    #[inline(always)]
    pub(super) fn remove(self, place: Place) -> bool {
        let take = |old| {
            let shift = Slots::<BITS>::in_word(old, place.fingerprint)?;
            Some(old ^ place.fingerprint << shift)
        };
        let mut words = self.pair(place).into_iter().flatten();
        // Release pairs with the Acquire of every scan: here, in `contains` and in a save.
        words.any(|word| word.fetch_update(Release, Acquire, take).is_ok())
    }

    pub(super) fn free_slots(self) -> u64 {
        let free = |bucket| Slots::<BITS>::holding(read(bucket, Relaxed), 0).count();
        self.buckets.iter().map(free).map(u64::from).sum()
    }
}
