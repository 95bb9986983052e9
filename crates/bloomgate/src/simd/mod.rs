//! One small interface per instruction set. Every backend computes the same masks.
//!
//! Backends work in registers only. A vector load of words that other threads write would be a data
//! race, so the words arrive from atomic loads.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod portable;
mod slots;

use std::fmt;

#[cfg(target_arch = "x86_64")]
pub(crate) use avx2::Avx2 as Native;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
pub(crate) use neon::Neon as Native;
pub(crate) use portable::Portable;
#[cfg(not(any(
    target_arch = "x86_64",
    all(target_arch = "aarch64", target_endian = "little")
)))]
pub(crate) use portable::Portable as Native;
pub(crate) use slots::{Match, Matches, Slots};

/// Builds the bit patterns of two words at once. Holding a value proves that the CPU can.
pub(crate) trait Simd: Copy {
    const BACKEND: Backend;

    fn detect() -> Option<Self>;

    /// Cuts the two words into lanes of `LANE` bits (16 or 32) and sets one bit in each. Byte `i`
    /// of `picks`, modulo `LANE`, is the bit of lane `i`.
    fn masks<const LANE: u32>(self, picks: u64) -> [u64; 2];

    /// Whether each pair of words holds every bit of the masks of its picks. There is no early exit:
    /// a branch on a word from memory stalls every later key when it is mispredicted.
    #[inline(always)]
    fn covers<const LANE: u32>(self, pairs: impl Iterator<Item = (u64, [u64; 2])>) -> bool {
        let mut lacking = 0;
        for (picks, words) in pairs {
            let masks = self.masks::<LANE>(picks);
            lacking |= (masks[0] & !words[0]) | (masks[1] & !words[1]);
        }
        lacking == 0
    }

    /// Runs `work` compiled for this instruction set, which pays off over a whole batch.
    #[inline(always)]
    fn accelerate<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    /// Starts to fetch the cache line of `target`.
    #[inline(always)]
    fn prefetch<T>(_target: &T) {}
}

/// Starts to fetch the cache line of `target`, on any CPU of this architecture.
#[inline(always)]
pub(crate) fn prefetch<T>(target: &T) {
    Native::prefetch(target);
}

/// Runs `work` compiled for the best instruction set of this CPU.
#[inline(always)]
pub(crate) fn accelerate<R>(work: impl FnOnce() -> R) -> R {
    match Native::detect() {
        Some(simd) => simd.accelerate(work),
        None => work(),
    }
}

/// The instructions that a filter probes with. The choice changes no bit and no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// Plain integer code.
    Portable,
    /// x86-64 with AVX2 and BMI2.
    Avx2,
    /// AArch64 with NEON.
    Neon,
}

impl Backend {
    /// The fastest backend of this CPU, which new and loaded filters use.
    pub fn best() -> Self {
        Native::detect().map_or(Self::Portable, |_| Native::BACKEND)
    }

    /// The instructions to use, or `None` for portable code. Fails if this CPU lacks them.
    pub(crate) fn native(self) -> Result<Option<Native>, crate::Error> {
        match self {
            Self::Portable => Ok(None),
            _ if self == Self::best() => Ok(Native::detect()),
            _ => Err(crate::Error::UnsupportedBackend(self)),
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Neon => "neon",
        })
    }
}
