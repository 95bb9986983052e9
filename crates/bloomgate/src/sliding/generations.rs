//! The lock-free protocol of a window: tables that are cleared and reused in turn, and an epoch by
//! which readers and writers notice. It knows nothing of time. `docs/consistency.md` has the proof.
#![allow(unsafe_code)]

use std::slice;
use std::sync::Arc;

use crate::batch::pipeline;
use crate::probe::{Kernel, View};
use crate::raw::{Insert, Table};
use crate::sync::Ordering::{Acquire, Relaxed, Release, SeqCst};
use crate::sync::{AtomicPtr, AtomicU64, fence, fence_after_rmw};
use crate::{Error, layers};

/// Keys of a batch that share one check of the epoch, and that a rotation makes it ask again.
const CHECKED_TOGETHER: usize = 8192;

/// A handle: its clones share the tables. What never changes is kept out of the `Arc`, so that a
/// caller's loop can hold it in registers.
#[derive(Clone)]
pub(super) struct Generations {
    shared: Arc<Shared>,
    /// How either of two overlapping tables is probed, and its length. `None` for a ring.
    overlap: Option<(Kernel, usize)>,
}

struct Shared {
    /// Goes up twice per rotation, and is odd while the oldest table is being cleared. Tables are
    /// reused, so `current` repeats and cannot itself show that a rotation has passed.
    epoch: AtomicU64,
    /// The words of the one of two overlapping tables that queries read. Null for a ring.
    current: AtomicPtr<AtomicU64>,
    tables: Vec<Table>,
}

impl Generations {
    /// Two tables overlap, and more form a ring. `rotations` says which is the oldest.
    pub(super) fn new(tables: Vec<Table>, rotations: u64) -> Result<Self, Error> {
        let first = &tables[0];
        tables
            .iter()
            .try_for_each(|table| first.plan().check_same_bits(table.plan()))?;
        let overlap = (tables.len() == 2).then(|| (first.kernel(), first.words().len()));
        let epoch = AtomicU64::new(2 * rotations);
        let shared = Arc::new(Shared {
            epoch,
            current: AtomicPtr::default(),
            tables,
        });
        let this = Self { shared, overlap };
        this.publish_current(2 * rotations);
        Ok(this)
    }

    pub(super) fn tables(&self) -> &[Table] {
        &self.shared.tables
    }

    pub(super) fn rotations(&self) -> u64 {
        self.shared.epoch.load(Relaxed) / 2
    }

    /// The tables that a query reads now.
    pub(super) fn queried(&self) -> &[Table] {
        match self.shared.tables.as_array() {
            Some(pair) => {
                slice::from_ref(current_and_next(pair, self.shared.epoch.load(Relaxed)).0)
            }
            None => &self.shared.tables,
        }
    }

    /// Empties the oldest table and makes it the newest. The caller runs one rotation at a time.
    pub(super) fn rotate(&self) {
        let epoch = self.shared.epoch.load(Relaxed);
        self.publish_current(epoch + 1);
        // Release pairs with the Acquire in `enter`: a query that sees this epoch sees the pointer.
        self.shared.epoch.store(epoch + 1, Release);
        // Pairs with the fences in `epoch_after_reads` and `insert_once`: a call that saw a cleared
        // word sees the new epoch. One that saw none has the table's answer from before the clear.
        fence(Release);
        self.newest(epoch + 2).clear();
        // Release pairs with the Acquire in `enter`: an insert that sees this epoch finds the table
        // empty, so it trusts no stale bit and the clear cannot undo its own.
        self.shared.epoch.store(epoch + 2, Release);
        // Pairs with the fence in `insert_once`: either that insert sees this epoch and writes
        // again, or it took effect before this point, from which the caller counts the next period.
        fence(SeqCst);
    }

    #[inline(always)]
    pub(super) fn contains(&self, hash: u64) -> bool {
        self.contains_once(hash)
            .unwrap_or_else(|| self.contains_again(hash))
    }

    /// Wait-free: a query that is overtaken twice answers "maybe".
    #[cold]
    fn contains_again(&self, hash: u64) -> bool {
        self.contains_once(hash).unwrap_or(true)
    }

    #[inline(always)]
    fn contains_once(&self, hash: u64) -> Option<bool> {
        let epoch = self.enter();
        let found = match self.current() {
            Some(current) => current.contains(hash),
            None => self.any_slice_contains(hash, None),
        };
        self.read_during(epoch).then_some(found)
    }

