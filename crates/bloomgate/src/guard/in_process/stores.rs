//! What differs between the filter types under a guard.

use crate::raw::{Fixed, Insert, Sliding, Store};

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

pub trait Marks: Store {
    const LOSS: Loss;

    /// Adds the key, and returns whether it fitted.
    fn mark(&self, hash: u64) -> bool;

    /// Adds the keys, and passes `no_room` the index of each that did not fit.
    fn mark_each<Q>(&self, keys: &[Q], hash: impl Fn(&Q) -> u64, no_room: impl FnMut(usize));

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

    fn mark_each<Q>(&self, keys: &[Q], hash: impl Fn(&Q) -> u64, _: impl FnMut(usize)) {
        self.insert_hashes(keys, hash, |_, _| ());
    }
}

impl Guardable for Fixed {}
impl Guardable for Sliding {}

impl Lasting for Fixed {}

impl Roomy for Fixed {
    const LOSS: Loss = Loss::Never;
}

impl Roomy for Sliding {
    const LOSS: Loss = Loss::Expires;
}
