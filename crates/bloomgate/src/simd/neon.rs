use std::arch::aarch64::{
    uint64x2_t, vand_u8, vcreate_u8, vdup_n_u8, vdupq_n_u16, vdupq_n_u32, vget_low_u16,
    vgetq_lane_u64, vmovl_u8, vmovl_u16, vreinterpretq_s16_u16, vreinterpretq_s32_u32,
    vreinterpretq_u64_u16, vreinterpretq_u64_u32, vshlq_u16, vshlq_u32,
};
use std::arch::{asm, is_aarch64_feature_detected};

use super::{Backend, Simd};

#[derive(Clone, Copy)]
pub(crate) struct Neon(());

impl Simd for Neon {
    const BACKEND: Backend = Backend::Neon;

    fn detect() -> Option<Self> {
        is_aarch64_feature_detected!("neon").then_some(Self(()))
    }

    #[inline(always)]
    fn masks<const LANE: u32>(self, picks: u64) -> [u64; 2] {
        // SAFETY: `self` proves NEON, and these intrinsics touch only registers.
        unsafe {
            let shifts = vmovl_u8(vand_u8(vcreate_u8(picks), vdup_n_u8(LANE as u8 - 1)));
            let pattern: uint64x2_t = if LANE == 16 {
                vreinterpretq_u64_u16(vshlq_u16(vdupq_n_u16(1), vreinterpretq_s16_u16(shifts)))
            } else {
                let shifts = vreinterpretq_s32_u32(vmovl_u16(vget_low_u16(shifts)));
                vreinterpretq_u64_u32(vshlq_u32(vdupq_n_u32(1), shifts))
            };
            [vgetq_lane_u64::<0>(pattern), vgetq_lane_u64::<1>(pattern)]
        }
    }

    #[inline(always)]
    fn prefetch<T>(target: &T) {
        // SAFETY: every AArch64 CPU has `prfm`, and it reads nothing that the program sees.
        unsafe {
            asm!(
                "prfm pldl1keep, [{address}]",
                address = in(reg) std::ptr::from_ref(target),
                options(readonly, nostack, preserves_flags),
            );
        }
    }
}
