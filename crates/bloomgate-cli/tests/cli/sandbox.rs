//! A scratch folder in which to run the command.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

pub struct Sandbox(TempDir);

/// What one run of the command left behind.
#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The names of the files in the folder, sorted.
    pub fn files(&self) -> Vec<String> {
        let name = |entry: std::io::Result<fs::DirEntry>| {
            entry.unwrap().file_name().into_string().unwrap()
        };
        let mut names: Vec<_> = fs::read_dir(&self.0).unwrap().map(name).collect();
        names.sort();
        names
    }

    /// Starts the command with all three streams on pipes.
    pub fn spawn(&self, line: &str) -> Child {
        let mut command = self.command(line);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command.spawn().unwrap()
    }

    /// Starts the command on a stream that stays open.
    pub fn follow(&self, line: &str) -> Live {
        let mut child = self.spawn(line);
        let (stdout, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        thread::spawn(move || {
            stdout
                .lines()
                .try_for_each(|line| sender.send(line.unwrap()))
        });
        Live { child, lines }
    }

    /// The command, with `line` split at spaces into its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bloomgate"));
        command.current_dir(&self.0).args(line.split_whitespace());
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.pipe(line, "")
    }

    /// Runs the command with `stdin` on a pipe.
    pub fn pipe(&self, line: &str, stdin: impl AsRef<[u8]>) -> Outcome {
        let output = assert_cmd::Command::from_std(self.command(line))
            .write_stdin(stdin.as_ref())
            .timeout(Duration::from_secs(120))
            .output()
            .unwrap();
        Outcome {
            code: output.status.code().expect("ended by a signal"),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Outcome {
    /// Asserts exit code 0, and returns stdout.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// Asserts exit code 2, with a message that holds every one of `words`.
    #[track_caller]
    pub fn fails_with(self, words: &[&str]) {
        assert_eq!(self.code, 2, "{}", self.stderr);
        for word in words {
            assert!(self.stderr.contains(word), "no `{word}` in {}", self.stderr);
        }
    }
}

/// A running command that is fed a little at a time.
pub struct Live {
    pub child: Child,
    lines: Receiver<String>,
}

impl Live {
    pub fn send(&mut self, text: &str) {
        self.child
            .stdin
            .as_ref()
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    #[track_caller]
    pub fn expect(&self, line: &str) {
        assert_eq!(
            self.lines.recv_timeout(Duration::from_secs(60)).unwrap(),
            line
        );
    }

    /// Waits for the command to end by itself, with stdin still open.
    pub fn wait(mut self) -> Outcome {
        let _open = self.child.stdin.take();
        self.close()
    }

    /// Closes stdin. The outcome's stdout is what was not yet expected.
    pub fn close(self) -> Outcome {
        let output = self.child.wait_with_output().unwrap();
        Outcome {
            code: output.status.code().expect("ended by a signal"),
            stdout: self.lines.iter().map(|line| line + "\n").collect(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// `user:N`, one to a line.
pub fn users(ids: Range<u32>) -> String {
    ids.map(|id| format!("user:{id}\n")).collect()
}
