use std::hash::Hash;
use std::marker::PhantomData;

use super::{KeyKind, Seed};
use crate::mix::{GOLDEN, ROOT_3};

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
        ahash::RandomState::with_seeds(seed.state(), GOLDEN, seed.value(), ROOT_3).hash_one(key)
    }
}
