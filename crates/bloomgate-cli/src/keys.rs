//! The key types that the command can read from text, and batches of them.

use std::fmt::{self, Display};

use anyhow::{Result, bail};

/// Each is spelled as the engine spells it in a snapshot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KeyType {
    /// Text or raw bytes, for `Filter<str>` and `Filter<[u8]>`.
    #[default]
    Bytes,
    U64,
    U64U32,
}

impl KeyType {
    /// The type that a stored filter, or `--key-type`, names.
    pub fn from_stored(name: &str) -> Result<Self> {
        Ok(match name {
            "bytes" | "str" => Self::Bytes,
            "u64" => Self::U64,
            "u64,u32" => Self::U64U32,
            _ => bail!("the command reads `bytes`, `u64` and `u64,u32` keys, not `{name}`"),
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Bytes => "bytes",
            Self::U64 => "u64",
            Self::U64U32 => "u64,u32",
        }
    }
}

impl Display for KeyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A batch of keys of one type.
#[derive(Clone, Copy, Debug)]
pub enum Keys<'a> {
    Bytes(&'a [&'a [u8]]),
    U64(&'a [u64]),
    U64U32(&'a [(u64, u32)]),
}

impl Keys<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::Bytes(keys) => keys.len(),
            Self::U64(keys) => keys.len(),
            Self::U64U32(keys) => keys.len(),
        }
    }
}
