//! A plain valkeyprob filter in local memory, and its file.

use std::fmt;
use std::hash::Hasher;
use std::io::{ErrorKind, Read, Write};

use super::Shape;
use crate::error::{Error, Result};

/// A plain valkeyprob filter in local memory, with the same bits as on a server.
#[derive(Clone, PartialEq, Eq)]
pub struct Bitmap {
    shape: Shape,
    /// Like the stored string, it may stop short of the shape's length.
    pub(super) bytes: Vec<u8>,
    pub(super) count: u64,
}

impl Bitmap {
    /// The first bytes of a bitmap's file. The last is the format version.
    pub const MAGIC: [u8; 8] = *b"BGVPROB\x01";

    /// An empty filter.
    pub fn new(shape: Shape) -> Self {
        Self {
            shape,
            bytes: Vec::new(),
            count: 0,
        }
    }

    /// Adds a key, and returns whether it was certainly new.
    pub fn insert(&mut self, key: impl AsRef<[u8]>) -> bool {
        let mut new = false;
        for (byte, mask) in self.shape.offsets(key.as_ref()).map(locate) {
            if byte >= self.bytes.len() {
                self.bytes.resize(byte + 1, 0);
            }
            new |= self.bytes[byte] & mask == 0;
            self.bytes[byte] |= mask;
        }
        self.count = self.count.saturating_add(new.into());
        new
    }

    /// Whether the key may be present.
    pub fn contains(&self, key: impl AsRef<[u8]>) -> bool {
        let mut bits = self.shape.offsets(key.as_ref()).map(locate);
        bits.all(|(byte, mask)| {
            self.bytes
                .get(byte)
                .is_some_and(|stored| stored & mask != 0)
        })
    }

    /// The number of bits and of hashes.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// valkeyprob's count: the inserts that changed a bit.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The string that a server would hold.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Writes the bitmap with its shape and a checksum.
    pub fn write_to(&self, mut writer: impl Write) -> Result<()> {
        writer.write_all(&self.header())?;
        writer.write_all(&self.bytes)?;
        Ok(writer.write_all(&self.checksum())?)
    }

    /// Reads what [`write_to`](Self::write_to) wrote.
    pub fn read_from(mut reader: impl Read) -> Result<Self> {
        if read_word(&mut reader)? != Self::MAGIC {
            return Err(Error::Format(
                "it is not a valkeyprob file that this release reads".into(),
            ));
        }
        let mut number = || read_word(&mut reader).map(u64::from_le_bytes);
        let (bits, hashes, count, length) = (number()?, number()?, number()?, number()?);
        let shape = u32::try_from(hashes)
            .ok()
            .and_then(|hashes| Shape::exact(bits, hashes).ok());
        let shape = shape
            .filter(|shape| length <= shape.bytes() as u64)
            .ok_or_else(damaged)?;
        let mut bitmap = Self {
            shape,
            bytes: Vec::new(),
            count,
        };
        reader
            .by_ref()
            .take(length)
            .read_to_end(&mut bitmap.bytes)?;
        if read_word(&mut reader)? != bitmap.checksum() {
            return Err(damaged());
        }
        Ok(bitmap)
    }

    fn header(&self) -> Vec<u8> {
        let numbers = [
            self.shape.bits(),
            self.shape.hashes().into(),
            self.count,
            self.bytes.len() as u64,
        ];
        Self::MAGIC
            .into_iter()
            .chain(numbers.into_iter().flat_map(u64::to_le_bytes))
            .collect()
    }

    fn checksum(&self) -> [u8; 8] {
        let mut hasher = mur3::Hasher128::with_seed(0);
        hasher.write(&self.header());
        hasher.write(&self.bytes);
        hasher.finish128().0.to_le_bytes()
    }
}

fn locate(offset: u64) -> (usize, u8) {
    ((offset / 8) as usize, 0x80 >> (offset % 8))
}

fn read_word(reader: &mut impl Read) -> Result<[u8; 8]> {
    let mut word = [0; 8];
    match reader.read_exact(&mut word) {
        Ok(()) => Ok(word),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(damaged()),
        Err(error) => Err(error.into()),
    }
}

fn damaged() -> Error {
    Error::Format("the valkeyprob file is damaged or cut short".into())
}

impl fmt::Debug for Bitmap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bitmap")
            .field("shape", &self.shape)
            .field("count", &self.count)
            .finish_non_exhaustive()
    }
}
