//! One filter's time under a guard, from the start of its rebuild until it is replaced.

use std::borrow::Borrow;
use std::time::Instant;

use super::pins::Pins;
use super::stores::{Guardable, Loss};
use crate::guard::{Answer, FilterStatus};
use crate::layers::CHUNK;
use crate::sync::AtomicBool;
use crate::sync::Ordering::Relaxed;
use crate::{KeyKind, Keyed};

pub(super) struct Generation<K: ?Sized, S> {
    pub(super) filter: Keyed<K, S>,
    /// Tells it from the guard's other generations.
    pub(super) number: u64,
    trusted: AtomicBool,
    /// In a sliding filter, the keys of unsettled writes, which may commit after their mark has
    /// expired. In a deletable one, the keys that did not fit.
    pins: Pins,
}

impl<K: KeyKind + ?Sized, S: Guardable> Generation<K, S> {
    pub(super) fn new(filter: Keyed<K, S>, number: u64) -> Self {
        Self {
            filter,
            number,
            trusted: AtomicBool::new(true),
            pins: match S::LOSS {
                Loss::Never => Pins::default(),
                Loss::Expires | Loss::Displaced => Pins::allocate(),
            },
        }
    }

    #[inline(always)]
    pub(super) fn probe(&self, key: &K::Key) -> Answer {
        if !self.is_trusted() {
            return Answer::Unknown;
        }
        let hash = self.hash(key);
        Answer::of(self.is_pinned(hash) || self.filter.store.contains_hash(hash))
    }

    /// [`probe`](Self::probe) for at most [`CHUNK`] keys.
    pub(super) fn probe_chunk<Q: Borrow<K::Key>>(&self, keys: &[Q], answers: &mut [Answer]) {
        if !self.is_trusted() {
            return answers.fill(Answer::Unknown);
        }
        let (mut pinned, mut found) = ([false; CHUNK], [false; CHUNK]);
        if S::LOSS != Loss::Never {
            for (pinned, key) in pinned.iter_mut().zip(keys) {
                *pinned = self.is_pinned(self.hash(key.borrow()));
            }
        }
        self.filter.contains_batch(keys, &mut found[..keys.len()]);
        for (answer, (pinned, found)) in answers.iter_mut().zip(pinned.iter().zip(&found)) {
            *answer = Answer::of(pinned | found);
        }
    }

    /// Adds the key of a row that exists.
    #[inline]
    pub(super) fn add(&self, key: &K::Key) {
        let hash = self.hash(key);
        if !self.filter.store.mark(hash) {
            self.pins.pin(hash);
        }
    }

    pub(super) fn add_batch<Q: Borrow<K::Key>>(&self, keys: &[Q]) {
        for at in S::mark_batch(&self.filter, keys) {
            self.pins.pin(self.hash(keys[at].borrow()));
        }
    }

    /// Adds the key of a write that may commit at any time until [`end_write`](Self::end_write).
    pub(super) fn begin_write(&self, key: &K::Key) {
        if S::LOSS == Loss::Expires {
            self.pins.pin(self.hash(key));
        }
        self.add(key);
    }

    pub(super) fn end_write(&self, key: &K::Key) {
        if S::LOSS == Loss::Expires {
            // The window now starts after the commit, however late that was.
            self.add(key);
            self.pins.unpin(self.hash(key));
        }
    }

    /// Takes back one copy of a key. Returns false if the filter had none.
    pub(super) fn remove(&self, key: &K::Key) -> bool {
        let hash = self.hash(key);
        // A pinned key may have no copy, and would take another key's.
        self.is_pinned(hash) || self.filter.store.unmark(hash)
    }

    pub(super) fn distrust(&self) {
        self.trusted.store(false, Relaxed);
    }

    /// Whether a snapshot of the filter alone would hold every row.
    pub(super) fn is_complete(&self) -> bool {
        self.is_trusted() && !self.has_displaced_keys()
    }

    pub(super) fn status(&self, since: Instant) -> FilterStatus {
        let mut status = FilterStatus::of(&self.filter, self.is_trusted(), since);
        status.bytes += self.pins.bytes();
        status.overfull |= self.has_displaced_keys();
        status
    }

    fn has_displaced_keys(&self) -> bool {
        S::LOSS == Loss::Displaced && self.pins.any()
    }

    #[inline(always)]
    fn is_trusted(&self) -> bool {
        self.trusted.load(Relaxed)
    }

    #[inline(always)]
    fn is_pinned(&self, hash: u64) -> bool {
        S::LOSS != Loss::Never && self.pins.holds(hash)
    }

    #[inline(always)]
    fn hash(&self, key: &K::Key) -> u64 {
        K::hash(key, self.filter.seed())
    }
}
