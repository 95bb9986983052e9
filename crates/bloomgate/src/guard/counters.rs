//! Per-thread counts, and the choice of which "absent" answers to audit.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam_utils::CachePadded;
use thread_local::ThreadLocal;
use xxhash_rust::xxh3::xxh3_64;

/// Something that a guard counts.
#[derive(Clone, Copy)]
pub(super) enum Event {
    Skipped,
    Audited,
    Bypassed,
    Passed,
    TruePositive,
    FalsePositive,
    Unknown,
    Write,
    RefusedWrite,
    LateWrite,
}

const EVENTS: usize = Event::LateWrite as usize + 1;

/// One thread's counts. Only that thread writes them, so it needs no locked instruction.
#[derive(Default)]
pub(super) struct Tally {
    /// The count of skipped reads at which the next audit is due.
    audit_at: AtomicU64,
    counts: [AtomicU64; EVENTS],
}

impl Tally {
    #[inline]
    fn get(&self, event: Event) -> u64 {
        self.counts[event as usize].load(Relaxed)
    }

    #[inline]
    pub(super) fn bump(&self, event: Event) {
        self.counts[event as usize].store(self.get(event) + 1, Relaxed);
    }
}

pub(super) struct Counters {
    tallies: ThreadLocal<CachePadded<Tally>>,
    audit_one_in: u64,
}

impl Counters {
    pub(super) fn new(audit_one_in: u32) -> Self {
        Self {
            tallies: ThreadLocal::new(),
            audit_one_in: audit_one_in.into(),
        }
    }

    #[inline]
    pub(super) fn count(&self, event: Event) {
        self.tally().bump(event);
    }

    /// Counts an "absent" answer as skipped and returns true, unless it is due for an audit.
    #[inline(always)]
    pub(super) fn skip(&self, tally: &Tally) -> bool {
        if tally.get(Event::Skipped) == tally.audit_at.load(Relaxed) {
            self.begin_audit(tally);
            return false;
        }
        tally.bump(Event::Skipped);
        true
    }

    pub(super) fn total(&self, event: Event) -> u64 {
        self.tallies.iter().map(|tally| tally.get(event)).sum()
    }

    /// This thread's tally. It must not be kept across an `await`.
    #[inline(always)]
    pub(super) fn tally(&self) -> &Tally {
        match self.tallies.get() {
            Some(tally) => tally,
            None => self.register_thread(),
        }
    }

    #[cold]
    fn register_thread(&self) -> &Tally {
        let tally = self.tallies.get_or_default();
        self.schedule_audit(tally);
        tally
    }

    #[cold]
    fn begin_audit(&self, tally: &Tally) {
        tally.bump(Event::Audited);
        self.schedule_audit(tally);
    }

    /// The gap varies, so that a cycle of requests cannot hide a key between audits.
    fn schedule_audit(&self, tally: &Tally) {
        let due = self.audit_one_in.checked_sub(1).map_or(u64::MAX, |mean| {
            let spread = self.audit_one_in / 2;
            let draw = xxh3_64(&tally.get(Event::Audited).to_le_bytes());
            tally.get(Event::Skipped) + mean - spread + draw % (2 * spread + 1)
        });
        tally.audit_at.store(due, Relaxed);
    }
}
