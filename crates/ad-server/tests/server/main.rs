//! Runs the example against a real PostgreSQL.

#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use postgres_harness::Server;
use ureq::Agent;

struct AdServer {
    process: Child,
    base: String,
    http: Agent,
}

fn command(database: &Server) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ad-server"));
    command.arg(database.url());
    command.args(["--listen", "127.0.0.1:0", "--rebuild-every", "100ms"]);
    command
}

fn eventually(what: &str, mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !done() {
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        sleep(Duration::from_millis(20));
    }
}

impl AdServer {
    fn start(database: &Server) -> Self {
        let mut process = command(database).stdout(Stdio::piped()).spawn().unwrap();
        let mut stdout = BufReader::new(process.stdout.take().unwrap()).lines();
        let line = stdout.next().unwrap().unwrap();
        let http = Agent::config_builder().http_status_as_error(false);
        let server = Self {
            process,
            base: line.strip_prefix("listening on ").unwrap().to_owned(),
            http: http.proxy(None).build().into(),
        };
        eventually("it is warm", || server.metric("filter_trusted") == 1.0);
        server
    }

    fn url(&self, user: u32) -> String {
        format!("{}/users/{user}/attributes/7", self.base)
    }

    fn get(&self, user: u32) -> Option<String> {
        let mut reply = self.http.get(self.url(user)).call().unwrap();
        match reply.status().as_u16() {
            200 => Some(reply.body_mut().read_to_string().unwrap()),
            404 => None,
            status => panic!("status {status}"),
        }
    }

    fn put(&self, user: u32, value: &str) {
        let reply = self.http.put(self.url(user)).send(value).unwrap();
        assert_eq!(reply.status(), 204);
    }

    fn metric(&self, name: &str) -> f64 {
        let reply = self.http.get(format!("{}/metrics", self.base)).call();
        let page = reply.unwrap().body_mut().read_to_string().unwrap();
        let series = format!("bloomgate_{name}{{guard=\"attributes\"}} ");
        let value = page.lines().find_map(|line| line.strip_prefix(&series));
        value.expect(&page).parse().unwrap()
    }
}

impl Drop for AdServer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
#[ignore = "starts PostgreSQL"]
fn serves_rows_through_writes_and_rebuilds() {
    let database = Server::start();
    let server = AdServer::start(&database);
    let value = "'); DROP TABLE attributes; --";
    for user in 0..200 {
        assert_eq!(server.get(user), None);
        server.put(user, value);
        assert_eq!(server.get(user).as_deref(), Some(value));
    }
    assert_eq!(server.metric("writes_total"), 200.0);
    assert!(server.metric("reads_skipped_total") > 0.0);

    let deleted = server.http.delete(server.url(0)).call().unwrap();
    assert_eq!(deleted.status(), 204);
    let skipped = server.metric("reads_skipped_total");
    eventually("a rebuild sheds the deleted key", || {
        assert_eq!(server.get(0), None);
        server.metric("reads_skipped_total") > skipped
    });
    assert!((1..200).all(|user| server.get(user).is_some()));
}

#[test]
#[ignore = "starts PostgreSQL"]
fn only_one_copy_serves_at_a_time() {
    let database = Server::start();
    let mut first = AdServer::start(&database);
    first.put(1, "from the first");

    let refused = command(&database).output().unwrap();
    assert!(!refused.status.success());
    assert!(String::from_utf8_lossy(&refused.stderr).contains("another copy"));

    let cut = "SELECT pg_terminate_backend(pid, 30000) FROM pg_locks WHERE locktype = 'advisory'";
    database.connect().batch_execute(cut).unwrap();
    eventually("the first copy stops", || {
        (first.process.try_wait().unwrap()).is_some_and(|status| !status.success())
    });
    let second = AdServer::start(&database);
    assert_eq!(second.get(1).as_deref(), Some("from the first"));
}
