//! Keys that must read as "maybe" whatever the filter says.

use crate::sync::AtomicU64;
use crate::sync::Ordering::{Acquire, Relaxed, Release};

/// Each pinned key adds this share, one in `SLOTS`, to the false-positive rate.
const SLOTS: usize = if cfg!(loom) { 1 } else { 1 << 13 };

/// A count of pins for each slot of the hash space.
#[derive(Default)]
pub(super) struct Pins(Box<[AtomicU64]>);

impl Pins {
    pub(super) fn allocate() -> Self {
        Self((0..SLOTS).map(|_| AtomicU64::new(0)).collect())
    }

    pub(super) fn pin(&self, hash: u64) {
        self.slot(hash).fetch_add(1, Relaxed);
    }

    pub(super) fn unpin(&self, hash: u64) {
        // Release pairs with `holds`: a reader who finds no pin sees the mark that took its place.
        self.slot(hash).fetch_sub(1, Release);
    }

    /// Ask this before the filter.
    #[inline(always)]
    pub(super) fn holds(&self, hash: u64) -> bool {
        // Acquire pairs with `unpin`.
        self.slot(hash).load(Acquire) != 0
    }

    pub(super) fn any(&self) -> bool {
        self.0.iter().any(|count| count.load(Relaxed) != 0)
    }

    pub(super) fn bytes(&self) -> u64 {
        size_of_val(&*self.0) as u64
    }

    #[inline(always)]
    fn slot(&self, hash: u64) -> &AtomicU64 {
        &self.0[hash as usize & (SLOTS - 1)]
    }
}
