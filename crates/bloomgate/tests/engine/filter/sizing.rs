//! Plans, edge parameters and statistics.

use bloomgate::{Error, Filter, Layout, Plan};

use super::{LAYOUTS, every_shape, filled};

#[test]
fn the_default_layout_stays_within_its_bits_per_key() {
    for capacity in [100_000, 10_000_000, 1_000_000_000] {
        for (rate, limit) in [(0.01, 10.8), (0.001, 16.5), (0.0001, 24.0)] {
            let plan = Plan::for_rate(Layout::Blocked, capacity, rate).unwrap();
            assert!(
                plan.bits_per_key() <= limit && plan.rate_at(capacity) <= rate,
                "{plan:?}"
            );
        }
    }
}

#[test]
fn the_classic_layout_has_the_textbook_sizes() {
    let bytes = |keys, rate| Plan::for_rate(Layout::Classic, keys, rate).unwrap().bytes();
    assert!((1_797..1_830).contains(&bytes(1_000, 0.001)));
    assert!((2_396_000_000..2_405_000_000).contains(&bytes(1_000_000_000, 0.0001)));
}

#[test]
fn a_memory_budget_is_used_and_not_exceeded() {
    for layout in LAYOUTS {
        let budget = || Filter::<u64>::builder().layout(layout).memory(1 << 20);
        let most_keys = *budget().rate(0.001).build().unwrap().plan();
        assert!(most_keys.bytes() <= 1 << 20);
        let one_more = budget()
            .rate(0.001)
            .capacity(most_keys.capacity() + 1)
            .build();
        assert!(matches!(
            one_more,
            Err(Error::TooLarge {
                limit: 1_048_576,
                ..
            })
        ));

        let best_rate = *budget()
            .capacity(most_keys.capacity())
            .build()
            .unwrap()
            .plan();
        assert!(
            (0.00099..=0.001).contains(&best_rate.rate()),
            "{best_rate:?}"
        );
        assert!(matches!(
            budget().capacity(1 << 30).build(),
            Err(Error::TooLarge { .. })
        ));
        assert!(matches!(
            budget().memory(0).build(),
            Err(Error::TooLarge { .. })
        ));
    }
    assert!(matches!(
        Filter::<u64>::builder().build(),
        Err(Error::InvalidSetting(_))
    ));
}

#[test]
fn edge_parameters_that_can_work_do() {
    for layout in LAYOUTS {
        for (capacity, rate) in [
            (0, 0.01),
            (1, 0.01),
            (1, 1e-15),
            (1_000, 0.99),
            (0, 0.999_999),
        ] {
            let builder = Filter::<u64>::builder()
                .layout(layout)
                .capacity(capacity)
                .rate(rate);
            let filter = builder.build().unwrap();
            assert_eq!(filter.insert_batch(&[0u64; 0]), 0);
            filter.contains_batch(&[0u64; 0], &mut []);
            assert!(!filter.contains(&7) && filter.insert(&7) && filter.contains(&7));
        }
    }
}

#[test]
fn impossible_parameters_give_typed_errors() {
    for rate in [0.0, 1.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(
            Filter::<u64>::new(1_000, rate),
            Err(Error::InvalidRate(_))
        ));
    }
    let error = Filter::<u64>::new(1_000_000_000_000_000_000, 0.01).unwrap_err();
    assert!(matches!(error, Error::TooLarge { needed, .. } if needed > 1 << 59));
    assert!(matches!(
        Filter::<u64>::new(u64::MAX, 0.5),
        Err(Error::TooLarge { .. })
    ));
}

#[test]
fn a_rate_below_the_hash_names_the_lowest_that_works() {
    for layout in LAYOUTS {
        for (capacity, rate) in [
            (1_000_000_000, 1e-12),
            (1_000, 1e-300),
            (1_000_000_000, 1e-30),
        ] {
            let error = Plan::for_rate(layout, capacity, rate).unwrap_err();
            let Error::RateTooLow { lowest, .. } = error else {
                panic!("{error}")
            };
            assert!(error.to_string().contains("lowest possible"));
            assert!(
                Plan::for_rate(layout, capacity, lowest)
                    .unwrap()
                    .rate_at(capacity)
                    <= lowest
            );
        }
    }
}

#[test]
fn statistics_follow_the_keys() {
    for builder in every_shape::<u64>(20_000) {
        let filter = builder.build().unwrap();
        let empty = filter.stats();
        assert_eq!(
            (empty.fill, empty.estimated_keys, empty.estimated_rate),
            (0.0, 0, 0.0)
        );

        filter.insert_batch(&Vec::from_iter(0..20_000));
        let full = filter.stats();
        assert!(
            !full.overfull && full.estimated_keys.abs_diff(20_000) < 400,
            "{full:?}"
        );
        assert!(
            (0.75..1.1).contains(&(full.estimated_rate / full.target_rate)),
            "{full:?}"
        );
        assert_eq!(full.bytes, filter.plan().bytes());
    }
}

#[test]
fn an_overfull_filter_says_so_and_misses_nothing() {
    for keys in [1_200, 10_000, 200_000] {
        let filter = filled(1_000, 0..keys);
        let stats = filter.stats();
        assert!((0..keys).all(|key| filter.contains(&key)));
        assert!(stats.overfull && stats.estimated_keys > 1_000, "{stats:?}");
        assert!(
            (0.01..=1.0).contains(&stats.estimated_rate) && stats.fill <= 1.0,
            "{stats:?}"
        );
    }
}
