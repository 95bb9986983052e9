//! Compatibility with valkey-go's valkeyprob, against vectors read back from that library.

use std::time::Duration;

use bloomgate_valkey::blocking::ValkeyprobFilter;
use bloomgate_valkey::valkeyprob::{Bitmap, Shape};
use bloomgate_valkey::{Damage, Error};
use serde_json::Value;
use valkey_harness::Node;

use crate::support::{connect, damage, message};

const HOUR: Duration = Duration::from_secs(3600);

fn vectors(section: &str) -> Vec<Value> {
    let vectors: Value = serde_json::from_str(include_str!("valkeyprob-vectors.json")).unwrap();
    vectors[section].as_array().unwrap().clone()
}

fn shape_of(vector: &Value) -> Result<Shape, Error> {
    Shape::new(vector["n"].as_u64().unwrap(), vector["p"].as_f64().unwrap())
}

fn bytes(hex: &Value) -> Vec<u8> {
    hex::decode(hex.as_str().unwrap()).unwrap()
}

fn keys_of(filter: &Value) -> Vec<Vec<u8>> {
    filter["keys"]
        .as_array()
        .unwrap()
        .iter()
        .map(|key| bytes(&key["key_hex"]))
        .collect()
}

fn small() -> Shape {
    Shape::new(1000, 0.01).unwrap()
}

fn numbered(range: std::ops::Range<u32>) -> Vec<String> {
    range.map(|number| format!("user:{number}")).collect()
}

#[test]
fn sizing_matches() {
    for vector in vectors("sizing") {
        let shape = shape_of(&vector)
            .ok()
            .map(|shape| (shape.bits(), u64::from(shape.hashes())));
        // With no hashes, Go builds a filter that denies every key.
        let expected = vector["m"]
            .as_u64()
            .zip(vector["k"].as_u64().filter(|&k| k > 0));
        assert_eq!(shape, expected, "{vector}");
    }
    assert!(Shape::new(1000, f64::NAN).is_err() && Shape::new(u64::MAX, 1e-300).is_err());
}

#[test]
fn offsets_and_local_bits_match() {
    for filter in vectors("filters") {
        let shape = shape_of(&filter).unwrap();
        for key in filter["keys"].as_array().unwrap() {
            let offsets: Value = shape.offsets(&bytes(&key["key_hex"])).collect();
            assert_eq!(offsets, key["offsets_in_order"]);
        }
        if let Some(all) = filter.get("all_keys_added") {
            let mut bitmap = Bitmap::new(shape);
            keys_of(&filter)
                .iter()
                .for_each(|key| _ = bitmap.insert(key));
            assert_eq!(
                (bitmap.as_bytes(), bitmap.count()),
                (
                    &bytes(&all["bitmap_hex"])[..],
                    all["count"].as_u64().unwrap()
                )
            );
            assert!(
                keys_of(&filter).iter().all(|key| bitmap.contains(key)) && !bitmap.contains("no")
            );
        }
    }
}

#[test]
fn a_file_cut_or_changed_anywhere_is_refused() {
    let mut bitmap = Bitmap::new(Shape::new(20, 0.01).unwrap());
    bitmap.insert("hello");
    let mut file = Vec::new();
    bitmap.write_to(&mut file).unwrap();
    assert_eq!(Bitmap::read_from(&file[..]).unwrap(), bitmap);
    for bit in 0..file.len() * 8 {
        assert!(Bitmap::read_from(&file[..bit / 8]).is_err());
        let mut changed = file.clone();
        changed[bit / 8] ^= 1 << (bit % 8);
        assert!(Bitmap::read_from(&changed[..]).is_err());
    }
}

#[test]
#[ignore = "starts a server"]
fn the_server_holds_what_go_would_have_written() {
    let node = Node::start();
    let server = connect(&node.url());
    for vector in &vectors("filters")[..2] {
        let (shape, all) = (shape_of(vector).unwrap(), &vector["all_keys_added"]);
        let plain = ValkeyprobFilter::plain(&server, "p", shape).unwrap();
        let sliding = ValkeyprobFilter::sliding(&server, "s", shape, HOUR).unwrap();
        for filter in [&plain, &sliding] {
            filter.create().unwrap();
            assert_eq!(filter.insert_batch(&keys_of(vector)).unwrap(), all["count"]);
            assert!(
                !filter
                    .contains_batch(&keys_of(vector))
                    .unwrap()
                    .contains(&false)
            );
            assert!(!filter.contains("no").unwrap());
        }
        assert_eq!(
            node.keys(),
            ["{p}", "{p}:c", "{s}", "{s}:c", "{s}:lr", "{s}:n", "{s}:nc"]
        );
        for (bitmap, counter) in [("{p}", "{p}:c"), ("{s}", "{s}:c"), ("{s}:n", "{s}:nc")] {
            assert_eq!(
                node.run::<Vec<u8>>(&["GET", bitmap]),
                bytes(&all["bitmap_hex"])
            );
            assert_eq!(node.run::<u64>(&["GET", counter]), all["count"]);
        }
        assert!((1_700_000..=1_800_000).contains(&node.run::<i64>(&["PTTL", "{s}:lr"])));
        assert_eq!(plain.load().unwrap().as_bytes(), bytes(&all["bitmap_hex"]));
        plain.delete().unwrap();
        sliding.delete().unwrap();
    }
    assert_eq!(node.keys(), [""; 0]);
}

