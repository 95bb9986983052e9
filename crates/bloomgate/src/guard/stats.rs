//! Numbers for operators.

use super::counters::{Counters, Event};
use super::{FilterStatus, Trust};

/// What a guard has done since it was made, and the state of its filter.
///
/// Each read is in exactly one of `skipped`, `audited`, `passed` and `unknown`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GuardStats {
    /// Reads answered "none" without the loader.
    pub skipped: u64,
    /// "Absent" answers that went to the loader anyway.
    pub audited: u64,
    /// Rows that an audit or a delete found although the filter denied them: their writes bypassed
    /// the guard.
    pub bypassed: u64,
    /// Reads that the filter answered with "maybe".
    pub passed: u64,
    /// "Maybe" answers whose row was there.
    pub true_positives: u64,
    /// "Maybe" answers whose row was not.
    pub false_positives: u64,
    /// Reads passed through because the filter could not vouch for itself.
    pub unknown: u64,
    /// Writes marked in the filter.
    pub writes: u64,
    /// Writes not run because the filter could not be marked.
    pub refused_writes: u64,
    /// Writes that ended after their [`Expiry`](super::Expiry) deadline.
    pub late_writes: u64,
    /// Writes that failed, panicked or were cancelled, and are not settled yet.
    pub writes_in_doubt: u64,
    /// The filter's trust, fill, memory, label and age.
    pub filter: FilterStatus,
}

impl GuardStats {
    pub(super) fn collect(counters: &Counters, in_doubt: usize, filter: FilterStatus) -> Self {
        Self {
            skipped: counters.total(Event::Skipped),
            audited: counters.total(Event::Audited),
            bypassed: counters.total(Event::Bypassed),
            passed: counters.total(Event::Passed),
            true_positives: counters.total(Event::TruePositive),
            false_positives: counters.total(Event::FalsePositive),
            unknown: counters.total(Event::Unknown),
            writes: counters.total(Event::Write),
            refused_writes: counters.total(Event::RefusedWrite),
            late_writes: counters.total(Event::LateWrite),
            writes_in_doubt: in_doubt as u64,
            filter,
        }
    }

    /// All reads.
    pub fn reads(&self) -> u64 {
        self.skipped + self.audited + self.passed + self.unknown
    }

    /// FP / (FP + TN): the share of reads for missing rows that the filter let through. `None`
    /// before the first such read.
    pub fn observed_rate(&self) -> Option<f64> {
        let true_negatives = (self.skipped + self.audited).saturating_sub(self.bypassed);
        share(self.false_positives, true_negatives)
    }

    /// TP / (TP + FP): the share of "maybe" answers that were real. `None` before the first.
    pub fn precision(&self) -> Option<f64> {
        share(self.true_positives, self.false_positives)
    }

    /// Whether the filter is not loaded, distrusted or overfull.
    pub fn rebuild_due(&self) -> bool {
        self.filter.overfull || matches!(self.filter.trust, Trust::NotLoaded | Trust::Distrusted)
    }
}

fn share(part: u64, rest: u64) -> Option<f64> {
    (part + rest > 0).then(|| part as f64 / (part + rest) as f64)
}
