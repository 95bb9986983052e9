//! Setting a key's bits.

use super::Probe;
use crate::sync::AtomicU64;
use crate::sync::Ordering::{Acquire, Relaxed, Release};

/// How an insert writes, which depends on who else may be writing.
pub(crate) trait Access {
    /// Sets the key's bits, and returns whether the key is certainly new.
    fn insert<'a, P: Probe<'a, AtomicU64>>(probe: P, place: P::Place) -> bool;
}

/// Other threads may read and write.
pub(crate) struct Shared;

impl Access for Shared {
    /// A key that is already there is only read, and dirties no line.
    ///
    /// Only the OR on the last incomplete word decides. Of two threads that race on one key with
    /// the same last word, one OR finds it complete. If one thread stops at an earlier word, it saw
    /// the other's last word complete. Had the other's OR done that, the other's earlier ORs are
    /// visible too, and this thread's OR changes nothing.
    #[inline(always)]
    fn insert<'a, P: Probe<'a, AtomicU64>>(probe: P, place: P::Place) -> bool {
        // Acquire pairs with the Release of a racing insert's OR, below.
        let Some(writes) = probe.writes(place, |word| word.load(Acquire)) else {
            return false;
        };
        // Release pairs with the Acquire of a racing insert's load, above.
        writes.fold(false, |_, (word, mask)| {
            word.fetch_or(mask, Release) & mask != mask
        })
    }
}

/// The caller holds `&mut`, so plain loads and stores do, without the cost of a lock prefix.
pub(crate) struct Exclusive;

impl Access for Exclusive {
    #[inline(always)]
    fn insert<'a, P: Probe<'a, AtomicU64>>(probe: P, place: P::Place) -> bool {
        probe.bits(place).fold(false, |new, (word, mask)| {
            let old = word.load(Relaxed);
            word.store(old | mask, Relaxed);
            new | (old & mask != mask)
        })
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::{Access, AtomicU64, Probe};
    use crate::words::Word;
    use crate::{Filter, KeyKind, Layout};

    /// Answers whether [`Shared`](super::Shared) would write.
    struct WouldWrite;

    impl Access for WouldWrite {
        fn insert<'a, P: Probe<'a, AtomicU64>>(probe: P, place: P::Place) -> bool {
            probe.writes(place, Word::read).is_some()
        }
    }

    #[test]
    fn inserting_a_present_key_writes_nothing() {
        for (layout, capacity) in [
            (Layout::Blocked, 100),
            (Layout::Classic, 100),
            (Layout::Classic, 1 << 20),
        ] {
            let filter = Filter::<u64>::builder()
                .layout(layout)
                .capacity(capacity)
                .build()
                .unwrap();
            let would_write = || {
                filter
                    .raw()
                    .view()
                    .insert::<WouldWrite>(u64::hash(&7, filter.seed()))
            };
            assert!(would_write() && filter.insert(&7) && !would_write());
        }
    }
}
