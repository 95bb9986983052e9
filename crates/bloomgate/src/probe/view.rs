//! Chooses the probe for a table, and runs each call on it.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use super::classic::MIN_SIFT_KEYS;
use super::jobs::{Batch, One, Prefetch, Query, Step};
use super::{Access, Blocked, CACHED_BYTES, Classic, Job};
use crate::plan::{Geometry, Shape};
use crate::simd::{Native, Portable, Simd};
use crate::sync::AtomicU64;
use crate::words::{LINE_WORDS, Word, Words};
use crate::{Backend, Error, Plan};

/// Batches up to this long are probed as single keys. The calls into a batch loop cost more.
const SHORT_KEYS: usize = 16;

/// How one table's words are probed.
#[derive(Clone, Copy)]
pub(crate) struct Kernel {
    route: Route,
    shape: Shape,
    simd: Option<Native>,
    multiplier: u64,
}

/// Single-key calls inline the shapes of the common rates behind one test, and call the rest.
#[derive(Clone, Copy)]
enum Route {
    TwoBy16(Native),
    FourBy32(Native),
    Other,
}

/// Words together with the kernel that probes them.
pub(crate) struct View<'a, W> {
    words: &'a [W],
    kernel: &'a Kernel,
}

/// Owned words with their kernel, checked against each other once.
pub(crate) struct Probed {
    words: Words,
    kernel: Kernel,
}

impl Probed {
    pub(crate) fn new(kernel: Kernel, words: Words) -> Self {
        kernel.view(&words);
        Self { words, kernel }
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> View<'_, AtomicU64> {
        View {
            words: &self.words,
            kernel: &self.kernel,
        }
    }

    pub(crate) fn words(&self) -> &[AtomicU64] {
        &self.words
    }

    pub(crate) fn kernel(&self) -> Kernel {
        self.kernel
    }

    pub(crate) fn set_backend(&mut self, backend: Backend) -> Result<(), Error> {
        self.kernel.set_backend(backend)
    }
}

impl Kernel {
    pub(crate) fn new(plan: &Plan) -> Self {
        Self::with_simd(plan.shape(), plan.multiplier(), Native::detect())
    }

    fn with_simd(shape: Shape, multiplier: u64, simd: Option<Native>) -> Self {
        let route = match (shape, simd) {
            (Shape::Blocked(Geometry::TwoBy16), Some(simd)) => Route::TwoBy16(simd),
            (Shape::Blocked(Geometry::FourBy32), Some(simd)) => Route::FourBy32(simd),
            _ => Route::Other,
        };
        Self {
            route,
            shape,
            simd,
            multiplier,
        }
    }

    pub(crate) fn backend(&self) -> Backend {
        self.simd.map_or(Backend::Portable, |_| Native::BACKEND)
    }

    pub(crate) fn set_backend(&mut self, backend: Backend) -> Result<(), Error> {
        *self = Self::with_simd(self.shape, self.multiplier, backend.native()?);
        Ok(())
    }

    /// Panics unless `words` has a length that the kernel's plan could have.
    #[inline(always)]
    pub(crate) fn view<'a, W: Word>(&'a self, words: &'a [W]) -> View<'a, W> {
        let whole_lines = words.len().is_multiple_of(LINE_WORDS);
        assert!(!words.is_empty() && (whole_lines || matches!(self.shape, Shape::Classic { .. })));
        View {
            words,
            kernel: self,
        }
    }
}

impl<'a, W: Word> View<'a, W> {
    #[inline(always)]
    pub(crate) fn contains(self, hash: u64) -> bool {
        self.run_inline(One(hash, PhantomData::<Query>))
    }

    #[inline(always)]
    pub(crate) fn prefetch(self, hash: u64) {
        self.run_inline(Prefetch(hash));
    }

    /// Passes `report` each key's index and whether it may be present, in order.
    #[inline]
    pub(crate) fn contains_each<Q>(
        self,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        report: impl FnMut(usize, bool),
    ) {
        match self.kernel.shape {
            Shape::Classic { probes } if keys.len() >= MIN_SIFT_KEYS && !self.is_cached() => {
                let classic = Classic::new(self.words, self.kernel.multiplier, probes, true);
                classic.sift(keys, hash, report);
            }
            _ => self.run_batch::<Q, Query>(keys, hash, report),
        }
    }

    #[inline(always)]
    fn is_cached(self) -> bool {
        size_of_val(self.words) <= CACHED_BYTES
    }

