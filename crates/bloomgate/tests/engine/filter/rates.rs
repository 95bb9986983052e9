//! At capacity, the measured rate meets the target.

use std::ops::Range;

use bloomgate::raw::Line;
use bloomgate::{Filter, Key, KeyKind, Layout, Local, Plan, Seed};

use super::{LAYOUTS, assert_meets};

fn count_present<K: KeyKind<Key = K>>(
    filter: &Filter<K>,
    numbers: Range<u64>,
    key: impl Fn(u64) -> K,
) -> usize {
    let (mut keys, mut answers) = (Vec::new(), [false; 4096]);
    let mut present = 0;
    for first in numbers.clone().step_by(answers.len()) {
        keys.clear();
        keys.extend((first..numbers.end).take(answers.len()).map(&key));
        filter.contains_batch(&keys, &mut answers[..keys.len()]);
        present += answers[..keys.len()]
            .iter()
            .filter(|&&answer| answer)
            .count();
    }
    present
}

/// Fills one filter per seed with the first keys, and asks it for later ones.
fn check<K: Key>(
    layout: Layout,
    capacity: u64,
    rate: f64,
    seeds: Range<u64>,
    key: impl Fn(u64) -> K,
) {
    let case = format!("{layout} at {capacity} keys and {rate}, seeds {seeds:?}");
    let filters = seeds.end - seeds.start;
    let queries = ((1000.0 / rate) as u64).div_ceil(filters);
    let members: Vec<K> = (0..capacity).map(&key).collect();
    let false_positives = seeds.map(|seed| {
        let builder = Filter::<K>::builder().layout(layout).seed(Seed::new(seed));
        let mut filter = builder.capacity(capacity).rate(rate).build().unwrap();
        filter.bulk_load(&members);
        assert_eq!(
            count_present(&filter, 0..capacity, &key),
            members.len(),
            "{case}"
        );
        count_present(&filter, capacity..capacity + queries, &key)
    });
    assert_meets(rate, false_positives.sum(), queries * filters, &case);
}

fn check_every_size(layout: Layout) {
    for rate in [0.1, 0.01, 0.001, 0.0001] {
        for (capacity, seeds) in [
            (1, 500),
            (3, 500),
            (30, 200),
            (1000, 10),
            (30_000, 1),
            (1_000_000, 1),
        ] {
            check(layout, capacity, rate, 0..seeds, |number| number);
        }
    }
    check(layout, 2, 1e-5, 0..500, |number| number);
    check(layout, 1_000_000, 1e-5, 0..1, |number| number);
}

#[test]
fn the_blocked_layout_meets_its_rate_at_every_size() {
    check_every_size(Layout::Blocked);
}

#[test]
fn the_classic_layout_meets_its_rate_at_every_size() {
    check_every_size(Layout::Classic);
}

#[test]
fn structured_integers_meet_the_rate_under_each_seed() {
    let strides = [
        1,
        3,
        1000,
        1 << 8,
        1 << 16,
        1 << 24,
        1 << 32,
        (1 << 32) + 1,
        1 << 40,
        1_000_000_000,
    ];
    for (layout, rate) in [
        (Layout::Blocked, 0.01),
        (Layout::Blocked, 0.001),
        (Layout::Classic, 0.01),
    ] {
        for seed in 0..6 {
            for stride in strides {
                check(layout, 50_000, rate, seed..seed + 1, |number| {
                    number * stride
                });
            }
            check(layout, 50_000, rate, seed..seed + 1, u64::reverse_bits);
            check(layout, 50_000, rate, seed..seed + 1, |number| {
                u128::from(number) << 64
            });
        }
    }
}

#[test]
fn structured_tuples_and_text_meet_the_rate_under_each_seed() {
    for layout in LAYOUTS {
        for seed in 0..6 {
            let seeds = || seed..seed + 1;
            check(layout, 50_000, 0.01, seeds(), |number| {
                (number / 20, number as u32 % 20)
            });
            check(layout, 50_000, 0.01, seeds(), |number| {
                (number % 500, number as u32 / 500)
            });
            check(layout, 50_000, 0.01, seeds(), |number| {
                (number, number as u32)
            });
            check(layout, 50_000, 0.01, seeds(), |number| {
                format!("user:{number}")
            });
        }
    }
}

#[test]
fn local_keys_meet_the_rate() {
    let filter = Filter::<Local<(u64, bool)>>::new(50_000, 0.01).unwrap();
    (0..50_000).for_each(|number| _ = filter.insert(&(number, true)));
    assert!((0..50_000).all(|number| filter.contains(&(number, true))));
    let false_positives = (0..100_000)
        .filter(|&number| filter.contains(&(number, false)))
        .count();
    assert_meets(0.01, false_positives, 100_000, "local keys");
}

/// These tables would take 96 GiB to 8 TiB, so only their index function runs.
#[test]
fn lines_are_uniform_in_their_high_and_low_bits_beyond_32_bits() {
    for lines in [3 << 29, 1 << 32, 1 << 37] {
        let plan = Plan::for_memory_and_capacity(Layout::Blocked, lines * 64, lines * 40).unwrap();
        assert_eq!(plan.bytes(), lines * 64);
        let (mut high, mut low) = ([0; 64], [0; 64]);
        for key in 0..64_000 {
            let index = Line::of(&plan, u64::hash(&key, Seed::default()))
                .unwrap()
                .index;
            high[(index * 64 / lines) as usize] += 1;
            low[index as usize % 64] += 1;
        }
        assert!(
            high.iter()
                .chain(&low)
                .all(|count| (860..1140).contains(count)),
            "{lines} lines"
        );
    }
}
