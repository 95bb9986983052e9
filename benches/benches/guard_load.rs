//! The built programs under load on PostgreSQL. First run, from the repository's root:
//! `cargo build --release -p bloomgate-cli -p ad-server`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use bloomgate_benches::selected;
use postgres_harness::Server;
use serde_json::Value;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const BUILD_FIRST: &str = "run `cargo build --release -p bloomgate-cli -p ad-server` first";
const SUSTAINED: &str = "simulate --rows 10M --hit-ratio 5% --writes 1% --rps 50000 \
    --duration 60s --rebuild --guard-only --json --database";

fn program(name: &str) -> Command {
    Command::new(format!("{ROOT}/target/release/{name}"))
}

fn sustained() {
    let server = Server::start();
    let mut simulate = program("bloomgate");
    simulate
        .args(SUSTAINED.split_whitespace())
        .arg(server.url());
    let output = simulate.stderr(Stdio::inherit()).output();
    let report: Value = serde_json::from_slice(&output.expect(BUILD_FIRST).stdout).unwrap();
    println!("{report:#}");

    let run = &report["ways"][0];
    let p99 = Duration::from_nanos(run["latency_ns"]["p99"].as_u64().unwrap());
    let met = run["rate_held"] == true && run["wrong_answers"] == 0 && p99.as_millis() < 10;
    let verdict = if met { "met" } else { "**missed**" };
    println!("50,000 requests/s for 60 s, p99 under 10 ms, no false negative: {verdict}");
}

fn ad_server() {
    let server = Server::start();
    let seed = include_str!("../../crates/ad-server/load/seed.sql");
    for statement in seed.split(';') {
        server.connect().batch_execute(statement).unwrap();
    }
    for options in [&["--no-guard"][..], &[]] {
        println!("\n### ad-server {}\n", options.join(" "));
        let mut command = program("ad-server");
        command.args([&server.url(), "--listen", "127.0.0.1:0"]);
        let process = command.args(options).stdout(Stdio::piped()).spawn();
        let mut process = process.expect(BUILD_FIRST);
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let listening = lines.next().unwrap().unwrap();
        // Time for the warm-up.
        sleep(Duration::from_secs(2));
        let driven = Command::new("wrk")
            .args(["-t1", "-c32", "-d10s", "--latency", "-s"])
            .arg(format!("{ROOT}/crates/ad-server/load/requests.lua"))
            .arg(listening.trim_start_matches("listening on "))
            .status();
        process.kill().unwrap();
        process.wait().unwrap();
        assert!(driven.expect("wrk must be on PATH").success());
        // Time for PostgreSQL to release the lock.
        sleep(Duration::from_secs(1));
    }
}

fn main() {
    if selected("sustained") {
        sustained();
    }
    if selected("ad-server") {
        ad_server();
    }
}
