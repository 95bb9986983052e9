//! A throwaway PostgreSQL server on loopback, for tests and benchmarks.

#![cfg(unix)]

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use postgres::{Client, NoTls};
use tempfile::TempDir;

const NOBODY: u32 = 65534;
/// The server runs until its stdin closes, so it stops even if this process is killed.
const SUPERVISE: &str = r#"postgres "$@" & read -r _; kill -QUIT $!; wait"#;

/// A running server with default settings. Dropping it stops it and removes its files.
pub struct Server {
    supervisor: Child,
    port: u16,
    _folder: TempDir,
}

impl Server {
    /// Starts a server from the `initdb` and `postgres` on `PATH`.
    ///
    /// # Panics
    ///
    /// If they are missing or the server does not come up.
    pub fn start() -> Self {
        let folder = TempDir::with_prefix("bloomgate-postgres-").unwrap();
        // PostgreSQL refuses to run as root.
        let root = folder.path().metadata().unwrap().uid() == 0;
        if root {
            chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let command = |program| {
            let mut command = Command::new(program);
            command.current_dir(&folder).env("PGDATA", "data");
            if root {
                command.uid(NOBODY).gid(NOBODY);
            }
            command
        };

        let init = command("initdb")
            .args([
                "--username=test",
                "--auth=trust",
                "--no-sync",
                "--no-locale",
            ])
            .output()
            .expect("initdb must be on PATH; Debian has it in /usr/lib/postgresql/*/bin");
        let complaint = String::from_utf8_lossy(&init.stderr);
        assert!(init.status.success(), "initdb failed: {complaint}");

        let port = free_port();
        let log = folder.path().join("log");
        let supervisor = command("sh")
            .args(["-c", SUPERVISE, "sh", "-h", "127.0.0.1", "-k", ""])
            .args(["-p", &port.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(File::create(&log).unwrap())
            .spawn()
            .unwrap();
        let server = Self {
            supervisor,
            port,
            _folder: folder,
        };

        let deadline = Instant::now() + Duration::from_secs(60);
        while let Err(error) = Client::connect(&server.url(), NoTls) {
            let log = fs::read_to_string(&log).unwrap();
            assert!(Instant::now() < deadline, "{error}\n{log}");
            sleep(Duration::from_millis(20));
        }
        server
    }

    /// The URL of its one database.
    pub fn url(&self) -> String {
        format!("postgres://test@127.0.0.1:{}/postgres", self.port)
    }

    /// A new connection.
    pub fn connect(&self) -> Client {
        Client::connect(&self.url(), NoTls).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // `wait` closes stdin first. An error leaves nothing more to do.
        let _ = self.supervisor.wait();
    }
}

fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}
