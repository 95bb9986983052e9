use std::time::Duration;

use bloomgate::{Error, Filter, ManualClock, SlidingFilter};

use super::{SCHEMES, WINDOW, builder, exact, pass};

fn reloaded(filter: &SlidingFilter<u64>, on_disk: Duration) -> (SlidingFilter<u64>, ManualClock) {
    let (mut bytes, clock) = (Vec::new(), ManualClock::new());
    filter.write_to(&mut bytes).unwrap();
    clock.advance(WINDOW);
    let restore = SlidingFilter::restore()
        .clock(clock.clone())
        .aged_by(on_disk);
    (restore.read_from(&bytes[..]).unwrap(), clock)
}

#[test]
fn a_restored_filter_ages_as_the_original_would() {
    let step = WINDOW / 24;
    for ring in SCHEMES {
        for on_disk in [0, 5, 30, 100].map(|steps| steps * step) {
            let (original, clock) = exact(ring);
            for key in 0..41 {
                original.insert(&key);
                pass(&original, &clock, step);
            }
            let (copy, copy_clock) = reloaded(&original, on_disk);
            pass(&original, &clock, on_disk);
            for _ in 0..50 {
                assert!((0..41).all(|key| copy.contains(&key) == original.contains(&key)));
                pass(&original, &clock, step);
                pass(&copy, &copy_clock, step);
            }
        }
    }
}

#[test]
fn a_rotation_that_was_late_at_the_save_is_not_caught_up_on_load() {
    for ring in SCHEMES {
        let (filter, clock) = exact(ring);
        clock.advance(10 * WINDOW);
        filter.insert(&7);
        assert!(
            reloaded(&filter, WINDOW - Duration::from_nanos(1))
                .0
                .contains(&7)
        );
    }
}

#[test]
fn time_on_disk_counts_only_when_asked() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let filter = builder(Duration::from_millis(5), None)
        .capacity(10)
        .manual()
        .build()
        .unwrap();
    filter.insert(&7);
    filter.save(&file).unwrap();
    std::thread::sleep(filter.max_age());
    assert!(
        SlidingFilter::<u64>::restore()
            .manual()
            .load(&file)
            .unwrap()
            .contains(&7)
    );
    assert!(
        !SlidingFilter::<u64>::restore()
            .count_time_on_disk()
            .load(&file)
            .unwrap()
            .contains(&7)
    );
    assert!(matches!(
        Filter::<u64>::load(&file),
        Err(Error::Mismatch {
            field: "filter type",
            ..
        })
    ));
}

#[test]
fn the_jump_to_the_first_event_after_a_load_is_not_age() {
    for ring in SCHEMES {
        let (filter, clock) = exact(ring);
        filter.insert(&7);
        pass(&filter, &clock, WINDOW);
        let (mut bytes, clock) = (Vec::new(), ManualClock::new());
        filter.write_to(&mut bytes).unwrap();
        let copy = SlidingFilter::<u64>::restore()
            .clock(clock.clone())
            .read_from(&bytes[..])
            .unwrap();
        assert!(!copy.rotate_if_due());
        clock.advance_to(1_000_000 * WINDOW);
        assert!(!copy.rotate_if_due() && copy.contains(&7));
        assert_eq!(copy.until_rotation(), filter.until_rotation());
        pass(&copy, &clock, WINDOW);
        assert!(!copy.contains(&7));
    }
}
