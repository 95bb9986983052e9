//! valkeyprob's sizing and hashing.

use std::f64::consts::LN_2;
use std::fmt;

use crate::error::{Error, Result};

/// The number of bits and of hashes. Every client of one filter must use the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    bits: u64,
    hashes: u32,
}

impl Shape {
    const MAX_BITS: u64 = 1 << 32;
    /// Above what any `f64` rate gives, and within what one script call can take.
    const MAX_HASHES: u32 = 1100;

    /// The shape that valkeyprob works out from its expected number of items and its rate.
    pub fn new(items: u64, rate: f64) -> Result<Self> {
        if !(rate > 0.0 && rate < 1.0) {
            return Err(bloomgate::Error::InvalidRate(rate).into());
        }
        let bits = (-(items as f64) * rate.ln() / (LN_2 * LN_2)).ceil();
        let hashes = (bits / items as f64 * LN_2).round();
        Self::exact(bits as u64, hashes as u32)
    }

    /// A shape from the `m` and `k` that a Go service reports.
    pub fn exact(bits: u64, hashes: u32) -> Result<Self> {
        let problem = match (bits, hashes) {
            (0, _) => "a valkeyprob filter needs room for at least one item".into(),
            (bits, _) if bits > Self::MAX_BITS => {
                format!("a valkeyprob filter holds at most 2^32 bits, and this one needs {bits}")
            }
            (_, 0) => "with no hashes, as at a rate above 0.7, valkeyprob denies every key".into(),
            (_, hashes) if hashes > Self::MAX_HASHES => {
                format!(
                    "{hashes} hashes are more than the limit of {}",
                    Self::MAX_HASHES
                )
            }
            _ => return Ok(Self { bits, hashes }),
        };
        Err(Error::InvalidSetting(problem))
    }

    /// The size of the bitmap, `m`.
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// The bits that each key sets, `k`.
    pub fn hashes(self) -> u32 {
        self.hashes
    }

    /// The length of the whole bitmap.
    pub fn bytes(self) -> usize {
        self.bits.div_ceil(8) as usize
    }

    /// The offsets of a key's bits, as `SETBIT` numbers them.
    pub fn offsets(self, key: &[u8]) -> impl Iterator<Item = u64> + use<> {
        let (first, step) = mur3::murmurhash3_x64_128(key, 0);
        (0..self.hashes.into()).map(move |i| first.wrapping_add(step.wrapping_mul(i)) % self.bits)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "m = {}, k = {}", self.bits, self.hashes)
    }
}
