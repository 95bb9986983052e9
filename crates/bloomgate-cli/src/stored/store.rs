//! What differs between the kinds of filter.

use anyhow::{Result, ensure};
use bloomgate::raw::{Deletable, Fixed, Growing, Insert, Persist, Sliding, Store};
use bloomgate::{Key, KeyKind, Keyed, Seed};

use crate::report::Report;
use crate::units::show_size;

pub trait AnyStore: Persist {
    /// Sets `new[i]` to whether key `i` was certainly new.
    fn add<Q>(&self, keys: &[Q], hash: impl Fn(&Q) -> u64, new: &mut [bool]) -> Result<()>;

    /// [`add`](Self::add) with no other thread in the filter, which some kinds do faster.
    fn add_alone(&mut self, hashes: &[u64], new: &mut [bool]) -> Result<()> {
        self.add(hashes, |&hash| hash, new)
    }

    /// Adds the facts that only this kind has.
    fn describe<K: Key + ?Sized>(_filter: &Keyed<K, Self>, _report: &mut Report) {}
}

/// Keys on their way into a probe.
#[derive(Clone, Copy)]
pub enum Probes<'a> {
    Hashes(&'a [u64]),
    /// Text is slow enough to hash that it pays to do so while the probes wait for memory.
    Text(&'a [&'a [u8]], Seed),
}

// These two are generic over the store alone, so the probes are compiled once for all key types.

pub fn contains(store: &impl Store, probes: Probes<'_>, answers: &mut [bool]) {
    match probes {
        Probes::Hashes(hashes) => store.contains_hashes(hashes, |&hash| hash, answers),
        Probes::Text(keys, seed) => {
            store.contains_hashes(keys, move |key| <[u8]>::hash(key, seed), answers)
        }
    }
}

pub fn add(store: &impl AnyStore, probes: Probes<'_>, new: &mut [bool]) -> Result<()> {
    match probes {
        Probes::Hashes(hashes) => store.add(hashes, |&hash| hash, new),
        Probes::Text(keys, seed) => store.add(keys, move |key| <[u8]>::hash(key, seed), new),
    }
}

fn insert<Q>(
    store: &impl Insert,
    keys: &[Q],
    hash: impl Fn(&Q) -> u64,
    new: &mut [bool],
) -> Result<()> {
    store.insert_hashes(keys, hash, move |at, is_new| new[at] = is_new);
    Ok(())
}

impl AnyStore for Fixed {
    fn add<Q>(&self, keys: &[Q], hash: impl Fn(&Q) -> u64, new: &mut [bool]) -> Result<()> {
        insert(self, keys, hash, new)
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
    fn add<Q>(&self, keys: &[Q], hash: impl Fn(&Q) -> u64, new: &mut [bool]) -> Result<()> {
        insert(self, keys, hash, new)
    }
}

impl AnyStore for Growing {
    fn add<Q>(&self, keys: &[Q], hash: impl Fn(&Q) -> u64, new: &mut [bool]) -> Result<()> {
        insert(self, keys, hash, new)
    }

    fn add_alone(&mut self, hashes: &[u64], new: &mut [bool]) -> Result<()> {
        self.bulk_load_hashes(hashes, |&hash| hash, move |at, is_new| new[at] = is_new);
        Ok(())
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
    fn add<Q>(&self, keys: &[Q], hash: impl Fn(&Q) -> u64, new: &mut [bool]) -> Result<()> {
        // The queries also bring each key's buckets into the cache.
        let hashes: Vec<_> = keys.iter().map(hash).collect();
        contains(self, Probes::Hashes(&hashes), new);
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
