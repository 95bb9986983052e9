//! Keys, mixes and sizes that nothing was tuned to.

use std::borrow::Borrow;
use std::hash::Hash;
use std::net::Ipv6Addr;

use bloomgate::{Backend, KeyKind, Layout, Local};
use bloomgate_benches::floor::Floor;
use bloomgate_benches::keys::{self, random};
use bloomgate_benches::{Target, heading, row, warm};

use crate::case::{Case, PASS, PRESENT, print};

fn wide(number: u64) -> u128 {
    u128::from(random(number)) << 64 | u128::from(random(!number))
}

fn uuid(number: u64) -> String {
    let mut text = format!("{:032x}", wide(number));
    for at in [8, 13, 18, 23] {
        text.insert(at, '-');
    }
    text
}

/// 30 to 300 bytes, a third of them with a long query.
fn url(number: u64) -> String {
    let query = "&utm_source=newsletter".repeat((random(number) % 36).saturating_sub(24) as usize);
    format!("https://example.com/item/{number}?ref=home{query}")
}

/// Kana of three bytes each, around a number that keeps keys distinct.
fn japanese(number: u64) -> String {
    let kana = |place| char::from_u32(0x3042 + (random(number) >> (4 * place)) as u32 % 80);
    let word = String::from_iter((0..3 + random(!number) % 12).filter_map(kana));
    format!("東京都{word}{number}番地")
}

fn key_type<K: KeyKind + ?Sized, Q: Borrow<K::Key> + Hash>(name: &str, key: fn(u64) -> Q) {
    let case = Case::of(100_000);
    let members = keys::members(case.capacity, key);
    let queries = keys::queries(case.capacity, case.capacity, PRESENT, key);
    print(name, &case.pair::<K>(&members).race(&queries).run(7));
    print(name, &case.time_inserts::<K>(&members));
}

pub fn key_types() {
    heading("Key types, in filters of 100k");
    key_type::<u64, _>("sequential ids", |number| number);
    key_type::<(u64, u32), _>("(u64, u32)", |number| (number / 8, number as u32 % 8));
    key_type::<u128, _>("UUIDs as u128", wide);
    key_type::<str, _>("UUIDs as text", uuid);
    key_type::<str, _>("URLs", url);
    key_type::<str, _>("Japanese text", japanese);
    key_type::<Local<Ipv6Addr>, _>("`Local<Ipv6Addr>`", |number| Ipv6Addr::from(wide(number)));
    key_type::<Local<str>, _>("URLs as `Local<str>`", url);
}

pub fn shares_present() {
    heading("The share of queries that are present");
    for (size, capacity) in [("100k", 100_000), ("10M", 10_000_000)] {
        let mut case = Case::of(capacity);
        let mut pair = case.pair_for(&[]);
        for layout in [Layout::Blocked, Layout::Classic] {
            case.layout = layout;
            pair.ours = case.full(0);
            for percent in [0, 20, 50, 100] {
                let queries = keys::queries(PASS, capacity, f64::from(percent) / 100.0, random);
                let times = pair.race(&queries).run(5);
                print(&format!("{size} {layout}, {percent}%"), &times);
            }
        }
    }
}

pub fn portable() {
    heading("The portable backend, in filters of 100k");
    for rate in [0.01, 1e-4] {
        let case = Case {
            rate,
            backend: Backend::Portable,
            ..Case::of(100_000)
        };
        let (name, queries) = (format!("rate {rate}"), case.queries(PRESENT));
        print(&name, &case.pair_for(&queries).race(&queries).run(5));
        let fresh = keys::members(PASS, random);
        print(&name, &case.time_inserts::<u64>(&fresh));
    }
}

pub fn extremes() {
    heading("The smallest and the largest");
    for (name, capacity) in [("1,000 keys", 1_000), ("300M keys", 300_000_000)] {
        let case = Case::of(capacity);
        let queries = case.queries(PRESENT);
        let mut pair = case.pair_for(&queries);
        let floor = Floor::new(pair.ours.plan().bytes() as usize);
        let mut race = pair.race(&queries);
        race.add("floor", || {
            let at = |distance| warm(queries.len(), || floor.load_each(&queries, distance));
            at(32).min(at(96))
        });
        let times = race.run(5);
        print(name, &times);
        let target = match capacity {
            1_000 => Target::None,
            _ => Target::Within(1.15),
        };
        let (call, batch) = (format!("{name}: contains_batch"), times["contains_batch"]);
        row(&call, batch, "one prefetched load", times["floor"], target);
        let fresh = keys::members(queries.len(), random);
        print(name, &case.time_inserts::<u64>(&fresh));
        let layout = Layout::Classic;
        pair.ours = Case { layout, ..case }.full(0);
        print(&format!("{name}, classic"), &pair.race(&queries).run(3));
    }
}
