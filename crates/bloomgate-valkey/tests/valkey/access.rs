//! Addresses, passwords, permissions and TLS.

use std::fs;
use std::process::Command;

use bloomgate::guard::Guard;
use bloomgate_valkey::blocking::{RemoteFilter, Server, Shared};
use bloomgate_valkey::{FormerPrimary, Reads, ServerOptions};
use tempfile::TempDir;
use valkey_harness::{Node, free_port};

use crate::support::*;

const SECRET: &str = "4711";

/// Everything that a log could show of a failure to connect.
fn failure(options: impl Into<ServerOptions>) -> String {
    let options = options.into();
    let error = Server::connect(options.clone()).unwrap_err();
    format!("{error} {error:?} {options:?}")
}

#[test]
fn a_malformed_address_is_refused_without_being_shown() {
    for url in [
        "127.0.0.1:4711",
        "http://:4711@127.0.0.1",
        "valkey://app:4711#x@127.0.0.1",
        "valkey://app:4711/x@127.0.0.1",
        "valkey://app:4711?x@127.0.0.1",
        "valkey://:4711@",
        "valkey://:4711@127.0.0.1/first",
    ] {
        let shown = failure(url);
        assert!(
            shown.contains("valkey://[USER") && !shown.contains(SECRET),
            "{shown}"
        );
    }
}

#[test]
#[ignore = "starts a server"]
fn passwords_work_and_never_show() {
    let mut node = Node::with_options(&["--requirepass", "hunter/2"]);
    let url = |password: &str| format!("redis://:{password}@127.0.0.1:{}", node.port());
    let (right, wrong) = (url("hunter%2F2"), url("hunter3"));
    let filter = create(&right, &settings());
    assert!(!format!("{filter:?} {:?}", filter.mirror().unwrap()).contains("hunter"));
    Server::connect(ServerOptions::new(&wrong).password("hunter/2")).unwrap();
    assert!(failure(node.url()).contains("NOAUTH"));
    let shown = failure(wrong);
    assert!(
        shown.to_lowercase().contains("password") && !shown.contains("hunter"),
        "{shown}"
    );
    node.kill();
    assert!(!format!("{:?}", filter.contains(&1).unwrap_err()).contains("hunter"));
}

#[test]
#[ignore = "starts a server"]
fn a_password_that_the_server_quotes_back_does_not_show() {
    let node = Node::with_options(&["--rename-command", "AUTH", ""]);
    let shown = failure(ServerOptions::new(node.url()).password("hunter2"));
    assert!(
        shown.contains("password") && !shown.contains("hunter2"),
        "{shown}"
    );
}

#[test]
#[ignore = "starts a server"]
fn the_documented_permissions_are_enough() {
    let manual = include_str!("../../../../docs/valkey.md");
    let (_, rule) = manual.split_once("ACL SETUSER").unwrap();
    let rule = rule.split_once("```").unwrap().0.split_whitespace();
    let node = Node::start();
    node.run::<()>(
        &["ACL", "SETUSER"]
            .into_iter()
            .chain(rule)
            .collect::<Vec<_>>(),
    );
    let url = format!("valkey://app:PASSWORD@127.0.0.1:{}/3", node.port());

    let filter = create(&url, &settings());
    let guard = Guard::new(Shared::new(filter.clone(), Reads::Mirror).unwrap());
    guard.write(&1, || Ok::<_, ()>(())).unwrap();
    guard.backend().flush().unwrap();
    filter.union(&local(CAPACITY, 2..3)).unwrap();
    assert_eq!(
        mirrored(guard.backend().mirror().unwrap(), 1..4),
        [true, true, false]
    );
    assert_eq!(
        (
            present(&filter, 1..4),
            filter.stats().unwrap().table.estimated_keys
        ),
        (2, 2)
    );
    assert!(
        connect(&url)
            .delete_filter(NAME, FormerPrimary::ShutOut)
            .unwrap()
    );

    node.run::<()>(&["ACL", "SETUSER", "app", "-client"]);
    assert!(create(&url, &settings()).insert(&1).unwrap());
}

#[test]
#[ignore = "starts a server"]
fn tls_verifies_the_server_and_presents_a_certificate() {
    let directory = TempDir::new().unwrap();
    let path = |name: &str| directory.path().join(name).to_str().unwrap().to_owned();
    let made = Command::new("openssl")
        .args("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split(' '))
        .args([
            "-subj",
            "/CN=test",
            "-addext",
            "subjectAltName=IP:127.0.0.1",
        ])
        .args(["-addext", "basicConstraints=critical,CA:FALSE"])
        .args(["-keyout", &path("key"), "-out", &path("certificate")])
        .output()
        .expect("`openssl` is on the PATH");
    assert!(made.status.success(), "{made:?}");
    let port = free_port().to_string();
    let (certificate, key) = (path("certificate"), path("key"));
    let _node = Node::with_options(&[
        "--tls-port",
        &port,
        "--tls-cert-file",
        &certificate,
        "--tls-key-file",
        &key,
        "--tls-ca-cert-file",
        &certificate,
    ]);
    let [certificate, key] = [certificate, key].map(|path| fs::read(path).unwrap());

    for scheme in ["valkeys", "rediss"] {
        let untrusting = ServerOptions::new(format!("{scheme}://127.0.0.1:{port}"))
            .client_certificate(certificate.clone(), key.clone());
        assert!(failure(untrusting.clone()).contains("certificate"));
        let server = Server::connect(untrusting.root_certificates(certificate.clone())).unwrap();
        let filter = RemoteFilter::<u64>::create(&server, scheme, &settings()).unwrap();
        filter.replace(&local(CAPACITY, 0..1)).unwrap();
        assert_eq!(mirrored(&filter.mirror().unwrap(), 0..2), [true, false]);
    }
}
