//! What a filter type must provide for [`Keyed`](crate::Keyed) to give it every key-facing call.

use crate::builder::Settings;
use crate::snapshot::{Loaded, Parts};
use crate::{Error, Kind, Stats};

/// A filter type that answers queries by hash.
pub trait Store: Send + Sync {
    /// `false` if the key is certainly absent.
    fn contains_hash(&self, hash: u64) -> bool;

    /// Sets each of `answers`, which is as long as `keys`, as
    /// [`contains_hash`](Self::contains_hash) would.
    fn contains_hashes<Q>(&self, keys: &[Q], hash: impl Fn(&Q) -> u64, answers: &mut [bool]);

    /// The store's size and state.
    fn stats(&self) -> Stats;
}

/// A store whose inserts cannot fail.
pub trait Insert: Store {
    /// Adds the key, and returns whether it is certainly new.
    fn insert_hash(&self, hash: u64) -> bool;

    /// Adds the keys, and passes `report` each one's index and whether it is certainly new, once
    /// and in order.
    fn insert_hashes<Q>(
        &self,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        report: impl FnMut(usize, bool),
    );

    /// [`insert_hashes`](Self::insert_hashes), without atomic writes where `&mut` rules out every
    /// other writer.
    fn bulk_load_hashes<Q>(
        &mut self,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        report: impl FnMut(usize, bool),
    ) {
        self.insert_hashes(keys, hash, report);
    }
}

/// A store that a [`Builder`](crate::Builder) can make. Only this crate implements it.
pub trait Build: Store + Sized {
    /// The settings that only this store has.
    #[doc(hidden)]
    type Options;

    #[doc(hidden)]
    fn build(settings: &Settings, options: Self::Options) -> Result<Self, Error>;
}

/// A store that can be saved and loaded. Only this crate implements it.
pub trait Persist: Store + Sized {
    /// What its snapshots are marked as.
    const KIND: Kind;

    /// Lends `write` what a snapshot must hold, and keeps that consistent until it returns.
    #[doc(hidden)]
    fn with_parts<R>(&self, write: impl FnOnce(Parts<'_>) -> R) -> R;

    /// The inverse of `with_parts`. A checksum proves nothing about the values, so check them.
    #[doc(hidden)]
    fn from_parts(loaded: &mut Loaded) -> Result<Self, Error>;
}
