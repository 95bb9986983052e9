//! Every failure, under concurrent writers: no row is denied, and the filter answers again.

use std::thread;
use std::time::Duration;

use bloomgate_valkey::blocking::{RemoteFilter, Server};
use bloomgate_valkey::{Damage, Error, FormerPrimary, ServerOptions};
use valkey_harness::Node;

use crate::fleet::Fleet;
use crate::relay::Relay;
use crate::support::*;

#[test]
#[ignore = "starts a server"]
fn a_flush_is_not_hidden_by_a_service_that_restarts() {
    let node = Node::start();
    let mut fleet = Fleet::start(&node.url());
    let client = open(&node.url());
    node.run::<()>(&["FLUSHALL"]);
    fleet.falls_silent(2);
    assert!(matches!(client.insert(&1), Err(Error::NotFound(_))));
    assert_eq!(node.keys(), [""; 0]);

    fleet.join(&node.url());
    fleet.endures();
    assert!(matches!(client.contains(&0), Err(Error::NotLoaded(_))));
    fleet.rebuild(&node.url()).unwrap();
    fleet.keeps_answering();
}

#[test]
#[ignore = "starts a server"]
fn any_one_key_may_be_evicted() {
    let node = Node::start();
    let mut fleet = Fleet::start(&node.url());
    let count = node.keys().len();
    assert_eq!(count, 5, "three chunks, the log and the state");
    for index in 0..count {
        let key = &node.keys()[index];
        node.run::<()>(&["DEL", key]);
        fleet.endures();
        fleet.join(&node.url());
        fleet.endures();
        if !key.contains(":log:") {
            let client = open(&node.url());
            assert!(
                client.contains_batch(&fleet.rows()).is_err(),
                "{key} went unnoticed"
            );
            assert!(client.pull().is_err());
            fleet.rebuild(&node.url()).unwrap();
        }
        fleet.keeps_answering();
        fleet.retire(1);
    }
}

#[test]
#[ignore = "starts a server"]
fn a_lost_chunk_is_not_made_again_and_a_lost_state_cannot_be_vouched_for() {
    let node = Node::start();
    let filter = create(&node.url(), &settings());
    let chunk = keys_of_kind(&node, "bits").remove(1);
    node.run::<()>(&["DEL", &chunk]);
    assert_eq!(damage(filter.insert_batch(&keys(0..100))), Damage::KeyLost);
    assert_eq!(damage(filter.stats()), Damage::KeyLost);
    assert!(!node.keys().contains(&chunk));

    node.run::<()>(&["DEL", &keys_of_kind(&node, "state")[0]]);
    let server = connect(&node.url());
    assert_eq!(
        damage(RemoteFilter::<u64>::open(&server, NAME)),
        Damage::KeyLost
    );
    let fresh = RemoteFilter::<u64>::create(&server, NAME, &settings()).unwrap();
    assert!(message(fresh.declare_complete()).contains("only a rebuild"));
}

#[test]
#[ignore = "starts a server"]
fn eviction_under_memory_pressure() {
    let node = Node::with_options(&["--maxmemory-policy", "allkeys-random"]);
    let fleet = Fleet::start(&node.url());
    node.run::<()>(&["CONFIG", "SET", "maxmemory", "8mb"]);
    for filler in 0..80 {
        let _ = node.try_run::<()>(&["SETRANGE", &filler.to_string(), "500000", "x"]);
    }
    assert_ne!(node.info("evicted_keys"), "0");
    fleet.endures();
    node.run::<()>(&["CONFIG", "SET", "maxmemory", "0"]);
    fleet.rebuild(&node.url()).unwrap();
    fleet.keeps_answering();
}

#[test]
#[ignore = "starts a server"]
fn a_full_server_refuses_writes_and_still_answers() {
    let node = Node::start();
    let fleet = Fleet::start(&node.url());
    let client = open(&node.url());
    node.run::<()>(&["CONFIG", "SET", "maxmemory", "1"]);
    assert!(message(client.insert(&1)).contains("OOM"));
    assert!(!client.contains(&ABSENT.start).unwrap());
    fleet.endures();

    node.run::<()>(&["CONFIG", "SET", "maxmemory", "16mb"]);
    assert!(message(fleet.rebuild_through(&client, 100_000_000)).contains("limit is 16777216"));
    assert!(message(fleet.rebuild_through(&client, 11_500_000)).contains("OOM"));
    assert_eq!(keys_of_kind(&node, "bits").len(), 3);
    fleet.keeps_answering();
}

#[test]
#[ignore = "starts a server"]
fn a_restart_from_an_older_dump() {
    let mut node = Node::start();
    let mut fleet = Fleet::start(&node.url());
    node.run::<()>(&["SAVE"]);
    fleet.keeps_answering();
    node.restart();
    fleet.join(&node.url());
    fleet.falls_silent(3);
    let client = open(&node.url());
    assert_eq!(damage(client.insert(&1)), Damage::HistoryChanged);
    assert_eq!(damage(client.contains(&1)), Damage::HistoryChanged);
    fleet.rebuild(&node.url()).unwrap();
    fleet.keeps_answering();
}

/// Two members on a primary, and its replica, promoted after missing some of their writes.
fn split_brain() -> (Fleet, Node, Node) {
    let old = Node::start();
    let new = old.start_replica();
    let mut fleet = Fleet::start(&old.url());
    new.catch_up_with(&old);
    assert_eq!(damage(open(&new.url()).contains(&1)), Damage::Replica);
    new.promote();
    fleet.keeps_answering();
    fleet.join(&new.url());
    fleet.endures();
    assert_eq!(damage(open(&new.url()).insert(&1)), Damage::HistoryChanged);
    (fleet, old, new)
}

