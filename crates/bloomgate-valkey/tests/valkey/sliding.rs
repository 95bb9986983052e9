//! The sliding form.

use std::thread;
use std::time::{Duration, Instant};

use bloomgate::guard::Answer;
use bloomgate_valkey::blocking::RemoteFilter;
use bloomgate_valkey::{Error, FormerPrimary, Settings};
use valkey_harness::{Cluster, Node, wait_until};

use crate::support::*;

const WINDOW: Duration = Duration::from_millis(400);

fn sliding() -> Settings {
    Settings::new(CAPACITY / 2, 0.01)
        .window(WINDOW)
        .write_deadline(Duration::ZERO)
}

/// Inserts a key at every phase for five windows, through two rotating clients, and checks each
/// key for as long as its window lasts. Returns how many keys it inserted.
fn no_key_leaves_early(url: &str, disturb: impl Fn(u64)) -> u64 {
    let writers = [open(url), open(url)];
    let (reader, started) = (open(url), Instant::now());
    let mirror = reader.mirror().unwrap();
    let mut inserted = Vec::new();
    for key in 0.. {
        disturb(key);
        if writers[key as usize % 2].insert(&key).is_ok() {
            inserted.push((key, Instant::now()));
        }
        for &(key, when) in inserted.iter().rev().take(20) {
            let denied = mirror.contains(&key) == Answer::Absent
                || matches!(reader.contains(&key), Ok(false));
            assert!(
                !denied || when.elapsed() > WINDOW,
                "{key} left after {:?}",
                when.elapsed()
            );
        }
        if started.elapsed() > 5 * WINDOW && key >= 12 {
            break;
        }
    }
    wait_until("an idle filter forgets", || {
        let keys: Vec<_> = inserted.iter().map(|&(key, _)| key).collect();
        reader
            .contains_batch(&keys)
            .is_ok_and(|answers| !answers.contains(&true))
            && keys
                .iter()
                .all(|key| mirror.contains(key) == Answer::Absent)
    });
    inserted.len() as u64
}

#[test]
#[ignore = "starts a server"]
fn a_key_stays_for_its_window_and_then_goes() {
    let node = Node::start();
    let _creator = create(&node.url(), &sliding());
    assert!(no_key_leaves_early(&node.url(), |_| ()) > 12);
    assert!(
        node.keys()
            .iter()
            .all(|key| node.run::<i64>(&["PTTL", key]) < 0),
        "a key can expire"
    );
}

#[test]
#[ignore = "starts servers"]
fn the_window_holds_in_a_cluster() {
    let cluster = Cluster::start();
    let _creator = create(&cluster.url(), &sliding());
    assert!(no_key_leaves_early(&cluster.url(), |_| ()) > 12);
}

#[test]
#[ignore = "starts a server"]
fn no_eviction_shortens_the_window_and_rotation_mends_it() {
    let node = Node::start();
    drop(create(&node.url(), &sliding()));
    let inserted = no_key_leaves_early(&node.url(), |turn| {
        let victims = [keys_of_kind(&node, "bits"), keys_of_kind(&node, "log")].concat();
        if turn % 5 == 4 && turn < 30 && !victims.is_empty() {
            node.run::<()>(&["DEL", &victims[turn as usize / 5 * 3 % victims.len()]]);
        }
    });
    assert!(inserted >= 4);
}

#[test]
#[ignore = "starts a server"]
fn queries_write_nothing_and_a_late_rotation_is_not_caught_up() {
    let node = Node::start();
    create(&node.url(), &sliding()).insert(&1).unwrap();
    let reader = open(&node.url());
    let changes = node.info("rdb_changes_since_last_save");
    thread::sleep(3 * WINDOW);
    assert!(reader.contains(&1).unwrap());
    assert!(reader.stats().unwrap().rotation_overdue > WINDOW);
    assert_eq!(node.info("rdb_changes_since_last_save"), changes);

    let started = Instant::now();
    reader.rotate_if_due().unwrap();
    reader.rotate_if_due().unwrap();
    assert!(reader.contains(&1).unwrap() || started.elapsed() > WINDOW);
}

#[test]
#[ignore = "starts a server"]
fn after_a_loss_it_answers_again_once_a_window_has_passed() {
    let mut node = Node::start();
    let filter = create(&node.url(), &sliding());
    node.run::<()>(&["SAVE"]);
    for restart in [true, false] {
        let inserted = Instant::now();
        filter.insert(&1).unwrap();
        if restart {
            node.restart()
        } else {
            node.run(&["FLUSHALL"])
        }
        assert!(filter.contains(&1).is_err());
        filter.recover(FormerPrimary::ShutOut).unwrap();
        wait_until("it answers", || match filter.contains(&1) {
            Err(Error::NotLoaded(_)) => false,
            answer => !answer.unwrap(),
        });
        assert!(inserted.elapsed() > WINDOW);
    }
}

#[test]
#[ignore = "starts a server"]
fn a_published_filter_lasts_a_window() {
    let node = Node::start();
    let settings = sliding().window(Duration::from_secs(2));
    let filter = RemoteFilter::<u64>::create(&connect(&node.url()), NAME, &settings).unwrap();
    let rebuild = filter.begin_rebuild(1000, 0.01).unwrap();
    let scanned = rebuild.empty_filter().unwrap();
    assert!(scanned.plan().capacity() >= 2000);
    scanned.insert(&1);
    let published = Instant::now();
    rebuild.publish(&scanned).unwrap();
    wait_until("the key has gone", || !filter.contains(&1).unwrap());
    assert!(published.elapsed() > Duration::from_secs(2));
}
