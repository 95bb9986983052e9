use super::{Backend, Simd};

/// The definition that the other backends must match.
#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Simd for Portable {
    const BACKEND: Backend = Backend::Portable;

    fn detect() -> Option<Self> {
        Some(Self)
    }

    #[inline(always)]
    fn masks<const LANE: u32>(self, picks: u64) -> [u64; 2] {
        let mut masks = [0; 2];
        for lane in 0..128 / LANE {
            let bit = lane * LANE % 64 + (picks >> (8 * lane)) as u32 % LANE;
            masks[(lane * LANE / 64) as usize] |= 1 << bit;
        }
        masks
    }
}
