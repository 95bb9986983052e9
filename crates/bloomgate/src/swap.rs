//! A value that can be replaced under readers who never wait.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::sync::Arc;

use crossbeam_epoch::{Atomic, Collector, Guard, LocalHandle, Owned};

use crate::sync::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sync::{AtomicBool, pause, thread_local};

// A private collector: pinning the global one would run other crates' destructors on a request
// thread, and their long pins would hold up a swap.
#[cfg(not(loom))]
static COLLECTOR: std::sync::LazyLock<Collector> = std::sync::LazyLock::new(Collector::new);
#[cfg(loom)]
loom::lazy_static! {
    static ref COLLECTOR: Collector = Collector::new();
}

thread_local! {
    static HANDLE: LocalHandle = COLLECTOR.register();
}

#[inline(always)]
fn pin() -> Guard {
    // The handle is gone only while its thread runs the destructors of other thread-locals.
    HANDLE
        .try_with(LocalHandle::pin)
        .unwrap_or_else(|_| COLLECTOR.register().pin())
}

pub(crate) struct Swap<T> {
    /// Never null.
    current: Atomic<T>,
    owns: PhantomData<T>,
}

impl<T: Send + Sync> Swap<T> {
    pub(crate) fn new(value: T) -> Self {
        Self {
            current: Atomic::new(value),
            owns: PhantomData,
        }
    }

    /// Lends `read` the current value. Keep it short, and run no user callback that may block in it:
    /// every [`replace`](Self::replace) in the process waits until it returns.
    #[inline(always)]
    pub(crate) fn read<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        let guard = pin();
        // Acquire pairs with the swap in `replace`, so the value is seen whole.
        let current = self.current.load(Acquire, &guard);
        // SAFETY: the pointer is never null, and `replace` frees nothing that a pin can reach.
        read(unsafe { current.deref() })
    }

    /// Whether `value`, lent by [`read`](Self::read), is still the current one.
    #[inline(always)]
    pub(crate) fn is_current(&self, value: &T) -> bool {
        // SAFETY: the pointer is only compared.
        let current = self
            .current
            .load(Relaxed, unsafe { crossbeam_epoch::unprotected() });
        std::ptr::eq(current.as_raw(), value)
    }

    /// Publishes `value`, waits until every [`read`](Self::read) of the old one has returned, and
    /// hands that back. So it is freed at once and by this thread, where a deferred destructor
    /// would run at some later time on whichever thread pinned next.
    ///
    /// Panics if called inside `read`, where it would wait for itself.
    pub(crate) fn replace(&self, value: T) -> T {
        let reading = HANDLE.try_with(LocalHandle::is_pinned).unwrap_or(false);
        assert!(
            !reading,
            "a filter cannot be replaced from inside one of its own calls"
        );
        let unreachable = Arc::new(AtomicBool::new(false));
        let old = {
            let guard = pin();
            // Release pairs with the load in `read`; Acquire with the Release of the last swap.
            let old = self
                .current
                .swap(Owned::new(value), AcqRel, &guard)
                .as_raw();
            let unreachable = Arc::clone(&unreachable);
            // Release pairs with the load below, and passes on that the readers are done.
            guard.defer(move || unreachable.store(true, Release));
            old
        };
        let mut attempts = 0;
        // Acquire pairs with the deferred store above.
        while !unreachable.load(Acquire) {
            pin().flush();
            pause(&mut attempts);
        }
        // SAFETY: the swap gave this thread the pointer, which came from an `Owned`, and the
        // deferred call ran only after every thread that could have loaded it had unpinned.
        *unsafe { Owned::from_raw(old.cast_mut()) }.into_box()
    }
}

impl<T> Drop for Swap<T> {
    fn drop(&mut self) {
        // SAFETY: `&mut self` shows that no reader is left, and the pointer is never null.
        drop(unsafe {
            self.current
                .load(Relaxed, crossbeam_epoch::unprotected())
                .into_owned()
        });
    }
}
