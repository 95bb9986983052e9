//! Mirrors and their lease.

use std::io::{BufRead, BufReader, Write, stdin};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use bloomgate::guard::Answer;
use bloomgate_valkey::Error;
use bloomgate_valkey::blocking::RemoteFilter;
use rustix::process::{Pid, Signal, kill_process};
use valkey_harness::{Node, wait_until};

use crate::relay::Relay;
use crate::support::*;

#[test]
#[ignore = "starts a server"]
fn an_insert_that_has_returned_is_never_denied_even_if_it_changed_no_bit() {
    let node = Node::start();
    let relay = Relay::to(&node);
    let writer = create(&node.url(), &settings());
    let hasty = writer.clone().without_mirror_wait();
    let mirror = open(&relay.url()).mirror().unwrap();
    for key in 0..10 {
        assert_eq!(mirrored(&mirror, key..key + 1), [false]);
        relay.freeze(true);
        if key % 2 == 0 {
            hasty.insert(&key).unwrap();
        }
        writer.insert(&key).unwrap();
        assert_eq!(mirror.contains(&key), Answer::Unknown);
        relay.freeze(false);
        assert_eq!(mirrored(&mirror, key..key + 1), [true]);
    }
}

#[test]
#[ignore = "starts a server"]
fn it_joins_while_writes_go_on_and_its_log_stays_bounded() {
    let node = Node::start();
    let writer = create(&node.url(), &settings()).without_mirror_wait();
    let mirror = thread::scope(|scope| {
        scope.spawn(|| {
            keys(0..150_000)
                .chunks(777)
                .for_each(|keys| drop(writer.insert_batch(keys)))
        });
        wait_until("writes have begun", || writer.contains(&5000).unwrap());
        open(&node.url()).mirror().unwrap()
    });
    writer.wait_for_mirrors();
    assert!(!mirrored(&mirror, 0..150_000).contains(&false));
    assert_eq!(mirror.stats().unwrap(), writer.stats().unwrap().table);
    assert_eq!(
        node.run::<usize>(&["STRLEN", &keys_of_kind(&node, "log")[0]]),
        1 << 20
    );
}

#[test]
#[ignore = "starts a server"]
fn it_notices_a_log_that_was_overwritten_or_evicted() {
    let node = Node::start();
    let relay = Relay::to(&node);
    let writer = create(&node.url(), &settings());
    let mirror = open(&relay.url()).mirror().unwrap();
    let evict_log = || node.run::<()>(&["DEL", &keys_of_kind(&node, "log")[0]]);
    let losses: [&dyn Fn(); 3] = [
        &|| _ = writer.insert_batch(&vec![0; 140_000]).unwrap(),
        &evict_log,
        &|| {
            evict_log();
            writer.insert(&0).unwrap();
        },
    ];
    for (key, lose) in (1..).zip(losses) {
        relay.freeze(true);
        writer.insert(&key).unwrap();
        lose();
        relay.freeze(false);
        assert_eq!(mirrored(&mirror, key..key + 1), [true]);
        assert_eq!(mirror.resynchronisations(), key);
        writer.insert(&0).unwrap();
        mirrored(&mirror, 0..1);
    }
}

#[test]
#[ignore = "starts a server"]
fn it_waits_for_the_first_load_and_follows_each_publication() {
    let node = Node::start();
    let filter = RemoteFilter::<u64>::create(&connect(&node.url()), NAME, &settings()).unwrap();
    let mirror = filter.mirror().unwrap();
    assert_eq!(mirror.contains(&1), Answer::Unknown);
    assert!(matches!(
        mirror.problem().as_deref(),
        Some(Error::NotLoaded(_))
    ));
    for (key, capacity) in [(1, 1000), (2, 3_000_000), (3, 1000)] {
        filter.replace(&local(capacity, key..key + 1)).unwrap();
        assert_ne!(mirror.contains(&key), Answer::Absent);
        assert_eq!(mirrored(&mirror, key - 1..key + 1), [false, true]);
    }
}

#[test]
#[ignore = "starts a server"]
fn it_writes_nothing_and_ends_when_dropped() {
    let node = Node::start();
    let filter = create(&node.url(), &settings());
    let [changes, clients] = ["rdb_changes_since_last_save", "connected_clients"];
    let before = node.info(changes);
    let mirror = filter.mirror().unwrap();
    assert_eq!(mirrored(&mirror.clone(), 0..1), [false]);
    assert_eq!(node.info(changes), before);
    drop(mirror);
    wait_until("only the filter and this question are connected", || {
        node.info(clients) == "2"
    });
}

#[test]
#[ignore = "starts a server"]
fn a_filter_with_no_lease_has_no_mirror() {
    let node = Node::start();
    let filter = create(&node.url(), &settings().lease(Duration::ZERO));
    assert!(message(filter.mirror()).contains("no lease"));
}

/// The test runs a second copy of itself as the process to pause.
#[test]
#[ignore = "starts a server"]
fn a_paused_process_does_not_answer_from_before_the_pause() {
    const URL: &str = "BLOOMGATE_TEST_MIRROR_OF";
    if let Ok(url) = env::var(URL) {
        let mirror = open(&url).mirror().unwrap();
        for line in stdin().lines() {
            eprintln!("{:?}", mirror.contains(&line.unwrap().parse().unwrap()));
        }
        return;
    }
    let node = Node::start();
    let writer = create(&node.url(), &settings());
    let mut child = Command::new(env::current_exe().unwrap())
        .args([
            "--ignored",
            "--nocapture",
            "a_paused_process_does_not_answer",
        ])
        .env(URL, node.url())
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let pid = Pid::from_child(&child);
    let mut questions = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    for key in 0..10 {
        wait_until("the child answers", || {
            writeln!(questions, "{key}").unwrap();
            answers.next().unwrap() == "Absent"
        });
        kill_process(pid, Signal::STOP).unwrap();
        let inserted = writer.insert(&key);
        writeln!(questions, "{key}").unwrap();
        kill_process(pid, Signal::CONT).unwrap();
        inserted.unwrap();
        assert_ne!(answers.next().unwrap(), "Absent");
    }
    drop(questions);
    assert!(child.wait().unwrap().success());
}
