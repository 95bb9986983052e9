//! `SlidingFilter` and the live handles.

mod expiry;
mod live;
mod restoring;
mod sizing;
mod threads;

use std::time::Duration;

use bloomgate::raw::Sliding;
use bloomgate::{Builder, ManualClock, SlidingFilter};

const WINDOW: Duration = Duration::from_secs(600);

/// The default scheme, then rings of these many slices.
const SCHEMES: [Option<u32>; 3] = [None, Some(2), Some(6)];

fn builder(window: Duration, ring: Option<u32>) -> Builder<u64, Sliding> {
    let builder = SlidingFilter::builder(window);
    if let Some(slices) = ring {
        builder.ring(slices)
    } else {
        builder
    }
}

/// A filter on a manual clock, with a rate so low that these tests meet no false positive.
fn exact(ring: Option<u32>) -> (SlidingFilter<u64>, ManualClock) {
    let clock = ManualClock::new();
    (
        builder(WINDOW, ring)
            .capacity(1_000)
            .rate(1e-9)
            .clock(clock.clone())
            .build()
            .unwrap(),
        clock,
    )
}

/// Lets time pass with every rotation on time.
fn pass(filter: &SlidingFilter<u64>, clock: &ManualClock, mut time: Duration) {
    while !time.is_zero() {
        let step = time.min(filter.until_rotation());
        clock.advance(step);
        filter.rotate_if_due();
        time -= step;
    }
}
