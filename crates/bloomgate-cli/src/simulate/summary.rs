//! The results as a table and sentences, or as JSON.

use std::time::Duration;

use serde_json::{Value, json};

use super::args::Args;
use super::load::Load;
use super::measure::Measured;
use crate::report::{self, Align};
use crate::units::{show_count, show_share, show_size};

const PERCENTILES: [(&str, f64); 3] = [("p50", 0.5), ("p99", 0.99), ("p999", 0.999)];
pub const HEADINGS: [&str; 9] = [
    "way",
    "requests",
    "database reads",
    "requests/s",
    "p50",
    "p99",
    "p99.9",
    "memory",
    "wrong",
];

/// A finished simulation.
pub struct Summary<'a> {
    pub args: &'a Args,
    pub load: Load,
    pub database: String,
    pub unguarded: Vec<Measured>,
    pub guarded: Measured,
}

impl Summary<'_> {
    pub fn ways(&self) -> impl Iterator<Item = &Measured> + Clone {
        self.unguarded.iter().chain([&self.guarded])
    }

    pub fn all_right(&self) -> bool {
        self.ways().all(|way| way.total.wrong_answers == 0)
    }

    pub fn setting(&self) -> String {
        let args = self.args;
        let pace = match self.load.rps {
            Some(rps) => format!("{} requests/s", show_count(rps)),
            None => "closed loop".to_owned(),
        };
        format!(
            "{}, {} rows; hit ratio {}, writes {}, filter target {}; threads: {}, {pace}",
            self.database,
            show_count(args.rows),
            show_share(args.hit_ratio),
            show_share(args.writes),
            show_share(args.rate),
            self.load.threads,
        )
    }

    /// One row of cells under [`HEADINGS`] for each way.
    pub fn table(&self) -> Vec<[String; 9]> {
        let row = |way: &Measured| {
            let total = &way.total;
            let [p50, p99, p999] = PERCENTILES.map(|(_, at)| show_time(total.latency(at)));
            let share = show_share(total.share(total.database_reads));
            [
                way.name.to_owned(),
                show_count(total.requests()),
                format!("{} ({share})", show_count(total.database_reads)),
                show_count(way.requests_per_second() as u64),
                p50,
                p99,
                p999,
                show_size(way.cache_bytes + way.filter_bytes()),
                show_count(total.wrong_answers),
            ]
        };
        self.ways().map(row).collect()
    }

    /// What the table does not show, a sentence each.
    pub fn findings(&self) -> Vec<String> {
        let (guarded, total) = (&self.guarded, &self.guarded.total);
        let mut lines = Vec::new();
        if let Some(stats) = &guarded.guard {
            lines.push(format!(
                "{} of requests passed the {} filter, with {} false negatives.",
                show_share(total.share(stats.passed)),
                show_size(stats.filter.bytes),
                show_count(total.false_negatives),
            ));
            if let (Some(rate), Some(real)) = (stats.observed_rate(), stats.precision()) {
                let (rate, real) = (show_share(rate), show_share(real));
                lines.push(format!(
                    "Its false-positive rate was {rate}, and {real} of its \"maybe\" answers were real."
                ));
            }
        }
        if let (Some(_), Some(stats)) = (&self.args.server, &guarded.guard) {
            lines.push(format!(
                "Two processes shared the {} writes, and each read the other's at once. The mirror said \"unknown\" to {} of requests.",
                show_count(total.writes),
                show_share(total.share(stats.unknown)),
            ));
        }
        if let Some(rebuild) = &guarded.rebuild {
            lines.push(format!(
                "It was rebuilt from {} to {} of a run of {}.",
                show_time(rebuild.start),
                show_time(rebuild.end),
                show_time(guarded.elapsed),
            ));
        }
        for way in self.ways() {
            if let Some(pace) = way.pace.as_ref().filter(|pace| !pace.held) {
                lines.push(format!(
                    "The rate could not be held by the {}: it reached {} requests/s and left {} unsent.",
                    way.name,
                    show_count(way.requests_per_second() as u64),
                    show_count(pace.unsent),
                ));
            }
        }
        lines
    }

    pub fn text(&self) -> String {
        let ways = self.table();
        let mut rows = vec![HEADINGS.to_vec()];
        rows.extend(
            ways.iter()
                .map(|way| way.iter().map(String::as_str).collect()),
        );
        let (table, findings) = (report::table(&rows, Align::Right), self.findings());
        format!("{}\n\n{table}\n{}\n", self.setting(), findings.join("\n"))
    }

    pub fn json(&self) -> Value {
        let (total, stats) = (&self.guarded.total, self.guarded.guard.as_ref());
        json!({
            "requests": total.requests(),
            "passed_filter": stats.map(|stats| stats.passed),
            "false_negatives": total.false_negatives,
            "skipped": stats.map(|stats| stats.skipped),
            "audited": stats.map(|stats| stats.audited),
            "unknown": stats.map(|stats| stats.unknown),
            "true_positives": stats.map(|stats| stats.true_positives),
            "false_positives": stats.map(|stats| stats.false_positives),
            "observed_rate": stats.and_then(|stats| stats.observed_rate()),
            "database": self.database,
            "rows": self.args.rows,
            "hit_ratio": self.args.hit_ratio,
            "target_rate": self.args.rate,
            "processes": if self.args.server.is_some() { 2 } else { 1 },
            "window_seconds": self.args.window.map(|window| window.as_secs_f64()),
            "threads": self.load.threads,
            "rps": self.load.rps,
            "ways": self.ways().map(way_json).collect::<Vec<_>>(),
        })
    }
}

fn way_json(way: &Measured) -> Value {
    let total = &way.total;
    let nanos = |(name, at)| (name, total.latency(at).as_nanos() as u64);
    json!({
        "name": way.name,
        "requests": total.requests(),
        "writes": total.writes,
        "database_reads": total.database_reads,
        "false_negatives": total.false_negatives,
        "wrong_answers": total.wrong_answers,
        "seconds": way.elapsed.as_secs_f64(),
        "requests_per_second": way.requests_per_second(),
        "latency_ns": Value::from_iter(PERCENTILES.map(nanos)),
        "cache_bytes": way.cache_bytes,
        "filter_bytes": way.filter_bytes(),
        "rate_held": way.pace.as_ref().map(|pace| pace.held),
        "unsent": way.pace.as_ref().map(|pace| pace.unsent),
        "rebuild_seconds": way.rebuild.as_ref().map(|time| (time.end - time.start).as_secs_f64()),
    })
}

pub fn show_time(time: Duration) -> String {
    let decimals = usize::from(time >= Duration::from_micros(1));
    format!("{time:.decimals$?}")
}
