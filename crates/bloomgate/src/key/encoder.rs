use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Seed;
use crate::mix::{GOLDEN, fold};

/// Hashes the fields of a [`Key`](super::Key).
///
/// Each field's hash seeds the next, so `("ab", "c")` and `("a", "bc")` differ without a separator.
#[derive(Debug)]
pub struct Encoder {
    state: u64,
}

impl Encoder {
    #[inline(always)]
    pub(super) fn new(seed: Seed) -> Self {
        Self {
            state: seed.state(),
        }
    }

    /// Adds an integer field.
    #[inline(always)]
    pub fn write_u64(&mut self, field: u64) {
        self.state = fold(self.state ^ field, GOLDEN);
    }

    /// Adds a field of any length.
    #[inline(always)]
    pub fn write_bytes(&mut self, field: &[u8]) {
        self.state = xxh3_64_with_seed(field, self.state);
    }

    #[inline(always)]
    pub(super) fn finish(self) -> u64 {
        self.state
    }
}
