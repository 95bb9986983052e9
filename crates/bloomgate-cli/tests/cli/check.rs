use std::io::{BufRead, BufReader};

use crate::sandbox::{Sandbox, users};

fn with_filter(keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.pipe("build -o f.bf -p 1e-9", keys).ok();
    sandbox
}

#[test]
fn flags_and_exit_codes_are_greps() {
    let sandbox = with_filter("a\nc\n");
    let run = |flags, input| {
        let outcome = sandbox.pipe(&format!("check f.bf {flags}"), input);
        (outcome.stdout, outcome.code)
    };
    for (flags, input, stdout, code) in [
        ("", "c\nb\na\nc", "c\na\nc\n", 0),
        ("-v", "c\nb\na\n", "b\n", 0),
        ("-c", "c\nb\na\n", "2\n", 0),
        ("-vc", "a\n", "0\n", 1),
        ("", "b\n", "", 1),
        ("-q", "b\na\n", "", 0),
        ("-q", "b\n", "", 1),
        ("--key a", "c\n", "a\n", 0),
        ("--key a,c", "", "", 1),
        ("missing.txt", "", "", 2),
    ] {
        assert_eq!(run(flags, input), (stdout.to_owned(), code), "{flags}");
    }
    assert_eq!(
        sandbox.pipe("check f.bf", "a\n\nb\n").stderr,
        "1 of 2 keys may be present; 1 empty key\n"
    );
}

#[test]
fn rows_come_out_whole_and_in_order_at_any_thread_count() {
    let sandbox = with_filter(&users(0..30_000));
    let row = |id| format!("\"two\nlines, \"\"{id}\"\"\",user:{id}\n");
    let ids = || (0..60_000).map(|n| n * 7919 % 60_000);
    sandbox.write(
        "t.csv",
        format!("Report\nnote,id\n{}", ids().map(row).collect::<String>()),
    );
    let rows: String = ids().filter(|&id| id < 30_000).map(row).collect();
    for threads in [1, 2, 16] {
        let printed = sandbox
            .run(&format!("check f.bf --column id -j {threads} t.csv t.csv"))
            .ok();
        assert!(
            printed == format!("note,id\n{rows}{rows}"),
            "{threads} threads"
        );
    }
}

#[test]
fn each_layout_of_columns_gets_its_own_header() {
    let sandbox = with_filter("a\n");
    sandbox.write("1.csv", "id,x\na,1\n");
    sandbox.write("2.csv", "x,id\n2,a\n");
    assert_eq!(
        sandbox.run("check f.bf --column id 1.csv 2.csv").ok(),
        "id,x\na,1\nx,id\n2,a\n"
    );
}

#[test]
fn a_padded_key_is_asked_for_both_ways() {
    let sandbox = Sandbox::new();
    sandbox.pipe("build -o f.bf --exact", " a \nb\n").ok();
    assert_eq!(
        sandbox.pipe("check f.bf", " a \n b \na\n").ok(),
        " a \n b \n"
    );
    assert_eq!(
        sandbox.pipe("check f.bf --exact", " a \n b \n").ok(),
        " a \n"
    );
}

#[test]
fn a_live_stream_is_answered_line_by_line() {
    let sandbox = with_filter("a\nc\n");
    let mut live = sandbox.follow("check f.bf");
    for (sent, printed) in [("a\n", "a"), ("b\nc\r\n", "c"), ("a\nc", "a"), ("\n", "c")] {
        live.send(sent);
        live.expect(printed);
    }
    assert_eq!(live.close().ok(), "");

    let mut live = sandbox.follow("check f.bf --column id");
    live.send("A title\n");
    live.send("n,id\n");
    live.expect("n,id");
    live.send("1,a\n");
    live.expect("1,a");
    live.send("short\n");
    live.wait().fails_with(&["stdin: line 4", "short row"]);
}

#[test]
fn a_live_stream_that_turns_out_to_be_a_table_is_stopped() {
    let sandbox = with_filter("a\n");
    let mut live = sandbox.follow("check -v f.bf");
    live.send("id,n\n");
    live.expect("id,n");
    live.send("a,1\n");
    let outcome = live.wait();
    assert_eq!(outcome.stdout, "");
    outcome.fails_with(&["`id`, `n`", "--column"]);
}

#[test]
fn a_broken_pipe_is_met_with_silence() {
    let sandbox = with_filter("a\n");
    sandbox.write("many.txt", "a\n".repeat(500_000));
    let mut child = sandbox.spawn("check f.bf many.txt");
    BufReader::new(child.stdout.take().unwrap())
        .read_line(&mut String::new())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &output.stderr[..]),
        (Some(0), &b""[..])
    );
}

#[test]
fn text_against_a_filter_of_integers_is_an_error_and_never_absent() {
    let sandbox = Sandbox::new();
    sandbox.pipe("build -o f.bf --key-type u64", "1\n").ok();
    let outcome = sandbox.pipe("check f.bf", "1\nalice\n1\n");
    assert_eq!(outcome.stdout, "1\n");
    outcome.fails_with(&["line 2", "`alice`"]);
}
