use std::time::Duration;

use bloomgate::{Error, ManualClock, SlidingFilter};

use super::{SCHEMES, WINDOW, builder};
use crate::filter::assert_meets;

#[test]
fn the_rate_holds_just_before_a_rotation() {
    for ring in SCHEMES {
        let clock = ManualClock::new();
        let filter = builder(WINDOW, ring)
            .capacity(50_000)
            .clock(clock.clone())
            .build()
            .unwrap();
        for period in 0..9 {
            clock.advance(filter.until_rotation());
            assert!(filter.rotate_if_due());
            filter.insert_batch(&Vec::from_iter(period * 50_000..(period + 1) * 50_000));
        }
        let false_positives = (1 << 40..)
            .take(300_000)
            .filter(|key| filter.contains(key))
            .count();
        assert_meets(0.01, false_positives, 300_000, &format!("{ring:?}"));
        let stats = filter.stats();
        assert!(
            !stats.overfull && (0.007..0.0101).contains(&stats.estimated_rate),
            "{stats:?}"
        );
        assert!(
            stats.capacity == 50_000 && (stats.target_rate - 0.01).abs() < 1e-12,
            "{stats:?}"
        );
    }
}

#[test]
fn memory_per_key_of_the_window_is_bounded() {
    for keys in [100_000, 2_000_000] {
        let bits_per_key = |ring: Option<u32>| {
            let capacity = keys / u64::from(ring.unwrap_or(1));
            builder(WINDOW, ring)
                .capacity(capacity)
                .build()
                .unwrap()
                .stats()
                .bytes as f64
                * 8.0
                / keys as f64
        };
        assert!(bits_per_key(None) <= 44.0);
        assert!(
            [2, 4, 8, 16]
                .into_iter()
                .all(|slices| bits_per_key(Some(slices)) <= 24.0)
        );
    }
    for ring in SCHEMES {
        let bytes = builder(WINDOW, ring)
            .memory(1 << 20)
            .build()
            .unwrap()
            .stats()
            .bytes;
        assert!((1_040_000..=1 << 20).contains(&bytes));
    }
}

#[test]
fn a_burst_shows_as_an_overfull_slice() {
    let filter = builder(WINDOW, Some(4))
        .capacity(1_000)
        .manual()
        .build()
        .unwrap();
    filter.insert_batch(&Vec::from_iter(0..2_000));
    let stats = filter.stats();
    assert!(stats.overfull && stats.window.unwrap().overfull_slices == 1);
}

#[test]
fn impossible_settings_give_typed_errors() {
    for (window, ring) in [
        (Duration::ZERO, None),
        (Duration::MAX, None),
        (WINDOW, Some(1)),
        (WINDOW, Some(65)),
    ] {
        assert!(matches!(
            builder(window, ring).capacity(1).build(),
            Err(Error::InvalidSetting(_))
        ));
    }
    assert!(matches!(
        builder(WINDOW, Some(4)).capacity(1).rate(2.0).build(),
        Err(Error::InvalidRate(_))
    ));
    assert!(matches!(
        SlidingFilter::<u64>::new(u64::MAX, 0.01, WINDOW),
        Err(Error::TooLarge { .. })
    ));
}
