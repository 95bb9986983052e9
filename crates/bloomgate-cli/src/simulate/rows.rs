//! The simulated table: which `user × attribute` keys exist, and what they hold.

/// A user and an attribute.
pub type Key = (u64, u32);
/// What a row holds.
pub type Value = i64;

const ROWS_PER_USER: u64 = 4;
/// Each row owns this many attribute numbers: one exists, and the others are near misses.
const VARIANTS: u64 = 16;
/// Keys that never exist, for each row that does.
pub const MISSING_PER_ROW: u64 = 8;
/// A prime above the limit on rows, so multiplying by it permutes them.
const SCATTER: u64 = 2_654_435_761;

/// A key, named by what the truth says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The nth row that was loaded.
    Loaded(u64),
    /// The nth key that never exists.
    Missing(u64),
    /// The nth key that a write adds during the run.
    Fresh(u64),
}

/// A table of this many loaded rows.
#[derive(Clone, Copy)]
pub struct Rows(pub u64);

impl Rows {
    /// The loaded keys, in primary-key order.
    pub fn keys(self) -> impl Iterator<Item = Key> {
        (0..self.0).map(|row| key(row, 0))
    }

    /// Neighbouring numbers land far apart, so popular keys do not share database pages.
    pub fn key(self, target: Target) -> Key {
        let (number, variant) = match target {
            Target::Loaded(n) => (n, 0),
            Target::Missing(n) => (n / MISSING_PER_ROW, 1 + n % MISSING_PER_ROW),
            Target::Fresh(n) => (n, 1 + MISSING_PER_ROW),
        };
        key(number * SCATTER % self.0, variant)
    }
}

fn key(row: u64, variant: u64) -> Key {
    let shuffled = (row.wrapping_mul(SCATTER) / VARIANTS + variant) % VARIANTS;
    let attribute = row % ROWS_PER_USER * VARIANTS + shuffled;
    (row / ROWS_PER_USER, attribute as u32)
}

/// Each key has its own value, so an answer for the wrong key shows.
pub fn value_of((user, attribute): Key) -> Value {
    (user * ROWS_PER_USER * VARIANTS + u64::from(attribute)) as Value
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn targets_are_distinct_and_only_loaded_ones_are_in_the_table() {
        for count in [1, 7, 1000] {
            let rows = Rows(count);
            let table: HashSet<_> = rows.keys().collect();
            let targets = (0..count)
                .flat_map(|n| [Target::Loaded(n), Target::Fresh(n)])
                .chain((0..count * MISSING_PER_ROW).map(Target::Missing));
            let mut seen = HashSet::new();
            for target in targets {
                let key = rows.key(target);
                assert!(seen.insert(key), "{target:?}");
                assert_eq!(table.contains(&key), matches!(target, Target::Loaded(_)));
            }
        }
    }
}
