//! `--server`: two processes, one database, one shared filter.
//!
//! This process sends the requests. The two take turns at the writes, and each looks for the
//! other's rows the moment that they have been written.

mod lifetimes;
mod member;
mod second;

use std::time::{Duration, Instant};
use std::{panic, thread};

use anyhow::{Context, Result};
use bloomgate::Filter;
use bloomgate::guard::GuardStats;
use bloomgate::raw::Table;
use bloomgate_valkey::blocking::{RemoteFilter, Server};
use bloomgate_valkey::{FormerPrimary, Settings};
use crossbeam_channel::{Receiver, Sender};

pub use lifetimes::Lifetimes;
pub use second::serve;

use super::args::Args;
use super::database::Connection;
use super::driver::{Job, Run};
use super::measure::Measured;
use super::rows::{Key, Rows, Target, Value};
use super::truth::Truth;
use super::ways::{Client, Direct, Way};
use super::{Simulation, interrupt};
use crate::remote;
use crate::report::note;
use member::{Member, Writer, expiry};
use second::Second;

/// Each turn waits one lease, so it takes every write that has come up meanwhile.
const WRITES_PER_TURN: usize = 2048;

/// A filter under a name of its own, which is removed when this is dropped.
pub struct Scratch {
    url: String,
    server: Server,
    filter: RemoteFilter<Key>,
}

impl Scratch {
    /// `None` without `--server`.
    pub fn create(args: &Args, rows: u64) -> Result<Option<Self>> {
        let Some(url) = args.server.clone() else {
            return Ok(None);
        };
        let server = remote::connect(&url)?;
        // A new name has no write in flight from before it, so a rebuild need not wait for any.
        let mut settings = Settings::new(rows, args.rate).write_deadline(Duration::ZERO);
        if let Some(window) = args.window {
            settings = settings.window(window);
        }
        let name = format!("bloomgate-simulate-{:016x}", fastrand::u64(..));
        let filter = RemoteFilter::create(&server, &name, &settings).inspect_err(|_| {
            let _ = server.delete_filter(&name, FormerPrimary::ShutOut);
        })?;
        Ok(Some(Self {
            url,
            server,
            filter,
        }))
    }

    pub(super) fn measure(&self, simulation: &Simulation<'_>) -> Result<Measured> {
        let Simulation {
            args,
            database,
            workload,
            load,
        } = simulation;
        let stored = self.filter.description();
        let loaded = Filter::from_raw(Table::new(stored.plan)?, stored.seed, Default::default());
        scan_into(&loaded, &mut *database.connect()?)?;
        let mut truth = Truth::new(workload.fresh_keys);
        truth.lifetimes = args
            .window
            .map(|window| Lifetimes::new(expiry(window).row_lifetime));
        self.filter.replace(&loaded)?;

        let second = Second::start(
            &self.url,
            self.filter.name(),
            args.database.as_deref(),
            &database.location(),
        )?;
        let member = Member::join(self.filter.clone(), database.connect()?)?;
        let rebuild = || {
            let rebuild = self.filter.begin_rebuild_with(stored.plan)?;
            let local = rebuild.empty_filter()?;
            scan_into(&local, &mut *database.connect()?)?;
            Ok(rebuild.publish(&local)?)
        };
        thread::scope(|scope| {
            let (queue, queued) = crossbeam_channel::bounded(8 * WRITES_PER_TURN);
            let (member, truth, rows) = (&member, &truth, workload.rows);
            let writes = scope.spawn(move || take_turns([member, &second], &queued, rows, truth));
            let way = SharedWay {
                member,
                truth,
                queue,
            };
            note(format!("sending requests to the {}", way.name()));
            let rebuild = args.rebuild.then_some::<Job>(&rebuild);
            let measured = Run {
                way: &way,
                load: *load,
                workload,
                truth,
                rebuild,
            }
            .measure(|| database.connect());
            drop(way);
            let denied = writes
                .join()
                .unwrap_or_else(|cause| panic::resume_unwind(cause))?;
            let mut measured = measured?;
            measured.total.false_negatives += denied;
            measured.total.wrong_answers += denied;
            Ok(measured)
        })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let name = self.filter.name();
        if let Err(error) = self.server.delete_filter(name, FormerPrimary::ShutOut) {
            note(format!("cannot remove the filter {name}: {error}"));
        }
    }
}

fn scan_into(filter: &Filter<Key>, connection: &mut dyn Connection) -> Result<()> {
    connection.scan(&mut |keys| {
        filter.insert_batch(keys);
        interrupt::check()
    })
}

/// Has one process write and the other read, in turn. Returns how many rows were denied.
fn take_turns(
    mut servers: [&dyn Writer; 2],
    queued: &Receiver<u64>,
    rows: Rows,
    truth: &Truth,
) -> Result<u64> {
    let mut denied = 0;
    for first in queued {
        let turn: Vec<_> = [first]
            .into_iter()
            .chain(queued.try_iter().take(WRITES_PER_TURN - 1))
            .collect();
        let keys: Vec<_> = turn
            .iter()
            .map(|&fresh| rows.key(Target::Fresh(fresh)))
            .collect();
        let began = Instant::now();
        servers[0].write(&keys)?;
        let end = truth
            .lifetimes
            .as_ref()
            .map(|lifetimes| lifetimes.renew(&keys, began));
        turn.iter().for_each(|&fresh| truth.write_returned(fresh));
        let missing = servers[1].count_missing(&keys)?;
        if end.is_none_or(|end| Instant::now() < end) {
            denied += missing;
        }
        servers.swap(0, 1);
    }
    Ok(denied)
}

/// A guard straight over the database. A cache would go on denying the other process's new rows.
struct SharedWay<'a> {
    member: &'a Member,
    truth: &'a Truth,
    queue: Sender<u64>,
}

impl Way for SharedWay<'_> {
    fn name(&self) -> &'static str {
        "shared guard"
    }

    fn get(&self, client: &mut Client, key: Key) -> Result<Option<Value>> {
        let is_live = |lifetimes: &Lifetimes| Instant::now() < lifetimes.end_of(key);
        self.member.guard.get(&key, || {
            let row = Direct.get(client, key)?;
            Ok(row.filter(|_| self.truth.lifetimes.as_ref().is_none_or(is_live)))
        })
    }

    fn put(&self, _: &mut Client, key: Key, _: Value) -> Result<()> {
        self.member.write(&[key])
    }

    fn queue(&self, fresh: u64) -> Result<bool> {
        self.queue.send(fresh).context("the writes have stopped")?;
        Ok(true)
    }

    fn guard_stats(&self) -> Option<GuardStats> {
        Some(self.member.guard.stats())
    }
}
