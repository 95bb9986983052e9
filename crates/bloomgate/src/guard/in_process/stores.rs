//! What differs between the filter types under a guard.

use std::borrow::Borrow;

use crate::raw::{Deletable, Fixed, Growing, Insert, Sliding, Store};
use crate::{KeyKind, Keyed};

/// The store of a filter type that a guard can hold. Only this crate implements it.
pub trait Guardable: Marks {}

/// A [`Guardable`] store that never forgets a key by itself.
pub trait Lasting: Guardable {}

/// How a key can come to be missing from a store that was asked to hold it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    Never,
    /// It ages out.
    Expires,
    /// It did not fit, or another key's removal took it.
    Displaced,
}

pub trait Marks: Store + Sized {
    const LOSS: Loss;

    /// Adds the key, and returns whether it fitted.
    fn mark(&self, hash: u64) -> bool;

    /// Adds the keys, and returns the index of each that did not fit.
    fn mark_batch<K: KeyKind + ?Sized>(
        filter: &Keyed<K, Self>,
        keys: &[impl Borrow<K::Key>],
    ) -> Vec<usize>;

    /// Takes one copy of the key back, if the store counts copies. False if there was none.
    fn unmark(&self, _hash: u64) -> bool {
        true
    }
}

/// A store whose inserts always fit.
pub trait Roomy: Insert {
    const LOSS: Loss;
}

impl<S: Roomy> Marks for S {
    const LOSS: Loss = <S as Roomy>::LOSS;

    #[inline]
    fn mark(&self, hash: u64) -> bool {
        self.insert_hash(hash);
        true
    }

    fn mark_batch<K: KeyKind + ?Sized>(
        filter: &Keyed<K, Self>,
        keys: &[impl Borrow<K::Key>],
    ) -> Vec<usize> {
        filter.insert_batch(keys);
        Vec::new()
    }
}

impl Guardable for Fixed {}
impl Guardable for Growing {}
impl Guardable for Sliding {}
impl Guardable for Deletable {}

impl Lasting for Fixed {}
impl Lasting for Growing {}
impl Lasting for Deletable {}

impl Roomy for Fixed {
    const LOSS: Loss = Loss::Never;
}

impl Roomy for Growing {
    const LOSS: Loss = Loss::Never;
}

impl Roomy for Sliding {
    const LOSS: Loss = Loss::Expires;
}

impl Marks for Deletable {
    const LOSS: Loss = Loss::Displaced;

    #[inline]
    fn mark(&self, hash: u64) -> bool {
        self.try_insert_hash(hash)
    }

    fn mark_batch<K: KeyKind + ?Sized>(
        filter: &Keyed<K, Self>,
        keys: &[impl Borrow<K::Key>],
    ) -> Vec<usize> {
        let full = filter.insert_batch(keys).err();
        full.map_or_else(Vec::new, |full| full.refused().to_vec())
    }

    fn unmark(&self, hash: u64) -> bool {
        self.remove_hash(hash)
    }
}
