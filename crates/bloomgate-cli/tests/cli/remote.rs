//! `--server`, `--valkeyprob`, `push` and `pull`.

use bloomgate_valkey::Settings;
use bloomgate_valkey::blocking::{RemoteFilter, Server};
use valkey_harness::Node;

use crate::sandbox::Sandbox;

/// A folder with `old.bf` and `new.bf`, which hold one key each and can be merged.
fn two_filters() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.pipe("build -n 1000 -o old.bf", "old\n").ok();
    sandbox.pipe("build -n 1000 -o new.bf", "new\n").ok();
    sandbox
}

fn server(node: &Node) -> String {
    format!("--server {}", node.url())
}

const ASKED: &str = "old\nnew\nadded\nnever\n";

#[test]
#[ignore = "starts a server"]
fn push_add_check_info_and_pull() {
    let (sandbox, node) = (two_filters(), Node::start());
    let at = server(&node);
    sandbox
        .pipe(&format!("add users {at}"), "added\n")
        .fails_with(&["no filter is named `users`"]);
    sandbox.run(&format!("push old.bf users {at}")).ok();
    sandbox.pipe(&format!("add users {at}"), "added\n").ok();
    sandbox
        .run(&format!("push new.bf users {at}"))
        .fails_with(&["exists", "--union"]);
    sandbox.run(&format!("push new.bf users --union {at}")).ok();
    assert_eq!(
        sandbox.pipe(&format!("check users {at}"), ASKED).ok(),
        "old\nnew\nadded\n"
    );
    assert_eq!(sandbox.run(&format!("check users -k never {at}")).code, 1);
    assert_eq!(
        sandbox.run(&format!("info users --json {at}")).json()["estimated_keys"],
        3
    );

    sandbox.run(&format!("pull users copy.bf {at}")).ok();
    assert_eq!(
        sandbox.pipe("check copy.bf", ASKED).ok(),
        "old\nnew\nadded\n"
    );
    sandbox.write("notes.txt", "mine");
    sandbox
        .run(&format!("pull users notes.txt {at}"))
        .fails_with(&["not be overwritten"]);
    sandbox.run("push old.bf users").fails_with(&["--server"]);
}

#[test]
#[ignore = "starts a server"]
fn a_file_that_does_not_fit_needs_replace() {
    let (sandbox, node) = (two_filters(), Node::start());
    let at = server(&node);
    sandbox.pipe("build -n 1M -o large.bf", "new\n").ok();
    sandbox
        .pipe("build -n 1000 --key-type u64 -o ids.bf", "7\n")
        .ok();
    sandbox.run(&format!("push old.bf users {at}")).ok();
    for (rest, cause) in [
        ("large.bf users", "size"),
        ("ids.bf users", "key type"),
        ("new.bf users --window 1h", "window"),
    ] {
        sandbox
            .run(&format!("push {rest} --union {at}"))
            .fails_with(&[cause, "--replace"]);
    }
    sandbox
        .run(&format!("push new.bf users --replace --window 1ms {at}"))
        .fails_with(&["window"]);
    assert_eq!(
        sandbox.pipe(&format!("check users {at}"), ASKED).ok(),
        "old\n"
    );

    sandbox
        .run(&format!("push large.bf users --replace {at}"))
        .ok();
    assert_eq!(
        sandbox.pipe(&format!("check users {at}"), ASKED).ok(),
        "new\n"
    );
    sandbox
        .run(&format!("push ids.bf users --replace --window 1h {at}"))
        .ok();
    assert_eq!(
        sandbox.pipe(&format!("check users {at}"), "7\n8\n").ok(),
        "7\n"
    );
    assert_eq!(
        sandbox.run(&format!("info users --json {at}")).json()["window_seconds"],
        3600.0
    );
}

#[test]
#[ignore = "starts a server"]
fn damage_is_an_error_until_the_filter_is_replaced() {
    let (sandbox, mut node) = (two_filters(), Node::start());
    let at = server(&node);
    for loss in ["bits", "state", "restart"] {
        sandbox
            .run(&format!("push old.bf users --replace {at}"))
            .ok();
        assert_eq!(
            sandbox.pipe(&format!("check users {at}"), ASKED).ok(),
            "old\n"
        );
        if let Some(key) = node.keys().iter().find(|key| key.contains(loss)) {
            node.run::<()>(&["DEL", key]);
        } else {
            node.run::<()>(&["SAVE"]);
            node.restart();
        }
        for verb in [
            "add users",
            "push new.bf users --union",
            "check -v users",
            "info users",
            "pull users x.bf",
        ] {
            let outcome = sandbox.pipe(&format!("{verb} {at}"), ASKED);
            assert_eq!(outcome.stdout, "");
            outcome.fails_with(&["cannot be trusted", "push --replace"]);
        }
    }
    node.kill();
    let url = node.url().replace("://", "://:hunter2@");
    let outcome = sandbox.run(&format!("check users -k old --server {url}"));
    assert!(!outcome.stderr.contains("hunter2"));
    outcome.fails_with(&["refused"]);
}

