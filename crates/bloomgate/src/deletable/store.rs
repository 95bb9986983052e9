//! The deletable filter's calls on hashes.

use std::fmt;

use super::buckets::Buckets;
use super::sizing::{Lanes, Sizing};
use crate::batch::pipeline;
use crate::builder::Settings;
use crate::raw::{Build, Persist, Store};
use crate::simd::{Native, Portable, Simd};
use crate::snapshot::{Loaded, Parts};
use crate::words::Words;
use crate::{Backend, Error, Kind, Stats};

/// The store of a [`DeletableFilter`](crate::DeletableFilter).
pub struct Deletable {
    words: Words,
    multiplier: u64,
    simd: Option<Native>,
    sizing: Sizing,
}

/// Evaluates `$work` with `$buckets` bound to the store's table at its fingerprint width. Only the
/// width of the common rates is inlined.
macro_rules! with_buckets {
    ($store:expr, |$buckets:ident| $work:expr) => {
        match ($store.sizing.lanes, $store.simd) {
            (Lanes::Four, Some(simd)) => {
                let $buckets = Buckets::<_, 16>::new(&$store.words, $store.multiplier, simd);
                $work
            }
            (lanes, _) => outlined(|| with_buckets!(
                $store, lanes, $buckets, $work, One 64, Two 32, Three 21, Four 16, Five 12, Six 10
            )),
        }
    };
    ($store:expr, $found:expr, $buckets:ident, $work:expr, $($lanes:ident $bits:literal),*) => {
        match $found {$(
            Lanes::$lanes => {
                let $buckets = Buckets::<_, $bits>::new(&$store.words, $store.multiplier, Portable);
                $work
            }
        )*}
    };
}

#[inline(never)]
fn outlined<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// What a batch does with each key.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Contains,
    Insert,
    Remove,
}

impl Deletable {
    fn new(sizing: Sizing, words: Words) -> Self {
        Self {
            words,
            multiplier: sizing.multiplier(),
            simd: Native::detect(),
            sizing,
        }
    }

    /// Adds one more copy of the key, and returns whether there was room for it.
    #[inline(always)]
    #[must_use = "a key that did not fit is not in the filter"]
    pub fn try_insert_hash(&self, hash: u64) -> bool {
        with_buckets!(self, |buckets| buckets.insert(buckets.place(hash)))
    }

    /// Removes one copy of the key, and returns whether there was one. Removing a key that is not
    /// stored can erase another.
    #[inline(always)]
    pub fn remove_hash(&self, hash: u64) -> bool {
        with_buckets!(self, |buckets| buckets.remove(buckets.place(hash)))
    }

    #[cfg(all(test, loom))]
    pub(crate) fn fingerprint(&self, hash: u64) -> u64 {
        with_buckets!(self, |buckets| buckets.place(hash).fingerprint)
    }

    pub(super) fn backend(&self) -> Backend {
        self.simd.map_or(Backend::Portable, |_| Native::BACKEND)
    }

    pub(super) fn fingerprint_bits(&self) -> u32 {
        self.sizing.lanes.bits()
    }

    /// Passes `report` each key's index and the step's result, in order.
    #[inline(always)]
    pub(super) fn each<Q>(
        &self,
        step: Step,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        mut report: impl FnMut(usize, bool),
    ) {
        with_buckets!(self, |buckets| buckets.accelerate(
            #[inline(always)]
            || pipeline(
                keys,
                #[inline(always)]
                |key| {
                    let place = buckets.place(hash(key));
                    buckets.prefetch(place);
                    place
                },
                #[inline(always)]
                |index, place| {
                    let result = match step {
                        Step::Contains => buckets.contains(place),
                        Step::Insert => buckets.insert(place),
                        Step::Remove => buckets.remove(place),
                    };
                    report(index, result);
                },
            )
        ))
    }
}

impl Store for Deletable {
    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        with_buckets!(self, |buckets| buckets.contains(buckets.place(hash)))
    }

    #[inline]
    fn contains_hashes<Q>(&self, keys: &[Q], hash: impl Fn(&Q) -> u64, answers: &mut [bool]) {
        self.each(Step::Contains, keys, hash, |at, maybe| answers[at] = maybe);
    }

    fn stats(&self) -> Stats {
        let free_slots = with_buckets!(self, |buckets| buckets.accelerate(|| buckets.free_slots()));
        self.sizing.stats(free_slots)
    }
}

impl Build for Deletable {
    type Options = ();

    fn build(settings: &Settings, (): ()) -> Result<Self, Error> {
        let sizing = Sizing::new(settings)?;
        let simd = settings.backend.unwrap_or_else(Backend::best).native()?;
        let words = Words::zeroed(sizing.words())?;
        Ok(Self {
            simd,
            ..Self::new(sizing, words)
        })
    }
}

impl Persist for Deletable {
    const KIND: Kind = Kind::Deletable;

    fn with_parts<R>(&self, write: impl FnOnce(Parts<'_>) -> R) -> R {
        let mut parts = Parts::default();
        parts.fields.extend(self.sizing.to_fields());
        parts.sections.push(&self.words);
        write(parts)
    }

    fn from_parts(loaded: &mut Loaded) -> Result<Self, Error> {
        let (sizing, words) = (Sizing::from_fields(loaded.fields()?)?, loaded.section()?);
        Error::unless_equal("size in words", sizing.words(), words.len() as u64)?;
        Ok(Self::new(sizing, words))
    }
}

impl fmt::Debug for Deletable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Deletable").field(&self.sizing).finish()
    }
}