#[test]
#[ignore = "starts a server"]
fn it_reads_bits_that_another_client_set() {
    let node = Node::start();
    for offset in ["9096", "7113", "9548", "2397", "414", "2849", "5284"] {
        node.run::<()>(&["SETBIT", "{go}", offset, "1"]);
    }
    let filter = ValkeyprobFilter::plain(&connect(&node.url()), "go", small()).unwrap();
    assert_eq!(
        filter.contains_batch(&["hello", "world"]).unwrap(),
        [true, false]
    );
    node.run::<()>(&["SCRIPT", "FLUSH"]);
    assert!(filter.load().unwrap().contains("hello"));
}

#[test]
#[ignore = "starts a server"]
fn rotation_is_shared_with_other_clients() {
    let node = Node::start();
    let server = connect(&node.url());
    let filter = ValkeyprobFilter::sliding(&server, "s", small(), HOUR).unwrap();
    let windowless = ValkeyprobFilter::plain(&server, "s", small()).unwrap();
    filter.create().unwrap();
    filter.insert("first").unwrap();
    windowless.insert("second").unwrap();
    for (survives, count) in [(true, 2), (false, 0)] {
        node.run::<()>(&["DEL", "{s}:lr"]);
        assert!(windowless.contains("first").unwrap());
        assert_eq!(
            filter.contains_batch(&["first", "second"]).unwrap(),
            [survives; 2]
        );
        assert_eq!(filter.stats().unwrap().count, count);
        assert!(node.run::<u64>(&["GET", "{s}:lr"]) > 1_700_000_000_000);
    }
    assert!(message(windowless.load()).contains("sliding"));
    assert!(message(windowless.replace(&Bitmap::new(small()))).contains("sliding"));
    node.run::<()>(&["DEL", "{s}:n"]);
    assert_eq!(damage(filter.insert("third")), Damage::KeyLost);
}

#[test]
#[ignore = "starts a server"]
fn what_can_be_seen_to_be_wrong_is_an_error() {
    let node = Node::start();
    let server = connect(&node.url());
    let filter = ValkeyprobFilter::plain(&server, "p", small()).unwrap();
    assert!(matches!(filter.contains("a"), Err(Error::NotFound(_))));
    assert!(matches!(filter.insert("a"), Err(Error::NotFound(_))));
    filter.create().unwrap();
    filter.insert_batch(&numbered(0..500)).unwrap();
    let stored: Vec<u8> = node.run(&["GET", "{p}"]);
    for items in [500, 2000] {
        let misfit =
            ValkeyprobFilter::plain(&server, "p", Shape::new(items, 0.01).unwrap()).unwrap();
        assert!(message(misfit.contains("user:1")).contains("does not fit"));
        assert!(message(misfit.insert("another")).contains("does not fit"));
    }
    assert_eq!(node.run::<Vec<u8>>(&["GET", "{p}"]), stored);
    let sliding = ValkeyprobFilter::sliding(&server, "p", small(), HOUR).unwrap();
    assert!(message(sliding.contains("user:1")).contains("not a sliding"));

    node.run::<()>(&["DEL", "{p}"]);
    assert_eq!(damage(filter.create()), Damage::KeyLost);
    assert_eq!(damage(filter.insert("a")), Damage::KeyLost);
    assert_eq!(damage(filter.contains("a")), Damage::KeyLost);
}

#[test]
#[ignore = "starts a server"]
fn large_batches_and_bitmaps_move_in_pieces() {
    let node = Node::start();
    let shape = Shape::new(300_000, 0.01).unwrap();
    let filter = ValkeyprobFilter::plain(&connect(&node.url()), "p", shape).unwrap();
    let [mut first, mut second] = [Bitmap::new(shape), Bitmap::new(shape)];
    numbered(0..1000)
        .iter()
        .for_each(|key| _ = first.insert(key));
    numbered(1000..2000)
        .iter()
        .for_each(|key| _ = second.insert(key));
    filter.replace(&first).unwrap();
    assert_eq!(filter.load().unwrap(), first);
    filter.union(&second).unwrap();
    filter.insert_batch(&numbered(2000..20_000)).unwrap();
    let answers = filter.contains_batch(&numbered(0..100_000)).unwrap();
    assert_eq!(answers.iter().position(|&maybe| !maybe), Some(20_000));
    assert_eq!(node.keys(), ["{p}", "{p}:c"]);
    assert_eq!(node.run::<i64>(&["TTL", "{p}"]), -1);
    assert!(message(filter.union(&Bitmap::new(small()))).contains("shape"));
}
