//! From keys to 64-bit hashes.

mod encoder;
mod impls;
mod local;
mod seed;

pub use encoder::Encoder;
pub use local::Local;
pub use seed::Seed;

/// A key whose hash is the same on every CPU and in every release, so that its filters can be
/// saved and shared.
///
/// It is implemented for text, bytes, integers and tuples of keys. Text and bytes are one key type:
/// `"a"` and `b"a"` are the same key.
///
/// ```
/// use bloomgate::{Encoder, Filter, Key};
///
/// struct Click {
///     user: u64,
///     page: String,
/// }
///
/// impl Key for Click {
///     fn type_name() -> String {
///         "click-v1".into()
///     }
///
///     fn encode(&self, encoder: &mut Encoder) {
///         self.user.encode(encoder);
///         self.page.encode(encoder);
///     }
/// }
///
/// let clicks = Filter::<Click>::new(1_000, 0.01)?;
/// assert!(clicks.insert(&Click { user: 7, page: "/home".into() }));
/// # Ok::<(), bloomgate::Error>(())
/// ```
pub trait Key {
    /// The name that snapshots record. Change it whenever [`encode`](Self::encode) changes, so that
    /// old snapshots are refused and not misread.
    fn type_name() -> String;

    /// Writes each field in a fixed order. Equal keys must write the same fields.
    fn encode(&self, encoder: &mut Encoder);
}

/// What a filter's type parameter can be: any [`Key`], or [`Local<T>`] for any `T: Hash`.
pub trait KeyKind: sealed::Sealed {
    /// The type that the filter's calls take.
    type Key: ?Sized;

    /// The hash that a filter with this seed stores for the key.
    fn hash(key: &Self::Key, seed: Seed) -> u64;
}

mod sealed {
    pub trait Sealed {}

    impl<K: super::Key + ?Sized> Sealed for K {}
    impl<T: ?Sized> Sealed for super::Local<T> {}
}

impl<K: Key + ?Sized> KeyKind for K {
    type Key = K;

    #[inline(always)]
    fn hash(key: &K, seed: Seed) -> u64 {
        let mut encoder = Encoder::new(seed);
        key.encode(&mut encoder);
        encoder.finish()
    }
}

/// A key with its hash, for use on several filters. Made by [`Keyed::hash`](crate::Keyed::hash).
///
/// It keeps the key, so a filter with another seed hashes it again and still answers correctly.
pub struct Hashed<'k, K: KeyKind + ?Sized> {
    key: &'k K::Key,
    seed: Seed,
    hash: u64,
}

impl<'k, K: KeyKind + ?Sized> Hashed<'k, K> {
    #[inline]
    pub(crate) fn new(key: &'k K::Key, seed: Seed) -> Self {
        Self {
            key,
            seed,
            hash: K::hash(key, seed),
        }
    }

    #[inline]
    pub(crate) fn under(&self, seed: Seed) -> u64 {
        if seed == self.seed {
            self.hash
        } else {
            K::hash(self.key, seed)
        }
    }
}
