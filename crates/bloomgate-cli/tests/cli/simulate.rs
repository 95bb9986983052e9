use std::fs;

use serde_json::Value;

use crate::sandbox::Sandbox;

const SMALL: &str = "simulate --rows 20k --requests 20k";

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// Every way served the same requests rightly, and the guard spared the database most of them.
fn check_ways(report: &Value) {
    let ways = report["ways"].as_array().unwrap();
    assert_eq!(ways.len(), 3);
    for way in ways {
        assert_eq!(way["requests"], report["requests"]);
        assert_eq!(way["writes"], ways[0]["writes"]);
        assert_eq!(way["wrong_answers"], 0);
        assert!(number(&way["latency_ns"]["p50"]) <= number(&way["latency_ns"]["p999"]));
    }
    let reads = [0, 1, 2].map(|way| number(&ways[way]["database_reads"]));
    assert_eq!(reads[0], number(&report["requests"]));
    assert!(
        reads[1] < reads[0] && reads[2] < reads[1] / 3.0,
        "{reads:?}"
    );
    assert_eq!(report["false_negatives"], 0);
}

fn passed(report: &Value) -> f64 {
    number(&report["passed_filter"]) / number(&report["requests"])
}

#[test]
fn about_a_fifth_of_the_requests_pass_the_filter() {
    let line = "simulate --rows 50k --requests 100k --json";
    let report = Sandbox::new().run(line).json();
    check_ways(&report);
    assert_eq!(report["requests"], 100_000);
    assert!((999.0..=1000.0).contains(&number(&report["ways"][0]["writes"])));
    assert!((0.203..0.213).contains(&passed(&report)), "{report}");
}

#[test]
fn the_hit_ratio_and_the_rate_move_that_share() {
    let line = format!("{SMALL} --hit-ratio 50% -p 20% --skew 0 --guard-only --json");
    let report = Sandbox::new().run(&line).json();
    assert!((0.56..0.62).contains(&passed(&report)), "{report}");
}

#[test]
fn many_writers_and_a_rebuild_lose_no_row() {
    let line = format!("{SMALL} --writes 50% --rebuild -j 8 --pin --json");
    let report = Sandbox::new().run(&line).json();
    check_ways(&report);
    assert!(number(&report["ways"][2]["rebuild_seconds"]) > 0.0);
}

#[test]
fn the_smallest_settings_work() {
    for extra in ["--hit-ratio 0", "--hit-ratio 1 --writes 0", "--writes 1"] {
        let line = format!("simulate --rows 1 --requests 1 --rebuild --report r.html {extra}");
        let text = Sandbox::new().run(&line).ok();
        assert!(text.contains("cache + guard") && !text.contains("NaN"));
    }
}

#[test]
fn an_open_loop_keeps_to_its_schedule() {
    let line = "simulate --rows 1k --rps 100 --duration 500ms --guard-only --json";
    let report = Sandbox::new().run(line).json();
    let way = &report["ways"][0];
    assert_eq!(number(&way["requests"]) + number(&way["unsent"]), 50.0);
    assert!(number(&way["seconds"]) >= 0.49);
}

#[test]
fn a_rate_that_cannot_be_held_is_reported_with_its_backlog_as_latency() {
    let (sandbox, line) = (Sandbox::new(), "simulate --rows 1k --rps 1e9 --guard-only");
    let text = sandbox.run(&format!("{line} --duration 10ms")).ok();
    assert!(text.contains("could not be held"), "{text}");

    let report = sandbox
        .run(&format!("{line} --requests 100k --json"))
        .json();
    let way = &report["ways"][0];
    assert!(number(&way["latency_ns"]["p999"]) > 0.5e9 * number(&way["seconds"]));
}

#[test]
fn a_file_of_keys_is_replayed_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let keys: String = (0..5000).map(|n| format!("key {}\n", n % 500)).collect();
    sandbox.write("clean.txt", &keys);
    sandbox.write(
        "windows.txt",
        format!("\u{feff}{}", keys.replace('\n', "\r\n")),
    );
    for file in ["clean.txt", "windows.txt"] {
        let report = sandbox.run(&format!("simulate --rows 20k --keys {file} -j 1 --json"));
        let report = report.json();
        assert_eq!(report["requests"], 5000);
        assert_eq!(report["true_positives"], 1000);
        assert_eq!(report["ways"][1]["database_reads"], 500);
    }
    let too_few = sandbox.run("simulate --rows 10 --keys clean.txt");
    too_few.fails_with(&["--rows 100"]);
}

#[test]
fn the_report_is_one_page_that_fetches_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{SMALL} --report out.html")).ok();
    let page = String::from_utf8(sandbox.read("out.html")).unwrap();
    assert_eq!(page.matches("<svg").count(), 3);
    assert!(page.contains("cache + guard") && page.contains("20,000"));
    for fetch in ["src=", "href=", "url(", "<script"] {
        assert!(!page.contains(fetch), "{fetch}");
    }
}

#[test]
fn bad_settings_are_refused_before_the_load_and_leave_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("keys.txt", "\n");
    for (options, cause) in [
        ("--rows 0", "--rows"),
        ("--rows 1e12", "1,000,000,000"),
        ("--rps 0", "--rps"),
        ("--duration 0s", "--duration"),
        ("--skew NaN", "--skew"),
        ("-p 1e-30 --report out.html", "lowest possible"),
        ("--keys keys.txt", "no keys"),
        ("--keys missing.txt", "missing.txt"),
        ("--report keys.txt", ".html"),
        ("--report missing/out.html", "missing/out.html"),
        ("--database rows.db", "postgres://"),
    ] {
        (sandbox.run(&format!("simulate {options}"))).fails_with(&[cause]);
    }
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
    assert_eq!(sandbox.read("keys.txt"), b"\n");
}

#[cfg(unix)]
mod on_postgres {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    use postgres_harness::Server;

    use super::*;

    fn tables(server: &Server) -> Vec<String> {
        let list = "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'";
        let rows = server.connect().query(list, &[]).unwrap();
        rows.iter().map(|row| row.get(0)).collect()
    }

    #[test]
    #[ignore = "starts PostgreSQL"]
    fn it_uses_a_table_of_its_own_and_always_removes_it() {
        let (sandbox, server) = (Sandbox::new(), Server::start());
        let theirs = "CREATE TABLE attributes (id int)";
        server.connect().batch_execute(theirs).unwrap();
        let line = format!("simulate --database {} --rows 20k", server.url());

        let finished = sandbox.run(&format!("{line} --requests 10k --rebuild --json"));
        check_ways(&finished.json());
        let too_many = sandbox.run(&format!("{line} -j 200"));
        too_many.fails_with(&["too many clients"]);

        let mut command = sandbox.command(&format!("{line} --duration 1m"));
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut notes = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(notes.any(|note| note.unwrap().starts_with("sending")));
        assert_eq!(tables(&server).len(), 2);
        let interrupt = format!("kill -INT {}", child.id());
        Command::new("sh")
            .args(["-c", &interrupt])
            .status()
            .unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(2));
        assert_eq!(tables(&server), ["attributes"]);
    }

    #[test]
    #[ignore = "starts PostgreSQL"]
    fn a_refused_login_names_the_cause_and_not_the_password() {
        let server = Server::start();
        let url = server.url().replace("test@", "stranger:hunter2@");
        let refused = Sandbox::new().run(&format!("simulate --database {url}"));
        assert!(!refused.stderr.contains("hunter2"));
        refused.fails_with(&["stranger", "does not exist"]);
    }
}
