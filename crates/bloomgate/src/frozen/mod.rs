//! Read-only filters over the bytes of snapshots, alone and in sets.

mod list;
mod map;
mod set;
mod shared;
mod store;

use std::borrow::Borrow;
use std::io::Read;
use std::path::Path;

pub use set::{FrozenSet, Members};
use shared::SharedBytes;
pub use store::Frozen;

use crate::raw::{Fixed, Persist};
use crate::snapshot::{self, Header};
use crate::{Builder, Error, Filter, Key, Keyed, Plan};

/// A read-only filter that queries a snapshot where it lies: in a buffer, or in a mapped file.
///
/// It opens the snapshots of a [`Filter`] and of a [`GrowingFilter`](crate::GrowingFilter), and
/// gives the answers that they gave. `'a` is how long the bytes live: `'static` if it owns them.
///
/// ```
/// use bloomgate::{Filter, FrozenFilter};
///
/// let filter = Filter::<str>::new(1_000, 0.01)?;
/// filter.insert("apple");
/// let mut bytes = Vec::new();
/// filter.write_to(&mut bytes)?;
///
/// let frozen = FrozenFilter::<str>::from_bytes(&bytes)?;
/// assert!(frozen.contains("apple"));
/// # Ok::<(), bloomgate::Error>(())
/// ```
///
/// It has no `insert`:
///
/// ```compile_fail,E0599
/// let frozen = bloomgate::FrozenFilter::<str>::from_keys(&["apple"], 0.01)?;
/// frozen.insert("pear");
/// # Ok::<(), bloomgate::Error>(())
/// ```
pub type FrozenFilter<'a, K> = Keyed<K, Frozen<'a>>;

impl<'a, K: Key + ?Sized> FrozenFilter<'a, K> {
    /// Checks that `bytes` are one whole snapshot, and keeps them with no copy.
    ///
    /// Bytes that start at a multiple of 64 cost a query one cache line, and others up to two.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'a) -> Result<Self, Error> {
        Self::over(SharedBytes::new(bytes), true)
    }

    /// [`from_bytes`](Self::from_bytes) that checks the header and the length, and reads no more.
    /// It is for bytes that a checksum of your own covers.
    ///
    /// Damage to the bits goes unnoticed, and can make the filter deny a key that is there.
    pub fn from_bytes_unverified(
        bytes: impl AsRef<[u8]> + Send + Sync + 'a,
    ) -> Result<Self, Error> {
        Self::over(SharedBytes::new(bytes), false)
    }

    fn over(snapshot: SharedBytes<'a>, verify: bool) -> Result<Self, Error> {
        let header = Self::header(&mut &*snapshot, Some(snapshot.len() as u64))?;
        if verify {
            header.verify_body(&snapshot)?;
        }
        let store = Frozen::new(&header, snapshot)?;
        let info = header.info;
        Ok(Self::assemble(store, info.seed, info.provenance))
    }

    fn header(reader: &mut dyn Read, known_bytes: Option<u64>) -> Result<Header, Error> {
        let header = Header::read(reader, known_bytes)?;
        Frozen::plans(&header)?;
        Error::unless_equal("key type", &K::type_name(), &header.info.key_type)?;
        Ok(header)
    }

    /// The size and shape of each layer, oldest first. A fixed filter has one.
    pub fn plans(&self) -> &[Plan] {
        &self.store.plans
    }

    /// The snapshot that the filter reads.
    pub fn as_bytes(&self) -> &[u8] {
        &self.store.snapshot
    }

    /// Writes the snapshot, which replaces `path` whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        snapshot::replace_file(path.as_ref(), |file| Ok(file.write_all(self.as_bytes())?))
    }
}

impl<K: Key + ?Sized> FrozenFilter<'static, K> {
    /// A filter of exactly these keys, with a [random salt](Builder::random_salt).
    pub fn from_keys(keys: &[impl Borrow<K>], rate: f64) -> Result<Self, Error> {
        let builder = Self::builder().capacity(keys.len() as u64);
        let mut filter = builder.rate(rate).build()?;
        filter.bulk_load(keys);
        filter.freeze()
    }

    /// Sets up the [`Filter`] of one immutable file, to be filled and then saved or
    /// [frozen](Keyed::freeze). It has a [random salt](Builder::random_salt), so that its false
    /// positives are not those of any other file.
    pub fn builder() -> Builder<K, Fixed> {
        Filter::builder().random_salt()
    }

    /// Reads a snapshot file into memory, and checks all of it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (mut file, known_bytes) = snapshot::open(path.as_ref())?;
        Self::read(&mut file, known_bytes)
    }

    /// [`load`](Self::load) from a stream, which is read to the end of the snapshot and no further.
    pub fn read_from(mut reader: impl Read) -> Result<Self, Error> {
        Self::read(&mut reader, None)
    }

    fn read(reader: &mut dyn Read, known_bytes: Option<u64>) -> Result<Self, Error> {
        Self::from_bytes(Self::header(reader, known_bytes)?.read_rest(reader)?)
    }
}

/// A store whose snapshots a [`FrozenFilter`] opens.
pub trait Freeze: Persist {}

impl Freeze for Fixed {}
impl Freeze for crate::raw::Growing {}

impl<K: Key + ?Sized, S: Freeze> Keyed<K, S> {
    /// A read-only copy that holds every key. It takes the filter, so that no insert comes too late.
    pub fn freeze(self) -> Result<FrozenFilter<'static, K>, Error> {
        let info = self.snapshot_info(&self.provenance);
        let bytes = self
            .store
            .with_parts(|parts| snapshot::in_memory(info, parts))?;
        // The checksum was taken from these very bytes a moment ago.
        FrozenFilter::from_bytes_unverified(bytes)
    }
}

impl<K: ?Sized> Clone for FrozenFilter<'_, K> {
    /// Shares the bytes.
    fn clone(&self) -> Self {
        Self::assemble(self.store.clone(), self.seed(), self.provenance.clone())
    }
}
