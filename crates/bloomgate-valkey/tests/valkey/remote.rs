//! Creating, opening, querying and deleting.

use std::thread;
use std::time::Duration;

use bloomgate::guard::{AsyncBackend, Guard};
use bloomgate::{Filter, Layout, Plan, Seed};
use bloomgate_valkey::blocking::RemoteFilter;
use bloomgate_valkey::{Error, FormerPrimary, Reads, Settings, Shared};
use valkey_harness::Node;

use crate::support::*;

#[test]
#[ignore = "starts a server"]
fn it_has_the_bits_of_a_local_filter_at_every_rate() {
    let node = Node::start();
    let server = connect(&node.url());
    for rate in [0.1, 0.01, 1e-3, 1e-4, 1e-7] {
        let settings = Settings::new(2000, rate).seed(Seed::new(u64::MAX));
        let remote = RemoteFilter::<u64>::create(&server, &rate.to_string(), &settings).unwrap();
        remote.declare_complete().unwrap();
        let builder = Filter::<u64>::builder().capacity(2000).rate(rate);
        let local = builder.seed(Seed::new(u64::MAX)).build().unwrap();
        assert_eq!(
            remote.insert_batch(&keys(0..1000)).unwrap(),
            local.insert_batch(&keys(0..1000))
        );
        let expected: Vec<_> = (0..5000).map(|key| local.contains(&key)).collect();
        assert_eq!(remote.contains_batch(&keys(0..5000)).unwrap(), expected);
        assert_eq!(remote.stats().unwrap().table, local.stats());
        assert_eq!(remote.pull().unwrap().stats(), local.stats());
    }
}

#[test]
#[ignore = "starts a server"]
fn one_call_takes_100_000_keys_or_none() {
    let node = Node::start();
    let filter = create(&node.url(), &settings());
    assert_eq!(filter.insert_batch(&keys(0..0)).unwrap(), 0);
    assert_eq!(present(&filter, 0..0), 0);
    let even: Vec<_> = (0..100_000).map(|key| 2 * key).collect();
    filter.insert_batch(&even).unwrap();
    let answers = filter.contains_batch(&keys(0..100_000)).unwrap();
    assert!(answers.iter().step_by(2).all(|&maybe| maybe));
    assert!(
        answers
            .iter()
            .skip(1)
            .step_by(2)
            .filter(|&&maybe| maybe)
            .count()
            < 100
    );
}

#[test]
#[ignore = "starts a server"]
fn a_new_filter_takes_inserts_but_answers_only_when_vouched_for() {
    let node = Node::start();
    let filter = RemoteFilter::<str>::create(&connect(&node.url()), NAME, &settings()).unwrap();
    assert!(filter.insert("ada").unwrap());
    assert!(matches!(filter.contains("bob"), Err(Error::NotLoaded(_))));
    assert!(!filter.stats().unwrap().loaded);
    filter.declare_complete().unwrap();
    filter.declare_complete().unwrap();
    let bytes = RemoteFilter::<[u8]>::open(&connect(&node.url()), NAME).unwrap();
    assert_eq!(
        bytes.contains_batch(&[&b"ada"[..], b"bob"]).unwrap(),
        [true, false]
    );
}

#[test]
#[ignore = "starts a server"]
fn a_conflict_names_the_field_and_changes_nothing() {
    let node = Node::start();
    create(&node.url(), &settings().label("first"))
        .insert(&7)
        .unwrap();
    let server = connect(&node.url());
    let second = Duration::from_secs(1);
    for (field, other) in [
        ("capacity", Settings::new(CAPACITY + 1, 0.01)),
        ("rate", Settings::new(CAPACITY, 0.02)),
        ("seed", settings().seed(Seed::new(1))),
        ("window", settings().window(second)),
        ("lease", settings().lease(second)),
        ("write deadline", settings().write_deadline(second)),
    ] {
        assert!(message(RemoteFilter::<u64>::create(&server, NAME, &other)).contains(field));
    }
    assert!(message(RemoteFilter::<str>::create(&server, NAME, &settings())).contains("key type"));
    assert!(message(RemoteFilter::<str>::open(&server, NAME)).contains("key type"));
    assert!(
        RemoteFilter::<u64>::create(&server, NAME, &settings())
            .unwrap()
            .contains(&7)
            .unwrap()
    );
    assert_eq!(server.describe_filter(NAME).unwrap().label, "first");
}

#[test]
#[ignore = "starts a server"]
fn impossible_settings_are_refused_before_anything_is_stored() {
    let node = Node::start();
    let server = connect(&node.url());
    let classic = Plan::for_rate(Layout::Classic, 1000, 0.01).unwrap();
    for (cause, name, settings) in [
        ("name", "", settings()),
        ("rate", NAME, Settings::new(1000, f64::NAN)),
        (
            "bytes",
            NAME,
            Settings::new(u64::MAX, 0.01).window(Duration::from_secs(1)),
        ),
        ("needs", NAME, Settings::new(10_000_000_000_000, 0.01)),
        ("layout", NAME, Settings::with_plan(classic)),
        ("window", NAME, settings().window(Duration::ZERO)),
        ("window", NAME, settings().window(Duration::MAX)),
        ("lease", NAME, settings().lease(Duration::from_nanos(1))),
    ] {
        assert!(message(RemoteFilter::<u64>::create(&server, name, &settings)).contains(cause));
    }
    assert_eq!(node.keys(), [""; 0]);
}

