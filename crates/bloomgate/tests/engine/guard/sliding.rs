use std::time::{Duration, Instant};

use bloomgate::guard::{Expiry, GuardError, InProcess};
use bloomgate::raw::Sliding;
use bloomgate::{ManualClock, SlidingFilter};
use tempfile::TempDir;

use super::Table;

const EXPIRY: Expiry = Expiry {
    row_lifetime: Duration::from_secs(50),
    write_deadline: Duration::from_secs(10),
};
const SECOND: Duration = Duration::from_secs(1);

struct Timed {
    table: Table<Sliding>,
    clock: ManualClock,
}

impl Timed {
    fn new() -> Self {
        let timed = Self {
            table: Table::new(InProcess::sole_writer_of_expiring_rows(EXPIRY), 0),
            clock: ManualClock::new(),
        };
        timed.table.rebuild(timed.filter(EXPIRY.window()));
        timed
    }

    fn filter(&self, window: Duration) -> SlidingFilter<u64> {
        let filter = SlidingFilter::builder(window).clock(self.clock.clone());
        filter.capacity(1000).build().unwrap()
    }

    fn wait(&self, seconds: u32) {
        for _ in 0..seconds {
            self.clock.advance(SECOND);
            self.table.guard.rotate_if_due();
        }
    }

    #[track_caller]
    fn check_lives_then_goes(&self, key: u64) {
        self.wait(50);
        assert!(!self.table.skips(key));
        self.wait(100);
        assert!(self.table.skips(key));
    }
}

#[test]
fn a_window_that_misses_the_deadline_is_refused() {
    let timed = Timed::new();
    let short = timed.filter(EXPIRY.window() - SECOND);
    let refused = timed.table.guard.begin_rebuild(short).unwrap_err();
    assert!(matches!(refused, GuardError::WindowTooShort { .. }));
    assert!(refused.to_string().contains("59s"), "{refused}");
}

#[test]
fn a_row_is_found_for_its_lifetime_at_every_phase_however_late_it_commits() {
    for (phase, write_time) in (0..60).flat_map(|phase| [(phase, 10), (phase, 500)]) {
        let timed = Timed::new();
        timed.wait(phase);
        let write = timed.table.guard.begin_write(&[1]).unwrap();
        timed.wait(write_time);
        assert!(!timed.table.skips(1));
        write.committed();
        timed.check_lives_then_goes(1);
    }
}

#[test]
fn a_write_in_doubt_outlasts_windows_and_rebuilds() {
    let timed = Timed::new();
    drop(timed.table.guard.begin_write(&[1]));
    timed.table.rebuild(timed.filter(EXPIRY.window()));
    timed.wait(500);
    assert!(!timed.table.skips(1));
    let settled = (timed.table.guard).settle_failed_before(Instant::now() + SECOND);
    assert_eq!(settled, 1);
    timed.check_lives_then_goes(1);
}

#[test]
fn a_snapshot_holds_a_late_write_that_is_not_settled_yet() {
    let (timed, folder) = (Timed::new(), TempDir::new().unwrap());
    let path = folder.path().join("keys.bf");
    let _write = timed.table.guard.begin_write(&[1]).unwrap();
    timed.wait(500);
    timed.table.commit(1);
    timed.table.guard.save(&path, "after 1").unwrap();

    let restarted = Timed::new().table;
    let snapshot = SlidingFilter::load(&path).unwrap();
    (restarted.guard.restore(snapshot, |_, _| Ok::<_, ()>(()))).unwrap();
    assert!(!restarted.skips(1) && restarted.skips(2));
}
