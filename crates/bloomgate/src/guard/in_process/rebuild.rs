//! Loading, rebuilding and saving the filter of an in-process guard.

use std::borrow::Borrow;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::generation::Generation;
use super::ledger::Source;
use super::{Guardable, InProcess};
use crate::guard::{Guard, GuardError, RebuildError};
use crate::raw::Persist;
use crate::{Key, KeyKind, Keyed, Provenance};

impl<K: KeyKind<Key: ToOwned> + ?Sized, S: Guardable> Guard<InProcess<K, S>> {
    /// Fills the empty `filter` from a scan of the table and puts it in service, while reads and
    /// writes go on. This is also how a new guard is loaded.
    ///
    /// `scan` must add every row that had committed when it was called, so it must open its own
    /// transaction, on the primary. If it fails or panics, the old filter goes on serving.
    pub fn rebuild<E>(
        &self,
        filter: Keyed<K, S>,
        scan: impl FnOnce(&Rebuild<'_, K, S>) -> Result<(), E>,
    ) -> Result<(), RebuildError<E>> {
        self.begin_rebuild(filter)?.complete(scan)
    }

    /// [`rebuild`](Self::rebuild) in steps, which suits async code. Start the scan after this call.
    pub fn begin_rebuild(&self, filter: Keyed<K, S>) -> Result<Rebuild<'_, K, S>, GuardError> {
        if filter.stats().fill > 0.0 {
            return Err(GuardError::NotEmpty);
        }
        self.begin(filter, Source::Scan)
    }

    /// Catches up a snapshot that [`save`](Self::save) wrote, and puts it in service.
    ///
    /// `catch_up` gets the snapshot's position, and must add every row that committed after it.
    /// A guard that has ever been distrusted refuses, since the snapshot may lack the same rows.
    pub fn restore<E>(
        &self,
        snapshot: Keyed<K, S>,
        catch_up: impl FnOnce(&str, &Rebuild<'_, K, S>) -> Result<(), E>,
    ) -> Result<(), RebuildError<E>> {
        let (position, rebuild) = self.begin_restore(snapshot)?;
        rebuild.complete(|rebuild| catch_up(&position, rebuild))
    }

    /// [`restore`](Self::restore) in steps. Returns the position to catch up from.
    pub fn begin_restore(
        &self,
        snapshot: Keyed<K, S>,
    ) -> Result<(String, Rebuild<'_, K, S>), GuardError> {
        let position = snapshot.provenance().position.clone();
        let position = position.ok_or(GuardError::NoPosition)?;
        Ok((position, self.begin(snapshot, Source::Snapshot)?))
    }

    fn begin(&self, filter: Keyed<K, S>, source: Source) -> Result<Rebuild<'_, K, S>, GuardError> {
        let backend = self.backend();
        if let Some(terms) = &backend.expiry {
            terms.check(&filter)?;
        }
        let next = backend.ledger().begin_rebuild(filter, source)?;
        Ok(Rebuild { backend, next })
    }
}

impl<K: Key + ToOwned + ?Sized, S: Guardable + Persist> Guard<InProcess<K, S>> {
    /// Saves the filter for [`restore`](Self::restore), while reads and writes go on.
    ///
    /// `position` is a point in the database's *commit* order that it has already reached. A
    /// sequence or a timestamp taken inside the writing transaction is not in commit order.
    pub fn save(&self, path: impl AsRef<Path>, position: &str) -> Result<(), GuardError> {
        let generation = self.backend().ledger().begin_save();
        let generation = generation.ok_or(GuardError::Incomplete)?;
        let provenance = Provenance {
            label: generation.filter.label().to_owned(),
            position: Some(position.to_owned()),
        };
        let saved = match generation.is_complete() {
            true => (generation.filter.save_as(path, &provenance)).map_err(GuardError::from),
            false => Err(GuardError::Incomplete),
        };
        self.backend().ledger().end_save();
        saved
    }
}

/// A filter that is being filled, and that takes the guard's writes meanwhile.
///
/// Several threads may add to it. Dropping it abandons the rebuild.
#[must_use = "the new filter serves only after `finish`"]
pub struct Rebuild<'g, K: KeyKind<Key: ToOwned> + ?Sized, S: Guardable> {
    backend: &'g InProcess<K, S>,
    next: Arc<Generation<K, S>>,
}

impl<K: KeyKind<Key: ToOwned> + ?Sized, S: Guardable> Rebuild<'_, K, S> {
    /// Adds the key of a row.
    #[inline]
    pub fn add(&self, key: &K::Key) {
        self.next.add(key);
    }

    /// Adds the keys of many rows, with the cache misses overlapped.
    pub fn add_batch(&self, keys: &[impl Borrow<K::Key>]) {
        self.next.add_batch(keys);
    }

    /// Declares that every row has been added, and swaps the filter in. It waits for the probes
    /// that are under way, then frees the old filter on this thread.
    pub fn finish(self) {
        // Readers move first. Writes go on marking the old filter until none is left in it.
        self.backend.serving.replace(Some(Arc::clone(&self.next)));
        let old = self.backend.ledger().finish_rebuild();
        drop(old);
    }

    fn complete<E>(self, scan: impl FnOnce(&Self) -> Result<(), E>) -> Result<(), RebuildError<E>> {
        scan(&self).map_err(RebuildError::Scan)?;
        self.finish();
        Ok(())
    }
}

impl<K: KeyKind<Key: ToOwned> + ?Sized, S: Guardable> Drop for Rebuild<'_, K, S> {
    fn drop(&mut self) {
        self.backend.ledger().abandon_rebuild(&self.next);
    }
}

impl<K: KeyKind<Key: ToOwned> + ?Sized, S: Guardable> fmt::Debug for Rebuild<'_, K, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rebuild").finish_non_exhaustive()
    }
}
