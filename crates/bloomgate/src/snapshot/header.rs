use std::io::Read;

use xxhash_rust::xxh3::xxh3_64;

use super::{Kind, Provenance, SnapshotError, SnapshotInfo, check_text, read_exact};
use crate::{Error, Plan, Seed};

const MAGIC: [u8; 8] = *b"\x89BLOOMG\n";

/// Integers by a folded multiply and bytes by XXH3, as `Encoder` does.
const HASH: u8 = 1;

/// The header and each section are padded to this, so that a mapped file has aligned lines.
const ALIGN: u64 = 64;

const PREAMBLE_BYTES: usize = 16;
const MAX_BYTES: usize = 1 << 20;
pub(super) const CHECKSUM_BYTES: usize = 8;

pub(crate) struct Header {
    pub(crate) info: SnapshotInfo,
    /// Numbers whose meaning is up to the filter type.
    pub(crate) fields: Vec<u64>,
    /// The length of each section, in words.
    pub(crate) sections: Vec<u64>,
    /// The header's own checksum, which seeds the body's and so ties the two together.
    pub(super) checksum: u64,
    /// The header as it was read.
    pub(super) bytes: Vec<u8>,
}

/// The bytes that a section of this many words takes, padding included.
pub(super) fn section_bytes(words: u64) -> u64 {
    (words * 8).next_multiple_of(ALIGN)
}

/// The length of a snapshot with this header and sections of this many words.
pub(super) fn snapshot_bytes(header: &[u8], sections: &[u64]) -> u64 {
    let body: u64 = sections.iter().copied().map(section_bytes).sum();
    (header.len() + CHECKSUM_BYTES) as u64 + body
}

impl Header {
    /// The header's bytes and its checksum.
    pub(super) fn encode(
        info: &SnapshotInfo,
        fields: &[u64],
        sections: &[u64],
    ) -> Result<(Vec<u8>, u64), Error> {
        info.provenance.check()?;
        check_text("key type's name", &info.key_type)?;
        let mut bytes = Vec::from(MAGIC);
        bytes.extend(SnapshotInfo::FORMAT_VERSION.to_le_bytes());
        bytes.extend([info.kind as u8, HASH, 0, 0, 0, 0]);
        bytes.extend(info.seed.value().to_le_bytes());
        for numbers in [fields, sections] {
            bytes.extend((numbers.len() as u32).to_le_bytes());
            bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
        }
        let Provenance { label, position } = &info.provenance;
        bytes.push(position.is_some().into());
        for text in [&info.key_type, label].into_iter().chain(position) {
            bytes.extend((text.len() as u32).to_le_bytes());
            bytes.extend(text.as_bytes());
        }
        let total = (bytes.len() + CHECKSUM_BYTES).next_multiple_of(ALIGN as usize);
        bytes[12..PREAMBLE_BYTES].copy_from_slice(&(total as u32).to_le_bytes());
        bytes.resize(total - CHECKSUM_BYTES, 0);
        let checksum = xxh3_64(&bytes);
        bytes.extend(checksum.to_le_bytes());
        Ok((bytes, checksum))
    }

    /// Reads and checks a header. Given the snapshot's length, it also refuses one that promises
    /// another, before anything is allocated for the body.
    pub(crate) fn read(reader: &mut dyn Read, known_bytes: Option<u64>) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        reader.take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
        if bytes != MAGIC {
            return Err(SnapshotError::NotASnapshot.into());
        }
        bytes.resize(PREAMBLE_BYTES, 0);
        read_exact(reader, &mut bytes[MAGIC.len()..])?;
        let mut preamble = Cursor(&bytes[MAGIC.len()..]);
        let version = u16::from_le_bytes(preamble.array()?);
        let [kind, hash] = preamble.array()?;
        let total = preamble.length()?;
        if version != SnapshotInfo::FORMAT_VERSION {
            return Err(unsupported("format version", version));
        }
        if !(1..=MAX_BYTES).contains(&total) || !total.is_multiple_of(ALIGN as usize) {
            return Err(SnapshotError::Invalid("impossible header length").into());
        }

        bytes.resize(total, 0);
        read_exact(reader, &mut bytes[PREAMBLE_BYTES..])?;
        let (content, recorded) = bytes.split_at(total - CHECKSUM_BYTES);
        let checksum = xxh3_64(content);
        if recorded != checksum.to_le_bytes() {
            return Err(SnapshotError::Checksum("header").into());
        }
        if hash != HASH {
            return Err(unsupported("hash", hash));
        }
        let known_kind = Kind::ALL.into_iter().find(|known| *known as u8 == kind);
        let kind = known_kind.ok_or_else(|| unsupported("filter type", kind))?;
        let header = Self::decode(bytes, kind, checksum)?;
        let expected = header.snapshot_bytes();
        match known_bytes {
            Some(found) if found != expected => {
                Err(SnapshotError::WrongLength { expected, found }.into())
            }
            _ => Ok(header),
        }
    }

    /// The length of the whole snapshot.
    pub(super) fn snapshot_bytes(&self) -> u64 {
        snapshot_bytes(&self.bytes, &self.sections)
    }

    fn decode(bytes: Vec<u8>, kind: Kind, checksum: u64) -> Result<Self, SnapshotError> {
        let mut cursor = Cursor(&bytes[PREAMBLE_BYTES..bytes.len() - CHECKSUM_BYTES]);
        let seed = Seed::new(u64::from_le_bytes(cursor.array()?));
        let (fields, sections) = (cursor.numbers()?, cursor.numbers()?);
        if sections.iter().any(|&words| words > Plan::MAX_BYTES / 8) {
            return Err(SnapshotError::Invalid("impossible section length"));
        }
        let has_position = cursor.array()? != [0];
        let (key_type, label) = (cursor.text()?, cursor.text()?);
        let position = has_position.then(|| cursor.text()).transpose()?;
        let info = SnapshotInfo {
            kind,
            key_type,
            seed,
            provenance: Provenance { label, position },
        };
        Ok(Self {
            info,
            fields,
            sections,
            checksum,
            bytes,
        })
    }
}

fn unsupported(field: &'static str, value: impl Into<u64>) -> Error {
    SnapshotError::Unsupported {
        field,
        value: value.into(),
    }
    .into()
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    const OVERRUN: SnapshotError = SnapshotError::Invalid("a value runs past its end");

    fn bytes(&mut self, count: usize) -> Result<&'a [u8], SnapshotError> {
        self.0.split_off(..count).ok_or(Self::OVERRUN)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], SnapshotError> {
        self.bytes(N)?.try_into().map_err(|_| Self::OVERRUN)
    }

    fn length(&mut self) -> Result<usize, SnapshotError> {
        Ok(u32::from_le_bytes(self.array()?) as usize)
    }

    fn numbers(&mut self) -> Result<Vec<u64>, SnapshotError> {
        (0..self.length()?)
            .map(|_| self.array().map(u64::from_le_bytes))
            .collect()
    }

    fn text(&mut self) -> Result<String, SnapshotError> {
        let length = self.length()?;
        let text = str::from_utf8(self.bytes(length)?);
        Ok(text
            .map_err(|_| SnapshotError::Invalid("text that is not UTF-8"))?
            .into())
    }
}
