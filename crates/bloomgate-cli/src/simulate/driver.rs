//! Sends the workload down one way from many threads, and times each request.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, panic, thread};

use anyhow::Result;

use super::database::Connection;
use super::interrupt;
use super::load::{Length, Load};
use super::measure::{Measured, Pace, Tally};
use super::rows::{Target, value_of};
use super::truth::Truth;
use super::ways::{Client, Way};
use super::workload::{Step, Workload};
use crate::cores;

/// A run is plotted in this many parts.
const SLICES: usize = 50;
/// A rebuild starts with this slice.
const REBUILD_SLICE: usize = SLICES / 3;
/// How long past its duration an open loop may work on its backlog.
const OVERTIME: Duration = Duration::from_secs(1);
/// The longest sleep between checks for Ctrl-C.
const NAP: Duration = Duration::from_millis(100);

pub type Job<'a> = &'a (dyn Fn() -> Result<()> + Sync);

/// One way's run.
pub struct Run<'a> {
    pub way: &'a dyn Way,
    pub load: Load,
    pub workload: &'a Workload,
    pub truth: &'a Truth,
    /// Called once in mid-run, beside the client threads.
    pub rebuild: Option<Job<'a>>,
}

/// What the threads of a run share.
struct Progress {
    start: Instant,
    next_step: AtomicU64,
    failed: AtomicBool,
    slices: Mutex<Vec<Tally>>,
}

impl Progress {
    fn watch<T>(&self, result: Result<T>) -> Result<T> {
        result.inspect_err(|_| self.failed.store(true, Relaxed))
    }

    fn hand_in(&self, slice: usize, tally: &mut Tally, client: &mut Client) {
        tally.database_reads = mem::take(&mut client.reads);
        let tally = mem::take(tally);
        self.slices.lock().unwrap_or_else(PoisonError::into_inner)[slice].add(&tally);
    }
}

impl Run<'_> {
    pub fn measure(&self, connect: impl Fn() -> Result<Box<dyn Connection>>) -> Result<Measured> {
        let connections = (0..self.load.threads).map(|_| connect());
        let connections = connections.collect::<Result<Vec<_>>>()?;
        let progress = &Progress {
            start: Instant::now(),
            next_step: AtomicU64::new(0),
            failed: AtomicBool::new(false),
            slices: Mutex::new(vec![Tally::default(); SLICES]),
        };

        let (elapsed, rebuild) = thread::scope(|scope| {
            let (midway, reached_midway) = channel();
            let spawn = |(number, connection)| {
                let midway = midway.clone();
                scope.spawn(move || progress.watch(self.send(number, connection, progress, midway)))
            };
            let threads: Vec<_> = connections.into_iter().enumerate().map(spawn).collect();
            drop(midway);
            // An error means that the run is over, and a very short one still gets its rebuild.
            let _ = reached_midway.recv();
            let rebuild = progress.watch(self.time_rebuild(progress))?;
            let mut elapsed = Duration::ZERO;
            for thread in threads {
                let ended = thread.join().unwrap_or_else(|e| panic::resume_unwind(e))?;
                elapsed = elapsed.max(ended);
            }
            anyhow::Ok((elapsed, rebuild))
        })?;

        let slices = progress.slices.lock();
        let slices = mem::take(&mut *slices.unwrap_or_else(PoisonError::into_inner));
        let mut total = Tally::default();
        slices.iter().for_each(|slice| total.add(slice));
        Ok(Measured {
            name: self.way.name(),
            pace: self.pace(total.requests(), elapsed),
            total,
            slices,
            elapsed,
            rebuild,
            cache_bytes: self.way.cache_bytes(),
            guard: self.way.guard_stats(),
        })
    }

    fn time_rebuild(&self, progress: &Progress) -> Result<Option<Range<Duration>>> {
        let Some(rebuild) = self.rebuild else {
            return Ok(None);
        };
        let began = progress.start.elapsed();
        rebuild()?;
        Ok(Some(began..progress.start.elapsed()))
    }

    /// One client thread. Threads take the next step when they are free, so a slow write delays no
    /// request that another thread could send. Returns when it ended.
    fn send(
        &self,
        number: usize,
        connection: Box<dyn Connection>,
        progress: &Progress,
        midway: Sender<()>,
    ) -> Result<Duration> {
        if self.load.pin {
            cores::pin(number)?;
        }
        let mut client = Client {
            connection,
            reads: 0,
        };
        let (mut tally, mut tallied_slice) = (Tally::default(), 0);
        while !progress.failed.load(Relaxed) {
            interrupt::check()?;
            let number = progress.next_step.fetch_add(1, Relaxed);
            let step = self.workload.step(number);
            let request = self.workload.requests_before(number);
            let now = progress.start.elapsed();
            let Some(slice) = self.slice(request, now) else {
                break;
            };
            if slice != tallied_slice {
                progress.hand_in(tallied_slice, &mut tally, &mut client);
                tallied_slice = slice;
                if slice >= REBUILD_SLICE {
                    midway.send(())?;
                }
            }
            let began = match self.load.due(request) {
                Some(due) => wait(progress.start, due)?,
                None => now,
            };
            self.take(step, progress.start + began, &mut client, &mut tally)?;
        }
        progress.hand_in(tallied_slice, &mut tally, &mut client);
        Ok(progress.start.elapsed())
    }

    fn take(
        &self,
        step: Step,
        began: Instant,
        client: &mut Client,
        tally: &mut Tally,
    ) -> Result<()> {
        match step {
            Step::Request(target) => {
                let key = self.workload.rows.key(target);
                let verdict = (self.truth).judge(target, key, || self.way.get(client, key))?;
                tally.record_request(began.elapsed(), verdict);
            }
            Step::Write(fresh) => {
                let key = self.workload.rows.key(Target::Fresh(fresh));
                self.truth.write_began(fresh);
                if !self.way.queue(fresh)? {
                    self.way.put(client, key, value_of(key))?;
                    self.truth.write_returned(fresh);
                }
                tally.writes += 1;
            }
        }
        Ok(())
    }

    /// Which slice a request falls in, or `None` once the run is over.
    fn slice(&self, request: u64, now: Duration) -> Option<usize> {
        let done = match (self.load.requests(), self.load.length) {
            (Some(_), Length::Time(time)) if now > time + OVERTIME => return None,
            (None, Length::Time(time)) => now.div_duration_f64(time),
            (requests, _) => request as f64 / requests? as f64,
        };
        (done < 1.0).then_some((done * SLICES as f64) as usize)
    }

    /// The rate was held if every request went out, and the last within 1% of its time.
    fn pace(&self, sent: u64, elapsed: Duration) -> Option<Pace> {
        let requests = self.load.requests()?;
        let allowed = self.load.due(requests)?.mul_f64(1.01) + Duration::from_millis(10);
        Some(Pace {
            held: sent == requests && elapsed <= allowed,
            unsent: requests - sent,
        })
    }
}

/// Sleeps until `due` and returns it: time spent waiting for a free thread counts as latency.
fn wait(start: Instant, due: Duration) -> Result<Duration> {
    while let Some(early) = due.checked_sub(start.elapsed()) {
        interrupt::check()?;
        thread::sleep(early.min(NAP));
    }
    Ok(due)
}
