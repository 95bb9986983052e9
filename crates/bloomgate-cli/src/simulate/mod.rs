//! `bloomgate simulate`: ad-serving load on a real database, with and without a guard.

mod args;
mod database;
mod driver;
mod interrupt;
mod load;
mod measure;
mod page;
mod page_file;
mod replay;
mod rows;
mod shared;
mod summary;
mod truth;
mod ways;
mod workload;

pub use args::Args;

use std::process::ExitCode;

use anyhow::Result;
use bloomgate::Filter;
use bloomgate::guard::{Guard, InProcess};

use crate::report::{note, print, print_json};
use crate::units::show_count;
use database::Database;
use driver::{Job, Run};
use load::Load;
use measure::Measured;
use page_file::PageFile;
use rows::{Key, Target};
use summary::Summary;
use truth::Truth;
use ways::{Cached, Direct, Guarded, Way};
use workload::Workload;

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        if self.second_server {
            return shared::serve().map(|()| ExitCode::SUCCESS);
        }
        let (load, workload) = self.plan()?;
        interrupt::catch()?;
        // A bad path or an impossible rate is refused before the long load.
        let page_file = self.report.as_deref().map(PageFile::open).transpose()?;
        let filter = Filter::new(workload.most_rows(), self.rate)?;

        let shared = shared::Scratch::create(&self, workload.most_rows())?;

        note(format!("loading {} rows", show_count(self.rows)));
        let simulation = Simulation {
            args: &self,
            load,
            database: database::create(self.database.as_deref(), workload.rows)?,
            workload,
        };
        let summary = Summary {
            args: &self,
            load,
            database: simulation.database.name(),
            unguarded: simulation.unguarded()?,
            guarded: match &shared {
                Some(shared) => shared.measure(&simulation)?,
                None => simulation.guarded(filter)?,
            },
        };
        drop((simulation, shared));

        if let Some(file) = page_file {
            file.write(&page::render(&summary)?)?;
        }
        if self.json {
            print_json(&summary.json())?;
        } else {
            print(summary.text())?;
        }
        Ok(ExitCode::from(u8::from(!summary.all_right())))
    }

    fn plan(&self) -> Result<(Load, Workload)> {
        let read = |path| replay::read(path, self.rows, self.hit_ratio);
        let replayed = self.keys.as_deref().map(read).transpose()?;
        let load = Load::new(self, replayed.as_ref().map(|keys| keys.len() as u64));
        Ok((load, Workload::new(self, replayed, load.requests())?))
    }
}

/// A loaded table, and the load to put on it.
struct Simulation<'a> {
    args: &'a Args,
    load: Load,
    workload: Workload,
    database: Box<dyn Database>,
}

impl Simulation<'_> {
    fn unguarded(&self) -> Result<Vec<Measured>> {
        if self.args.guard_only {
            return Ok(Vec::new());
        }
        let direct = self.measure(&Direct, None)?;
        self.undo_writes()?;
        let cached = self.measure(&self.cache(), None)?;
        self.undo_writes()?;
        Ok(vec![direct, cached])
    }

    fn guarded(&self, filter: Filter<Key>) -> Result<Measured> {
        let way = Guarded {
            guard: Guard::new(InProcess::sole_writer()),
            behind: self.cache(),
        };
        let fill = |filter| ways::rebuild(&way.guard, filter, &mut *self.database.connect()?);
        fill(filter)?;
        let rebuild = || fill(Filter::new(self.workload.most_rows(), self.args.rate)?);
        self.measure(&way, self.args.rebuild.then_some(&rebuild))
    }

    fn cache(&self) -> Cached {
        Cached::new(self.args.cache.unwrap_or(self.args.rows.div_ceil(10)))
    }

    fn measure(&self, way: &dyn Way, rebuild: Option<Job>) -> Result<Measured> {
        note(format!("sending requests to the {}", way.name()));
        let run = Run {
            way,
            load: self.load,
            workload: &self.workload,
            truth: &Truth::new(self.workload.fresh_keys),
            rebuild,
        };
        run.measure(|| self.database.connect())
    }

    /// Each way starts from the same rows.
    fn undo_writes(&self) -> Result<()> {
        let key = |fresh| self.workload.rows.key(Target::Fresh(fresh));
        let keys: Vec<_> = (0..self.workload.fresh_keys).map(key).collect();
        self.database.connect()?.delete(&keys)
    }
}
