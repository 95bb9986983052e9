use std::thread::sleep;
use std::time::Duration;

use crate::sandbox::{Sandbox, users};

#[test]
fn first_occurrences_in_order_at_any_thread_count() {
    let sandbox = Sandbox::new();
    let lines = |end: u32| {
        (0..end)
            .map(|n| format!("k{}\n", n * 7919 % 40_000))
            .collect::<String>()
    };
    sandbox.write("keys", lines(100_000));
    for options in ["keys -j 1", "keys -j 16", "-n 1k"] {
        let outcome = sandbox.pipe(&format!("dedup {options}"), lines(100_000));
        assert_eq!(outcome.stderr, "40,000 of 100,000 records kept\n");
        assert!(outcome.ok() == lines(40_000), "{options}");
    }
}

#[test]
fn rows_are_compared_by_key_and_those_without_one_are_kept() {
    let table = "id,n\n,0\na,1\n a ,2\n,3\n,3\nA,4\na,5\n,6\n";
    assert_eq!(
        Sandbox::new().pipe("dedup --column id", table).ok(),
        "id,n\n,0\na,1\n,3\n,3\nA,4\n,6\n"
    );
}

#[test]
fn the_help_warns_of_false_positives() {
    assert!(
        Sandbox::new()
            .run("dedup --help")
            .ok()
            .contains("A false positive drops a unique record")
    );
}

#[test]
fn stops_when_full_and_drops_nothing_before() {
    for options in ["--window 1h -n 2k", "--memory 20kB"] {
        let sandbox = Sandbox::new();
        let outcome = sandbox.pipe(&format!("dedup {options} --state s.bf"), users(0..50_000));
        assert!(outcome.stdout.lines().count() > 1500, "{options}");
        assert!(users(0..50_000).starts_with(&outcome.stdout));
        outcome.fails_with(&["overfull", "-n"]);
        assert!(sandbox.files().is_empty());
    }
}

#[test]
fn a_state_carries_over_and_bad_input_leaves_it_alone() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox
            .pipe("dedup --state s.bf --key-type u64 -n 1k", "1\n2\n")
            .ok(),
        "1\n2\n"
    );
    sandbox
        .pipe("dedup --state s.bf", "3\nx\n")
        .fails_with(&["line 2"]);
    assert_eq!(sandbox.pipe("dedup --state s.bf", "02\n3\n").ok(), "3\n");
    sandbox
        .run("dedup --state s.bf --window 1h")
        .fails_with(&["s.bf", "window"]);
    sandbox
        .run("dedup --state s.bf --key-type bytes")
        .fails_with(&["s.bf", "u64"]);
    sandbox.run("build -o loose.bf").ok();
    sandbox
        .run("dedup --state loose.bf")
        .fails_with(&["1% of the unique records"]);
    sandbox.write("notes", "text");
    sandbox
        .run("dedup --state notes")
        .fails_with(&["not a bloomgate filter"]);
}

#[test]
fn a_window_forgets_in_a_live_stream_and_on_disk() {
    let sandbox = Sandbox::new();
    for (window, again) in [("1h", ""), ("1ms", "a\n")] {
        let command = format!("dedup --window {window} -n 1k --state {window}.bf");
        assert_eq!(sandbox.pipe(&command, "a\n").ok(), "a\n");
        sleep(Duration::from_millis(5));
        assert_eq!(sandbox.pipe(&command, "a\n").ok(), again);
    }
    let mut live = sandbox.follow("dedup --window 20ms -n 1k");
    live.send("a\na\n");
    live.expect("a");
    sleep(Duration::from_secs(2));
    live.send("a\n");
    assert_eq!(live.close().ok(), "a\n");
}

#[test]
#[cfg(unix)]
fn records_that_were_never_read_are_not_saved_as_seen() {
    use std::io::Read;
    // The first overflows the pipe. The second fits, so that every write succeeds.
    for count in [100_000, 100] {
        let sandbox = Sandbox::new();
        sandbox.write("keys", users(0..count));
        let mut child = sandbox.spawn("dedup --state s.bf keys");
        let mut stdout = child.stdout.take().unwrap();
        stdout.read_exact(&mut [0; 7]).unwrap();
        sleep(Duration::from_millis(200));
        drop(stdout);
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), &output.stderr[..]),
            (Some(0), &b""[..])
        );
        assert_eq!(sandbox.files(), ["keys"]);
    }
}

#[test]
#[cfg(unix)]
fn the_state_is_saved_when_a_live_stream_is_stopped() {
    use std::os::unix::process::ExitStatusExt;
    let sandbox = Sandbox::new();
    let mut live = sandbox.follow("dedup --state s.bf -n 1k");
    live.send("a\n");
    live.expect("a");
    let (_open, kill) = (live.child.stdin.take(), format!("kill {}", live.child.id()));
    std::process::Command::new("sh")
        .args(["-c", &kill])
        .status()
        .unwrap();
    assert_eq!(live.child.wait().unwrap().signal(), Some(15));
    assert_eq!(sandbox.pipe("dedup --state s.bf", "a\nb\n").ok(), "b\n");
}
