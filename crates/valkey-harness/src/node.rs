//! One server process.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use redis::{FromRedisValue, RedisResult};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::wait_until;

/// A server ends by itself after this long, even if its test was killed.
const LIFETIME_SECONDS: &str = "900";

/// A server with a directory of its own. Dropping it ends the process.
pub struct Node {
    port: u16,
    directory: TempDir,
    options: Vec<String>,
    process: Option<Process>,
}

struct Process {
    supervisor: Child,
    server: Pid,
}

/// A loopback port that nothing listens on at this moment.
pub fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    listener.local_addr().expect("its address").port()
}

impl Node {
    /// Starts a server that saves only when told to.
    pub fn start() -> Self {
        Self::with_options(&[])
    }

    /// Starts a server with further command-line options.
    pub fn with_options(options: &[&str]) -> Self {
        let mut node = Self {
            port: free_port(),
            directory: TempDir::new().expect("a temporary directory"),
            options: options.iter().map(ToString::to_string).collect(),
            process: None,
        };
        node.restart();
        node
    }

    /// Starts a replica of this server and waits until it has caught up.
    pub fn start_replica(&self) -> Self {
        let replica = Self::start();
        replica.follow(self);
        replica
    }

    /// Makes this server a replica of `primary` and waits until it has caught up.
    pub fn follow(&self, primary: &Self) {
        self.run::<()>(&["REPLICAOF", "127.0.0.1", &primary.port.to_string()]);
        self.catch_up_with(primary);
    }

    /// Waits until this replica has everything that `primary` has now.
    pub fn catch_up_with(&self, primary: &Self) {
        wait_until("the replica is linked", || {
            self.info("master_link_status") == "up"
        });
        let offset = |node: &Self| node.info("master_repl_offset").parse::<u64>().unwrap();
        let target = offset(primary);
        wait_until("the replica has caught up", || offset(self) >= target);
    }

    /// Makes this replica a primary, without telling the old one.
    pub fn promote(&self) {
        self.run::<()>(&["REPLICAOF", "NO", "ONE"]);
    }

    /// The port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The `valkey://` address.
    pub fn url(&self) -> String {
        format!("valkey://127.0.0.1:{}", self.port)
    }

    /// Runs one command on a new connection.
    pub fn run<T: FromRedisValue>(&self, command: &[&str]) -> T {
        self.try_run(command)
            .unwrap_or_else(|error| panic!("{command:?}: {error}"))
    }

    /// As [`run`](Self::run), for a command that may fail.
    pub fn try_run<T: FromRedisValue>(&self, command: &[&str]) -> RedisResult<T> {
        let mut connection = redis::Client::open(self.url())?.get_connection()?;
        connection.set_read_timeout(Some(Duration::from_secs(30)))?;
        redis::cmd(command[0])
            .arg(&command[1..])
            .query(&mut connection)
    }

    /// One field of `INFO`, or nothing if the server does not report it.
    pub fn info(&self, field: &str) -> String {
        let report: String = self.run(&["INFO"]);
        let value = report
            .lines()
            .find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
        value.unwrap_or_default().to_owned()
    }

    /// The processor time that the server has used.
    pub fn cpu_time(&self) -> Duration {
        let seconds = |field| self.info(field).parse::<f64>().unwrap();
        Duration::from_secs_f64(seconds("used_cpu_sys") + seconds("used_cpu_user"))
    }

    /// Every key, sorted.
    pub fn keys(&self) -> Vec<String> {
        let mut keys: Vec<String> = self.run(&["KEYS", "*"]);
        keys.sort();
        keys
    }

    /// Stops the process where it is, with its connections open.
    pub fn pause(&self) {
        self.signal(Signal::STOP);
    }

    /// Lets a paused process go on.
    pub fn resume(&self) {
        self.signal(Signal::CONT);
    }

    /// Ends the process without letting it save.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = kill_process(process.server, Signal::KILL);
            let _ = process.supervisor.wait();
        }
    }

    /// Kills the process and starts another on the same port, from the last dump.
    pub fn restart(&mut self) {
        self.kill();
        let program = env::var("BLOOMGATE_TEST_SERVER").unwrap_or("valkey-server".into());
        let [pid_file, log] = ["pid", "log"].map(|name| self.directory.path().join(name));
        let _ = fs::remove_file(&pid_file);
        let mut supervisor = Command::new("timeout")
            .args(["--foreground", "-s", "KILL", LIFETIME_SECONDS, &program])
            .args(["--bind", "127.0.0.1", "--port", &self.port.to_string()])
            .args(["--save", "", "--repl-diskless-sync-delay", "0"])
            .args(["--pidfile", "pid", "--logfile", "log"])
            .args(&self.options)
            .current_dir(&self.directory)
            .stdout(Stdio::null())
            .spawn()
            .expect("`timeout` is on the PATH");
        let mut server = None;
        wait_until("the server has started", || {
            if let Some(status) = supervisor.try_wait().unwrap() {
                let log = fs::read_to_string(&log).unwrap_or_default();
                panic!("`{program}` did not start ({status}); is it on the PATH?\n{log}");
            }
            let pid = fs::read_to_string(&pid_file).unwrap_or_default();
            server = pid.trim().parse().ok().and_then(Pid::from_raw);
            server.is_some()
        });
        self.process = server.map(|server| Process { supervisor, server });
        wait_until("the server answers", || {
            match self.try_run::<()>(&["DBSIZE"]) {
                Ok(()) => true,
                Err(error) => error.code() == Some("NOAUTH"),
            }
        });
    }

    fn signal(&self, signal: Signal) {
        let process = self.process.as_ref().expect("a running server");
        kill_process(process.server, signal).expect("the signal is sent");
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.kill();
    }
}
