use std::convert::Infallible;

use bloomgate::guard::{Guard, InProcess, Trust};

use super::{Table, filter, now};

#[test]
fn by_default_a_bypass_is_caught_and_everything_passes_until_a_rebuild() {
    let mut table = Table::loaded([], 0);
    table.guard = Guard::new(InProcess::sole_writer());
    table.rebuild(filter());
    table.commit(1);
    assert!((0..1500).any(|_| table.finds(1)));

    table.commit(2);
    assert!(table.finds(2) && !table.skips(3));
    let stats = table.guard.stats();
    assert_eq!((stats.bypassed, stats.filter.trust), (1, Trust::Distrusted));
    assert!(stats.rebuild_due());

    table.rebuild(filter());
    assert!(table.finds(1) && table.finds(2) && table.skips(3));
}

#[test]
fn every_form_of_read_audits() {
    let reads: [fn(&Table) -> Option<u64>; 3] = [
        |table| now(table.guard.get_async(&1, || async { table.load(1) })).unwrap(),
        |table| {
            let load = |_| table.load(1).map(|row| vec![None, row]);
            table.guard.get_batch(&[0, 1], load).unwrap()[1]
        },
        |table| {
            let load = |_| async { table.load(1).map(|row| vec![None, row]) };
            now(table.guard.get_batch_async(&[0, 1], load)).unwrap()[1]
        },
    ];
    for read in reads {
        let table = Table::loaded([], 1);
        table.commit(1);
        assert_eq!(read(&table), Some(1));
        assert_eq!(table.guard.stats().filter.trust, Trust::Distrusted);
    }
}

#[test]
fn a_guarded_write_during_the_load_is_no_bypass() {
    let table = Table::loaded([], 1);
    let row = table.guard.get(&1, || {
        table.write(1);
        table.load(1)
    });
    assert_eq!(row, Ok(Some(1)));
    let stats = table.guard.stats();
    assert_eq!((stats.bypassed, stats.filter.trust), (0, Trust::Trusted));
}

#[test]
fn a_rebuild_that_began_before_the_alarm_does_not_clear_it() {
    let table = Table::loaded([], 1);
    let rebuild = table.guard.begin_rebuild(filter()).unwrap();
    table.commit(1);
    assert!(table.finds(1));
    rebuild.finish();
    assert_eq!(table.guard.stats().filter.trust, Trust::Distrusted);
}

#[test]
fn the_sample_has_its_size_and_reaches_every_key_of_a_cycle() {
    for (one_in, expected) in [(0, 0..1), (2, 49_000..51_000), (100, 950..1050)] {
        let table = Table::loaded([], one_in);
        let mut audited = [false; 10];
        for key in (0..10).cycle().take(100_000) {
            let load = || {
                audited[key as usize] = true;
                Ok::<Option<()>, Infallible>(None)
            };
            table.guard.get(&key, load).unwrap();
        }
        assert!(expected.contains(&table.guard.stats().audited), "{one_in}");
        assert_eq!(audited, [one_in > 0; 10]);
    }
}
