//! The pointer that reads go through.
//!
//! An epoch pin is a locked instruction and costs more than the probe behind it. Here a reader only
//! stores to a counter of its own, and the rare replacement pays for the fence.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;

use crossbeam_utils::CachePadded;

use super::barrier::Barrier;
use crate::sync::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sync::{AtomicPtr, AtomicU64, pause};

#[cfg(all(test, loom))]
use crate::models::guard::ThreadLocal;
#[cfg(not(all(test, loom)))]
use thread_local::ThreadLocal;

pub(crate) struct Published<T> {
    /// Null, or from `Arc::into_raw`.
    current: AtomicPtr<T>,
    /// Each thread's count is odd while it reads, and only that thread writes it.
    visits: ThreadLocal<CachePadded<AtomicU64>>,
    barrier: Barrier,
    owns: PhantomData<Arc<T>>,
}

/// Ends a read, also one that panics.
struct Visit<'a> {
    count: &'a AtomicU64,
    after: u64,
}

impl Drop for Visit<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // Release pairs with the loads in `wait_for_readers`: the read ends before the free.
        self.count.store(self.after, Release);
    }
}

impl<T> Published<T> {
    pub(crate) fn empty() -> Self {
        Self {
            current: AtomicPtr::new(ptr::null_mut()),
            visits: ThreadLocal::new(),
            barrier: Barrier::new(),
            owns: PhantomData,
        }
    }

    /// Lends `read` the current value, if there is one.
    #[inline(always)]
    pub(crate) fn read<R>(&self, read: impl FnOnce(Option<&T>) -> R) -> R {
        let count = match self.visits.get() {
            Some(count) => count,
            None => self.register_thread(),
        };
        let before = count.load(Relaxed);
        // Release as in `Visit`, since a waiter may see this store and not the one before it.
        count.store(before | 1, Release);
        // A key's own code may read again from inside `read`, and that must not end this visit.
        let after = if before & 1 == 0 { before + 2 } else { before };
        let _visit = Visit { count, after };
        // Pairs with the heavy fence in `Retired`: either that thread sees this count, or the load
        // below sees the new pointer.
        self.barrier.light();
        // Acquire pairs with the swap in `replace`, so the value is seen whole.
        let current = self.current.load(Acquire);
        // SAFETY: by the fences above, a value loaded here is not freed until `_visit` is dropped.
        read(unsafe { current.as_ref() })
    }

    #[cold]
    fn register_thread(&self) -> &CachePadded<AtomicU64> {
        self.visits.get_or_default()
    }

    /// Publishes `value` without waiting. Dropping the result waits for the old value's readers.
    pub(crate) fn replace(&self, value: Arc<T>) -> Retired<'_, T> {
        // Release pairs with the load in `read`; Acquire with the Release of the last swap.
        let old = self.current.swap(Arc::into_raw(value).cast_mut(), AcqRel);
        Retired { from: self, old }
    }

    fn wait_for_readers(&self) {
        for count in self.visits.iter() {
            // Both Acquires pair with the reader's Release stores.
            let seen = count.load(Acquire);
            let mut attempts = 0;
            while seen & 1 == 1 && count.load(Acquire) == seen {
                pause(&mut attempts);
            }
        }
    }
}

impl<T> Drop for Published<T> {
    fn drop(&mut self) {
        let current = self.current.load(Relaxed);
        if !current.is_null() {
            // SAFETY: it came from `Arc::into_raw`, and `&mut self` shows that no reader is left.
            drop(unsafe { Arc::from_raw(current) });
        }
    }
}

/// A replaced value that readers may still be using.
pub(crate) struct Retired<'a, T> {
    from: &'a Published<T>,
    old: *const T,
}

impl<T> Drop for Retired<'_, T> {
    fn drop(&mut self) {
        // Pairs with the light fence in `read`. Without it nothing proves that the readers are
        // gone, so the value is leaked.
        if !self.old.is_null() && self.from.barrier.heavy() {
            self.from.wait_for_readers();
            // SAFETY: the swap gave this value the pointer, which came from `Arc::into_raw`, and
            // every read that could have loaded it has ended.
            drop(unsafe { Arc::from_raw(self.old) });
        }
    }
}
