use bloomgate::{Error, Filter, Seed};

use super::{bytes_of, filled};

#[test]
fn text_and_bytes_are_one_key() {
    let text = Filter::<str>::new(100, 1e-6).unwrap();
    text.insert("a");
    text.insert(&String::from("日本語"));
    text.insert_batch(&["", "b"]);
    text.insert_batch(&[String::from("c"), "long ".repeat(100)]);

    let bytes = Filter::<[u8]>::read_from(&bytes_of(&text)[..]).unwrap();
    let keys =
        ["a", "日本語", "", "b", "c", &"long ".repeat(100)].map(|key| key.as_bytes().to_vec());
    let mut answers = [false; 6];
    bytes.contains_batch(&keys, &mut answers);
    assert_eq!(answers, [true; 6]);
    assert!(bytes.contains(b"a") && !bytes.contains(b"A") && !bytes.contains(b"a\0"));
}

#[test]
fn a_tuple_keeps_its_fields_apart() {
    let pairs = Filter::<(&str, &str)>::new(100, 1e-6).unwrap();
    pairs.insert(&("ab", "c"));
    assert!(!pairs.contains(&("a", "bc")) && !pairs.contains(&("c", "ab")));

    let numbers = Filter::<(u64, u32)>::new(100, 1e-6).unwrap();
    numbers.insert(&(1, 2));
    assert!(numbers.contains(&(1, 2)) && !numbers.contains(&(2, 1)));
}

#[test]
fn loading_as_another_key_type_names_both() {
    let bytes = bytes_of(&filled(100, 0..100));
    let errors = [
        Filter::<str>::read_from(&bytes[..]).unwrap_err(),
        Filter::<u32>::read_from(&bytes[..]).unwrap_err(),
        Filter::<i64>::read_from(&bytes[..]).unwrap_err(),
        Filter::<(u64, u32)>::read_from(&bytes[..]).unwrap_err(),
    ];
    for (error, wanted) in errors.into_iter().zip(["bytes", "u32", "i64", "u64,u32"]) {
        let Error::Mismatch {
            field,
            expected,
            found,
        } = error
        else {
            panic!("{error}")
        };
        assert_eq!((field, &*expected, &*found), ("key type", wanted, "u64"));
    }
}

#[test]
fn a_key_hashed_once_works_on_filters_of_any_seed() {
    let filters = [Seed::default(), Seed::default(), Seed::random()].map(|seed| {
        Filter::<str>::builder()
            .capacity(100)
            .seed(seed)
            .build()
            .unwrap()
    });
    let hashed = filters[0].hash("key");
    for filter in &filters {
        assert!(!filter.contains_hashed(&hashed) && filter.insert_hashed(&hashed));
        assert!(filter.contains("key") && filter.contains_hashed(&hashed));
    }
    assert_ne!(Seed::random(), Seed::random());
}

#[test]
#[should_panic = "one answer slot for each key"]
fn a_batch_refuses_answers_of_another_length() {
    filled(10, 0..10).contains_batch(&[1, 2], &mut [false; 3]);
}
