use bloomgate::Filter;
use bloomgate::guard::{GuardError, InProcess, RebuildError};
use tempfile::TempDir;

use super::{Table, filter};

#[test]
fn a_snapshot_serves_only_after_it_is_caught_up() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("keys.bf");
    let before = Table::loaded([1], 0);
    before.guard.save(&path, "offset 1").unwrap();
    before.write(2);

    let mut after = Table::new(InProcess::sole_writer(), 0);
    after.rows = before.rows;
    let snapshot = || Filter::load(&path).unwrap();
    let failed = after.guard.restore(snapshot(), |_, _| Err("log is gone"));
    assert!(matches!(failed, Err(RebuildError::Scan("log is gone"))));
    let restored = after.guard.restore(snapshot(), |position, rebuild| {
        assert_eq!(position, "offset 1");
        assert!(after.finds(2));
        rebuild.add(&2);
        after.write(3);
        Ok::<_, ()>(())
    });
    restored.unwrap();
    assert!((1..=3).all(|key| after.finds(key)) && after.skips(4));
}

#[test]
fn a_filter_of_unknown_age_cannot_be_put_in_service() {
    let table = Table::loaded([], 0);
    let stale = || {
        let filter = filter();
        filter.insert(&1);
        filter
    };
    let restore = table.guard.begin_restore(stale());
    assert!(matches!(restore, Err(GuardError::NoPosition)));
    let rebuild = table.guard.begin_rebuild(stale());
    assert!(matches!(rebuild, Err(GuardError::NotEmpty)));
}

#[test]
fn a_filter_that_may_lack_rows_is_not_saved() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("keys.bf");
    let distrusted = Table::loaded([], 1);
    assert!(distrusted.commit(1) && distrusted.finds(1));
    for table in [distrusted, Table::new(InProcess::sole_writer(), 0)] {
        let saved = table.guard.save(&path, "7");
        assert!(matches!(saved, Err(GuardError::Incomplete)) && !path.exists());
    }
}

#[test]
fn a_snapshot_from_before_the_alarm_does_not_clear_it() {
    for rebuilt_since in [false, true] {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("keys.bf");
        let table = Table::loaded([], 1);
        table.commit(1);
        table.guard.save(&path, "after 1").unwrap();
        assert!(table.finds(1));
        if rebuilt_since {
            table.rebuild(filter());
        }
        let snapshot = Filter::load(&path).unwrap();
        let restored = table.guard.restore(snapshot, |_, _| Ok::<_, ()>(()));
        let unaudited = Table {
            guard: table.guard.audit_one_in(0),
            ..table
        };
        assert!(unaudited.finds(1));
        assert!(restored.unwrap_err().to_string().contains("bypass"));
    }
}
