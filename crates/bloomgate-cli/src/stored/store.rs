//! What differs between the kinds of filter.

use anyhow::Result;
use bloomgate::Plan;
use bloomgate::raw::{Fixed, Insert, Persist, Store};

use crate::report::Report;

pub trait AnyStore: Persist {
    /// Sets `new[i]` to whether key `i` was certainly new.
    fn add(&self, hashes: &[u64], new: &mut [bool]) -> Result<()>;

    /// Adds the facts that only this kind has.
    fn describe(&self, report: &mut Report);
}

// These two are generic over the store alone, so the probes are compiled once for all key types.

pub fn contains(store: &impl Store, hashes: &[u64], answers: &mut [bool]) {
    store.contains_hashes(hashes, |&hash| hash, answers);
}

fn insert(store: &impl Insert, hashes: &[u64], new: &mut [bool]) -> Result<()> {
    store.insert_hashes(hashes, |&hash| hash, move |at, is_new| new[at] = is_new);
    Ok(())
}

fn describe_plan(plan: &Plan, report: &mut Report) {
    report.add_plain("layout", plan.layout().to_string());
    report.add_plain("probes", plan.probes());
    let bits = plan.bits_per_key();
    report.add("bits_per_key", bits, format_args!("{bits:.1}"));
}

impl AnyStore for Fixed {
    fn add(&self, hashes: &[u64], new: &mut [bool]) -> Result<()> {
        insert(self, hashes, new)
    }

    fn describe(&self, report: &mut Report) {
        describe_plan(self.plan(), report);
    }
}
