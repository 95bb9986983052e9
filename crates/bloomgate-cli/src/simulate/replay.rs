//! Turns a file of keys into requests: the same order and the same repeats.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail, ensure};

use super::rows::{MISSING_PER_ROW, Target};
use crate::input::{Input, Purpose};
use crate::keys::{KeyType, Keys};
use crate::units::show_count;

/// The requests, with each distinct key numbered in order of first appearance.
#[derive(Default)]
struct Trace {
    numbers: HashMap<Box<[u8]>, usize>,
    requests: Vec<usize>,
}

pub fn read(path: &Path, rows: u64, hit_ratio: f64) -> Result<Vec<Target>> {
    let trace = Mutex::new(Trace::default());
    Input::file(path).read(KeyType::Bytes, Purpose::Answers, |batch, turn| {
        let Keys::Bytes(keys) = batch.keys() else {
            bail!("expected text keys");
        };
        turn.wait()?;
        let mut trace = trace.lock().unwrap_or_else(PoisonError::into_inner);
        keys.iter().for_each(|key| trace.push(key));
        Ok(())
    })?;
    let trace = trace.into_inner().unwrap_or_else(PoisonError::into_inner);
    let path = path.display();
    ensure!(!trace.requests.is_empty(), "{path} holds no keys");

    let (targets, rows_needed) = trace.targets(hit_ratio);
    let needed = show_count(rows_needed);
    ensure!(rows_needed <= rows, "{path} needs --rows {needed} or more");
    Ok(trace.requests.iter().map(|&key| targets[key]).collect())
}

impl Trace {
    fn push(&mut self, key: &[u8]) {
        let next = self.numbers.len();
        let number = *self.numbers.entry(key.into()).or_insert(next);
        self.requests.push(number);
    }

    /// Chooses which keys exist, evenly from the most requested to the least, so that `hit_ratio`
    /// of the requests find a row. Also returns how many rows that takes.
    fn targets(&self, hit_ratio: f64) -> (Vec<Target>, u64) {
        let mut counts = vec![0_u64; self.numbers.len()];
        self.requests.iter().for_each(|&key| counts[key] += 1);
        let mut by_count: Vec<_> = (0..counts.len()).collect();
        by_count.sort_by_key(|&key| Reverse(counts[key]));

        let mut targets = vec![Target::Missing(0); counts.len()];
        let (mut loaded, mut missing, mut hits_owed) = (0, 0, 0.0);
        for key in by_count {
            let count = counts[key] as f64;
            hits_owed += hit_ratio * count;
            if hits_owed >= count / 2.0 {
                targets[key] = Target::Loaded(loaded);
                loaded += 1;
                hits_owed -= count;
            } else {
                targets[key] = Target::Missing(missing);
                missing += 1;
            }
        }
        (targets, loaded.max(missing.div_ceil(MISSING_PER_ROW)))
    }
}
