//! What can be done with a probe, each written once for every layout and backend.

use std::marker::PhantomData;

use super::{Access, Job, Probe};
use crate::batch::pipeline;
use crate::sync::AtomicU64;
use crate::words::Word;

/// A query or an insert of one placed key.
pub(super) trait Step<'a, W: Word + 'a> {
    fn take<P: Probe<'a, W>>(probe: P, place: P::Place) -> bool;
}

pub(super) struct Query;

impl<'a, W: Word + 'a> Step<'a, W> for Query {
    #[inline(always)]
    fn take<P: Probe<'a, W>>(probe: P, place: P::Place) -> bool {
        probe.contains(place)
    }
}

impl<'a, A: Access> Step<'a, AtomicU64> for A {
    #[inline(always)]
    fn take<P: Probe<'a, AtomicU64>>(probe: P, place: P::Place) -> bool {
        A::insert(probe, place)
    }
}

pub(super) struct One<S>(pub(super) u64, pub(super) PhantomData<S>);

impl<'a, W: Word + 'a, S: Step<'a, W>> Job<'a, W> for One<S> {
    type Output = bool;

    #[inline(always)]
    fn run(self, probe: impl Probe<'a, W>) -> bool {
        S::take(probe, probe.place(self.0))
    }
}

pub(super) struct Prefetch(pub(super) u64);

impl<'a, W: Word + 'a> Job<'a, W> for Prefetch {
    type Output = ();

    #[inline(always)]
    fn run(self, probe: impl Probe<'a, W>) {
        probe.prefetch(probe.place(self.0));
    }
}

pub(super) struct Batch<'k, Q, H, R, S> {
    pub(super) keys: &'k [Q],
    pub(super) hash: H,
    pub(super) report: R,
    pub(super) cached: bool,
    pub(super) step: PhantomData<S>,
}

impl<'a, W, Q, H, R, S> Job<'a, W> for Batch<'_, Q, H, R, S>
where
    W: Word + 'a,
    H: Fn(&Q) -> u64,
    R: FnMut(usize, bool),
    S: Step<'a, W>,
{
    type Output = ();

    const PREFETCHES: bool = true;

    #[inline(always)]
    fn run(self, probe: impl Probe<'a, W>) {
        probe.accelerate(
            #[inline(always)]
            move || {
                let Self {
                    keys,
                    hash,
                    mut report,
                    cached,
                    ..
                } = self;
                if cached {
                    for (index, key) in keys.iter().enumerate() {
                        report(index, S::take(probe, probe.place(hash(key))));
                    }
                    return;
                }
                pipeline(
                    keys,
                    #[inline(always)]
                    |key| {
                        let hash = hash(key);
                        probe.prefetch(probe.place(hash));
                        hash
                    },
                    #[inline(always)]
                    |index, hash| report(index, S::take(probe, probe.place(hash))),
                );
            },
        );
    }
}
