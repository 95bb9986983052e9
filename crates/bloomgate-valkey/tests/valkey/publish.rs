//! Rebuilds, replacement and union.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use bloomgate::{Filter, Seed};
use bloomgate_valkey::blocking::RemoteFilter;
use bloomgate_valkey::{Damage, Error};
use tokio::runtime::Builder;
use valkey_harness::{Cluster, Node};

use crate::fleet::Fleet;
use crate::support::*;

#[test]
#[ignore = "starts a server"]
fn a_rebuild_sheds_old_keys_and_keeps_those_inserted_meanwhile() {
    let node = Node::start();
    let filter = create(&node.url(), &settings());
    let other = open(&node.url());
    other.insert_batch(&keys(0..1000)).unwrap();

    let rebuild = filter.begin_rebuild(2 * CAPACITY, 0.001).unwrap();
    other.insert_batch(&keys(1000..2000)).unwrap();
    assert!(other.stats().unwrap().rebuilding);
    assert_eq!(present(&other, 0..2000), 2000);
    let builder = Filter::<u64>::builder().capacity(2 * CAPACITY).rate(0.001);
    let scanned = builder.label("tuesday").build().unwrap();
    scanned.insert_batch(&keys(500..1000));
    rebuild.publish(&scanned).unwrap();

    assert_eq!(
        (present(&other, 0..500), present(&other, 500..2000)),
        (0, 1500)
    );
    assert_eq!(other.pull().unwrap().label(), "tuesday");
    assert_eq!(other.description().plan, *scanned.plan());
    assert_eq!(keys_of_kind(&node, "bits0"), [""; 0]);
}

#[test]
#[ignore = "starts a server"]
fn rebuilds_under_writers_lose_nothing() {
    let node = Node::start();
    let fleet = Fleet::start(&node.url());
    let client = open(&node.url());
    for capacity in [10_000, 900_000].repeat(4) {
        fleet.rebuild_through(&client, capacity).unwrap();
    }
    fleet.keeps_answering();
}

/// Stops a publication after each of its requests in turn, as a crash would.
fn readers_see_the_whole_old_or_the_whole_new_filter(url: &str) {
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let reader = create(url, &settings().lease(Duration::ZERO));
    let (old, new) = (local(CAPACITY, 0..300), local(CAPACITY + 100_000, 300..600));
    let mut saw_old = false;
    for polls in 1.. {
        reader.replace(&old).unwrap();
        let behind = open(url);
        let published = runtime.block_on(async {
            let server = bloomgate_valkey::Server::connect(url).await.unwrap();
            let publisher = bloomgate_valkey::RemoteFilter::open(&server, NAME)
                .await
                .unwrap();
            let mut publication = pin!(publisher.replace(&new));
            let mut left = polls;
            poll_fn(|context| {
                left -= 1;
                match publication.as_mut().poll(context) {
                    Poll::Pending if left == 0 => Poll::Ready(false),
                    progress => progress.map(Result::unwrap).map(|()| true),
                }
            })
            .await
        });

        open(url).insert_batch(&keys(1000..1020)).unwrap();
        assert_eq!(present(&behind, 1000..1020), 20);
        reader.insert_batch(&keys(1020..1040)).unwrap();
        assert_eq!(present(&open(url), 1000..1040), 40);
        let answers = reader.contains_batch(&keys(0..600)).unwrap();
        let is_new = answers[300];
        assert_eq!(answers, [[!is_new; 300], [is_new; 300]].concat());
        if published {
            assert!(is_new && saw_old);
            return;
        }
        saw_old |= !is_new;
    }
}

#[test]
#[ignore = "starts a server"]
fn a_publication_may_stop_at_any_point() {
    let node = Node::start();
    readers_see_the_whole_old_or_the_whole_new_filter(&node.url());
    assert_eq!(keys_of_kind(&node, "bits").len(), 4);
}

#[test]
#[ignore = "starts servers"]
fn a_publication_may_stop_at_any_point_in_a_cluster() {
    readers_see_the_whole_old_or_the_whole_new_filter(&Cluster::start().url());
}

#[test]
#[ignore = "starts a server"]
fn the_later_of_two_rebuilds_wins_and_an_abandoned_one_is_freed() {
    let node = Node::start();
    let filter = create(&node.url(), &settings());
    let first = filter.begin_rebuild(4 * CAPACITY, 0.01).unwrap();
    let second = open(&node.url()).begin_rebuild(1000, 0.01).unwrap();
    assert!(matches!(
        first.publish(&local(4 * CAPACITY, 0..10)),
        Err(Error::Superseded(_))
    ));
    second.publish(&local(1000, 10..20)).unwrap();
    assert_eq!((present(&filter, 0..10), present(&filter, 10..20)), (0, 10));

    filter
        .begin_rebuild(CAPACITY, 0.01)
        .unwrap()
        .abandon()
        .unwrap();
    assert_eq!(keys_of_kind(&node, "bits").len(), 1);
}

#[test]
#[ignore = "starts a server"]
fn a_table_that_lost_a_chunk_or_does_not_fit_is_not_published() {
    let node = Node::start();
    let filter = create(&node.url(), &settings());
    filter.insert(&1).unwrap();
    let rebuild = filter.begin_rebuild(CAPACITY, 0.01).unwrap();
    node.run::<()>(&["DEL", &keys_of_kind(&node, "bits1")[0]]);
    assert_eq!(
        damage(rebuild.publish(&local(CAPACITY, 0..0))),
        Damage::KeyLost
    );

    let rebuild = filter.begin_rebuild(CAPACITY, 0.01).unwrap();
    assert!(message(rebuild.publish(&local(1000, 0..0))).contains("size"));
    let reseeded = Filter::<u64>::builder()
        .capacity(CAPACITY)
        .rate(0.01)
        .seed(Seed::new(1));
    assert!(message(filter.replace(&reseeded.build().unwrap())).contains("seed"));
    assert!(filter.contains(&1).unwrap());
    assert!(!filter.stats().unwrap().rebuilding);
}

#[test]
#[ignore = "starts a server"]
fn a_local_filter_completes_a_new_one_with_what_was_inserted_so_far() {
    let node = Node::start();
    let filter = RemoteFilter::create(&connect(&node.url()), NAME, &settings()).unwrap();
    let mirror = filter.mirror().unwrap();
    filter.insert(&0).unwrap();
    filter
        .declare_complete_with(&local(CAPACITY, 1..2))
        .unwrap();
    assert_eq!(
        filter.contains_batch(&keys(0..3)).unwrap(),
        [true, true, false]
    );
    assert_eq!(mirrored(&mirror, 0..3), [true, true, false]);
}

#[test]
#[ignore = "starts a server"]
fn a_union_keeps_both_sides_and_never_mends_damage() {
    let node = Node::start();
    let filter = create(&node.url(), &settings());
    let mirror = filter.mirror().unwrap();
    filter.insert_batch(&keys(0..100)).unwrap();
    filter.union(&local(CAPACITY, 100..200)).unwrap();
    assert_eq!(mirrored(&mirror, 0..200), [true; 200]);
    assert_eq!(present(&filter, 0..200), 200);
    assert!(message(filter.union(&local(1000, 0..1))).contains("size"));

    node.run::<()>(&["DEL", &keys_of_kind(&node, "bits")[0]]);
    assert_eq!(
        damage(filter.union(&local(CAPACITY, 0..1))),
        Damage::KeyLost
    );
    assert_eq!(damage(filter.stats()), Damage::KeyLost);
}
