//! More threads than cores, for longer than loom can explore.

use std::convert::Infallible;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;

use bloomgate::{Filter, Seed};

use super::Table;

#[test]
fn no_row_is_denied_through_constant_rebuilds() {
    let table = &Table::loaded([], 0);
    let write_and_read = |key| {
        let slow_commit = || {
            thread::yield_now();
            Ok::<_, Infallible>(table.commit(key))
        };
        table.guard.write(&key, slow_commit).unwrap();
        assert!((0..20).all(|_| table.finds(key)), "{key} was denied");
        table.rows.write().unwrap().remove(&key);
    };
    churn(write_and_read, |round| {
        let filter = Filter::builder().capacity(1000 + round % 1000);
        table.rebuild(filter.seed(Seed::new(round)).build().unwrap());
    });
}

/// Gives four threads keys of their own to `work` on, through many rounds of `maintain`.
pub fn churn(work: impl Fn(u64) + Sync, maintain: impl Fn(u64)) {
    const ROUNDS: u64 = 100;
    let (work, rounds) = (&work, &AtomicU64::new(0));
    thread::scope(|scope| {
        let workers = [0, 1, 2, 3].map(|part| {
            scope.spawn(move || {
                let until = rounds.load(Relaxed) + ROUNDS;
                let going = |&step: &u64| step < 200 || rounds.load(Relaxed) < until;
                (0..)
                    .take_while(going)
                    .for_each(|step| work(step % 64 * 4 + part));
            })
        });
        while !workers.iter().all(|worker| worker.is_finished()) {
            maintain(rounds.fetch_add(1, Relaxed));
        }
    });
}
