//! The guard against a one-row database.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use loom::thread::{spawn, yield_now};

use super::check;
use crate::guard::{Expiry, Guard, Guardable, InProcess, Trust};
use crate::sync::AtomicBool;
use crate::sync::Ordering::{Acquire, Release};
use crate::{DeletableFilter, Filter, Keyed, ManualClock, SlidingFilter};

const KEY: u64 = 1;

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

/// Runs `model` with a database that takes ever longer to answer. A swap yields while it waits for
/// readers and loom then runs the other thread, so only a slow one is still unanswered afterwards.
fn with_a_slow_database(model: fn(&dyn Fn())) {
    for yields in 0..8 {
        check(3, move || model(&|| (0..yields).for_each(|_| yield_now())));
    }
}

#[test]
fn a_write_may_commit_after_the_scan_and_the_swap() {
    with_a_slow_database(|wait| {
        let table = unloaded(0);
        table.rebuild(filter());
        race(&table, &[|table| table.rebuild(filter())], |table| {
            let write = table.guard.begin_write(&[KEY]).unwrap();
            wait();
            table.commit().unwrap();
            write.committed();
        });
        table.check_read();
    });
}

#[test]
fn a_write_survives_a_rebuild() {
    for loaded in [false, true] {
        check(4, move || {
            let table = unloaded(0);
            if loaded {
                table.rebuild(filter());
            }
            race(&table, &[Table::write], |table| {
                table.rebuild(filter());
                table.check_read();
            });
            table.check_read();
        });
    }
}

#[test]
fn a_write_survives_an_abandoned_rebuild_and_the_next() {
    check(4, || {
        let table = unloaded(0);
        race(&table, &[Table::write], |table| {
            drop(table.guard.begin_rebuild(filter()).unwrap());
            table.rebuild(filter());
        });
        table.check_read();
    });
}

#[test]
fn a_reader_beside_the_swap_finds_a_row_just_written() {
    check(2, || {
        let table = unloaded(0);
        table.rebuild(filter());
        let write_then_read: fn(&Table<_>) = |table| {
            table.write();
            table.check_read();
        };
        race(&table, &[write_then_read], |table| table.rebuild(filter()));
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
    check(1, || {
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

#[test]
fn a_late_write_is_never_between_its_pin_and_its_new_mark() {
    const WINDOW: Duration = Duration::from_secs(2);
    check(3, || {
        let backend = InProcess::sole_writer_of_expiring_rows(Expiry {
            row_lifetime: WINDOW / 2,
            write_deadline: WINDOW / 2,
        });
        let table = Table::new(Guard::new(backend).audit_one_in(0));
        let clock = ManualClock::new();
        let filter = SlidingFilter::builder(WINDOW).clock(clock.clone());
        table.rebuild(filter.capacity(1).build().unwrap());

        let write = table.guard.begin_write(&[KEY]).unwrap();
        for _ in 0..3 {
            clock.advance(WINDOW);
            assert!(table.guard.rotate_if_due());
        }
        table.commit().unwrap();
        race(&table, &[Table::check_read], |_| write.committed());
    });
}

#[test]
fn a_delete_takes_no_copy_from_a_filter_that_never_held_its_row() {
    fn filter() -> DeletableFilter<u64> {
        DeletableFilter::new(1, 0.01).unwrap()
    }
    with_a_slow_database(|wait| {
        let table = Table::new(Guard::new(InProcess::sole_writer()).audit_one_in(0));
        table.rebuild(filter());
        table.write();
        let mut other = None;
        let delete = || {
            table.row.store(false, Release);
            let table = Arc::clone(&table);
            other = Some(spawn(move || {
                table.rebuild(filter());
                table.write();
            }));
            wait();
            Ok::<_, Infallible>(true)
        };
        table.guard.delete(&KEY, delete).unwrap();
        other.unwrap().join().unwrap();
        table.check_read();
        assert_eq!(table.guard.stats().bypassed, 0);
    });
}
