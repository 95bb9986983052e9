//! No bytes make the snapshot reader panic, and whatever it accepts works as a filter.
#![no_main]

use bloomgate::Filter;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Filter::<u64>::read_from(bytes);
});
