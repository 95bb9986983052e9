//! Rows that share one yardstick.

use std::hint::black_box;

use bloomgate_benches::{Race, Target, per_item, row};

/// Operations that race one peer or limit. Each closure returns its nanoseconds per item.
pub struct Against<'a> {
    race: Race<'a>,
    yardstick: &'static str,
    rows: Vec<(&'static str, Target)>,
}

impl<'a> Against<'a> {
    pub fn new(yardstick: &'static str, run: impl FnMut() -> f64 + 'a) -> Self {
        let mut race = Race::new(format!("survey, against {yardstick}"));
        race.add(yardstick, run);
        Self {
            race,
            yardstick,
            rows: Vec::new(),
        }
    }

    pub fn row(self, operation: &'static str, run: impl FnMut() -> f64 + 'a) -> Self {
        self.aiming(Target::None, operation, run)
    }

    pub fn aiming(
        mut self,
        target: Target,
        operation: &'static str,
        run: impl FnMut() -> f64 + 'a,
    ) -> Self {
        self.race.add(operation, run);
        self.rows.push((operation, target));
        self
    }

    /// Prints the rows, with `subject` before each.
    pub fn print(self, subject: &str, rounds: usize) {
        let times = self.race.run(rounds);
        for (operation, target) in self.rows {
            let (ours, theirs) = (times[operation], times[self.yardstick]);
            let name = format!("{subject}: {operation}");
            row(&name, ours, self.yardstick, theirs, target);
        }
    }
}

/// Nanoseconds per call, with each result dropped inside the timing.
pub fn per_call<R>(calls: usize, mut call: impl FnMut(usize) -> R) -> f64 {
    per_item(calls, || (0..calls).for_each(|n| drop(black_box(call(n)))))
}
