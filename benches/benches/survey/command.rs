//! The command's remaining verbs, on files and on a server that this starts on loopback.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::process::Command;

use bloomgate_benches::{heading, per_item};
use tempfile::TempDir;
use valkey_harness::Node;

use crate::against::Against;
use crate::snapshots::copy_durably;

const BLOOMGATE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/release/bloomgate");
const LINES: usize = 10_000_000;

/// A folder with two files of [`LINES`] keys, `a` and `b`, and a filter of each.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for name in ["a", "b"] {
            let mut out = BufWriter::new(File::create(folder.0.path().join(name)).unwrap());
            (0..LINES).for_each(|n| writeln!(out, "user:{n}:{name}").unwrap());
            out.into_inner().unwrap().sync_all().unwrap();
            folder.bloomgate(&format!("build -n 20M -o {name}.bf {name}"));
        }
        folder
    }

    /// The microseconds that a program takes.
    fn run(&self, program: &str, arguments: &str) -> f64 {
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).current_dir(&self.0);
        per_item(1000, || {
            let output = command.output().expect(program);
            let stderr = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{program} {arguments}: {stderr}");
        })
    }

    fn bloomgate(&self, arguments: &str) -> f64 {
        self.run(BLOOMGATE, arguments)
    }

    fn copy(&self, from: &str, to: &str) -> f64 {
        let [from, to] = [from, to].map(|name| self.0.path().join(name));
        per_item(1000, || copy_durably(&from, &to))
    }
}

pub fn verbs() {
    heading("The command, in µs and not ns: 10M lines, and filters of 27 MB");
    let folder = Folder::new();
    Against::new("`wc -l` of the keys", || folder.run("wc", "-l b"))
        .row("`add`", || {
            folder.copy("a.bf", "c.bf");
            folder.bloomgate("add c.bf b")
        })
        .row("`verify`", || folder.bloomgate("verify a.bf a"))
        .row("`check -c`", || folder.bloomgate("check -c a.bf a"))
        .print("keys", 3);
    Against::new("copy, synced", || folder.copy("a.bf", "c.bf"))
        .row("`merge`", || folder.bloomgate("merge -o c.bf a.bf b.bf"))
        .row("`merge --intersection`", || {
            folder.bloomgate("merge -o c.bf --intersection a.bf b.bf")
        })
        .print("two filters", 5);
    Against::new("`wc -l` of the filter", || folder.run("wc", "-l a.bf"))
        .row("`info`", || folder.bloomgate("info a.bf"))
        .row("`which`", || folder.bloomgate("which user:7:a a.bf"))
        .print("one filter", 5);
    Against::new("`true`", || folder.run("true", "-"))
        .row("`plan`", || folder.bloomgate("plan -n 10M -p 1%"))
        .print("start-up", 9);
}

pub fn server() {
    heading("On a server, in µs and not ns: a filter of 27 MB");
    let (folder, node) = (Folder::new(), Node::start());
    let remote = |verb: &str| folder.bloomgate(&format!("{verb} --server {}", node.url()));
    let bytes = fs::metadata(folder.0.path().join("a.bf")).unwrap().len();
    let value = "x".repeat(bytes as usize);
    Against::new("one SET of its bytes", || {
        per_item(1000, || node.run::<()>(&["SET", "plain", &value]))
    })
    .row("`push --replace`", || remote("push --replace a.bf users"))
    .row("`push --union`", || remote("push --union b.bf users"))
    .print("server", 3);
    Against::new("one GET of its bytes", || {
        per_item(1000, || node.run::<Vec<u8>>(&["GET", "plain"]))
    })
    .row("`pull`", || remote("pull users c.bf"))
    .row("`info`", || remote("info users"))
    .print("server", 3);
}
