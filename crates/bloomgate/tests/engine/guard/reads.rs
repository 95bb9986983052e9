use std::convert::Infallible;
use std::net::IpAddr;
use std::thread;

use bloomgate::guard::{BatchError, Guard, InProcess, Trust};
use bloomgate::{Filter, Local};

use super::{Table, filter, now};

#[test]
fn a_new_guard_passes_everything_through_until_it_is_loaded() {
    let table = Table::new(InProcess::sole_writer(), 0);
    table.commit(1);
    assert!(table.finds(1) && !table.skips(2));
    let stats = table.guard.stats();
    assert_eq!((stats.unknown, stats.filter.trust), (3, Trust::NotLoaded));
    assert_eq!((stats.observed_rate(), stats.precision()), (None, None));
    assert!(stats.rebuild_due());

    let rebuild = table.guard.begin_rebuild(filter()).unwrap();
    assert!(table.finds(1));
    rebuild.add(&1);
    rebuild.finish();
    assert!(table.finds(1) && table.skips(2));
    assert!(!table.guard.stats().rebuild_due());
}

#[test]
fn a_loader_error_comes_back_and_is_no_false_positive() {
    let table = Table::loaded([1], 0);
    assert_eq!(table.guard.get::<(), _>(&1, || Err("down")), Err("down"));
    let stats = table.guard.stats();
    assert_eq!((stats.passed, stats.false_positives), (1, 0));
}

#[test]
fn a_batch_loads_only_the_survivors_and_answers_in_order() {
    let table = Table::loaded((0..100_000).step_by(1000), 0);
    let keys: Vec<u64> = (0..100_000).rev().collect();
    let load = |keys: Vec<&u64>| {
        assert_eq!(keys.len(), 100);
        (keys.into_iter().map(|&key| table.load(key))).collect::<Result<Vec<_>, _>>()
    };
    let expected: Vec<_> = keys.iter().map(|&key| table.load(key).unwrap()).collect();
    assert_eq!(table.guard.get_batch(&keys, load).unwrap(), expected);
    let rows = (table.guard).get_batch_async(&keys, |keys| async move { load(keys) });
    assert_eq!(now(rows).unwrap(), expected);
}

#[test]
fn a_batch_loader_that_drops_its_misses_is_an_error() {
    let table = Table::loaded([1, 2], 0);
    let rows = (table.guard).get_batch(&[1, 2, 3], |_| Ok::<_, Infallible>(vec![Some(2)]));
    let (asked, returned) = (2, 1);
    assert_eq!(rows, Err(BatchError::WrongCount { asked, returned }));
}

#[test]
fn async_reads_skip_the_loader_too() {
    let table = &Table::loaded([1], 0);
    let read = |key| {
        now(table.guard.get_async(&key, || async move {
            assert_eq!(key, 1);
            table.load(key)
        }))
    };
    assert_eq!([read(1), read(2)], [Ok(Some(1)), Ok(None)]);
}

#[test]
fn text_and_local_keys_work() {
    let found = || Ok::<_, Infallible>(Some(()));
    let text = Guard::new(InProcess::<str>::sole_writer());
    let pending = text.begin_write(&["ann".to_owned()]).unwrap();
    let rebuild = text.begin_rebuild(Filter::new(100, 0.001).unwrap());
    rebuild.unwrap().finish();
    pending.committed();
    assert_eq!(text.get("ann", found), Ok(Some(())));
    assert_eq!(text.get("bob", found), Ok(None));

    let local = Guard::new(InProcess::<Local<IpAddr>>::sole_writer());
    let rebuild = local.begin_rebuild(Filter::new(100, 0.001).unwrap());
    rebuild.unwrap().finish();
    local.write(&[127, 0, 0, 1].into(), found).unwrap();
    assert_eq!(local.get(&[127, 0, 0, 1].into(), found), Ok(Some(())));
    assert_eq!(local.get(&[127, 0, 0, 2].into(), found), Ok(None));
}

#[test]
fn counts_from_every_thread_add_up_and_show_the_rate() {
    let table = Table::loaded(0..50_000, 1000);
    let filter = Filter::builder().capacity(50_000).label("nightly");
    table.rebuild(filter.build().unwrap());
    for _ in 0..2 {
        thread::scope(|scope| {
            for part in 0..5 {
                let (table, keys) = (&table, part * 50_000..(part + 1) * 50_000);
                scope.spawn(move || keys.filter(|&key| table.finds(key)).count());
            }
        });
    }
    let stats = table.guard.stats();
    assert_eq!((stats.reads(), stats.true_positives), (500_000, 100_000));
    assert_eq!(stats.passed, stats.true_positives + stats.false_positives);
    let rate = stats.false_positives as f64 / 400_000.0;
    assert_eq!(stats.observed_rate(), Some(rate));
    assert!((0.008..0.011).contains(&rate), "{rate}");
    assert_eq!(stats.precision(), Some(100_000.0 / stats.passed as f64));
    assert_eq!(stats.filter.label, "nightly");
    assert!(stats.filter.bytes > 60_000 && stats.filter.fill > 0.4);
    assert!(stats.filter.age.is_some() && !stats.rebuild_due());
}
