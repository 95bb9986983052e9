//! How a window is cut into generations, and how large each must be.

use std::time::Duration;

use super::clock::nanos;
use crate::builder::{DEFAULT_RATE, Settings};
use crate::plan::check_rate;
use crate::{Error, Plan};

/// A rotation is on time if it ends within one part in this many of a period after it was due.
const SLACK: u64 = 64;

const MAX_SLICES: u32 = 64;
const MAX_WINDOW: Duration = Duration::from_secs(100 * 365 * 86_400);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Scheme {
    window: Duration,
    /// `None` for two overlapping generations.
    ring_slices: Option<u32>,
}

impl Scheme {
    pub(super) fn new(window: Duration, ring_slices: Option<u32>) -> Result<Self, Error> {
        if window.is_zero() || window > MAX_WINDOW {
            let cause =
                format!("the window must be above zero and at most 100 years, not {window:?}");
            return Err(Error::InvalidSetting(cause));
        }
        if let Some(slices) = ring_slices.filter(|slices| !(2..=MAX_SLICES).contains(slices)) {
            let cause = format!("a ring has 2 to {MAX_SLICES} slices, not {slices}");
            return Err(Error::InvalidSetting(cause));
        }
        Ok(Self {
            window,
            ring_slices,
        })
    }

    pub(super) fn window(self) -> Duration {
        self.window
    }

    pub(super) fn ring_slices(self) -> Option<u32> {
        self.ring_slices
    }

    /// One more than the periods of a window, since the newest has covered only part of its own.
    pub(super) fn generations(self) -> u32 {
        self.ring_slices.unwrap_or(1) + 1
    }

    /// The nanoseconds from the end of one rotation to the earliest start of the next.
    pub(super) fn period(self) -> u64 {
        nanos(self.window).div_ceil(u64::from(self.generations() - 1))
    }

    pub(super) fn slack(self) -> u64 {
        self.period() / SLACK
    }

    pub(super) fn max_age(self) -> Duration {
        // With overlap, a generation takes keys already while it is being cleared.
        let clearing = self.ring_slices.map_or(self.slack(), |_| 0);
        Duration::from_nanos(self.period() + self.slack()) * self.generations()
            + Duration::from_nanos(clearing)
    }

    /// The plan of each generation, for settings that describe the whole filter.
    pub(super) fn plan(self, whole: &Settings) -> Result<Plan, Error> {
        let generations = u64::from(self.generations());
        whole.rate.map_or(Ok(()), check_rate)?;
        let rate_is_free = whole.capacity.is_some() && whole.memory.is_some();
        let rate = whole.rate.or((!rate_is_free).then_some(DEFAULT_RATE));
        let each = Settings {
            capacity: whole.capacity.map(|keys| {
                let keys = keys.saturating_mul(self.periods_written());
                keys.saturating_add(keys / SLACK)
            }),
            rate: rate.map(|rate| rate / self.generations_read()),
            memory: whole.memory.map(|bytes| bytes / generations),
            ..*whole
        };
        each.plan().map_err(|error| match error {
            Error::TooLarge { needed, limit } => Error::TooLarge {
                needed: needed.saturating_mul(generations.into()),
                limit: whole.memory.unwrap_or(limit * generations),
            },
            Error::RateTooLow {
                rate,
                capacity,
                lowest,
            } => Error::RateTooLow {
                rate: whole.rate.unwrap_or(rate),
                capacity: whole.capacity.unwrap_or(capacity),
                lowest: lowest * self.generations_read(),
            },
            other => other,
        })
    }

    /// The whole filter's capacity and rate: the inverse of [`plan`](Self::plan).
    pub(super) fn promise(self, each: &Plan) -> (u64, f64) {
        let keys = each.capacity() - each.capacity() / (SLACK + 1);
        (
            keys / self.periods_written(),
            (each.rate() * self.generations_read()).min(1.0),
        )
    }

    fn periods_written(self) -> u64 {
        if self.ring_slices.is_some() { 1 } else { 2 }
    }

    fn generations_read(self) -> f64 {
        if self.ring_slices.is_some() {
            self.generations().into()
        } else {
            1.0
        }
    }
}
