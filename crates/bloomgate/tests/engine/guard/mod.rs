//! The guard, against a table in memory.

mod audit;
mod backend;
mod deletable;
mod frozen;
mod reads;
mod rebuild;
mod sliding;
mod snapshots;
mod stress;
mod writes;

use std::collections::HashSet;
use std::convert::Infallible;
use std::pin::{Pin, pin};
use std::sync::RwLock;
use std::task::{Context, Poll, Waker};

use bloomgate::guard::{Guard, Guardable, InProcess};
use bloomgate::raw::Fixed;
use bloomgate::{Filter, Keyed};

/// A table of keys, with a guard in front.
struct Table<S: Guardable = Fixed> {
    guard: Guard<InProcess<u64, S>>,
    rows: RwLock<HashSet<u64>>,
}

/// Roomy enough that the tests' few keys meet no false positive.
fn filter() -> Filter<u64> {
    Filter::new(10_000, 0.0001).unwrap()
}

impl Table {
    fn loaded(keys: impl IntoIterator<Item = u64>, audit_one_in: u32) -> Self {
        let table = Self::new(InProcess::sole_writer(), audit_one_in);
        table.rows.write().unwrap().extend(keys);
        table.rebuild(filter());
        table
    }
}

impl<S: Guardable> Table<S> {
    fn new(backend: InProcess<u64, S>, audit_one_in: u32) -> Self {
        Self {
            guard: Guard::new(backend).audit_one_in(audit_one_in),
            rows: RwLock::default(),
        }
    }

    /// Inserts a row behind the guard's back, and returns whether it is new.
    fn commit(&self, key: u64) -> bool {
        self.rows.write().unwrap().insert(key)
    }

    fn load(&self, key: u64) -> Result<Option<u64>, Infallible> {
        Ok(self.rows.read().unwrap().get(&key).copied())
    }

    fn write(&self, key: u64) {
        let write = || Ok::<_, Infallible>(self.commit(key));
        self.guard.write(&key, write).unwrap();
    }

    fn finds(&self, key: u64) -> bool {
        self.guard.get(&key, || self.load(key)) == Ok(Some(key))
    }

    /// Whether a read never reaches the loader. The single and the batch form must agree.
    fn skips(&self, key: u64) -> bool {
        let single = self.guard.get(&key, || Err::<Option<()>, _>(())).is_ok();
        let batch = (self.guard).get_batch(&[key], |_| Err::<Vec<Option<()>>, _>(()));
        assert_eq!(single, batch.is_ok());
        single
    }

    fn scan(&self) -> Vec<u64> {
        self.rows.read().unwrap().iter().copied().collect()
    }

    fn rebuild(&self, filter: Keyed<u64, S>) {
        let rebuild = self.guard.begin_rebuild(filter).unwrap();
        rebuild.add_batch(&self.scan());
        rebuild.finish();
    }
}

fn poll_once<F: Future>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

/// Runs a future that never waits. The bound shows that a threaded runtime could take it.
fn now<F: Future + Send>(future: F) -> F::Output {
    match poll_once(pin!(future)) {
        Poll::Ready(output) => output,
        Poll::Pending => panic!("the future is waiting"),
    }
}
