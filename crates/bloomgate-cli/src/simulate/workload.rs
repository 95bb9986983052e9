//! The stream of requests and writes. Each step depends only on its number and the seed, so every
//! way gets the same stream, whichever thread takes a step.

use anyhow::Result;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, Zipf};

use super::args::Args;
use super::rows::{MISSING_PER_ROW, Rows, Target};

const MILLION: u128 = 1_000_000;
/// The share of requests for present rows that ask for one just written, and of the others that
/// ask for one about to be. These are the ones that race with writes.
const RACING: f64 = 0.02;
/// How many writes back or ahead a racing request looks.
const RACING_REACH: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Request(Target),
    /// Writes the nth fresh key.
    Write(u64),
}

enum Requests {
    Drawn {
        loaded: Zipf<f64>,
        missing: Zipf<f64>,
    },
    Replayed(Vec<Target>),
}

pub struct Workload {
    pub rows: Rows,
    /// How many keys the writes add. Further writes update those.
    pub fresh_keys: u64,
    requests: Requests,
    hit_ratio: f64,
    writes_per_million: u128,
    seed: u64,
}

impl Workload {
    /// `requests` is how many will be sent, if that is known.
    pub fn new(args: &Args, replayed: Option<Vec<Target>>, requests: Option<u64>) -> Result<Self> {
        let writes = requests.map_or(u64::MAX, |n| (n as f64 * args.writes).ceil() as u64);
        Ok(Self {
            rows: Rows(args.rows),
            fresh_keys: writes.min(args.rows / 10).max(1),
            requests: match replayed {
                Some(targets) => Requests::Replayed(targets),
                None => Requests::Drawn {
                    loaded: Zipf::new(args.rows as f64, args.skew)?,
                    missing: Zipf::new((args.rows * MISSING_PER_ROW) as f64, args.skew)?,
                },
            },
            hit_ratio: args.hit_ratio,
            writes_per_million: (args.writes * MILLION as f64).round() as u128,
            seed: args.seed,
        })
    }

    /// How many rows the table can come to hold.
    pub fn most_rows(&self) -> u64 {
        self.rows.0 + self.fresh_keys
    }

    /// How many of the steps before this one are requests.
    pub fn requests_before(&self, step: u64) -> u64 {
        step - self.writes_before(step)
    }

    pub fn step(&self, step: u64) -> Step {
        let writes = self.writes_before(step);
        if self.writes_before(step + 1) > writes {
            return Step::Write(writes % self.fresh_keys);
        }
        Step::Request(match &self.requests {
            Requests::Replayed(targets) => targets[(step - writes) as usize % targets.len()],
            Requests::Drawn { loaded, missing } => {
                let mut rng = SmallRng::seed_from_u64(self.seed.rotate_left(40) ^ step);
                let present = rng.random_bool(self.hit_ratio);
                match self.racing(&mut rng, present, writes) {
                    Some(fresh) => Target::Fresh(fresh),
                    None if present => Target::Loaded(loaded.sample(&mut rng) as u64 - 1),
                    None => Target::Missing(missing.sample(&mut rng) as u64 - 1),
                }
            }
        })
    }

    fn racing(&self, rng: &mut SmallRng, present: bool, writes: u64) -> Option<u64> {
        if self.writes_per_million == 0 || !rng.random_bool(RACING) {
            return None;
        }
        let distance = rng.random_range(1..=RACING_REACH);
        if present {
            Some(writes.checked_sub(distance)? % self.fresh_keys)
        } else {
            Some(writes + distance).filter(|&ahead| ahead < self.fresh_keys)
        }
    }

    fn writes_before(&self, step: u64) -> u64 {
        (u128::from(step) * self.writes_per_million / (MILLION + self.writes_per_million)) as u64
    }
}
