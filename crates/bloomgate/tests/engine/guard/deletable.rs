use std::convert::Infallible;

use bloomgate::DeletableFilter;
use bloomgate::guard::{GuardError, InProcess, Trust};
use bloomgate::raw::Deletable;
use tempfile::TempDir;

use super::stress::churn;
use super::{Table, now};

fn filter(capacity: u64) -> DeletableFilter<u64> {
    DeletableFilter::new(capacity, 0.01).unwrap()
}

/// A key that a filter of this capacity cannot tell from `key`.
fn twin_of(key: u64, capacity: u64) -> u64 {
    let filter = filter(capacity);
    filter.insert(&key).unwrap();
    (key + 1..).find(|twin| filter.contains(twin)).unwrap()
}

impl Table<Deletable> {
    fn deletable(capacity: u64) -> Self {
        let table = Self::new(InProcess::sole_writer(), 0);
        table.rebuild(filter(capacity));
        table
    }

    fn upsert(&self, key: u64) {
        let write = self.guard.begin_write(&[key]).unwrap();
        match self.commit(key) {
            true => write.committed(),
            false => write.only_updated(),
        }
    }

    fn delete_row(&self, key: u64) -> Result<bool, Infallible> {
        Ok(self.rows.write().unwrap().remove(&key))
    }

    fn delete(&self, key: u64) -> bool {
        self.guard.delete(&key, || self.delete_row(key)).unwrap()
    }
}

#[test]
fn a_row_updated_many_times_goes_with_one_delete() {
    let table = Table::deletable(100);
    (0..1000).for_each(|_| table.upsert(1));
    assert!(table.finds(1));
    let delete = || async { table.delete_row(1) };
    assert_eq!(now(table.guard.delete_async(&1, delete)), Ok(true));
    assert!(table.skips(1) && !table.guard.stats().rebuild_due());
}

#[test]
fn only_a_confirmed_delete_removes_and_never_a_twin() {
    let (table, twin) = (Table::deletable(100), twin_of(1, 100));
    table.upsert(1);
    assert!(!table.delete(twin));
    assert_eq!(table.guard.delete(&1, || Err("timeout")), Err("timeout"));
    table.upsert(twin);
    assert!(table.delete(twin) && table.finds(1));
}

#[test]
fn a_delete_is_not_replayed_into_a_filter_whose_scan_missed_the_row() {
    let twin = twin_of(1, 100);
    for swap_first in [false, true] {
        let table = Table::deletable(100);
        table.upsert(1);
        table.upsert(twin);
        let mut rebuild = None;
        let delete = table.guard.delete(&twin, || {
            let went = table.delete_row(twin);
            let next = rebuild.insert(table.guard.begin_rebuild(filter(100)).unwrap());
            next.add_batch(&table.scan());
            if let Some(rebuild) = rebuild.take_if(|_| swap_first) {
                rebuild.finish();
            }
            went
        });
        assert_eq!(delete, Ok(true));
        if let Some(rebuild) = rebuild {
            rebuild.finish();
        }
        assert!(table.finds(1));
    }
}

#[test]
fn a_delete_is_not_replayed_into_a_catch_up() {
    let (before, twin) = (Table::deletable(100), twin_of(1, 100));
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("keys.bf");
    before.upsert(1);
    before.guard.save(&path, "1").unwrap();
    before.upsert(twin);

    let mut after = Table::new(InProcess::sole_writer(), 0);
    after.rows = before.rows;
    let snapshot = DeletableFilter::load(&path).unwrap();
    let (_, catch_up) = after.guard.begin_restore(snapshot).unwrap();
    assert!(after.delete(twin));
    catch_up.finish();
    assert!(after.finds(1));
}

#[test]
fn keys_that_did_not_fit_are_never_denied_and_take_no_other_keys_copy() {
    for by_scan in [false, true] {
        let table = Table::deletable(100);
        (0..2000).for_each(|key| table.upsert(key));
        if by_scan {
            table.rebuild(filter(100));
        }
        assert!((0..2000).all(|key| table.finds(key) && !table.skips(key)));
        let stats = table.guard.stats();
        assert!(stats.rebuild_due() && stats.filter.trust == Trust::Trusted);
        let folder = TempDir::new().unwrap();
        let saved = table.guard.save(folder.path().join("keys.bf"), "1");
        assert!(matches!(saved, Err(GuardError::Incomplete)));

        for key in (0..2000).rev() {
            assert!(table.finds(key) && table.delete(key));
        }
        assert_eq!(table.guard.stats().bypassed, 0);
    }
}

#[test]
fn deleting_a_row_that_bypassed_the_guard_sets_off_the_alarm() {
    let table = Table::deletable(100);
    assert!(table.commit(1) && table.delete(1));
    let stats = table.guard.stats();
    assert_eq!((stats.bypassed, stats.filter.trust), (1, Trust::Distrusted));
}

#[test]
fn no_row_is_denied_through_updates_deletes_and_rebuilds() {
    let table = Table::deletable(200);
    let turn_over = |key| {
        let present = table.load(key).unwrap().is_some();
        assert_eq!(table.finds(key), present, "{key}");
        if !(present && table.delete(key)) {
            table.upsert(key);
            table.upsert(key);
        }
    };
    churn(turn_over, |_| table.rebuild(filter(200)));
    assert_eq!(table.guard.stats().bypassed, 0);
}
