//! The memory's limit: one prefetched load per key, on huge pages, with almost no arithmetic.

use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;

pub struct Floor {
    map: MmapMut,
    lines: usize,
}

impl Floor {
    pub fn new(bytes: usize) -> Self {
        let mut map = MmapMut::map_anon(bytes + HUGE_PAGE).expect("memory for the floor");
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        map.fill(1);
        Self {
            map,
            lines: bytes / 64,
        }
    }

    /// Loads one byte per key, each prefetched `distance` keys ahead. The keys must be random.
    #[inline(never)]
    pub fn load_each(&self, keys: &[u64], distance: usize) -> usize {
        let bytes = &self.map[self.map.as_ptr().align_offset(HUGE_PAGE)..];
        let byte = |key: u64| &bytes[((u128::from(key) * self.lines as u128) >> 64) as usize * 64];
        let ahead = keys[distance..].iter().chain(&keys[..distance]);
        ahead.zip(keys).fold(0, |sum, (&ahead, &key)| {
            prefetch(byte(ahead));
            sum + usize::from(*byte(key))
        })
    }
}

#[inline(always)]
fn prefetch(byte: &u8) {
    // SAFETY: every x86-64 CPU has SSE, and a prefetch reads nothing that the program sees.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(byte).cast());
    }
    // SAFETY: as above, for AArch64.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) byte, options(readonly, nostack));
    }
}
