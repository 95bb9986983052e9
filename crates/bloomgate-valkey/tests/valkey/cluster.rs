//! A cluster of three primaries.

use bloomgate::guard::{Backend, BlockingBackend};
use bloomgate_valkey::valkeyprob::Shape;
use bloomgate_valkey::{Damage, FormerPrimary, Reads, blocking};
use valkey_harness::{Cluster, wait_until};

use crate::fleet::Fleet;
use crate::support::*;

#[test]
#[ignore = "starts servers"]
fn the_bits_are_spread_and_rebuilds_lose_nothing() {
    let cluster = Cluster::start();
    let fleet = Fleet::start(&cluster.url());
    for node in &cluster.nodes {
        assert_eq!(keys_of_kind(node, "bits").len(), 1);
    }
    let client = open(&cluster.nodes[2].url());
    assert_eq!(client.description().parts, 3);
    for capacity in [2_000_000, 5_000, 700_000] {
        fleet.rebuild_through(&client, capacity).unwrap();
        fleet.keeps_answering();
    }
    let (rows, pulled) = (fleet.rows(), client.pull().unwrap());
    assert!(rows.iter().all(|row| pulled.contains(row)));
    drop(fleet);

    let server = connect(&cluster.url());
    assert!(server.delete_filter(NAME, FormerPrimary::ShutOut).unwrap());
    assert!(cluster.nodes.iter().all(|node| node.keys().is_empty()));

    for name in ["a", "b", "c"] {
        let shape = Shape::new(1000, 0.01).unwrap();
        let filter = blocking::ValkeyprobFilter::plain(&server, name, shape).unwrap();
        filter.create().unwrap();
        assert!(filter.insert("key").unwrap() && filter.contains("key").unwrap());
    }
}

#[test]
#[ignore = "starts servers"]
fn any_one_shard_may_be_flushed() {
    let cluster = Cluster::start();
    let mut fleet = Fleet::start(&cluster.url());
    for node in &cluster.nodes {
        node.run::<()>(&["FLUSHALL"]);
        fleet.falls_silent(2);
        fleet.join(&cluster.url());
        fleet.endures();
        fleet.rebuild(&cluster.url()).unwrap();
        fleet.keeps_answering();
        fleet.retire(1);
    }
}

#[test]
#[ignore = "starts servers"]
fn a_shard_fails_over() {
    let mut cluster = Cluster::start();
    let replica = cluster.start_replica(&cluster.nodes[1]);
    let fleet = Fleet::start(&cluster.url());
    let client = open(&cluster.url());
    replica.catch_up_with(&cluster.nodes[1]);
    cluster.nodes[1].kill();
    replica.run::<()>(&["CLUSTER", "FAILOVER", "TAKEOVER"]);
    fleet.falls_silent(2);
    wait_until("the new primary is found", || {
        matches!(client.stats(), Err(bloomgate_valkey::Error::Damaged { .. }))
    });
    assert_eq!(
        damage(client.contains_batch(&fleet.rows())),
        Damage::HistoryChanged
    );
    wait_until("the rebuild succeeds", || {
        fleet.rebuild_through(&client, CAPACITY).is_ok()
    });
    fleet.keeps_answering();
}

#[test]
#[ignore = "starts servers"]
fn a_slot_moves_to_another_shard() {
    let cluster = Cluster::start();
    let fleet = Fleet::start(&cluster.url());
    let client = open(&cluster.url());
    let (from, to) = (&cluster.nodes[0], &cluster.nodes[1]);
    let keys = from.keys();
    let slot = from
        .run::<u16>(&["CLUSTER", "KEYSLOT", &keys[0]])
        .to_string();
    let [from_id, to_id] = [from, to].map(|node| node.run::<String>(&["CLUSTER", "MYID"]));
    to.run::<()>(&["CLUSTER", "SETSLOT", &slot, "IMPORTING", &from_id]);
    from.run::<()>(&["CLUSTER", "SETSLOT", &slot, "MIGRATING", &to_id]);
    for key in &keys {
        from.run::<()>(&[
            "MIGRATE",
            "127.0.0.1",
            &to.port().to_string(),
            key,
            "0",
            "20000",
        ]);
        fleet.endures();
    }
    for node in [to, from, &cluster.nodes[2]] {
        node.run::<()>(&["CLUSTER", "SETSLOT", &slot, "NODE", &to_id]);
    }
    assert_eq!(damage(client.stats()), Damage::HistoryChanged);
    fleet.rebuild_through(&client, CAPACITY).unwrap();
    fleet.keeps_answering();
}

/// Clients that each ask once, so that none has heard from another shard first.
fn idle_clients(cluster: &Cluster) -> Vec<blocking::RemoteFilter<u64>> {
    let server = connect(&cluster.url());
    let open = |_| blocking::RemoteFilter::open(&server, NAME).unwrap();
    (0..20).map(open).collect()
}

#[test]
#[ignore = "starts servers"]
fn no_write_runs_while_a_recovery_has_left_a_shard_answering() {
    let cluster = Cluster::start();
    let filter = create(&cluster.url(), &settings());
    let backend = blocking::Shared::new(open(&cluster.url()), Reads::Server).unwrap();
    let readers = idle_clients(&cluster);
    let (first, others): (Vec<_>, Vec<_>) =
        (cluster.nodes.iter()).partition(|node| keys_of_kind(node, "state")[0].contains("-0}"));
    let limit_others = |bytes| {
        for node in &others {
            node.run::<()>(&["CONFIG", "SET", "maxmemory", bytes]);
        }
    };
    first[0].run::<()>(&["FLUSHALL"]);
    limit_others("1");
    assert!(message(filter.recover(FormerPrimary::ShutOut)).contains("OOM"));

    // Until the guard has heard of the recovery, it is the full shards that refuse its writes.
    wait_until("the guard knows of the recovery", || {
        message(backend.begin_write(&keys(0..20))).contains("recovery has not finished")
    });
    let denies = |(key, reader): (u64, &blocking::RemoteFilter<u64>)| {
        matches!(reader.contains(&key), Ok(false))
    };
    assert!((0..).zip(&readers).any(denies));

    limit_others("0");
    filter.recover(FormerPrimary::ShutOut).unwrap();
    let _ticket = backend.begin_write(&keys(0..20)).unwrap();
    filter.replace(&local(CAPACITY, 0..0)).unwrap();
    assert_eq!(present(&readers[0], 0..20), 20);
}

#[test]
#[ignore = "starts servers"]
fn distrust_reaches_every_shard() {
    let cluster = Cluster::start();
    let filter = create(&cluster.url(), &settings());
    let auditor = blocking::Shared::new(filter, Reads::Server).unwrap();
    let readers = idle_clients(&cluster);
    auditor.distrust();
    auditor.flush().unwrap();
    for (key, reader) in (0..).zip(&readers) {
        assert_eq!(damage(reader.contains(&key)), Damage::Distrusted);
    }
}