#[test]
#[ignore = "starts a server"]
fn a_union_does_not_make_a_flushed_filter_answer() {
    let (sandbox, node) = (two_filters(), Node::start());
    let at = server(&node);
    sandbox.run(&format!("push old.bf users {at}")).ok();
    node.run::<()>(&["FLUSHALL"]);
    sandbox
        .run(&format!("push new.bf users --union {at}"))
        .fails_with(&["no filter is named"]);
    let service = Server::connect(node.url()).unwrap();
    RemoteFilter::<str>::create(&service, "users", &Settings::new(1000, 0.01)).unwrap();
    for verb in ["push new.bf users --union", "check users -k old"] {
        sandbox
            .run(&format!("{verb} {at}"))
            .fails_with(&["not loaded", "push --replace"]);
    }
}

#[test]
#[ignore = "starts servers"]
fn replacing_after_a_failover_shuts_the_old_primary_out() {
    let (sandbox, old) = (two_filters(), Node::start());
    sandbox
        .run(&format!("push old.bf users {}", server(&old)))
        .ok();
    let new = old.start_replica();
    new.promote();
    sandbox
        .run(&format!("check users -k new {}", server(&new)))
        .fails_with(&["unknown", "failed over"]);
    sandbox
        .run(&format!("push new.bf users --replace {}", server(&new)))
        .ok();
    sandbox
        .run(&format!("check users -k new {}", server(&new)))
        .ok();
    sandbox
        .run(&format!("check users -k new {}", server(&old)))
        .fails_with(&["another primary"]);
}

#[test]
#[ignore = "starts a server"]
fn the_password_may_come_from_the_environment() {
    let (sandbox, node) = (two_filters(), Node::with_options(&["--requirepass", "a/b"]));
    let push = format!("push old.bf users {}", server(&node));
    sandbox.run(&push).fails_with(&["NOAUTH"]);
    let pushed = sandbox
        .command(&push)
        .env("BLOOMGATE_PASSWORD", "a/b")
        .output()
        .unwrap();
    assert!(pushed.status.success(), "{pushed:?}");
}

#[test]
#[ignore = "starts a server"]
fn valkeyprob_filters_are_read_written_and_moved() {
    let (sandbox, node) = (two_filters(), Node::start());
    let at = format!("{} --valkeyprob 1000,0.01", server(&node));
    sandbox
        .run(&format!("check go -k hello {at}"))
        .fails_with(&["unknown", "no filter"]);
    sandbox.pipe(&format!("add go {at}"), "hello\n").ok();
    assert_eq!(node.run::<u8>(&["GETBIT", "{go}", "9096"]), 1);
    assert_eq!(
        sandbox.run(&format!("info go --json {at}")).json()["bits"],
        9586
    );

    sandbox.run(&format!("pull go go.vp {at}")).ok();
    sandbox.pipe("add go.vp", "added\n").ok();
    sandbox.pipe(&format!("add copy {at}"), "old\n").ok();
    sandbox.run(&format!("push go.vp copy {at}")).ok();
    assert_eq!(
        sandbox.pipe(&format!("check copy {at}"), ASKED).ok(),
        "old\nadded\n"
    );
    sandbox.run(&format!("push go.vp copy --replace {at}")).ok();
    assert_eq!(
        sandbox.pipe(&format!("check copy {at}"), ASKED).ok(),
        "added\n"
    );

    sandbox
        .run(&format!("push old.bf go {at}"))
        .fails_with(&["add --valkeyprob"]);
    sandbox
        .run(&format!("push go.vp go {}", server(&node)))
        .fails_with(&["--valkeyprob"]);
    sandbox.pipe(&format!("add recent {at},1h"), "hello\n").ok();
    assert_eq!(node.run::<u8>(&["GETBIT", "{recent}:n", "9096"]), 1);
}

#[test]
fn a_valkeyprob_file_needs_no_server() {
    let sandbox = two_filters();
    sandbox
        .pipe("add go.vp --valkeyprob 1000,1%", "added\n")
        .ok();
    assert_eq!(sandbox.pipe("check go.vp", ASKED).ok(), "added\n");
    sandbox
        .run("info go.vp --valkeyprob 1001,1%")
        .fails_with(&["m = 9586", "m = 9595"]);
    sandbox
        .pipe("add old.bf --valkeyprob 1000,1%", "x\n")
        .fails_with(&["not a valkeyprob file"]);
    sandbox
        .run("info go.vp --valkeyprob 1000")
        .fails_with(&["items and rate"]);
}

#[test]
#[ignore = "starts a server"]
fn simulate_shares_a_filter_between_two_processes_and_removes_it() {
    let (sandbox, node) = (Sandbox::new(), Node::start());
    let common = format!(
        "simulate --json --guard-only --rows 5000 --rps 5000 {}",
        server(&node)
    );
    for rest in ["--duration 1s --rebuild", "--duration 3s --window 1s"] {
        let run = sandbox.run(&format!("{common} {rest}")).json();
        assert_eq!(
            (&run["false_negatives"], &run["processes"]),
            (&0.into(), &2.into())
        );
        assert!(run["skipped"].as_u64() > Some(0) && run["true_positives"].as_u64() > Some(0));
        assert_eq!(node.keys(), [""; 0]);
    }
}

#[test]
fn bad_input_leaves_no_new_valkeyprob_file() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe("add new.vp --valkeyprob 1000,0.01", "id,note\n1,a\n2,b\n")
        .fails_with(&["--column"]);
    assert!(sandbox.files().is_empty());
}
