//! What most tests begin with.

use std::fmt::Debug;
use std::ops::Range;
use std::time::Duration;

use bloomgate::Filter;
use bloomgate::guard::Answer;
use bloomgate_valkey::blocking::{RemoteFilter, Server};
use bloomgate_valkey::{Damage, Error, Mirror, ServerOptions, Settings};
use valkey_harness::{Node, wait_until};

pub const NAME: &str = "users";
/// Enough for three chunks.
pub const CAPACITY: u64 = 500_000;
/// Keys that no test inserts.
pub const ABSENT: Range<u64> = 1 << 60..(1 << 60) + 200;

pub fn settings() -> Settings {
    Settings::new(CAPACITY, 0.01).write_deadline(Duration::from_millis(200))
}

/// With a limit that a busy machine does not reach.
pub fn connect(url: &str) -> Server {
    Server::connect(ServerOptions::new(url).timeout(Duration::from_secs(20))).unwrap()
}

/// An empty filter that answers.
pub fn create(url: &str, settings: &Settings) -> RemoteFilter<u64> {
    let filter = RemoteFilter::create(&connect(url), NAME, settings).unwrap();
    filter.declare_complete().unwrap();
    filter
}

/// The filter, as another client sees it.
pub fn open(url: &str) -> RemoteFilter<u64> {
    RemoteFilter::open(&connect(url), NAME).unwrap()
}

pub fn keys(range: Range<u64>) -> Vec<u64> {
    range.collect()
}

pub fn local(capacity: u64, range: Range<u64>) -> Filter<u64> {
    let filter = Filter::new(capacity, 0.01).unwrap();
    filter.insert_batch(&keys(range));
    filter
}

/// How many of the keys may be present.
pub fn present(filter: &RemoteFilter<u64>, range: Range<u64>) -> usize {
    filter
        .contains_batch(&keys(range))
        .unwrap()
        .into_iter()
        .filter(|&maybe| maybe)
        .count()
}

/// A mirror's answers, once it gives any.
pub fn mirrored(mirror: &Mirror<u64>, range: Range<u64>) -> Vec<bool> {
    let keys = keys(range);
    let mut answers = vec![Answer::Unknown; keys.len()];
    wait_until("the mirror answers", || {
        mirror.contains_batch(&keys, &mut answers);
        !answers.contains(&Answer::Unknown)
    });
    answers
        .into_iter()
        .map(|answer| answer == Answer::Maybe)
        .collect()
}

/// The server's keys of one kind, such as `state`, `log` or `bits`.
pub fn keys_of_kind(node: &Node, kind: &str) -> Vec<String> {
    node.keys()
        .into_iter()
        .filter(|key| key.contains(&format!("}}:{kind}")))
        .collect()
}

pub fn message<T>(outcome: Result<T, Error>) -> String {
    outcome.err().expect("an error").to_string()
}

#[track_caller]
pub fn damage<T: Debug>(outcome: Result<T, Error>) -> Damage {
    match outcome {
        Err(Error::Damaged { damage, .. }) => damage,
        other => panic!("expected damage, got {other:?}"),
    }
}
