use std::hash::Hash;
use std::marker::PhantomData;

use super::{KeyKind, Seed};

/// Lets a filter take any `T: Hash`, through ahash.
///
/// ```
/// use bloomgate::{Filter, Local};
///
/// let seen = Filter::<Local<std::net::IpAddr>>::new(1_000, 0.01)?;
/// assert!(seen.insert(&[127, 0, 0, 1].into()));
/// # Ok::<(), bloomgate::Error>(())
/// ```
///
/// Such a hash differs between builds and CPUs, so the filter cannot leave its process. This
/// compiles:
///
/// ```no_run
/// bloomgate::Filter::<u64>::new(1_000, 0.01)?.save("keys.bf")?;
/// # Ok::<(), bloomgate::Error>(())
/// ```
///
/// and this does not:
///
/// ```compile_fail,E0599
/// bloomgate::Filter::<bloomgate::Local<u64>>::new(1_000, 0.01)?.save("keys.bf")?;
/// # Ok::<(), bloomgate::Error>(())
/// ```
pub struct Local<T: ?Sized>(PhantomData<fn(&T)>);

impl<T: Hash + ?Sized> KeyKind for Local<T> {
    type Key = T;

    #[inline(always)]
    fn hash(key: &T, seed: Seed) -> u64 {
        // The seed goes in as data. Keys made from it would be stored word by word for every hash,
        // and ahash's wider loads would stall on them.
        static KEYS: ahash::RandomState = ahash::RandomState::with_seeds(0, 0, 0, 0);
        KEYS.hash_one((seed.state(), key))
    }
}
