//! `bloomgate plan`.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use bloomgate::{Layout, Plan};

use crate::report::{self, Report};
use crate::stored::Size;
use crate::units::{self, show_count, show_share, show_size};

/// Work out a filter's size, and what it saves the database
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloomgate plan -n 10M -p 1% --hit-ratio 20%
  bloomgate plan --memory 1GiB -p 0.1%")]
pub struct Args {
    #[command(flatten)]
    size: Size,

    /// The share of requests whose key exists, such as 20%
    #[arg(long, value_name = "SHARE", value_parser = units::share)]
    hit_ratio: Option<f64>,

    /// Print a JSON array, with one object per layout
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let plans = [self.plan(Layout::Blocked)?, self.plan(Layout::Classic)?];
        let reports = plans.iter().map(|plan| self.describe(plan)).collect();
        report::print_columns(reports, self.json)?;
        Ok(ExitCode::SUCCESS)
    }

    fn plan(&self, layout: Layout) -> Result<Plan> {
        let Size {
            capacity,
            rate,
            memory,
        } = self.size;
        ensure!(
            capacity.is_some() || memory.is_some(),
            "say how large, with -n KEYS or --memory SIZE"
        );
        let rate_or_default = rate.unwrap_or(0.01);
        Ok(match (capacity, memory, rate) {
            (Some(keys), Some(bytes), None) => Plan::for_memory_and_capacity(layout, bytes, keys)?,
            (None, Some(bytes), _) => Plan::for_memory(layout, bytes, rate_or_default)?,
            (keys, ..) => Plan::for_rate(layout, keys.unwrap_or(0), rate_or_default)?,
        })
    }

    fn describe(&self, plan: &Plan) -> Report {
        let mut report = Report::default();
        report.add_plain("layout", plan.layout().to_string());
        report.add("capacity", plan.capacity(), show_count(plan.capacity()));
        report.add("false_positive_rate", plan.rate(), show_share(plan.rate()));
        report.add("bytes", plan.bytes(), show_size(plan.bytes()));
        let bits = plan.bits_per_key();
        report.add("bits_per_key", bits, format_args!("{bits:.1}"));
        report.add_plain("probes", plan.probes());
        report.add_plain("cache_lines", plan.lines_per_key());
        if let Size {
            capacity: Some(_),
            rate: Some(_),
            memory: Some(budget),
        } = self.size
        {
            report.add_flag("fits_in_memory", plan.bytes() <= budget);
        }
        if let Some(hits) = self.hit_ratio {
            let passed = hits + (1.0 - hits) * plan.rate();
            report.add(
                "requests_that_reach_the_database",
                passed,
                show_share(passed),
            );
            report.add(
                "maybes_that_are_real",
                hits / passed,
                show_share(hits / passed),
            );
        }
        report
    }
}