#[test]
#[ignore = "starts servers"]
fn a_failover_that_lost_writes() {
    let (fleet, mut old, new) = split_brain();
    old.kill();
    fleet.rebuild(&new.url()).unwrap();
    fleet.newest_answers();
    old.restart();
    old.follow(&new);
    fleet.falls_silent(2);
}

#[test]
#[ignore = "starts servers"]
fn a_deposed_primary_that_is_still_reachable() {
    let (fleet, old, new) = split_brain();
    fleet.rebuild(&new.url()).unwrap();
    fleet.newest_answers();
    fleet.falls_silent(2);
    let client = open(&old.url());
    assert_eq!(damage(client.contains(&1)), Damage::Deposed);
    assert_eq!(damage(client.insert(&1)), Damage::Deposed);
    assert_eq!(damage(fleet.rebuild(&old.url())), Damage::Deposed);

    // Failing back takes the newer history along, and needs a recovery like any failover.
    old.follow(&new);
    old.promote();
    assert_eq!(damage(client.contains(&1)), Damage::HistoryChanged);
    fleet.rebuild(&old.url()).unwrap();
    assert!(!client.contains(&ABSENT.start).unwrap());
    fleet.endures();
}

#[test]
#[ignore = "starts servers"]
fn recovery_waits_for_a_former_primary_that_cannot_be_told() {
    let (mut fleet, old, new) = split_brain();
    old.pause();
    let impatient = ServerOptions::new(new.url()).timeout(Duration::from_millis(500));
    let client = RemoteFilter::<u64>::open(&Server::connect(impatient).unwrap(), NAME).unwrap();
    let refusal = client.recover(FormerPrimary::ShutOut);
    assert!(
        matches!(refusal, Err(Error::FormerPrimary { .. })),
        "{refusal:?}"
    );
    assert_eq!(damage(client.contains(&1)), Damage::HistoryChanged);

    fleet.retire(2);
    open(&new.url()).recover(FormerPrimary::Gone).unwrap();
    fleet.rebuild(&new.url()).unwrap();
    fleet.keeps_answering();
}

#[test]
#[ignore = "starts servers"]
fn a_primary_that_was_a_replica_in_between_is_not_trusted() {
    let first = Node::start();
    let second = first.start_replica();
    let filter = create(&first.url(), &settings());
    second.catch_up_with(&first);
    second.promote();
    filter.insert(&1).unwrap();
    first.follow(&second);
    first.promote();
    assert_eq!(damage(filter.contains(&1)), Damage::HistoryChanged);
}

#[test]
#[ignore = "starts servers"]
fn replicas_come_and_go_without_harm() {
    let node = Node::start();
    let fleet = Fleet::start(&node.url());
    let replica = node.start_replica();
    fleet.keeps_answering();
    drop(replica);
    fleet.keeps_answering();
}

#[test]
#[ignore = "starts a server"]
fn lost_connections_and_scripts_heal_by_themselves() {
    let node = Node::start();
    let fleet = Fleet::start(&node.url());
    let client = open(&node.url());
    for _ in 0..10 {
        node.run::<()>(&["CLIENT", "KILL", "TYPE", "normal"]);
        assert!(client.contains(&0).unwrap());
        node.run::<()>(&["SCRIPT", "FLUSH"]);
        client.insert(&0).unwrap();
    }
    fleet.keeps_answering();
}

#[test]
#[ignore = "starts a server"]
fn a_member_that_is_cut_off_while_others_write() {
    let node = Node::start();
    let relay = Relay::to(&node);
    create(&node.url(), &settings());
    let mut fleet = Fleet::default();
    fleet.join(&relay.url());
    fleet.join(&node.url());
    fleet.keeps_answering();
    relay.freeze(true);
    fleet.falls_silent(1);
    fleet.newest_answers();
    relay.freeze(false);
    fleet.keeps_answering();
}

#[test]
#[ignore = "starts a server"]
fn a_paused_server() {
    let node = Node::start();
    let fleet = Fleet::start(&node.url());
    node.pause();
    fleet.falls_silent(2);
    thread::sleep(Duration::from_millis(100));
    node.resume();
    fleet.keeps_answering();
}

#[test]
#[ignore = "starts servers"]
fn a_failover_behind_one_address_needs_the_operators_word() {
    let [mut old, new] = [(); 2].map(|()| Node::with_options(&["--rename-command", "CLIENT", ""]));
    let address = Relay::to(&old);
    let attached = create(&address.url(), &settings());
    old.run::<()>(&["SAVE"]);
    old.restart();
    attached.replace(&local(CAPACITY, 0..0)).unwrap();

    new.follow(&old);
    new.promote();
    address.turn_to(&new);
    let fresh = open(&address.url());
    let refusal = fresh.replace(&local(CAPACITY, 1..2));
    assert!(!attached.contains(&1).unwrap());
    assert!(
        matches!(refusal, Err(Error::FormerPrimary { .. })),
        "{refusal:?}"
    );

    old.kill();
    fresh.recover(FormerPrimary::Gone).unwrap();
    fresh.replace(&local(CAPACITY, 1..2)).unwrap();
    assert!(attached.contains(&1).unwrap());
}

#[test]
#[ignore = "starts a server"]
fn a_union_does_not_hide_a_flush() {
    let node = Node::start();
    let reader = create(&node.url(), &settings());
    reader.insert(&1).unwrap();
    node.run::<()>(&["FLUSHALL"]);
    let restarted = RemoteFilter::create(&connect(&node.url()), NAME, &settings()).unwrap();
    let union = restarted.union(&local(CAPACITY, 2..3));
    assert!(matches!(reader.contains(&1), Err(Error::NotLoaded(_))));
    assert!(matches!(union, Err(Error::NotLoaded(_))));
}
