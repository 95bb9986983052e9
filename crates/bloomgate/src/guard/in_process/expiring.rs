//! A guard over a sliding filter, for rows that expire.

use std::time::Duration;

use super::InProcess;
use crate::guard::{Expiry, Guard, GuardError};
use crate::raw::Sliding;
use crate::{KeyKind, Keyed};

/// What each of the guard's filters must cover, and how to ask one for its window.
pub(super) struct Terms<K: ?Sized, S> {
    pub(super) expiry: Expiry,
    window: fn(&Keyed<K, S>) -> Duration,
}

impl<K: ?Sized, S> Terms<K, S> {
    pub(super) fn check(&self, filter: &Keyed<K, S>) -> Result<(), GuardError> {
        self.expiry.check((self.window)(filter))
    }
}

impl<K: KeyKind<Key: ToOwned> + ?Sized> InProcess<K, Sliding> {
    /// Makes the claim of [`sole_writer`](InProcess::sole_writer) for a table whose rows expire.
    /// The guard refuses any filter whose window is shorter than [`Expiry::window`].
    ///
    /// A sliding filter has no other constructor:
    ///
    /// ```compile_fail,E0599
    /// bloomgate::guard::InProcess::<u64, bloomgate::raw::Sliding>::sole_writer();
    /// ```
    ///
    /// as a fixed one has:
    ///
    /// ```
    /// bloomgate::guard::InProcess::<u64, bloomgate::raw::Fixed>::sole_writer();
    /// ```
    pub fn sole_writer_of_expiring_rows(expiry: Expiry) -> Self {
        let window = Keyed::<K, Sliding>::window;
        Self::new(Some(Terms { expiry, window }))
    }
}

impl<K: KeyKind<Key: ToOwned> + ?Sized> Guard<InProcess<K, Sliding>> {
    /// [`SlidingFilter::rotate_if_due`](crate::SlidingFilter::rotate_if_due) for the filter in
    /// service, if it was built to be rotated by its caller.
    pub fn rotate_if_due(&self) -> bool {
        let serving = self.backend().serving.read(Clone::clone);
        serving.is_some_and(|generation| generation.filter.rotate_if_due())
    }
}
