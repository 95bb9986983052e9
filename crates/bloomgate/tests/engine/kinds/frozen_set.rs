use std::ops::Range;
use std::sync::Arc;
use std::thread;

use bloomgate::{Error, Filter, FrozenFilter, FrozenSet, GrowingFilter, Layout, Seed};

use super::{ABSENT, answers, keys};

type File = FrozenFilter<'static, u64>;

fn file(range: Range<u64>) -> File {
    FrozenFilter::from_keys(&keys(range), 0.01).unwrap()
}

/// As a plain `Filter` is built: with no salt.
fn unsalted(range: Range<u64>, capacity: u64) -> File {
    let filter = Filter::new(capacity, 0.01).unwrap();
    filter.insert_batch(&keys(range));
    filter.freeze().unwrap()
}

fn set_of(files: impl IntoIterator<Item = File>) -> FrozenSet<u64, usize> {
    let set = FrozenSet::new();
    set.replace(&[], files.into_iter().enumerate()).unwrap();
    set
}

#[test]
fn candidates_are_the_filters_that_say_maybe() {
    // More layers than the prefetch pipeline is deep, of many sizes and shapes.
    let files = Vec::from_iter((0..150u64).map(|number| {
        let layout = [Layout::Blocked, Layout::Classic][number as usize % 2];
        let rate = [0.3, 0.01, 0.001, 1e-5, 1e-8][number as usize % 5];
        let filter = GrowingFilter::builder()
            .layout(layout)
            .rate(rate)
            .build()
            .unwrap();
        filter.insert_batch(&keys(number * 10..number * 35));
        filter.freeze().unwrap()
    }));
    let set = set_of(files.clone());
    let queries = Vec::from_iter((0..7_000).step_by(11));
    let mut reused = vec![999];
    for key in &queries {
        set.candidates_into(key, &mut reused);
        assert_eq!(
            reused,
            Vec::from_iter((0..150).filter(|&file| files[file].contains(key)))
        );
        assert_eq!(set.contains(key), !reused.is_empty());
    }
    for queries in [&queries[..0], &queries[..30], &queries[600..], &queries[..]] {
        let keys_of = |file: &File| {
            Vec::from_iter((0..queries.len()).filter(|&at| file.contains(&queries[at])))
        };
        let mut expected = Vec::from_iter(files.iter().map(keys_of).enumerate());
        expected.retain(|(_, keys)| !keys.is_empty());
        assert_eq!(set.candidates_batch(queries), expected);
        assert!(
            queries
                .iter()
                .map(|key| set.contains(key))
                .eq(answers(&set, queries))
        );
    }
    assert_eq!(
        set.stats().bytes,
        files.iter().map(|file| file.stats().bytes).sum()
    );
}

#[test]
fn an_empty_set_holds_nothing() {
    let set = FrozenSet::<u64, u8>::default();
    assert!(set.candidates(&1).is_empty() && answers(&set, &[1]) == [false]);
    assert_eq!((set.stats().fill, set.stats().estimated_rate), (0.0, 0.0));
}

/// Of 100,000 absent keys, those that both files pass: 10 if they are independent, at 1% each.
fn lined_up(files: [File; 2]) -> (usize, Vec<Vec<usize>>) {
    let set = set_of(files);
    let both = (ABSENT..ABSENT + 100_000).filter(|key| set.candidates(key).len() == 2);
    (both.count(), set.placed_alike())
}

#[test]
fn false_positives_line_up_only_with_one_size_one_salt_and_shared_keys() {
    let alike = || unsalted(0..10_000, 10_000);
    for (files, groups) in [
        ([file(0..10_000), file(0..10_000)], 0),
        ([alike(), file(0..10_000)], 0),
        ([alike(), unsalted(0..10_000, 10_050)], 0),
        ([alike(), unsalted(10_000..20_000, 10_000)], 1),
    ] {
        let (both, placed_alike) = lined_up(files);
        assert!(both < 45, "{both} false positives line up");
        assert_eq!(placed_alike.len(), groups);
    }
    let (both, placed_alike) = lined_up([alike(), alike()]);
    assert!(both > 700 && placed_alike == [[0, 1]]);
}

#[test]
fn a_refused_change_leaves_the_set_as_it_was() {
    let set = set_of([file(0..1), file(1..2)]);
    let seeded = Filter::builder().capacity(1).seed(Seed::new(9)).build();
    let seeded = seeded.unwrap().freeze().unwrap();
    let error = set.replace(&[0], [(2, seeded.clone())]).unwrap_err();
    assert!(matches!(error, Error::Mismatch { field: "seed", .. }));
    assert!(set.replace(&[0], [(1, file(0..1))]).is_err());
    assert!(
        set.replace(&[0], [(2, file(0..1)), (2, file(0..1))])
            .is_err()
    );
    assert!(set.replace(&[0, 5], []).is_err());
    assert!(!set.remove(&5));
    assert_eq!(set.names(), [0, 1]);

    set.replace(&[0], [(0, file(5..6))]).unwrap();
    assert_eq!(set.names(), [1, 0]);
    FrozenSet::with_seed(Seed::new(9)).add((), seeded).unwrap();
}

#[test]
fn a_removed_filter_is_let_go_at_once() {
    let bytes: Arc<[u8]> = file(0..10).as_bytes().into();
    let set = set_of([FrozenFilter::from_bytes(Arc::clone(&bytes)).unwrap()]);
    assert!(set.contains(&1) && set.remove(&0));
    assert_eq!(Arc::strong_count(&bytes), 1);
}

#[test]
fn readers_find_every_key_while_files_are_split_and_merged() {
    let set = set_of([file(0..1_000)]);
    thread::scope(|scope| {
        let compactor = scope.spawn(|| {
            for _ in 0..30 {
                set.replace(&[0], [(1, file(0..500)), (2, file(500..1_000))])
                    .unwrap();
                set.replace(&[1, 2], [(0, file(0..1_000))]).unwrap();
            }
        });
        while !compactor.is_finished() {
            for key in 0..1_000 {
                let files = set.candidates(&key);
                assert!(files == [0] || files.contains(&(1 + key as usize / 500)));
            }
        }
    });
}

#[test]
fn the_owner_of_a_removed_filter_may_change_the_set_as_it_drops() {
    struct Owner(Vec<u8>, Arc<FrozenSet<u64, usize>>);

    impl AsRef<[u8]> for Owner {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }

    impl Drop for Owner {
        fn drop(&mut self) {
            self.1.remove(&0);
        }
    }

    let set = Arc::new(set_of([file(0..1)]));
    let owner = Owner(file(1..2).as_bytes().into(), Arc::clone(&set));
    set.add(1, FrozenFilter::from_bytes(owner).unwrap())
        .unwrap();
    assert!(set.remove(&1) && set.names().is_empty());
}
