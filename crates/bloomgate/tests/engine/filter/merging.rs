use bloomgate::{Error, Filter, Layout, Seed};

use super::{bytes_of, filled};

#[test]
fn a_union_has_the_bits_of_one_build_and_shows_overfill() {
    let merged = filled(100_000, 0..60_000);
    merged.union(&filled(100_000, 0..60_000)).unwrap();
    assert!(!merged.stats().overfull);
    merged.union(&filled(100_000, 60_000..120_000)).unwrap();
    assert!(merged.stats().overfull);
    assert!(bytes_of(&merged) == bytes_of(&filled(100_000, 0..120_000)));
}

#[test]
fn a_bulk_union_has_the_bits_of_one_build() {
    let mut merged = filled(10_000, 0..6_000);
    merged.bulk_union(&filled(10_000, 4_000..10_000)).unwrap();
    assert!(bytes_of(&merged) == bytes_of(&filled(10_000, 0..10_000)));
}

#[test]
fn an_intersection_keeps_the_common_keys() {
    let mut common = filled(10_000, 0..6_000);
    common.intersect(&filled(10_000, 4_000..10_000)).unwrap();
    assert!((4_000..6_000).all(|key| common.contains(&key)));
    assert!(
        (0..4_000)
            .chain(6_000..10_000)
            .filter(|key| common.contains(key))
            .count()
            < 80
    );
}

#[test]
fn a_mismatch_names_the_field_and_changes_nothing() {
    let same = || Filter::<u64>::builder().capacity(1_000);
    let mut target = filled(1_000, 0..100);
    let before = bytes_of(&target);
    let bytes = target.plan().bytes();
    for (other, differs) in [
        (same().seed(Seed::new(1)), "seed"),
        (same().capacity(2_000), "size in bytes"),
        (same().layout(Layout::Classic), "layout"),
        (same().salt(1), "salt"),
        (same().capacity(3_000).memory(bytes), "number of probes"),
        (same().capacity(600).memory(bytes), "words per key"),
    ] {
        let other = other.build().unwrap();
        other.insert(&5_000);
        for result in [
            target.union(&other),
            target.bulk_union(&other),
            target.intersect(&other),
        ] {
            assert!(
                matches!(result, Err(Error::Mismatch { field, .. }) if field == differs),
                "{differs}"
            );
        }
        assert_eq!(bytes_of(&target), before);
    }
}
