//! What differs between the kinds of filter.

use anyhow::{Result, ensure};
use bloomgate::raw::{Deletable, Fixed, Growing, Insert, Persist, Sliding, Store};
use bloomgate::{Key, Keyed};

use crate::report::Report;
use crate::units::show_size;

pub trait AnyStore: Persist {
    /// Sets `new[i]` to whether key `i` was certainly new.
    fn add(&self, hashes: &[u64], new: &mut [bool]) -> Result<()>;

    /// Adds the facts that only this kind has.
    fn describe<K: Key + ?Sized>(_filter: &Keyed<K, Self>, _report: &mut Report) {}
}

// These two are generic over the store alone, so the probes are compiled once for all key types.

pub fn contains(store: &impl Store, hashes: &[u64], answers: &mut [bool]) {
    store.contains_hashes(hashes, |&hash| hash, answers);
}

fn insert(store: &impl Insert, hashes: &[u64], new: &mut [bool]) -> Result<()> {
    store.insert_hashes(hashes, |&hash| hash, move |at, is_new| new[at] = is_new);
    Ok(())
}

impl AnyStore for Fixed {
    fn add(&self, hashes: &[u64], new: &mut [bool]) -> Result<()> {
        insert(self, hashes, new)
    }

    fn describe<K: Key + ?Sized>(filter: &Keyed<K, Self>, report: &mut Report) {
        let plan = filter.plan();
        report.add_plain("layout", plan.layout().to_string());
        report.add_plain("probes", plan.probes());
        let bits = plan.bits_per_key();
        report.add("bits_per_key", bits, format_args!("{bits:.1}"));
    }
}

impl AnyStore for Sliding {
    fn add(&self, hashes: &[u64], new: &mut [bool]) -> Result<()> {
        insert(self, hashes, new)
    }
}

impl AnyStore for Growing {
    fn add(&self, hashes: &[u64], new: &mut [bool]) -> Result<()> {
        insert(self, hashes, new)
    }

    fn describe<K: Key + ?Sized>(filter: &Keyed<K, Self>, report: &mut Report) {
        report.add_plain("layers", filter.plans().len());
        report.add_plain("expansion", filter.expansion());
        if let Some(limit) = filter.memory_limit() {
            report.add("memory_limit", limit, show_size(limit));
        }
    }
}

impl AnyStore for Deletable {
    /// Every key adds a copy, so that each insert can be undone by one removal.
    fn add(&self, hashes: &[u64], new: &mut [bool]) -> Result<()> {
        // The queries also bring each key's buckets into the cache.
        contains(self, hashes, new);
        new.iter_mut().for_each(|new| *new = !*new);
        ensure!(
            hashes.iter().all(|&hash| self.try_insert_hash(hash)),
            "the deletable filter has no room: it is past its capacity, or one key is repeated \
             many times, and each repeat takes room"
        );
        Ok(())
    }

    fn describe<K: Key + ?Sized>(filter: &Keyed<K, Self>, report: &mut Report) {
        report.add_plain("fingerprint_bits", filter.fingerprint_bits());
    }
}
