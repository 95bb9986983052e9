use rapidhash::v3::{RapidSecrets, rapidhash_v3_inline};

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
        let secrets = RapidSecrets::seed_cpp(self.state);
        self.state = rapidhash_v3_inline::<true, true, false>(field, &secrets);
    }

    #[inline(always)]
    pub(super) fn finish(self) -> u64 {
        self.state
    }
}
