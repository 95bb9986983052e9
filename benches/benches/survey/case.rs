//! One filter setting, timed beside fastbloom.

use std::borrow::Borrow;
use std::hash::Hash;

use bloomgate::{Backend, Filter, KeyKind, Layout};
use bloomgate_benches::{
    Fastbloom, Race, Target, Times, fastbloom, fastbloom_count, keys, per_item, row, warm,
};

/// Keys per pass: too many for a branch predictor to learn.
pub const PASS: usize = 500_000;
pub const PRESENT: f64 = 0.2;

#[derive(Clone, Copy)]
pub struct Case {
    pub capacity: usize,
    pub rate: f64,
    pub layout: Layout,
    pub backend: Backend,
}

/// Two filters that hold the same keys.
pub struct Pair<K: ?Sized> {
    pub ours: Filter<K>,
    pub peer: Fastbloom,
}

impl Case {
    pub fn of(capacity: usize) -> Self {
        Self {
            capacity,
            rate: 0.01,
            layout: Layout::Blocked,
            backend: Backend::best(),
        }
    }

    pub fn empty<K: KeyKind + ?Sized>(self) -> Filter<K> {
        let builder = Filter::builder().layout(self.layout).backend(self.backend);
        let builder = builder.capacity(self.capacity as u64).rate(self.rate);
        builder.build().unwrap()
    }

    /// A filter full of the random keys that are numbered from `first` on.
    pub fn full(self, first: usize) -> Filter<u64> {
        let (mut filter, end) = (self.empty(), first + self.capacity);
        for start in (first..end).step_by(PASS) {
            let numbers = start as u64..end.min(start + PASS) as u64;
            filter.bulk_load(&Vec::from_iter(numbers.map(keys::random)));
        }
        filter
    }

    pub fn pair<K: KeyKind + ?Sized>(self, members: &[impl Borrow<K::Key> + Hash]) -> Pair<K> {
        let (mut ours, peer) = (self.empty(), fastbloom(self.capacity, self.rate));
        ours.bulk_load(members);
        peer.insert_all(members);
        Pair { ours, peer }
    }

    /// Full filters for these queries. Filling a large fastbloom would take most of a minute, so it
    /// gets the same density from random bits, and then only the members that are asked for.
    pub fn pair_for(self, queries: &[u64]) -> Pair<u64> {
        if self.capacity <= 10_000_000 {
            return self.pair(&keys::members(self.capacity, keys::random));
        }
        let bits = fastbloom::optimal_size(self.capacity, self.rate);
        let peer = fastbloom::AtomicBloomFilter::from_vec(keys::members(bits / 64, keys::random));
        let peer = (peer.hasher(Default::default())).expected_items(self.capacity);
        let ours = self.full(0);
        peer.insert_all(queries.iter().filter(|key| ours.contains(key)));
        Pair { ours, peer }
    }

    pub fn queries(self, present: f64) -> Vec<u64> {
        let count = self.capacity.clamp(PASS, 4 * PASS);
        keys::queries(count, self.capacity, present, keys::random)
    }

    /// Inserts `keys` into as many empty filters as they fill.
    pub fn time_inserts<K: KeyKind + ?Sized>(self, keys: &[impl Borrow<K::Key> + Hash]) -> Times {
        let mut race = Race::new("survey inserts");
        race.add("insert", || {
            self.fill(keys, || self.empty::<K>(), insert_each)
        });
        race.add("insert_batch", || {
            self.fill(keys, || self.empty::<K>(), Filter::insert_batch)
        });
        race.add("fastbloom", || {
            let empty = || fastbloom(self.capacity, self.rate);
            self.fill(keys, empty, |peer, keys| {
                keys.iter().filter(|key| peer.insert(key)).count()
            })
        });
        race.run(3)
    }

    fn fill<F, Q>(self, keys: &[Q], empty: impl Fn() -> F, add: fn(&F, &[Q]) -> usize) -> f64 {
        let shares = Vec::from_iter(keys.chunks(self.capacity).map(|keys| (empty(), keys)));
        let added = shares.iter().map(|(filter, keys)| add(filter, keys));
        per_item(keys.len(), || added.sum::<usize>())
    }
}

impl<K: KeyKind + ?Sized> Pair<K> {
    pub fn race<'a>(&'a self, queries: &'a [impl Borrow<K::Key> + Hash]) -> Race<'a> {
        let (count, mut answers) = (queries.len(), vec![true; queries.len()]);
        let mut race = Race::new("survey queries");
        race.add("contains", move || {
            warm(count, || count_present(&self.ours, queries))
        });
        race.add("contains_batch", move || {
            warm(count, || self.ours.contains_batch(queries, &mut answers))
        });
        race.add("fastbloom", move || {
            warm(count, || fastbloom_count(&self.peer, queries))
        });
        race
    }
}

/// One row for each call that `times` has.
pub fn print(subject: &str, times: &Times) {
    for call in ["contains", "contains_batch", "insert", "insert_batch"] {
        if let Some(&ours) = times.get(call) {
            let name = format!("{subject}: {call}");
            row(&name, ours, "fastbloom", times["fastbloom"], Target::None);
        }
    }
}

#[inline(never)]
pub fn count_present<K: KeyKind + ?Sized>(
    filter: &Filter<K>,
    keys: &[impl Borrow<K::Key>],
) -> usize {
    let present = |&key: &&_| filter.contains(Borrow::borrow(key));
    keys.iter().filter(present).count()
}

#[inline(never)]
pub fn insert_each<K: KeyKind + ?Sized, Q: Borrow<K::Key>>(
    filter: &Filter<K>,
    keys: &[Q],
) -> usize {
    let new = |&key: &&Q| filter.insert(key.borrow());
    keys.iter().filter(new).count()
}