    #[inline(always)]
    fn run_batch<Q, S: Step<'a, W>>(
        self,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        mut report: impl FnMut(usize, bool),
    ) {
        let cached = self.is_cached();
        let inlined = !matches!(self.kernel.route, Route::Other);
        if keys.len() <= if inlined { SHORT_KEYS } else { SHORT_KEYS / 4 } {
            let mut hashes = [0; SHORT_KEYS];
            for (slot, key) in hashes.iter_mut().zip(keys) {
                *slot = hash(key);
                if !cached {
                    self.prefetch(*slot);
                }
            }
            for (index, &hash) in hashes[..keys.len()].iter().enumerate() {
                report(index, self.run_inline(One(hash, PhantomData::<S>)));
            }
            return;
        }
        Self::run(
            self.kernel,
            self.words,
            Batch {
                keys,
                hash,
                report,
                cached,
                step: PhantomData::<S>,
            },
        );
    }

    #[inline(always)]
    fn run_inline<J: Job<'a, W>>(self, job: J) -> J::Output {
        match self.kernel.route {
            Route::TwoBy16(simd) => job.run(self.blocked::<_, 2, 16>(simd)),
            Route::FourBy32(simd) => job.run(self.blocked::<_, 4, 32>(simd)),
            Route::Other => {
                unlikely();
                Self::run(self.kernel, self.words, job)
            }
        }
    }

    /// Takes a view in pieces, which travel in registers. Each arm is a call of its own, so that
    /// none pays for saving the registers of another.
    #[inline(never)]
    fn run<J: Job<'a, W>>(kernel: &'a Kernel, words: &'a [W], job: J) -> J::Output {
        match (kernel.shape, kernel.simd) {
            (Shape::Blocked(shape), Some(simd)) => {
                Self::run_blocked(kernel, words, job, shape, simd)
            }
            (Shape::Blocked(shape), None) => Self::run_blocked(kernel, words, job, shape, Portable),
            (Shape::Classic { probes }, _) => Self::run_classic(kernel, words, job, probes),
        }
    }

    #[inline(never)]
    fn run_classic<J: Job<'a, W>>(
        kernel: &Kernel,
        words: &'a [W],
        job: J,
        probes: u32,
    ) -> J::Output {
        job.run(Classic::new(
            words,
            kernel.multiplier,
            probes,
            J::PREFETCHES,
        ))
    }

    #[inline(never)]
    fn run_blocked<J: Job<'a, W>>(
        kernel: &'a Kernel,
        words: &'a [W],
        job: J,
        geometry: Geometry,
        simd: impl Simd,
    ) -> J::Output {
        let view = Self { words, kernel };
        match geometry {
            Geometry::TwoBy32 => job.run(view.blocked::<_, 2, 32>(simd)),
            Geometry::TwoBy16 => job.run(view.blocked::<_, 2, 16>(simd)),
            Geometry::FourBy32 => job.run(view.blocked::<_, 4, 32>(simd)),
            Geometry::FourBy16 => job.run(view.blocked::<_, 4, 16>(simd)),
            Geometry::EightBy32 => job.run(view.blocked::<_, 8, 32>(simd)),
        }
    }

    #[inline(always)]
    fn blocked<S: Simd, const WORDS: usize, const LANE: u32>(
        &self,
        simd: S,
    ) -> Blocked<'a, W, S, WORDS, LANE> {
        // SAFETY: only a blocked kernel gets here, so `Kernel::view` checked for whole lines. The
        // jobs give a probe only the places that it made.
        unsafe { Blocked::new(self.words, self.kernel.multiplier, simd) }
    }
}

impl<W> Copy for View<'_, W> {}

impl<W> Clone for View<'_, W> {
    fn clone(&self) -> Self {
        *self
    }
}

/// Keeps the spills around a call out of the inlined routes.
#[cold]
#[inline]
fn unlikely() {}

impl View<'_, AtomicU64> {
    /// Returns whether the key is certainly new.
    #[inline(always)]
    pub(crate) fn insert<A: Access>(self, hash: u64) -> bool {
        self.run_inline(One(hash, PhantomData::<A>))
    }

    /// Passes `report` each key's index and whether it is certainly new, in order.
    #[inline]
    pub(crate) fn insert_each<A: Access, Q>(
        self,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        report: impl FnMut(usize, bool),
    ) {
        self.run_batch::<Q, A>(keys, hash, report);
    }
}
