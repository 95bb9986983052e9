//! `Filter` beside fastbloom, Boost.Bloom and the memory's limit.

use std::borrow::Borrow;
use std::hash::Hash;

use bloomgate::{Filter, Key, Layout};
use bloomgate_benches::floor::Floor;
use bloomgate_benches::{
    Race, Target, Times, fastbloom, fastbloom_count, heading, keys, per_item, row, selected, warm,
};

const PRESENT: f64 = 0.2;
const SIZES: [(&str, usize); 3] = [
    ("100k", 100_000),
    ("10M", 10_000_000),
    ("200M", 200_000_000),
];

#[derive(Clone, Copy)]
struct Case {
    capacity: usize,
    rate: f64,
    layout: Layout,
}

impl Case {
    fn filter<K: Key + ?Sized>(self) -> Filter<K> {
        let builder = Filter::builder().layout(self.layout).rate(self.rate);
        builder.capacity(self.capacity as u64).build().unwrap()
    }

    fn insert_rounds(self) -> usize {
        (30_000_000 / self.capacity).clamp(1, 31)
    }

    fn queries<Q>(self, key: impl Fn(u64) -> Q) -> Vec<Q> {
        keys::queries(
            self.capacity.clamp(500_000, 4_000_000),
            self.capacity,
            PRESENT,
            key,
        )
    }
}

#[inline(never)]
fn count<K: Key + ?Sized>(filter: &Filter<K>, keys: &[impl Borrow<K>]) -> usize {
    keys.iter()
        .filter(|&key| filter.contains(key.borrow()))
        .count()
}

#[inline(never)]
fn insert_each<K: Key + ?Sized>(filter: &Filter<K>, keys: &[impl Borrow<K>]) -> usize {
    keys.iter()
        .filter(|&key| filter.insert(key.borrow()))
        .count()
}

/// Each contender fills an empty filter with fresh keys.
fn insert_race<'a, K, Q>(name: &str, case: Case, members: &'a [Q]) -> Race<'a>
where
    K: Key + ?Sized,
    Q: Borrow<K> + Hash + Sync,
{
    let timed = move |fill: fn(&mut Filter<K>, &[Q]) -> usize| {
        let mut filter = case.filter();
        per_item(members.len(), || fill(&mut filter, members))
    };
    let two_threads = rayon::ThreadPoolBuilder::new()
        .num_threads(2)
        .build()
        .unwrap();
    let mut race = Race::new(name);
    race.add("insert", move || {
        timed(|filter, keys| insert_each(filter, keys))
    });
    race.add("insert_batch", move || {
        timed(|filter, keys| filter.insert_batch(keys))
    });
    race.add("bulk_load", move || {
        timed(|filter, keys| (filter.bulk_load(keys), 0).1)
    });
    race.add("par_insert", move || {
        two_threads.install(|| timed(|filter, keys| filter.par_insert(keys)))
    });
    race.add("fastbloom insert", move || {
        let peer = fastbloom(case.capacity, case.rate);
        per_item(members.len(), || {
            members.iter().filter(|&key| peer.insert(key)).count()
        })
    });
    race
}

fn query_race<'a, K, Q>(name: &str, case: Case, members: &[Q], queries: &'a [Q]) -> Race<'a>
where
    K: Key + ?Sized + 'a,
    Q: Borrow<K> + Hash + Sync,
{
    let mut filter = case.filter::<K>();
    filter.bulk_load(members);
    let peer = fastbloom(case.capacity, case.rate);
    rayon::join(
        || peer.insert_all(&members[..members.len() / 2]),
        || peer.insert_all(&members[members.len() / 2..]),
    );
    let maybe = |found: usize| 100.0 * found as f64 / queries.len() as f64;
    eprintln!(
        "{name}: bloomgate has {:.2} bits per key and passes {:.3}%; fastbloom {:.2} and {:.3}%",
        filter.plan().bits_per_key(),
        maybe(count(&filter, queries)),
        peer.num_bits() as f64 / case.capacity as f64,
        maybe(fastbloom_count(&peer, queries)),
    );
    let filter = std::rc::Rc::new(filter);
    let (batched, mut answers) = (filter.clone(), vec![true; queries.len()]);
    let mut race = Race::new(name);
    race.add("contains", move || {
        warm(queries.len(), || count(&filter, queries))
    });
    race.add("contains_batch", move || {
        warm(queries.len(), || {
            batched.contains_batch(queries, &mut answers)
        })
    });
    race.add("fastbloom contains", move || {
        warm(queries.len(), || fastbloom_count(&peer, queries))
    });
    race
}

/// Rows against fastbloom, with targets for contains, its batch, insert and its batch.
fn against_fastbloom(queries: &Times, inserts: &Times, targets: [Target; 4]) {
    let (query, insert) = (queries["fastbloom contains"], inserts["fastbloom insert"]);
    row(
        "contains",
        queries["contains"],
        "fastbloom",
        query,
        targets[0],
    );
    row(
        "contains_batch",
        queries["contains_batch"],
        "fastbloom",
        query,
        targets[1],
    );
    row("insert", inserts["insert"], "fastbloom", insert, targets[2]);
    row(
        "insert_batch",
        inserts["insert_batch"],
        "fastbloom",
        insert,
        targets[3],
    );
}

