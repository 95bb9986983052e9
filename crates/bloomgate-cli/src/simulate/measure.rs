//! What one way's run measured.

use std::ops::Range;
use std::time::Duration;

use bloomgate::guard::GuardStats;
use hdrhistogram::Histogram;

use super::truth::Verdict;

/// Counts and latencies over some part of a run.
#[derive(Clone)]
pub struct Tally {
    pub writes: u64,
    pub database_reads: u64,
    pub false_negatives: u64,
    pub wrong_answers: u64,
    /// Of requests, in nanoseconds.
    latency: Histogram<u64>,
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            writes: 0,
            database_reads: 0,
            false_negatives: 0,
            wrong_answers: 0,
            latency: Histogram::new(2).expect("two digits are within the histogram's range"),
        }
    }
}

impl Tally {
    pub fn record_request(&mut self, latency: Duration, verdict: Verdict) {
        self.latency += latency.as_nanos() as u64;
        self.false_negatives += u64::from(verdict == Verdict::FalseNegative);
        self.wrong_answers += u64::from(verdict != Verdict::Right);
    }

    pub fn add(&mut self, other: &Self) {
        self.writes += other.writes;
        self.database_reads += other.database_reads;
        self.false_negatives += other.false_negatives;
        self.wrong_answers += other.wrong_answers;
        self.latency += &other.latency;
    }

    pub fn requests(&self) -> u64 {
        self.latency.len()
    }

    /// `count` as a share of the requests.
    pub fn share(&self, count: u64) -> f64 {
        count as f64 / self.requests().max(1) as f64
    }

    pub fn latency(&self, quantile: f64) -> Duration {
        Duration::from_nanos(self.latency.value_at_quantile(quantile))
    }
}

/// How an open-loop run kept to its schedule.
pub struct Pace {
    pub held: bool,
    /// Requests that were due but still waiting when time ran out.
    pub unsent: u64,
}

pub struct Measured {
    pub name: &'static str,
    pub total: Tally,
    /// Equal parts of the run, in order.
    pub slices: Vec<Tally>,
    pub elapsed: Duration,
    pub pace: Option<Pace>,
    /// When the filter was being rebuilt, from the start of the run.
    pub rebuild: Option<Range<Duration>>,
    pub cache_bytes: u64,
    pub guard: Option<GuardStats>,
}

impl Measured {
    pub fn requests_per_second(&self) -> f64 {
        self.total.requests() as f64 / self.elapsed.as_secs_f64()
    }

    pub fn filter_bytes(&self) -> u64 {
        self.guard.as_ref().map_or(0, |stats| stats.filter.bytes)
    }
}
