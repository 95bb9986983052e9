//! Handles whose filter can be replaced while they are in use.

mod rebuild;

use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

pub use rebuild::{Rebuild, RebuildableFilter, Writable};

use crate::raw::{Fixed, Persist, Sliding, Store};
use crate::swap::Swap;
use crate::sync::{AtomicBool, pause};
use crate::{Error, Key, KeyKind, Keyed, Provenance, Stats};

/// A read-only handle whose filter can be replaced by another of any size, layout or seed.
///
/// ```
/// use bloomgate::{Filter, ReloadableFilter};
///
/// let live = ReloadableFilter::new(Filter::<u64>::new(1_000, 0.01)?);
/// let nightly = Filter::<u64>::new(1_000_000, 0.001)?;
/// nightly.insert(&7);
/// live.replace(nightly);
/// assert!(live.contains(&7));
/// # Ok::<(), bloomgate::Error>(())
/// ```
///
/// It has no `insert`, which a replacement would discard. See [`RebuildableFilter`] for that.
///
/// ```compile_fail,E0599
/// # use bloomgate::{Filter, ReloadableFilter};
/// let live = ReloadableFilter::new(Filter::<u64>::new(1_000, 0.01)?);
/// live.insert(&7);
/// # Ok::<(), bloomgate::Error>(())
/// ```
pub type ReloadableFilter<K, S = Fixed> = Live<K, S, ReadOnly>;

/// Marks a [`ReloadableFilter`].
#[derive(Debug)]
pub enum ReadOnly {}

/// A filter behind an atomic pointer. Name it as [`ReloadableFilter`] or [`RebuildableFilter`].
///
/// Its callers never wait for a replacement. Each call pins the filter, which costs about one
/// locked instruction, so batches pay least.
pub struct Live<K: ?Sized, S, A> {
    state: Swap<State<K, S>>,
    rebuilding: AtomicBool,
    access: PhantomData<A>,
}

struct State<K: ?Sized, S> {
    serving: Arc<Keyed<K, S>>,
    /// A filter being rebuilt, which takes every insert too.
    next: Option<Arc<Keyed<K, S>>>,
}

impl<K: KeyKind + ?Sized, S: Store, A> Live<K, S, A> {
    /// A handle that serves `filter`.
    pub fn new(filter: Keyed<K, S>) -> Self {
        let state = Swap::new(State {
            serving: Arc::new(filter),
            next: None,
        });
        Self {
            state,
            rebuilding: AtomicBool::new(false),
            access: PhantomData,
        }
    }

    /// [`Keyed::contains`] on the filter that is serving.
    #[inline(always)]
    #[must_use]
    pub fn contains(&self, key: &K::Key) -> bool {
        self.state.read(|state| state.serving.contains(key))
    }

    /// [`Keyed::contains_batch`], with every answer from one filter.
    #[inline]
    #[track_caller]
    pub fn contains_batch(&self, keys: &[impl Borrow<K::Key>], answers: &mut [bool]) {
        self.state
            .read(|state| state.serving.contains_batch(keys, answers));
    }

    /// [`Keyed::stats`] of the filter that is serving.
    pub fn stats(&self) -> Stats {
        self.serving().stats()
    }

    /// The label and position of the filter that is serving.
    pub fn provenance(&self) -> Provenance {
        self.serving().provenance().clone()
    }

    /// For slow work, which must not stay pinned.
    fn serving(&self) -> Arc<Keyed<K, S>> {
        self.state.read(|state| Arc::clone(&state.serving))
    }

    /// Serves `filter` alone, and frees the old one on this thread.
    fn serve(&self, filter: Arc<Keyed<K, S>>) {
        free_here(
            self.state
                .replace(State {
                    serving: filter,
                    next: None,
                })
                .serving,
        );
    }
}

/// Waits out the slow work that shares `filter`, so that none of those threads is left to free it.
pub(crate) fn free_here<T>(mut filter: Arc<T>) {
    let mut attempts = 0;
    while let Err(shared) = Arc::try_unwrap(filter) {
        filter = shared;
        pause(&mut attempts);
    }
}

impl<K: Key + ?Sized, S: Persist, A> Live<K, S, A> {
    /// [`Keyed::save`] of the filter that is serving.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.serving().save(path)
    }
}

impl<K: KeyKind + ?Sized, A> Live<K, Sliding, A> {
    /// [`rotate_if_due`](crate::SlidingFilter::rotate_if_due) on the filter that is serving.
    pub fn rotate_if_due(&self) -> bool {
        self.serving().rotate_if_due()
    }
}

impl<K: KeyKind + ?Sized, S: Store> ReloadableFilter<K, S> {
    /// Serves `filter` from now on. This thread waits for the calls still in the old filter, and
    /// has freed it by the time this returns.
    pub fn replace(&self, filter: Keyed<K, S>) {
        self.serve(Arc::new(filter));
    }
}

impl<K: KeyKind + ?Sized, S: Store + fmt::Debug, A> fmt::Debug for Live<K, S, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Live").field(&self.serving()).finish()
    }
}
