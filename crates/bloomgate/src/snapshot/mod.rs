//! The snapshot format, which `docs/format.md` specifies: a header, runs of words, and a checksum.
//! Each filter type decides only what its header fields and sections mean.

mod body;
mod file;
mod header;
mod in_place;
mod parts;

use std::fs::File;
use std::path::Path;
use std::{fmt, io};

pub(crate) use body::{read_body, write};
pub(crate) use file::replace_file;
pub(crate) use header::Header;
pub(crate) use in_place::in_memory;
pub(crate) use parts::{Loaded, Parts};

use crate::{Error, Seed};

/// Why bytes are not a whole snapshot.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// The bytes do not begin as a snapshot does.
    #[error("not a bloomgate filter")]
    NotASnapshot,

    /// A later release wrote the snapshot, or its first bytes are damaged.
    #[error("the filter has {field} {value}, which this release of bloomgate cannot read")]
    Unsupported {
        /// Such as `"format version"`.
        field: &'static str,
        /// The value found.
        value: u64,
    },

    /// The bytes end before the snapshot does.
    #[error("the filter is cut short")]
    Truncated,

    /// The file is not as long as its header says.
    #[error("the filter should be {expected} bytes long, but is {found}")]
    WrongLength {
        /// The length that the header implies.
        expected: u64,
        /// The length of the file.
        found: u64,
    },

    /// A checksum does not match.
    #[error("the filter's {0} is damaged: its checksum does not match")]
    Checksum(&'static str),

    /// The header holds a value that no filter has.
    #[error("the filter's header is invalid: {0}")]
    Invalid(&'static str),
}

/// Which filter type a snapshot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A [`Filter`](crate::Filter).
    Fixed = 1,
    /// A filter over a sliding window.
    Sliding = 2,
    /// A [`GrowingFilter`](crate::GrowingFilter).
    Growing = 3,
    /// A [`DeletableFilter`](crate::DeletableFilter).
    Deletable = 4,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Fixed, Self::Sliding, Self::Growing, Self::Deletable];
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Fixed => "fixed",
            Self::Sliding => "sliding",
            Self::Growing => "growing",
            Self::Deletable => "deletable",
        })
    }
}

/// Which data a filter holds, and as of when.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Provenance {
    /// Free text.
    pub label: String,
    /// A position in the source's commit order, up to which the filter holds every key.
    pub position: Option<String>,
}

impl Provenance {
    /// The most bytes that the label, or the position, may have.
    pub const MAX_BYTES: usize = 64 << 10;

    pub(crate) fn check(&self) -> Result<(), Error> {
        check_text("label", &self.label)?;
        check_text("position", self.position.as_deref().unwrap_or_default())
    }
}

fn check_text(name: &str, text: &str) -> Result<(), Error> {
    let (bytes, limit) = (text.len(), Provenance::MAX_BYTES);
    if bytes > limit {
        let cause = format!("the {name} is {bytes} bytes long, and the limit is {limit}");
        return Err(Error::InvalidSetting(cause));
    }
    Ok(())
}

/// What a snapshot's header says, which tells the type to load it as.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SnapshotInfo {
    /// The filter type.
    pub kind: Kind,
    /// The key's [`type_name`](crate::Key::type_name).
    pub key_type: String,
    /// What the hash starts from.
    pub seed: Seed,
    /// The label and position.
    pub provenance: Provenance,
}

impl SnapshotInfo {
    /// The format version that this release writes.
    pub const FORMAT_VERSION: u16 = 1;

    /// Reads and checks the header alone.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read_from(File::open(path)?)
    }

    /// [`read`](Self::read) from a stream.
    pub fn read_from(mut reader: impl io::Read) -> Result<Self, Error> {
        Ok(Header::read(&mut reader, None)?.info)
    }
}

/// The file, and its length unless it is a pipe or a device.
pub(crate) fn open(path: &Path) -> io::Result<(File, Option<u64>)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    Ok((file, metadata.is_file().then_some(metadata.len())))
}

fn read_exact(reader: &mut dyn io::Read, bytes: &mut [u8]) -> Result<(), Error> {
    reader
        .read_exact(bytes)
        .map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => SnapshotError::Truncated.into(),
            _ => error.into(),
        })
}
