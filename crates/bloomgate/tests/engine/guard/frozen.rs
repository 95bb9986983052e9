use std::convert::Infallible;

use bloomgate::FrozenFilter;
use bloomgate::guard::{Guard, GuardError, Immutable, Trust, WriteError};
use tempfile::TempDir;

use super::{Table, now};

fn guard_of(keys: &[u64], audit_one_in: u32) -> Guard<Immutable<'static, u64>> {
    let filter = FrozenFilter::from_keys(keys, 1e-12).unwrap();
    Guard::new(Immutable::holding_every_row(filter).unwrap()).audit_one_in(audit_one_in)
}

/// The keys that reach the loader, which every form of read must agree on.
fn passed(guard: &Guard<Immutable<'_, u64>>, keys: &[u64]) -> Vec<u64> {
    let load = |key: u64| Ok::<_, Infallible>(Some(key));
    let load_all = |keys: Vec<&u64>| keys.into_iter().copied().map(load).collect();
    let rows = guard.get_batch(keys, load_all).unwrap();
    let by_async = now(guard.get_batch_async(keys, |keys| async { load_all(keys) }));
    assert_eq!(by_async.unwrap(), rows);
    for (&key, &row) in keys.iter().zip(&rows) {
        assert_eq!(guard.get(&key, || load(key)), Ok(row));
        assert_eq!(now(guard.get_async(&key, || async { load(key) })), Ok(row));
    }
    rows.into_iter().flatten().collect()
}

#[test]
fn only_the_rows_reach_the_loader() {
    let rows = Vec::from_iter((0..1500).step_by(3));
    let guard = guard_of(&rows, 0);
    assert_eq!(passed(&guard, &Vec::from_iter(0..1500)), rows);
    assert!(!guard.stats().rebuild_due());
}

#[test]
fn a_write_is_not_run() {
    let guard = guard_of(&[1], 0);
    let write = || -> Result<(), ()> { panic!("the write ran") };
    let refused = |result| matches!(result, Err(WriteError::Mark(GuardError::ReadOnly)));
    assert!(refused(guard.write(&2, write)));
    assert!(refused(now(guard.write_async(&2, || async { write() }))));
}

#[test]
fn the_wrong_filter_sets_off_the_audit() {
    let guard = guard_of(&[1], 1);
    assert_eq!(guard.get(&2, || Ok::<_, ()>(Some(2))), Ok(Some(2)));
    assert_eq!(guard.stats().filter.trust, Trust::Distrusted);
    assert_eq!(passed(&guard.audit_one_in(0), &[1, 2, 3]), [1, 2, 3]);
}

#[test]
fn the_snapshot_of_a_table_that_changes_is_refused() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("keys.bf");
    Table::loaded([1], 0).guard.save(&path, "1").unwrap();
    let refused = Immutable::<u64>::holding_every_row(FrozenFilter::load(&path).unwrap());
    assert!(matches!(refused, Err(GuardError::NotCaughtUp)));
}
