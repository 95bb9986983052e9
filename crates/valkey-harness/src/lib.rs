//! Real servers on loopback, for tests and benchmarks. Every call panics when it fails.
//!
//! The program is `valkey-server` on the `PATH`, or the one that `BLOOMGATE_TEST_SERVER` names.

mod cluster;
mod node;

use std::thread;
use std::time::{Duration, Instant};

pub use cluster::Cluster;
pub use node::{Node, free_port};

/// Waits for up to 30 seconds until `done` holds.
pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !done() {
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}
