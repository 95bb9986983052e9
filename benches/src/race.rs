//! Times contenders in turn, round after round, so that a noisy spell hits them all alike.

use std::hint::black_box;
use std::ops::Index;
use std::time::{Duration, Instant};

use criterion::Criterion;

/// Nanoseconds per item that `work` takes for `items` of them.
pub fn per_item<R>(items: usize, work: impl FnOnce() -> R) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64() * 1e9 / items as f64
}

/// [`per_item`] after an untimed pass, since the other contenders have evicted this one's data.
pub fn warm<R>(items: usize, mut pass: impl FnMut() -> R) -> f64 {
    black_box(pass());
    per_item(items, pass)
}

/// Whether the command line asks for the group `name`: by a part of it, or by naming no group.
pub fn selected(name: &str) -> bool {
    let mut filters = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .peekable();
    filters.peek().is_none() || filters.any(|filter| name.contains(&filter))
}

type Contender<'a> = (&'static str, Box<dyn FnMut() -> f64 + 'a>);

/// Contenders that each run once per round and return their nanoseconds per item.
pub struct Race<'a> {
    name: String,
    contenders: Vec<Contender<'a>>,
}

/// Each contender's median, indexed by its name.
pub struct Times(Vec<(&'static str, f64)>);

impl<'a> Race<'a> {
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            contenders: Vec::new(),
        }
    }

    pub fn add(&mut self, name: &'static str, run: impl FnMut() -> f64 + 'a) {
        self.contenders.push((name, Box::new(run)));
    }

    /// With `CRITERION` set, criterion samples each contender too, and compares it with its last
    /// run or with a saved baseline.
    pub fn run(mut self, rounds: usize) -> Times {
        if std::env::var_os("CRITERION").is_some() {
            self.run_criterion();
        }
        let mut samples = vec![Vec::new(); self.contenders.len()];
        for _ in 0..rounds {
            for (samples, (_, run)) in samples.iter_mut().zip(&mut self.contenders) {
                samples.push(run());
            }
        }
        let medians = samples.into_iter().map(|mut samples| {
            samples.sort_by(f64::total_cmp);
            samples[rounds / 2]
        });
        Times(
            self.contenders
                .iter()
                .map(|(name, _)| *name)
                .zip(medians)
                .collect(),
        )
    }

    /// An iteration is one whole run, reported as the time of a million items.
    fn run_criterion(&mut self) {
        let mut criterion = Criterion::default().sample_size(10).configure_from_args();
        for (name, run) in &mut self.contenders {
            criterion.bench_function(&format!("{}/{name}", self.name), |bencher| {
                bencher.iter_custom(|runs| {
                    (0..runs)
                        .map(|_| Duration::from_secs_f64(run() / 1e3))
                        .sum()
                });
            });
        }
    }
}

impl Times {
    /// `None` for a contender that did not run.
    pub fn get(&self, name: &str) -> Option<&f64> {
        self.0
            .iter()
            .find(|(other, _)| *other == name)
            .map(|(_, time)| time)
    }
}

impl Index<&str> for Times {
    type Output = f64;

    fn index(&self, name: &str) -> &f64 {
        self.get(name)
            .unwrap_or_else(|| panic!("no contender is named {name}"))
    }
}
