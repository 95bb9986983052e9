//! Intrinsics would need `#[target_feature]`, which does not inline into a default build, and the
//! call would nearly double a single probe. `asm!` inlines anywhere. It uses 128-bit registers
//! only, so it mixes with SSE code without `vzeroupper`, and it is not marked `pure`, so the
//! compiler cannot hoist it above the check of the CPU.

use std::arch::asm;
use std::arch::x86_64::{__m128i, _MM_HINT_T0, _mm_or_si128, _mm_prefetch};
use std::mem::transmute;

use super::{Backend, Simd};

#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

#[inline(always)]
fn vector(words: [u64; 2]) -> __m128i {
    // SAFETY: both types are 16 bytes, and every bit pattern is valid in each.
    unsafe { transmute(words) }
}

impl Avx2 {
    #[inline(always)]
    fn pattern<const LANE: u32>(self, picks: u64) -> __m128i {
        let mut pattern = vector([picks, 0]);
        if LANE == 16 {
            // There is no 16-bit variable shift, so each byte of a lane looks its bit up in a
            // table: the low byte by the pick, and the high byte by the pick XOR 8.
            // SAFETY: `self` proves AVX2, and the block touches only its operands.
            unsafe {
                asm!(
                    "vpunpcklbw {x}, {x}, {x}",
                    "vpand {x}, {x}, {nibbles}",
                    "vpxor {x}, {x}, {high_byte}",
                    "vpshufb {x}, {table}, {x}",
                    x = inout(xmm_reg) pattern,
                    nibbles = in(xmm_reg) vector([0x0f0f_0f0f_0f0f_0f0f; 2]),
                    high_byte = in(xmm_reg) vector([0x0800_0800_0800_0800; 2]),
                    table = in(xmm_reg) vector([0x8040_2010_0804_0201, 0]),
                    options(nomem, nostack, preserves_flags),
                );
            }
        } else {
            // SAFETY: as above.
            unsafe {
                asm!(
                    "vpmovzxbd {x}, {x}",
                    "vpand {x}, {x}, {five_bits}",
                    "vpsllvd {x}, {ones}, {x}",
                    x = inout(xmm_reg) pattern,
                    five_bits = in(xmm_reg) vector([0x1f_0000_001f; 2]),
                    ones = in(xmm_reg) vector([0x1_0000_0001; 2]),
                    options(nomem, nostack, preserves_flags),
                );
            }
        }
        pattern
    }
}

impl Simd for Avx2 {
    const BACKEND: Backend = Backend::Avx2;

    fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }

    #[inline(always)]
    fn masks<const LANE: u32>(self, picks: u64) -> [u64; 2] {
        // SAFETY: both types are 16 bytes, and every bit pattern is valid in each.
        unsafe { transmute(self.pattern::<LANE>(picks)) }
    }

    #[inline(always)]
    fn covers<const LANE: u32>(self, pairs: impl Iterator<Item = (u64, [u64; 2])>) -> bool {
        // SAFETY: `self` proves AVX2, and the blocks and intrinsics touch only registers.
        unsafe {
            let mut lacking = vector([0; 2]);
            for (picks, words) in pairs {
                let lacking_here: __m128i;
                // As floats, the atomic loads go straight into vector registers.
                asm!(
                    "vpunpcklqdq {out}, {low}, {high}",
                    "vpandn {out}, {out}, {pattern}",
                    out = out(xmm_reg) lacking_here,
                    low = in(xmm_reg) f64::from_bits(words[0]),
                    high = in(xmm_reg) f64::from_bits(words[1]),
                    pattern = in(xmm_reg) self.pattern::<LANE>(picks),
                    options(nomem, nostack, preserves_flags),
                );
                lacking = _mm_or_si128(lacking, lacking_here);
            }
            let complete_words: u32;
            asm!(
                "vpcmpeqq {lacking}, {lacking}, {zero}",
                "vmovmskpd {complete:e}, {lacking}",
                lacking = inout(xmm_reg) lacking => _,
                zero = in(xmm_reg) vector([0; 2]),
                complete = lateout(reg) complete_words,
                options(nomem, nostack, preserves_flags),
            );
            // The same as `== 0b11`, but it leaves the answer in the carry flag.
            complete_words > 0b10
        }
    }

    #[inline(always)]
    fn accelerate<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn with_features<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` proves these features.
        unsafe { with_features(work) }
    }

    #[inline(always)]
    fn prefetch<T>(target: &T) {
        // SAFETY: every x86-64 CPU has SSE, and a prefetch reads nothing that the program sees.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(target).cast()) }
    }
}
