//! Ad servers in miniature: guarded writers and readers over one table, counting false negatives.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use bloomgate::guard::{Answer, BlockingBackend, Guard};
use bloomgate_valkey::blocking::{RemoteFilter, Server, Shared};
use bloomgate_valkey::{Error, Reads, ServerOptions};
use valkey_harness::wait_until;

use crate::support::{ABSENT, CAPACITY, NAME, connect, keys, settings};

/// Enough keys that most writes touch every chunk.
const ROWS_PER_WRITE: u64 = 8;

#[derive(Default)]
pub struct Fleet {
    table: Arc<Table>,
    members: Vec<Member>,
}

#[derive(Default)]
struct Table {
    rows: Mutex<Vec<u64>>,
    next_key: AtomicU64,
    false_negatives: AtomicU64,
}

struct Member {
    guard: Arc<Guard<Shared<u64>>>,
    writes: Arc<AtomicU64>,
    stop: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Fleet {
    /// Creates the filter and starts two members, which have written when this returns.
    pub fn start(url: &str) -> Self {
        crate::support::create(url, &settings());
        let mut fleet = Self::default();
        fleet.join(url);
        fleet.join(url);
        fleet.keeps_answering();
        fleet
    }

    /// Starts a member as a service would, whatever the state of the filter.
    pub fn join(&mut self, url: &str) {
        let server =
            Server::connect(ServerOptions::new(url).timeout(Duration::from_secs(1))).unwrap();
        let filter = RemoteFilter::create(&server, NAME, &settings()).unwrap();
        let guard = Arc::new(Guard::new(Shared::new(filter, Reads::Mirror).unwrap()));
        let mut member = Member {
            guard,
            writes: Arc::default(),
            stop: Arc::default(),
            threads: Vec::new(),
        };
        let writes = member.writes.clone();
        member.repeat(&self.table, move |guard, table| {
            writes.fetch_add(table.write(guard).into(), SeqCst);
        });
        member.repeat(&self.table, |guard, table| table.check(guard.backend(), 24));
        self.members.push(member);
    }

    /// Stops the members that have joined so far.
    pub fn retire(&mut self, count: usize) {
        self.members.drain(..count);
    }

    /// Runs for several leases, then has every member look for every row.
    pub fn endures(&self) {
        thread::sleep(Duration::from_millis(200));
        for member in &self.members {
            self.table.check(member.guard.backend(), usize::MAX);
        }
        assert_eq!(
            self.table.false_negatives.load(SeqCst),
            0,
            "rows were denied"
        );
    }

    /// Waits until every member has written twice more and skips reads again.
    pub fn keeps_answering(&self) {
        self.members.iter().for_each(Member::answers);
        self.endures();
    }

    /// As [`keeps_answering`](Self::keeps_answering), for the member that joined last.
    pub fn newest_answers(&self) {
        self.members.last().unwrap().answers();
        self.endures();
    }

    /// Waits until no member's mirror answers.
    pub fn falls_silent(&self, count: usize) {
        for member in &self.members[..count] {
            let backend = member.guard.backend();
            wait_until("the mirror stops", || {
                backend.probe(&ABSENT.start) == Answer::Unknown
            });
        }
        self.endures();
    }

    pub fn rows(&self) -> Vec<u64> {
        self.table.rows.lock().unwrap().clone()
    }

    /// The documented way back: a rebuild from the table, by a fresh client.
    pub fn rebuild(&self, url: &str) -> Result<(), Error> {
        self.rebuild_through(
            &RemoteFilter::create(&connect(url), NAME, &settings())?,
            CAPACITY,
        )
    }

    pub fn rebuild_through(&self, filter: &RemoteFilter<u64>, capacity: u64) -> Result<(), Error> {
        let rebuild = filter.begin_rebuild(capacity, 0.01)?;
        let local = rebuild.empty_filter()?;
        local.insert_batch(&self.rows());
        rebuild.publish(&local)
    }
}

impl Table {
    fn write(&self, guard: &Guard<Shared<u64>>) -> bool {
        let first = self.next_key.fetch_add(ROWS_PER_WRITE, SeqCst);
        let keys = keys(first..first + ROWS_PER_WRITE);
        let Ok(write) = guard.begin_write(&keys) else {
            return false;
        };
        self.rows.lock().unwrap().extend(keys);
        write.committed();
        true
    }

    /// Looks for the newest rows in the mirror, and one at a time for some on the server, where a
    /// batch would fail as a whole.
    fn check(&self, backend: &Shared<u64>, newest: usize) {
        let rows: Vec<_> = self
            .rows
            .lock()
            .unwrap()
            .iter()
            .rev()
            .take(newest)
            .copied()
            .collect();
        let mut answers = vec![Answer::Unknown; rows.len()];
        backend.probe_batch(&rows, &mut answers);
        let mut denied = answers
            .iter()
            .filter(|&&answer| answer == Answer::Absent)
            .count();
        if let Ok(answers) = backend.filter().contains_batch(&rows) {
            denied += answers.iter().filter(|&&maybe| !maybe).count();
        } else if let Some(row) = rows.first() {
            denied += usize::from(matches!(backend.filter().contains(row), Ok(false)));
        }
        self.false_negatives.fetch_add(denied as u64, SeqCst);
    }
}

impl Member {
    fn repeat(
        &mut self,
        table: &Arc<Table>,
        work: impl Fn(&Guard<Shared<u64>>, &Table) + Send + 'static,
    ) {
        let (guard, table, stop) = (self.guard.clone(), table.clone(), self.stop.clone());
        self.threads.push(thread::spawn(move || {
            while !stop.load(SeqCst) {
                work(&guard, &table);
                thread::sleep(Duration::from_millis(8));
            }
        }));
    }

    fn answers(&self) {
        let before = self.writes.load(SeqCst);
        wait_until("the member writes", || {
            self.writes.load(SeqCst) >= before + 2
        });
        let backend = self.guard.backend();
        wait_until("its mirror answers", || {
            backend.probe(&ABSENT.start) == Answer::Absent
        });
        wait_until("the server answers", || {
            matches!(backend.filter().contains(&ABSENT.start), Ok(false))
        });
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.stop.store(true, SeqCst);
        for worker in self.threads.drain(..) {
            assert!(worker.join().is_ok() || thread::panicking());
        }
    }
}