    #[inline]
    pub(super) fn contains_each<Q>(
        &self,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        answers: &mut [bool],
    ) {
        for (keys, answers) in keys
            .chunks(CHECKED_TOGETHER)
            .zip(answers.chunks_mut(CHECKED_TOGETHER))
        {
            let epoch = self.enter();
            match self.current() {
                Some(current) => {
                    let answers = &mut *answers;
                    current.contains_each(keys, &hash, move |at, maybe| answers[at] = maybe);
                }
                None => self.any_slice_contains_each(keys, &hash, answers),
            }
            if !self.read_during(epoch) {
                for (key, answer) in keys.iter().zip(answers) {
                    *answer = self.contains_again(hash(key));
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn insert(&self, hash: u64) -> bool {
        let (new, settled) = self.insert_once(hash);
        if !settled {
            self.insert_again(hash);
        }
        new
    }

    /// A writer that stalled across a rotation may have written into a table that was then cleared.
    #[cold]
    fn insert_again(&self, hash: u64) {
        while !self.insert_once(hash).1 {}
    }

    /// Whether the key is certainly new, and whether one epoch covered the whole insert.
    #[inline(always)]
    fn insert_once(&self, hash: u64) -> (bool, bool) {
        let epoch = self.enter();
        let won = match self.shared.tables.as_array() {
            Some(pair) => {
                let (current, next) = current_and_next(pair, epoch);
                // A racer beyond the rotation is judged on next. If it won there, this insert has
                // read its bits, and so sees its epoch below.
                next.insert_hash(hash);
                current.insert_hash(hash)
            }
            None => self.insert_into_newest(hash, epoch),
        };
        // Pairs with both fences in `rotate`, and with this fence in a racing insert: of two that
        // win in different slices, at least one finds the key in the other's.
        fence_after_rmw();
        let now = self.shared.epoch.load(Relaxed);
        let new = match self.shared.tables.len() {
            2 => won & (now.div_ceil(2) == epoch.div_ceil(2)),
            _ => won && self.absent_from_other_slices(hash, epoch),
        };
        (new, now == epoch)
    }

    /// A scan that two rotations overtake can miss both an expiring copy and its renewal.
    #[inline(never)]
    fn absent_from_other_slices(&self, hash: u64, epoch: u64) -> bool {
        !self.any_slice_contains(hash, Some(epoch)) && self.epoch_after_reads() - epoch <= 2
    }

    #[inline(never)]
    fn insert_into_newest(&self, hash: u64, epoch: u64) -> bool {
        self.newest(epoch).insert_hash(hash)
    }

    #[inline]
    pub(super) fn insert_each<Q>(
        &self,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        mut report: impl FnMut(usize, bool),
    ) {
        let start = |key: &Q| {
            let hash = hash(key);
            self.shared
                .tables
                .iter()
                .for_each(|table| table.view().prefetch(hash));
            hash
        };
        pipeline(keys, start, |index, hash| report(index, self.insert(hash)));
    }

    /// Reads every slice but the one that was newest in epoch `except`.
    #[inline(never)]
    fn any_slice_contains(&self, hash: u64, except: Option<u64>) -> bool {
        let except = except.map_or(std::ptr::null(), |epoch| self.newest(epoch));
        let slices = self
            .shared
            .tables
            .iter()
            .filter(|&slice| !std::ptr::eq(slice, except));
        layers::contains(slices.map(Table::view), hash)
    }

    fn any_slice_contains_each<Q>(
        &self,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        answers: &mut [bool],
    ) {
        layers::in_chunks(keys, hash, |positions, hashes| {
            let slices = self.shared.tables.iter().map(Table::view);
            layers::contains_each(slices, hashes, &mut answers[positions]);
        });
    }

    #[inline(always)]
    fn enter(&self) -> u64 {
        // Acquire pairs with the two stores in `rotate`.
        self.shared.epoch.load(Acquire)
    }

    /// Whether every word read since [`enter`](Self::enter) returned `epoch` was read in it.
    #[inline(always)]
    fn read_during(&self, epoch: u64) -> bool {
        self.epoch_after_reads() == epoch
    }

    #[inline(always)]
    fn epoch_after_reads(&self) -> u64 {
        // Pairs with the Release fence in `rotate`: either no word came from the clear, or the
        // load below sees the epoch that announced it.
        fence(Acquire);
        self.shared.epoch.load(Relaxed)
    }

    fn newest(&self, epoch: u64) -> &Table {
        &self.shared.tables[(epoch / 2 % self.shared.tables.len() as u64) as usize]
    }

    #[inline(always)]
    fn current(&self) -> Option<View<'_, AtomicU64>> {
        let (kernel, len) = self.overlap.as_ref()?;
        // Acquire pairs with `publish_current`: a query can load the pointer of a later epoch than
        // it entered, and must then see the inserts that made that table fit to read.
        let current = self.shared.current.load(Acquire);
        // SAFETY: with two tables the pointer is always to the words of one, and `new` checked that
        // both have this length. They live as long as `shared`, and are only ever shared.
        Some(kernel.view(unsafe { slice::from_raw_parts(current, *len) }))
    }

    fn publish_current(&self, epoch: u64) {
        if let Some(pair) = self.shared.tables.as_array() {
            let (current, _) = current_and_next(pair, epoch);
            // Release pairs with the Acquire in `current`.
            self.shared
                .current
                .store(current.words().as_ptr().cast_mut(), Release);
        }
    }
}

/// They trade places as a rotation begins, so the table being cleared is always next.
#[inline(always)]
fn current_and_next(pair: &[Table; 2], epoch: u64) -> (&Table, &Table) {
    let next = (epoch.div_ceil(2) % 2) as usize;
    (&pair[next ^ 1], &pair[next])
}
