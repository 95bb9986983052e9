//! The tickets of writes that nobody waits for any more.

use std::collections::VecDeque;
use std::time::Instant;

use crate::sync::{Mutex, lock};

/// Oldest first.
pub(super) struct InDoubt<T>(Mutex<VecDeque<(Instant, T)>>);

impl<T> InDoubt<T> {
    pub(super) fn new() -> Self {
        Self(Mutex::new(VecDeque::new()))
    }

    pub(super) fn len(&self) -> usize {
        lock(&self.0).len()
    }

    pub(super) fn push(&self, ticket: T) {
        // The clock is read under the lock, which keeps the queue sorted.
        lock(&self.0).push_back((Instant::now(), ticket));
    }

    pub(super) fn take_before(&self, instant: Instant) -> Vec<T> {
        let mut queue = lock(&self.0);
        let older = queue.partition_point(|(failed, _)| *failed < instant);
        queue.drain(..older).map(|(_, ticket)| ticket).collect()
    }
}
