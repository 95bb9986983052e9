use std::fmt;
use std::hash::{BuildHasher, RandomState};

use crate::mix::scramble;

/// What a filter's hash starts from. Only filters with equal seeds can be combined.
///
/// The default is fixed, so that filters built apart can be merged.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Seed {
    value: u64,
    /// Keys are XORed with this, so nearby seeds must not give nearby states.
    state: u64,
}

impl Seed {
    /// The seed with this value. The default is 0.
    pub const fn new(value: u64) -> Self {
        Self {
            value,
            state: scramble(value),
        }
    }

    /// A seed that outsiders cannot guess, so that they cannot work out false positives ahead of
    /// time. The hash is not cryptographic.
    pub fn random() -> Self {
        Self::new(RandomState::new().hash_one(()))
    }

    /// The value that snapshots record.
    pub const fn value(self) -> u64 {
        self.value
    }

    #[inline(always)]
    pub(super) const fn state(self) -> u64 {
        self.state
    }
}

impl Default for Seed {
    fn default() -> Self {
        Self::new(0)
    }
}

impl fmt::Debug for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Seed").field(&self.value).finish()
    }
}
