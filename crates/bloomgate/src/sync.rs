//! The one place that chooses between the standard library and loom.

#[cfg(not(loom))]
pub(crate) use std::{
    sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering, fence},
    sync::{Mutex, MutexGuard},
    thread_local,
};

#[cfg(loom)]
pub(crate) use loom::{
    sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering, fence},
    sync::{Mutex, MutexGuard},
    thread_local,
};

/// Locks a mutex whose data stays valid when a holder panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Lets other threads run while a maintenance thread waits for them.
pub(crate) fn pause(attempts: &mut u32) {
    *attempts = attempts.saturating_add(1);
    #[cfg(loom)]
    loom::thread::yield_now();
    #[cfg(not(loom))]
    match *attempts {
        ..8 => std::hint::spin_loop(),
        _ => std::thread::sleep(std::time::Duration::from_micros(50)),
    }
}

/// Acts as `fence(SeqCst)` for a thread whose writes so far were all read-modify-writes.
///
/// On x86 each of those is a locked instruction and so a full barrier already, and a fence would
/// cost as much as one more.
#[inline(always)]
pub(crate) fn fence_after_rmw() {
    if cfg!(all(
        any(target_arch = "x86", target_arch = "x86_64"),
        not(loom),
        not(miri)
    )) {
        std::sync::atomic::compiler_fence(Ordering::SeqCst);
    } else {
        fence(Ordering::SeqCst);
    }
}
