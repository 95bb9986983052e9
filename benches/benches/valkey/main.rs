//! The Valkey filters beside valkeyprob's method, on a server that this starts on loopback.
//!
//! The groups are `remote`, `mirror` and `large`. The last runs only when named.

mod baseline;
mod large;
mod mirror;
mod remote;

use bloomgate::Filter;
use bloomgate_benches::{keys, selected};
use bloomgate_valkey::{RemoteFilter, Server, Settings};
use tokio::runtime::Runtime;
use valkey_harness::Node;

const KEYS: usize = 10_000_000;
const RATE: f64 = 0.01;
const BATCH: usize = 100;

/// A server that holds a full filter, and the same filter in local memory.
struct Bench {
    runtime: Runtime,
    node: Node,
    server: Server,
    local: Filter<u64>,
    remote: RemoteFilter<u64>,
}

impl Bench {
    fn start(count: usize) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        let node = Node::with_options(&[
            "--slowlog-log-slower-than",
            "500",
            "--slowlog-max-len",
            "100000",
        ]);
        let local = Filter::new(count as u64, RATE).unwrap();
        for first in (0..count as u64).step_by(100_000) {
            local.insert_batch(&Vec::from_iter((first..first + 100_000).map(keys::random)));
        }
        let (server, remote) = runtime.block_on(async {
            let server = Server::connect(node.url()).await.unwrap();
            let settings = Settings::new(count as u64, RATE);
            let remote = RemoteFilter::create(&server, "users", &settings)
                .await
                .unwrap();
            remote.replace(&local).await.unwrap();
            (server, remote)
        });
        Self {
            runtime,
            node,
            server,
            local,
            remote,
        }
    }

    /// Prints the longest that any of bloomgate's commands has held the server.
    fn print_longest_command(&self) {
        type Entry = (u64, u64, u64, Vec<Vec<u8>>, String, String);
        let entries: Vec<redis::Value> = self.node.run(&["SLOWLOG", "GET", "-1"]);
        let entries = entries
            .into_iter()
            .map(|entry| redis::from_redis_value::<Entry>(entry).unwrap());
        let ours = |words: &[Vec<u8>]| words.iter().any(|word| word.starts_with(b"bloomgate:"));
        let mut entries: Vec<_> = entries.filter(|entry| ours(&entry.3)).collect();
        entries.sort_by_key(|entry| entry.2);
        let Some((_, _, micros, words, ..)) = entries.last() else {
            return println!("\nNo command took 0.5 ms (target: 5 ms).");
        };

        println!(
            "\nThe longest command, {}, took {:.1} ms. {} took over 1 ms, and {} over 5 ms (target: none).",
            words[0].escape_ascii(),
            *micros as f64 / 1e3,
            entries.iter().filter(|entry| entry.2 > 1000).count(),
            entries.iter().filter(|entry| entry.2 > 5000).count(),
        );
    }
}

fn main() {
    if selected("remote") {
        remote::run(&Bench::start(KEYS));
    }
    if selected("mirror") {
        mirror::run(&Bench::start(KEYS));
    }
    if std::env::args().any(|argument| argument == "large") {
        large::run();
    }
}
