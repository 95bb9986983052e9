//! The operations and inputs that the other benchmarks leave out, each beside a peer or a limit.
//!
//! Name groups to run only those. `TRACES` is the folder that `traces` reads, and `PLOTS` the one
//! that plots are written to. `command` needs `cargo build --release` at the root, and `server`
//! needs that and `valkey-server`.

mod against;
mod batches;
mod case;
mod command;
mod construction;
mod guard;
mod inputs;
mod plot;
mod snapshots;
mod sweeps;
mod threads;
mod traces;
mod twins;
mod whole;

fn main() {
    let groups: [(_, fn()); 18] = [
        ("construction", construction::run),
        ("whole", whole::run),
        ("swaps", whole::swaps),
        ("snapshots", snapshots::run),
        ("batches", batches::run),
        ("guard", guard::run),
        ("twins", twins::run),
        ("keys", inputs::key_types),
        ("present", inputs::shares_present),
        ("portable", inputs::portable),
        ("extremes", inputs::extremes),
        ("rates", sweeps::rates),
        ("sizes", sweeps::sizes),
        ("threads", threads::oversubscribed),
        ("hot", threads::hot_key),
        ("traces", traces::run),
        ("command", command::verbs),
        ("server", command::server),
    ];
    for (name, run) in groups {
        if bloomgate_benches::selected(name) {
            run();
        }
    }
}
