//! The guard against a one-row database.

use std::convert::Infallible;
use std::sync::Arc;

use loom::cell::UnsafeCell;
use loom::thread::{ThreadId, current, spawn};

use super::check;
use crate::guard::{Guard, Guardable, InProcess, Published, Trust};
use crate::sync::AtomicBool;
use crate::sync::Ordering::{Acquire, Release};
use crate::{Filter, Keyed};

const KEY: u64 = 1;

/// Stands in for the `thread_local` crate, since loom's threads all share one real thread.
pub(crate) struct ThreadLocal<T> {
    slots: [T; 3],
    owners: std::sync::Mutex<Vec<ThreadId>>,
}

impl<T: Default> ThreadLocal<T> {
    pub(crate) fn new() -> Self {
        let (slots, owners) = Default::default();
        Self { slots, owners }
    }

    pub(crate) fn get(&self) -> Option<&T> {
        let owners = self.owners.lock().unwrap();
        Some(&self.slots[owners.iter().position(|&id| id == current().id())?])
    }

    pub(crate) fn get_or_default(&self) -> &T {
        self.owners.lock().unwrap().push(current().id());
        self.get().unwrap()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.slots.iter()
    }
}

struct Table<S: Guardable> {
    guard: Guard<InProcess<u64, S>>,
    row: AtomicBool,
}

impl<S: Guardable> Table<S> {
    fn new(guard: Guard<InProcess<u64, S>>) -> Arc<Self> {
        let row = AtomicBool::new(false);
        Arc::new(Self { guard, row })
    }

    fn commit(&self) -> Result<(), Infallible> {
        self.row.store(true, Release);
        Ok(())
    }

    fn load(&self) -> Result<Option<()>, Infallible> {
        Ok(self.row.load(Acquire).then_some(()))
    }

    fn write(&self) {
        self.guard.write(&KEY, || self.commit()).unwrap();
    }

    fn rebuild(&self, filter: Keyed<u64, S>) {
        let rebuild = self.guard.begin_rebuild(filter).unwrap();
        if self.row.load(Acquire) {
            rebuild.add(&KEY);
        }
        rebuild.finish();
    }

    /// The one law: a reader who can find the row in the database finds it through the guard.
    fn check_read(&self) {
        if self.row.load(Acquire) {
            assert_eq!(self.guard.get(&KEY, || self.load()), Ok(Some(())));
        }
    }
}

fn filter() -> Filter<u64> {
    Filter::new(1, 0.01).unwrap()
}

fn unloaded(audit_one_in: u32) -> Arc<Table<crate::raw::Fixed>> {
    Table::new(Guard::new(InProcess::sole_writer()).audit_one_in(audit_one_in))
}

/// Runs `main` beside a thread for each of `others`.
fn race<T: Send + Sync + 'static>(shared: &Arc<T>, others: &[fn(&T)], main: impl FnOnce(&T)) {
    let start = |&other: &fn(&T)| {
        let shared = Arc::clone(shared);
        spawn(move || other(&shared))
    };
    let threads: Vec<_> = others.iter().map(start).collect();
    main(shared);
    for thread in threads {
        thread.join().unwrap();
    }
}

#[test]
fn a_write_survives_a_rebuild_under_a_reader() {
    for loaded in [false, true] {
        check(3, move || {
            let table = unloaded(0);
            if loaded {
                table.rebuild(filter());
            }
            race(&table, &[Table::write, Table::check_read], |table| {
                table.rebuild(filter());
            });
            table.check_read();
        });
    }
}

#[test]
fn a_write_survives_two_rebuilds_and_an_abandoned_one() {
    check(4, || {
        let table = unloaded(0);
        let write_then_read: fn(&Table<_>) = |table| {
            table.write();
            table.check_read();
        };
        race(&table, &[write_then_read], |table| {
            table.rebuild(filter());
            drop(table.guard.begin_rebuild(filter()).unwrap());
            table.rebuild(filter());
        });
        table.check_read();
    });
}

#[test]
fn a_failed_write_may_commit_after_a_rebuild() {
    check(4, || {
        let table = unloaded(0);
        table.rebuild(filter());
        let time_out_then_commit: fn(&Table<_>) = |table| {
            table.guard.write(&KEY, || Err::<(), _>(())).unwrap_err();
            table.commit().unwrap();
        };
        race(&table, &[time_out_then_commit], |table| {
            table.rebuild(filter());
        });
        table.check_read();
    });
}

#[test]
fn an_audit_does_not_take_a_guarded_write_for_a_bypass() {
    check(4, || {
        let table = unloaded(1);
        table.rebuild(filter());
        race(&table, &[Table::write], |table| {
            table.guard.get(&KEY, || table.load()).unwrap();
        });
        assert_eq!(table.guard.stats().filter.trust, Trust::Trusted);
    });
}

#[test]
fn a_rebuild_that_missed_a_bypass_does_not_clear_the_alarm() {
    check(4, || {
        let table = unloaded(1);
        table.rebuild(filter());
        let bypass_then_read: fn(&Table<_>) = |table| {
            table.commit().unwrap();
            table.check_read();
        };
        race(&table, &[bypass_then_read], |table| table.rebuild(filter()));
        let caught = table.guard.stats().bypassed;
        table.check_read();
        assert!(caught == 0 || table.guard.stats().bypassed == caught);
    });
}

/// loom reports a read that is not ordered after its making and before its drop.
struct Canary(UnsafeCell<()>);

#[allow(unsafe_code)]
// SAFETY: the cell holds nothing, and exists for loom to watch.
unsafe impl Sync for Canary {}

impl Canary {
    fn new() -> Arc<Self> {
        Arc::new(Self(UnsafeCell::new(())))
    }

    fn touch(canary: Option<&Self>) {
        canary.unwrap().0.with(|_| ());
    }
}

impl Drop for Canary {
    fn drop(&mut self) {
        self.0.with_mut(|_| ());
    }
}

#[test]
fn a_filter_is_freed_only_after_its_readers() {
    let twice: fn(&Published<Canary>) = |published| {
        published.read(Canary::touch);
        published.read(Canary::touch);
    };
    let nested: fn(&Published<Canary>) = |published| {
        published.read(|outer| {
            published.read(Canary::touch);
            Canary::touch(outer);
        });
    };
    for reader in [twice, nested] {
        check(4, move || {
            let published = Arc::new(Published::empty());
            published.replace(Canary::new());
            race(&published, &[reader], |published| {
                published.replace(Canary::new());
                published.replace(Canary::new());
            });
        });
    }
}
