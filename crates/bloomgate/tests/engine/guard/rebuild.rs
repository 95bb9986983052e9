use std::panic::{AssertUnwindSafe, catch_unwind};

use bloomgate::guard::{GuardError, InProcess, RebuildError};
use bloomgate::{Filter, GrowingFilter, Seed};

use super::{Table, filter};

#[test]
fn a_write_that_commits_after_the_swap_is_kept_under_another_seed() {
    let table = Table::loaded([], 0);
    let write = table.guard.begin_write(&[1]).unwrap();
    let reseeded = Filter::builder().capacity(99).seed(Seed::new(5));
    table.rebuild(reseeded.build().unwrap());
    table.commit(1);
    assert!(table.finds(1));
    write.committed();
    assert!(table.finds(1));
}

#[test]
fn a_write_behind_the_scan_reaches_both_filters() {
    let table = Table::loaded([], 0);
    let rebuild = table.guard.begin_rebuild(filter()).unwrap();
    table.write(1);
    assert!(table.finds(1));
    rebuild.finish();
    assert!(table.finds(1));
}

#[test]
fn a_rebuild_sheds_deleted_keys_and_cures_overfill() {
    let table = Table::loaded(0..1000, 0);
    table.rebuild(Filter::new(100, 0.01).unwrap());
    assert!((0..1000).all(|key| table.finds(key)));
    let stats = table.guard.stats();
    assert!(stats.filter.overfull && stats.rebuild_due());

    table.rows.write().unwrap().remove(&7);
    table.rebuild(filter());
    assert!(table.skips(7) && !table.guard.stats().rebuild_due());
}

#[test]
fn a_failed_rebuild_leaves_the_old_filter_serving() {
    let table = Table::loaded([1], 0);
    let failed = table.guard.rebuild(filter(), |_| {
        table.write(2);
        Err("connection lost")
    });
    assert!(matches!(failed, Err(RebuildError::Scan("connection lost"))));
    let panics = || table.guard.rebuild::<()>(filter(), |_| panic!("in a scan"));
    catch_unwind(AssertUnwindSafe(panics)).unwrap_err();
    assert!(table.finds(1) && table.finds(2) && table.skips(3));
    table.rebuild(filter());
}

#[test]
fn a_second_rebuild_is_refused_and_does_not_disturb_the_first() {
    let table = Table::loaded([], 0);
    let first = table.guard.begin_rebuild(filter()).unwrap();
    let second = table.guard.begin_rebuild(filter());
    assert!(matches!(second, Err(GuardError::RebuildInProgress)));
    table.write(1);
    first.finish();
    assert!(table.finds(1));
}

#[test]
fn a_growing_filter_takes_writes_far_past_its_first_capacity() {
    let table = Table::new(InProcess::sole_writer(), 0);
    table.rebuild(GrowingFilter::new(100, 0.01).unwrap());
    (0..10_000).for_each(|key| table.write(key));
    assert!((0..10_000).all(|key| table.finds(key)));
    assert!((10_000..20_000).filter(|&key| table.skips(key)).count() > 9850);
    assert!(!table.guard.stats().rebuild_due());
}
