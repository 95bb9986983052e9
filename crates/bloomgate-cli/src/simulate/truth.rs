//! What each answer should have been, known without asking the database.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use std::time::Instant;

use anyhow::Result;

use super::rows::{Key, Target, Value, value_of};
use super::shared::Lifetimes;

const UNWRITTEN: u8 = 0;
const WRITING: u8 = 1;
const COMMITTED: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Right,
    /// "None" for a row that had committed before the request began.
    FalseNegative,
    /// A row that does not exist, or the wrong value.
    Wrong,
}

/// How far the write of each fresh key has come.
pub struct Truth {
    writes: Vec<AtomicU8>,
    /// Set if rows expire.
    pub lifetimes: Option<Lifetimes>,
}

impl Truth {
    pub fn new(fresh_keys: u64) -> Self {
        Self {
            writes: (0..fresh_keys).map(|_| UNWRITTEN.into()).collect(),
            lifetimes: None,
        }
    }

    pub fn write_began(&self, fresh: u64) {
        self.advance(fresh, WRITING);
    }

    pub fn write_returned(&self, fresh: u64) {
        self.advance(fresh, COMMITTED);
    }

    /// Sends a request and judges its answer. While a write is under way, either answer is right.
    pub fn judge(
        &self,
        target: Target,
        key: Key,
        request: impl FnOnce() -> Result<Option<Value>>,
    ) -> Result<Verdict> {
        let before = self.state(target);
        let expires = self
            .lifetimes
            .as_ref()
            .map(|lifetimes| lifetimes.end_of(key));
        Ok(match request()? {
            None if expires.is_some_and(|end| Instant::now() >= end) => Verdict::Right,
            None if before == COMMITTED => Verdict::FalseNegative,
            Some(value) if value != value_of(key) => Verdict::Wrong,
            Some(_) if self.state(target) == UNWRITTEN => Verdict::Wrong,
            _ => Verdict::Right,
        })
    }

    fn advance(&self, fresh: u64, state: u8) {
        // Pairs with the load in `state`, so a request that sees COMMITTED follows the write.
        self.writes[fresh as usize].fetch_max(state, AcqRel);
    }

    fn state(&self, target: Target) -> u8 {
        match target {
            Target::Loaded(_) => COMMITTED,
            Target::Missing(_) => UNWRITTEN,
            Target::Fresh(fresh) => self.writes[fresh as usize].load(Acquire),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::{FalseNegative, Right, Wrong};
    use super::*;

    #[test]
    fn wrong_answers_are_caught() {
        let (truth, key) = (Truth::new(1), (7, 3));
        let verdicts = |target| {
            [None, Some(value_of(key)), Some(-1)]
                .map(|answer| truth.judge(target, key, || Ok(answer)).unwrap())
        };
        assert_eq!(verdicts(Target::Loaded(0)), [FalseNegative, Right, Wrong]);
        assert_eq!(verdicts(Target::Missing(0)), [Right, Wrong, Wrong]);
        assert_eq!(verdicts(Target::Fresh(0)), [Right, Wrong, Wrong]);
        truth.write_began(0);
        assert_eq!(verdicts(Target::Fresh(0)), [Right, Right, Wrong]);
        truth.write_returned(0);
        truth.write_began(0);
        assert_eq!(verdicts(Target::Fresh(0)), [FalseNegative, Right, Wrong]);
    }
}