fn headline(name: &str, capacity: usize) {
    let case = Case {
        capacity,
        rate: 0.01,
        layout: Layout::Blocked,
    };
    let (members, queries) = (
        keys::members(capacity, keys::random),
        case.queries(keys::random),
    );
    let floor = Floor::new(case.filter::<u64>().plan().bytes() as usize);
    #[cfg(feature = "boost")]
    let boost = &mut bloomgate_benches::boost::Boost::new(capacity, case.rate);
    #[allow(unused_mut)]
    let mut insert_race = insert_race::<u64, _>(name, case, &members);
    let mut query_race = query_race::<u64, _>(name, case, &members, &queries);
    query_race.add("floor", || {
        let at = |distance| warm(queries.len(), || floor.load_each(&queries, distance));
        at(32).min(at(96))
    });
    #[cfg(feature = "boost")]
    {
        use bloomgate_benches::boost::Boost;
        boost.insert_bulk(&members);
        let (boost, queries, members) = (&*boost, &queries, &members);
        let passed = 100.0 * boost.count(queries) as f64 / queries.len() as f64;
        let bits = boost.bits() as f64 / capacity as f64;
        eprintln!("{name}: Boost.Bloom has {bits:.2} bits per key and passes {passed:.3}%");
        let mut answers = vec![true; queries.len()];
        query_race.add("boost", || warm(queries.len(), || boost.count(queries)));
        query_race.add("boost bulk", move || {
            warm(queries.len(), || boost.contains_bulk(queries, &mut answers))
        });
        let timed = move |fill: fn(&mut Boost, &[u64])| {
            let mut peer = Boost::new(capacity, case.rate);
            per_item(capacity, || fill(&mut peer, members))
        };
        insert_race.add("boost insert", move || timed(Boost::insert_each));
        insert_race.add("boost bulk insert", move || timed(Boost::insert_bulk));
    }
    let (queries, inserts) = (query_race.run(5), insert_race.run(case.insert_rounds()));

    let (cached, huge) = (capacity < 10_000_000, capacity >= 200_000_000);
    let by_size = |in_cache, beyond| Target::Faster(if cached { in_cache } else { beyond });
    let at_200m = |target, otherwise| if huge { target } else { otherwise };
    heading(name);
    let targets = [
        Target::Faster(3.0),
        by_size(4.0, 6.0),
        Target::Faster(4.0),
        by_size(3.5, 6.0),
    ];
    against_fastbloom(&queries, &inserts, targets);
    let scaling = if cached {
        Target::None
    } else {
        Target::Faster(1.8)
    };
    row(
        "par_insert, two threads",
        inserts["par_insert"],
        "insert_batch",
        inserts["insert_batch"],
        scaling,
    );
    let floor_target = at_200m(Target::Within(1.15), Target::None);
    row(
        "contains_batch",
        queries["contains_batch"],
        "one prefetched load",
        queries["floor"],
        floor_target,
    );
    if let Some(&boost) = queries.get("boost") {
        let level = Target::Faster(1.0);
        row("contains", queries["contains"], "Boost.Bloom", boost, level);
        let target = at_200m(Target::Faster(1.5), level);
        row(
            "contains_batch",
            queries["contains_batch"],
            "Boost.Bloom, bulk",
            queries["boost bulk"],
            target,
        );
        row(
            "insert",
            inserts["insert"],
            "Boost.Bloom (not thread-safe)",
            inserts["boost insert"],
            Target::None,
        );
        let target = at_200m(Target::Faster(1.3), level);
        row(
            "bulk_load",
            inserts["bulk_load"],
            "Boost.Bloom, bulk",
            inserts["boost bulk insert"],
            target,
        );
    }
}

fn other<K, Q>(name: &str, case: Case, key: fn(u64) -> Q, targets: [Target; 4])
where
    K: Key + ?Sized,
    Q: Borrow<K> + Hash + Sync,
{
    if selected(name) {
        let (members, queries) = (keys::members(case.capacity, key), case.queries(key));
        let queries = query_race::<K, Q>(name, case, &members, &queries).run(3);
        let inserts = insert_race::<K, Q>(name, case, &members).run(case.insert_rounds());
        heading(name);
        against_fastbloom(&queries, &inserts, targets);
    }
}

fn main() {
    for (size, capacity) in SIZES {
        let name = format!("{size} u64 keys at 1%");
        if selected(&name) {
            headline(&name, capacity);
        }
    }
    for (size, capacity) in SIZES {
        let case = Case {
            capacity,
            rate: 0.01,
            layout: Layout::Blocked,
        };
        let batches = if capacity < 10_000_000 {
            Target::None
        } else {
            Target::Faster(2.0)
        };
        let targets = [Target::Faster(1.0), batches, Target::Faster(1.0), batches];
        let classic = Case {
            layout: Layout::Classic,
            ..case
        };
        other::<u64, _>(
            &format!("{size} classic layout"),
            classic,
            keys::random,
            targets,
        );
        if capacity > 10_000_000 {
            continue;
        }
        let none = [Target::None; 4];
        other::<str, _>(
            &format!("{size} strings of 20 to 60 bytes"),
            case,
            keys::text,
            none,
        );
        for (rate, shown) in [(0.001, "0.1%"), (0.0001, "0.01%")] {
            let name = format!("{size} u64 keys at {shown}");
            other::<u64, _>(&name, Case { rate, ..case }, keys::random, none);
        }
    }
}