#[test]
#[ignore = "starts a server"]
fn clients_that_create_together_get_one_filter() {
    let node = Node::start();
    thread::scope(|scope| {
        for key in 0..6 {
            let url = node.url();
            scope.spawn(move || create(&url, &settings()).insert(&key).unwrap());
        }
    });
    assert_eq!(present(&open(&node.url()), 0..6), 6);
}

#[test]
#[ignore = "starts a server"]
fn any_text_is_a_name_and_delete_removes_only_that_filter() {
    let node = Node::start();
    let server = connect(&node.url());
    let names = ["a", "a:0", "{a}", "}", "a b\r\n*", "名前"];
    let settings = Settings::new(10, 0.001).lease(Duration::ZERO);
    let filters = names.map(|name| RemoteFilter::<str>::create(&server, name, &settings).unwrap());
    for filter in &filters {
        filter.insert(filter.name()).unwrap();
        filter.declare_complete().unwrap();
    }
    for filter in &filters {
        assert_eq!(
            filter.contains_batch(&names).unwrap(),
            names.map(|name| name == filter.name())
        );
        assert!(
            server
                .delete_filter(filter.name(), FormerPrimary::ShutOut)
                .unwrap()
        );
        assert!(
            !server
                .delete_filter(filter.name(), FormerPrimary::ShutOut)
                .unwrap()
        );
        assert!(matches!(filter.contains("a"), Err(Error::NotFound(_))));
    }
    assert_eq!(node.keys(), [""; 0]);
}

#[test]
#[ignore = "starts a server"]
fn a_handle_does_not_follow_its_name_to_another_seed() {
    let node = Node::start();
    let old = create(&node.url(), &settings());
    node.run::<()>(&["FLUSHALL"]);
    create(&node.url(), &settings().seed(Seed::new(9)))
        .insert(&1)
        .unwrap();
    assert!(message(old.contains(&1)).contains("seed"));
    assert!(message(old.insert(&2)).contains("seed"));
}

#[test]
#[ignore = "starts a server"]
fn the_stored_format_is_the_documented_one() {
    let node = Node::start();
    let filter = create(&node.url(), &Settings::new(10, 0.01));
    filter.insert(&1).unwrap();
    let state = "bloomgate:{1eb3-0}:state:users";
    assert_eq!(
        node.keys(),
        [
            "bloomgate:{1eb3-0}:bits0:0:users",
            "bloomgate:{1eb3-0}:log:users",
            state
        ]
    );

    let manifest = include_str!("manifest-1.json");
    node.run::<()>(&[
        "HSET",
        state,
        "manifest",
        manifest,
        "incarnation",
        "11",
        "version",
        "4",
    ]);
    let stored = open(&node.url());
    assert_eq!(stored.contains_batch(&[1, 2]).unwrap(), [true, false]);
    assert_eq!(stored.description().plan, filter.description().plan);

    node.run::<()>(&["HSET", state, "manifest", r#"{"format":2}"#]);
    let server = connect(&node.url());
    assert!(message(RemoteFilter::<u64>::create(&server, NAME, &settings())).contains("format 2"));
}

#[tokio::test]
#[ignore = "starts a server"]
async fn the_async_form_runs_in_spawned_tasks() {
    let node = Node::start();
    let url = node.url();
    let task = tokio::spawn(async move {
        let server = bloomgate_valkey::Server::connect(url).await?;
        let filter =
            bloomgate_valkey::RemoteFilter::<str>::create(&server, NAME, &settings()).await?;
        let rebuild = filter.begin_rebuild(1000, 0.001).await?;
        let local = rebuild.empty_filter()?;
        local.insert("scanned");
        rebuild.publish(&local).await?;
        filter.union(&filter.pull().await?).await?;
        filter.insert_batch(&["inserted"]).await?;
        assert_eq!(
            filter
                .contains_batch(&["scanned", "inserted", "no"])
                .await?,
            [true, true, false]
        );

        let guard = Guard::new(Shared::new(filter.clone(), Reads::Server).await?);
        guard
            .write_async("written", || async { Ok::<_, ()>(()) })
            .await
            .unwrap();
        guard.backend().flush().await?;
        assert_eq!(
            guard.backend().probe_async("written").await,
            bloomgate::guard::Answer::Maybe
        );
        assert_eq!(
            guard.backend().probe_async("no").await,
            bloomgate::guard::Answer::Absent
        );
        assert_eq!(filter.stats().await?.unsettled_writes, 0);
        server.delete_filter(NAME, FormerPrimary::ShutOut).await
    });
    assert!(task.await.unwrap().unwrap());
}
