//! A handle that takes writes, and the rebuild that captures them.

use std::borrow::Borrow;
use std::ops::Deref;
use std::sync::Arc;

use super::{Live, State};
use crate::keyed::check_lengths;
use crate::raw::{Build, Fixed, Insert};
use crate::sync::Ordering::{Acquire, Release};
use crate::sync::fence;
use crate::{Builder, Error, KeyKind, Keyed};

/// Keys of a batch that go into both filters before the next ones do.
const CHUNK: usize = 2048;

/// A handle that takes inserts, and whose filter can be rebuilt at any size while it does.
///
/// ```
/// use bloomgate::{Filter, RebuildableFilter};
///
/// let live = RebuildableFilter::new(Filter::<u64>::new(1_000, 0.01)?);
/// live.insert(&1);
///
/// let rebuild = live.rebuild(Filter::builder().capacity(1_000_000))?;
/// live.insert(&2); // Captured: it goes into both filters.
/// rebuild.insert(&1); // Earlier keys come from a scan of the source.
/// rebuild.commit();
/// assert!(live.contains(&1) && live.contains(&2));
/// # Ok::<(), bloomgate::Error>(())
/// ```
///
/// It has no `replace`, which would discard inserts.
///
/// ```compile_fail,E0599
/// # use bloomgate::{Filter, RebuildableFilter};
/// let live = RebuildableFilter::new(Filter::<u64>::new(1_000, 0.01)?);
/// live.replace(Filter::<u64>::new(1_000, 0.01)?);
/// # Ok::<(), bloomgate::Error>(())
/// ```
pub type RebuildableFilter<K, S = Fixed> = Live<K, S, Writable>;

/// Marks a [`RebuildableFilter`].
#[derive(Debug)]
pub enum Writable {}

impl<K: KeyKind + ?Sized, S: Insert> RebuildableFilter<K, S> {
    /// [`Keyed::insert`], into the filter being rebuilt as well. Racing inserts of one key have at
    /// most one winner across a commit too.
    #[inline]
    pub fn insert(&self, key: &K::Key) -> bool {
        self.state.read(|state| {
            let won_next = state.next.as_ref().is_none_or(|next| next.insert(key));
            state.serving.insert(key) && (won_next || self.still_current(state))
        })
    }

    /// [`Keyed::insert_batch`], into the filter being rebuilt as well.
    pub fn insert_batch(&self, keys: &[impl Borrow<K::Key>]) -> usize {
        let mut new = [false; CHUNK];
        keys.chunks(CHUNK)
            .map(|keys| self.insert_chunk(keys, &mut new[..keys.len()]))
            .sum()
    }

    /// [`Keyed::insert_batch_each`], into the filter being rebuilt as well.
    #[track_caller]
    pub fn insert_batch_each(&self, keys: &[impl Borrow<K::Key>], new: &mut [bool]) -> usize {
        check_lengths(keys, new);
        let chunks = keys.chunks(CHUNK).zip(new.chunks_mut(CHUNK));
        chunks.map(|(keys, new)| self.insert_chunk(keys, new)).sum()
    }

    fn insert_chunk(&self, keys: &[impl Borrow<K::Key>], new: &mut [bool]) -> usize {
        self.state.read(|state| {
            let Some(next) = &state.next else {
                return state.serving.insert_batch_each(keys, new);
            };
            let won_next = &mut [false; CHUNK][..keys.len()];
            next.insert_batch_each(keys, won_next);
            state.serving.insert_batch_each(keys, new);
            let unchallenged = self.still_current(state);
            new.iter_mut()
                .zip(won_next)
                .for_each(|(new, won_next)| *new &= *won_next | unchallenged);
            new.iter().filter(|&&new| new).count()
        })
    }

    /// `true` if no insert from beyond the commit can have beaten this one to the next filter.
    fn still_current(&self, state: &State<K, S>) -> bool {
        // Pairs with the Release of such an insert's OR: either this thread did not read its bits,
        // or the load below sees the commit that it saw.
        fence(Acquire);
        self.state.is_current(state)
    }
}

impl<K: KeyKind + ?Sized, S: Insert + Build> RebuildableFilter<K, S> {
    /// Builds an empty filter, and from now on puts every insert into it too. Fails if another
    /// rebuild is in progress.
    ///
    /// **After** this returns, scan the source of the keys into the [`Rebuild`], then commit it. The
    /// scan must find every earlier key that should stay. If keys are inserted before their rows
    /// commit, it can miss some, and the database guard is the tool to use.
    pub fn rebuild(&self, next: Builder<K, S>) -> Result<Rebuild<'_, K, S>, Error> {
        // Acquire pairs with the Release in `Turn::drop`, so this sees the last rebuild's filter.
        if self.rebuilding.swap(true, Acquire) {
            return Err(Error::RebuildInProgress);
        }
        let turn = Turn(self);
        let next = Arc::new(next.build()?);
        // This waits for the inserts that know nothing of `next`, so they all precede the scan.
        self.state.replace(State {
            serving: self.serving(),
            next: Some(Arc::clone(&next)),
        });
        Ok(Rebuild { next, turn })
    }
}

/// A filter being rebuilt, which it dereferences to. Dropping it leaves the old filter serving.
#[must_use = "a rebuild that is dropped is abandoned"]
pub struct Rebuild<'a, K: KeyKind + ?Sized, S: Insert> {
    // Dropped before `turn`, which frees an abandoned filter.
    next: Arc<Keyed<K, S>>,
    turn: Turn<'a, K, S>,
}

impl<K: KeyKind + ?Sized, S: Insert> Rebuild<'_, K, S> {
    /// Serves the new filter from now on, and frees the old one on this thread.
    pub fn commit(self) {
        self.turn.0.serve(self.next);
    }
}

impl<K: KeyKind + ?Sized, S: Insert> Deref for Rebuild<'_, K, S> {
    type Target = Keyed<K, S>;

    fn deref(&self) -> &Keyed<K, S> {
        &self.next
    }
}

/// The right to replace the handle's state.
struct Turn<'a, K: KeyKind + ?Sized, S: Insert>(&'a RebuildableFilter<K, S>);

impl<K: KeyKind + ?Sized, S: Insert> Drop for Turn<'_, K, S> {
    fn drop(&mut self) {
        let live = self.0;
        if live.state.read(|state| state.next.is_some()) {
            live.state.replace(State {
                serving: live.serving(),
                next: None,
            });
        }
        // Release pairs with the Acquire in `rebuild`.
        live.rebuilding.store(false, Release);
    }
}
