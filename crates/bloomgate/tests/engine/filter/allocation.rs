//! Watches what each thread allocates.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::time::Duration;

use bloomgate::raw::Insert;
use bloomgate::{Filter, Keyed, SlidingFilter};

use super::every_shape;

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: both calls pass their arguments to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller keeps the contract of `alloc`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the contract of `dealloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that this thread takes from the heap during `work`.
pub(crate) fn allocated_by<R>(work: impl FnOnce() -> R) -> usize {
    let before = ALLOCATED.get();
    work();
    ALLOCATED.get() - before
}

fn assert_no_allocation(filter: &Keyed<str, impl Insert>) {
    let keys: Vec<String> = (0..1_000)
        .map(|number| "key".repeat(number % 200))
        .collect();
    let mut answers = vec![false; keys.len()];
    let calls = || {
        filter.insert_batch(&keys[..500]);
        filter.insert_batch_each(&keys, &mut answers);
        filter.contains_batch(&keys, &mut answers);
        filter.insert("key") & filter.contains("key")
    };
    assert_eq!(allocated_by(calls), 0);
}

#[test]
fn single_key_and_batch_calls_never_allocate() {
    every_shape(1_000_000).for_each(|builder| assert_no_allocation(&builder.build().unwrap()));
    let sliding = || SlidingFilter::builder(Duration::from_secs(60)).capacity(1_000);
    assert_no_allocation(&sliding().build().unwrap());
    assert_no_allocation(&sliding().ring(4).build().unwrap());
}

#[test]
fn a_small_filter_takes_little_more_than_its_bits() {
    assert!(allocated_by(|| Filter::<u64>::new(1_000, 0.01).unwrap()) < 1_500);
}

#[test]
fn a_save_makes_no_second_copy() {
    let filter = Filter::<u64>::new(20_000_000, 0.01).unwrap();
    assert!(allocated_by(|| filter.write_to(std::io::sink()).unwrap()) < 1 << 20);
}
