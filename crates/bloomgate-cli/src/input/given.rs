//! Keys that are given as arguments.

use std::ffi::OsString;

use anyhow::{Result, anyhow, ensure};
use bumpalo::Bump;

use crate::keys::KeyType;
use crate::parse::{Batch, KeyRules};

/// Calls `with` on a batch of these keys. Each is one key, whatever delimiters it holds.
pub fn given<T>(
    keys: &[OsString],
    rules: &KeyRules,
    with: impl FnOnce(&Batch) -> Result<T>,
) -> Result<T> {
    let arena = Bump::new();
    let mut batch = Batch::new(rules, &arena, false);
    for key in keys {
        let key = key.as_encoded_bytes();
        let fields = match rules.key_type {
            // A pair may be written as its type is.
            KeyType::U64U32 => key.splitn(2, |&byte| byte == b',').collect(),
            KeyType::Bytes | KeyType::U64 => vec![key],
        };
        batch.push(key, &fields).map_err(|cause| anyhow!(cause))?;
    }
    ensure!(batch.empty_keys() == 0, "the key is empty");
    with(&batch)
}
