//! Growing, deletable and sliding filters in the verbs that take any filter.

use std::time::Duration;

use bloomgate::{DeletableFilter, GrowingFilter, ManualClock, SlidingFilter};

use crate::sandbox::{Sandbox, users};

#[test]
fn a_growing_filter_is_built_from_a_pipe_and_grows_on() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe("build -o f.bf --growing", users(0..10_000))
        .ok();
    sandbox.pipe("add f.bf", users(10_000..60_000)).ok();
    sandbox.pipe("verify f.bf", users(0..60_000)).ok();
    let info = sandbox.run("info f.bf --json").json();
    assert!(
        info["kind"] == "growing" && info["layers"].as_u64().unwrap() > 1,
        "{info}"
    );
    assert!(
        GrowingFilter::<str>::load(sandbox.path("f.bf"))
            .unwrap()
            .contains("user:59999")
    );
    sandbox
        .run("merge -o m.bf f.bf f.bf")
        .fails_with(&["fixed", "growing"]);
    sandbox
        .pipe("build -o g.bf --growing --memory 10kB", users(0..60_000))
        .fails_with(&["overfull"]);
}

#[test]
fn a_deletable_filter_counts_each_row() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe("build -o f.bf --deletable -p 0.1%", "twice\nonce\n")
        .ok();
    sandbox.pipe("add f.bf", "twice\n").ok();
    assert_eq!(sandbox.pipe("check f.bf", "once\nnever\n").ok(), "once\n");
    assert_eq!(sandbox.run("info f.bf --json").json()["kind"], "deletable");
    let filter = DeletableFilter::<str>::load(sandbox.path("f.bf")).unwrap();
    assert!(filter.remove("twice") && filter.remove("once"));
    assert!(filter.contains("twice") && !filter.contains("once"));

    let before = sandbox.read("f.bf");
    sandbox
        .pipe("add f.bf", users(0..5000))
        .fails_with(&["no room"]);
    assert!(sandbox.read("f.bf") == before);
}

#[test]
fn a_sliding_snapshot_answers_as_it_was_saved() {
    let sandbox = Sandbox::new();
    let builder = SlidingFilter::<str>::builder(Duration::from_millis(1));
    let filter = builder
        .capacity(1000)
        .clock(ManualClock::default())
        .build()
        .unwrap();
    filter.insert("old");
    filter.save(sandbox.path("f.bf")).unwrap();
    for _ in 0..3 {
        sandbox.pipe("add f.bf", "new\n").ok();
    }
    assert_eq!(
        sandbox.pipe("check f.bf", "old\nnew\nnever\n").ok(),
        "old\nnew\n"
    );
    let info = sandbox.run("info f.bf --json").json();
    assert!(
        info["kind"] == "sliding" && info["window_seconds"] == 0.001,
        "{info}"
    );
}
