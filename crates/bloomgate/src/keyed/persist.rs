//! Saving and loading, for filters of stable keys.

use std::io::{Read, Write};
use std::path::Path;

use super::Keyed;
use crate::raw::Persist;
use crate::snapshot::{self, Header, Loaded};
use crate::{Error, Key, Provenance, SnapshotInfo};

impl<K: Key + ?Sized, S: Persist> Keyed<K, S> {
    /// Writes a snapshot, which replaces `path` whole or not at all.
    ///
    /// It runs beside writers, makes no copy of the bits, and holds every insert that returned
    /// before it began.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.save_as(path, &self.provenance)
    }

    /// [`save`](Self::save) with another label or position than the filter's own.
    pub fn save_as(&self, path: impl AsRef<Path>, provenance: &Provenance) -> Result<(), Error> {
        snapshot::replace_file(path.as_ref(), |file| self.write_as(file, provenance))
    }

    /// Streams the bytes that [`save`](Self::save) would write. It needs no buffered writer.
    pub fn write_to(&self, mut writer: impl Write) -> Result<(), Error> {
        self.write_as(&mut writer, &self.provenance)
    }

    fn write_as(&self, writer: &mut dyn Write, provenance: &Provenance) -> Result<(), Error> {
        let info = self.snapshot_info(provenance);
        self.store
            .with_parts(|parts| snapshot::write(writer, info, parts))
    }

    pub(crate) fn snapshot_info(&self, provenance: &Provenance) -> SnapshotInfo {
        SnapshotInfo {
            kind: S::KIND,
            key_type: K::type_name(),
            seed: self.seed,
            provenance: provenance.clone(),
        }
    }

    /// Reads a snapshot. Fails if it is damaged, or of another key type or filter type.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(path.as_ref(), S::from_parts)
    }

    /// [`load`](Self::load) from a stream, which is read to the end of the snapshot and no further.
    pub fn read_from(mut reader: impl Read) -> Result<Self, Error> {
        Self::read_with(&mut reader, None, S::from_parts)
    }

    pub(crate) fn load_with(
        path: &Path,
        restore: impl FnOnce(&mut Loaded) -> Result<S, Error>,
    ) -> Result<Self, Error> {
        let (mut file, known_bytes) = snapshot::open(path)?;
        Self::read_with(&mut file, known_bytes, restore)
    }

    pub(crate) fn read_with(
        reader: &mut dyn Read,
        known_bytes: Option<u64>,
        restore: impl FnOnce(&mut Loaded) -> Result<S, Error>,
    ) -> Result<Self, Error> {
        let header = Header::read(reader, known_bytes)?;
        Error::unless_equal("filter type", S::KIND, header.info.kind)?;
        Error::unless_equal("key type", &K::type_name(), &header.info.key_type)?;
        let mut loaded = snapshot::read_body(reader, &header)?;
        let store = restore(&mut loaded)?;
        loaded.finish()?;
        Ok(Self::assemble(
            store,
            header.info.seed,
            header.info.provenance,
        ))
    }
}
