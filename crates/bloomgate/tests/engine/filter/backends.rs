//! Every backend and every way to insert or ask gives the same bits and answers.

use bloomgate::raw::Line;
use bloomgate::{Backend, Error, Filter, KeyKind, Seed};

use super::{bytes_of, every_shape};

/// Emulated runs set `BLOOMGATE_EXPECT_BACKEND`, so that they cannot test the wrong path unnoticed.
#[test]
fn a_new_filter_uses_the_best_backend_and_refuses_a_foreign_one() {
    let best = Filter::<u64>::new(10, 0.01).unwrap().backend();
    let expected = std::env::var("BLOOMGATE_EXPECT_BACKEND").unwrap_or(Backend::best().to_string());
    assert_eq!(best.to_string(), expected);
    for backend in [Backend::Portable, Backend::Avx2, Backend::Neon] {
        match Filter::<u64>::builder()
            .capacity(10)
            .backend(backend)
            .build()
        {
            Ok(filter) => assert_eq!(filter.backend(), backend),
            Err(Error::UnsupportedBackend(_)) => {
                assert!(![Backend::Portable, best].contains(&backend))
            }
            Err(error) => panic!("{error}"),
        }
    }
}

#[test]
fn backends_and_calls_agree() {
    let mut rng = fastrand::Rng::with_seed(1);
    // The larger tables are past the size from which batches prefetch.
    for (capacity, count) in [(300, 600), (1_000_000, 1_500)] {
        let keys: Vec<u64> = (0..count).map(|_| rng.u64(..2 * count)).collect();
        let queries: Vec<u64> = (0..2 * count).collect();
        for backend in [Backend::Portable, Backend::best()] {
            let forced = |backend| {
                every_shape::<u64>(capacity)
                    .map(move |shape| shape.backend(backend).build().unwrap())
            };
            let shapes = forced(Backend::Portable).zip(forced(backend));
            for (oracle, mut filter) in shapes {
                let expected_new: Vec<bool> = keys.iter().map(|key| oracle.insert(key)).collect();
                let expected: Vec<bool> = queries.iter().map(|key| oracle.contains(key)).collect();
                let expected_bytes = bytes_of(&oracle);

                assert!(
                    keys.iter()
                        .map(|key| filter.insert(key))
                        .eq(expected_new.iter().copied())
                );
                assert!(bytes_of(&filter) == expected_bytes);
                filter.clear();
                let mut new = vec![false; keys.len()];
                filter.insert_batch_each(&keys, &mut new);
                assert!(new == expected_new && bytes_of(&filter) == expected_bytes);
                filter.clear();
                for (keys, new) in keys.chunks(4).zip(new.chunks_mut(4)) {
                    filter.insert_batch_each(keys, new);
                }
                assert!(new == expected_new && bytes_of(&filter) == expected_bytes);
                filter.clear();
                filter.bulk_load(&keys);
                assert!(bytes_of(&filter) == expected_bytes);

                assert!(
                    queries
                        .iter()
                        .map(|key| filter.contains(key))
                        .eq(expected.iter().copied())
                );
                for length in [1, 4, 5, 16, 17, 63, 64, 127, 128, 129, 257, queries.len()] {
                    let mut answers: Vec<bool> =
                        expected[..length].iter().map(|&answer| !answer).collect();
                    filter.contains_batch(&queries[..length], &mut answers);
                    assert_eq!(answers, expected[..length]);
                }
            }
        }
    }
}

#[test]
fn a_lone_insert_is_new_exactly_when_the_key_was_absent() {
    for builder in every_shape::<u64>(4) {
        let mut filter = builder.build().unwrap();
        for key in 0..2_000 {
            assert_eq!(!filter.contains(&key), filter.insert(&key), "{filter:?}");
            if key % 8 == 0 {
                filter.clear();
            }
        }
    }
}

#[test]
fn a_line_names_the_bits_that_an_insert_sets() {
    for builder in every_shape::<u64>(500).take(super::RATES.len()) {
        let mut filter = builder.build().unwrap();
        for key in 0..100 {
            filter.clear();
            filter.insert(&key);
            let line = Line::of(filter.plan(), u64::hash(&key, Seed::default())).unwrap();
            let mut words = [[0; 8]; 8];
            filter.raw().read_words(line.index as usize * 8, &mut words);
            assert_eq!(words.map(u64::from_le_bytes), line.masks);
            assert_eq!(
                line.masks.map(u64::count_ones).iter().sum::<u32>(),
                filter.plan().probes()
            );
        }
    }
}
