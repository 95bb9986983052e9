//! Zeroed, cache-line-aligned atomic words.
#![allow(unsafe_code)]

use std::ops::Deref;

use crate::Error;
use crate::sync::{AtomicU64, Ordering::Relaxed};

/// Words in a 64-byte cache line.
pub(crate) const LINE_WORDS: usize = 8;

/// A word that a query can read: a live atomic, or little-endian bytes that nothing writes.
pub(crate) trait Word: Sync {
    fn read(&self) -> u64;
}

impl Word for AtomicU64 {
    /// Relaxed is enough: coherence alone shows a query every OR that happened before it.
    #[inline(always)]
    fn read(&self) -> u64 {
        self.load(Relaxed)
    }
}

impl Word for [u8; 8] {
    #[inline(always)]
    fn read(&self) -> u64 {
        u64::from_le_bytes(*self)
    }
}

/// Writes `words` into `bytes`, little-endian.
pub(crate) fn copy_out(words: &[AtomicU64], bytes: &mut [[u8; 8]]) {
    for (bytes, word) in bytes.iter_mut().zip(words) {
        *bytes = word.read().to_le_bytes();
    }
}

/// An owned run of words. Large ones sit on huge pages and go back to the system when dropped.
pub struct Words(memory::Memory);

impl Words {
    /// Zeroed words whose pages are all mapped, so that no page fault lands on a request.
    pub(crate) fn zeroed(len: u64) -> Result<Self, Error> {
        const SMALL_PAGE_WORDS: usize = 512;
        let words = Self::untouched(len)?;
        words
            .iter()
            .step_by(SMALL_PAGE_WORDS)
            .for_each(|word| word.store(0, Relaxed));
        Ok(words)
    }

    /// Zeroed words that take memory only as the caller fills them.
    pub(crate) fn untouched(len: u64) -> Result<Self, Error> {
        let memory = usize::try_from(len).ok().and_then(memory::Memory::new);
        memory.map(Self).ok_or(Error::OutOfMemory {
            bytes: len.saturating_mul(8),
        })
    }
}

impl Deref for Words {
    type Target = [AtomicU64];

    #[inline(always)]
    fn deref(&self) -> &[AtomicU64] {
        self.0.words()
    }
}

#[cfg(not(loom))]
mod memory {
    use std::ptr::NonNull;

    use memmap2::MmapMut;

    use super::AtomicU64;

    const LINE: usize = 64;
    const HUGE_PAGE: usize = 2 << 20;

    pub(super) struct Memory {
        words: NonNull<[AtomicU64]>,
        _owner: Owner,
    }

    enum Owner {
        Heap { _bytes: Vec<u8> },
        Map { _pages: MmapMut },
    }

    // SAFETY: `words` points into `_owner`, and is only used as a shared slice of atomics.
    unsafe impl Send for Memory {}
    // SAFETY: as for `Send`.
    unsafe impl Sync for Memory {}

    impl Memory {
        pub(super) fn new(len: usize) -> Option<Self> {
            let bytes = len.checked_mul(8)?;
            let (start, align, owner) = if bytes < HUGE_PAGE {
                let mut heap = Vec::new();
                heap.try_reserve_exact(bytes + LINE).ok()?;
                heap.resize(bytes + LINE, 0);
                (heap.as_mut_ptr(), LINE, Owner::Heap { _bytes: heap })
            } else {
                let mut map = MmapMut::map_anon(bytes.checked_add(HUGE_PAGE)?).ok()?;
                // Without huge pages the filter is only slower, so a refusal is no error.
                #[cfg(target_os = "linux")]
                let _ = map.advise_range(
                    memmap2::Advice::HugePage,
                    padding(map.as_ptr(), HUGE_PAGE),
                    bytes,
                );
                (map.as_mut_ptr(), HUGE_PAGE, Owner::Map { _pages: map })
            };
            let first = NonNull::new(start.wrapping_add(padding(start, align)).cast())?;
            Some(Self {
                words: NonNull::slice_from_raw_parts(first, len),
                _owner: owner,
            })
        }

        #[inline(always)]
        pub(super) fn words(&self) -> &[AtomicU64] {
            // SAFETY: `new` took an aligned, zeroed range inside the owner's allocation, which
            // does not move, lives as long as `self`, and is reached in no other way.
            unsafe { self.words.as_ref() }
        }
    }

    fn padding(start: *const u8, align: usize) -> usize {
        start.addr().wrapping_neg() % align
    }
}

/// loom's atomics are objects, which zeroed memory cannot stand in for.
#[cfg(loom)]
mod memory {
    use super::AtomicU64;

    pub(super) struct Memory(Vec<AtomicU64>);

    impl Memory {
        pub(super) fn new(len: usize) -> Option<Self> {
            Some(Self((0..len).map(|_| AtomicU64::new(0)).collect()))
        }

        pub(super) fn words(&self) -> &[AtomicU64] {
            &self.0
        }
    }
}
