//! Real keys, from the folder that `TRACES` names. `docs/benchmarks/survey.md` gives their sources.

use std::borrow::Borrow;
use std::collections::HashSet;
use std::fs;
use std::hash::Hash;
use std::path::Path;
use std::process::Command;

use bloomgate::Key;
use bloomgate_benches::{fastbloom, heading, per_item};

use crate::against::Against;
use crate::case::{Case, insert_each, print};

/// Big-endian 32-bit ids, compressed with xz.
fn accesses(path: &Path) -> Vec<u64> {
    let output = Command::new("xz").arg("-dc").arg(path).output();
    let output = output.expect("xz is on the PATH");
    assert!(output.status.success(), "xz cannot read {}", path.display());
    let ids = output.stdout.as_chunks().0.iter();
    ids.map(|&id| u32::from_be_bytes(id).into()).collect()
}

/// Inserts the stream as it comes. Then queries it against every other one of its distinct keys.
fn replay<K: Key + ?Sized, Q: Borrow<K> + Clone + Eq + Hash>(name: &str, stream: &[Q]) {
    let mut seen = HashSet::new();
    let distinct = Vec::from_iter(stream.iter().filter(|&key| seen.insert(key)).cloned());
    let case = Case::of(distinct.len());
    Against::new("fastbloom", || {
        let peer = fastbloom(case.capacity, case.rate);
        per_item(stream.len(), || {
            stream.iter().filter(|key| peer.insert(key)).count()
        })
    })
    .row("insert", || {
        let filter = case.empty::<K>();
        per_item(stream.len(), || insert_each(&filter, stream))
    })
    .row("insert_batch", || {
        let filter = case.empty::<K>();
        per_item(stream.len(), || filter.insert_batch(stream))
    })
    .print(name, 5);

    let members = Vec::from_iter(distinct.iter().step_by(2).cloned());
    let pair = Case::of(members.len()).pair::<K>(&members);
    print(name, &pair.race(stream).run(5));
    let absent = distinct.iter().skip(1).step_by(2);
    let asked = absent.len();
    let passed = absent.filter(|&key| pair.ours.contains(key.borrow()));
    eprintln!("{name}: {} of {asked} absent keys pass", passed.count());
}

pub fn run() {
    let Some(folder) = std::env::var_os("TRACES") else {
        return eprintln!("traces: not run, since TRACES names no folder");
    };
    let folder = Path::new(&folder);
    heading("Real keys");
    for name in ["orm-busy", "web12"] {
        replay::<u64, _>(name, &accesses(&folder.join(format!("{name}.trace.xz"))));
    }
    for name in ["words-huge", "dotgov-domains"] {
        let text = fs::read_to_string(folder.join(format!("{name}.txt"))).unwrap();
        replay::<str, _>(name, &Vec::from_iter(text.lines().map(String::from)));
    }
}
