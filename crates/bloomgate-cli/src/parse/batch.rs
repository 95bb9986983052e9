//! The keys of one chunk, and the records that they came from.

use bumpalo::Bump;
use bumpalo::collections::Vec;

use super::{Fault, KeyRules, RECORD_LIMIT, excerpt, spelling};
use crate::keys::{KeyType, Keys};

/// Key `i` is the trimmed key of record `i`. A few records have other spellings too.
pub struct Batch<'a> {
    pub(super) rules: &'a KeyRules,
    pub(super) arena: &'a Bump,
    /// No key of this chunk holds anything but ASCII, nor a line break.
    pub(super) simple: bool,
    records: Vec<'a, &'a [u8]>,
    /// `None` when each record is its own key.
    texts: Option<Vec<'a, &'a [u8]>>,
    integers: Vec<'a, u64>,
    pairs: Vec<'a, (u64, u32)>,
    respelled: Vec<'a, &'a [u8]>,
    respelled_records: Vec<'a, usize>,
    keyless: Vec<'a, (usize, &'a [u8])>,
    blank: u64,
}

impl<'a> Batch<'a> {
    pub fn new(rules: &'a KeyRules, arena: &'a Bump, simple: bool) -> Self {
        Self {
            rules,
            arena,
            simple,
            records: Vec::new_in(arena),
            texts: Some(Vec::new_in(arena)),
            integers: Vec::new_in(arena),
            pairs: Vec::new_in(arena),
            respelled: Vec::new_in(arena),
            respelled_records: Vec::new_in(arena),
            keyless: Vec::new_in(arena),
            blank: 0,
        }
    }

    /// Each record that has a key, as written but for its line end.
    pub fn records(&self) -> &[&'a [u8]] {
        &self.records
    }

    pub fn keys(&self) -> Keys<'_> {
        match self.rules.key_type {
            KeyType::Bytes => Keys::Bytes(self.texts.as_ref().unwrap_or(&self.records)),
            KeyType::U64 => Keys::U64(&self.integers),
            KeyType::U64U32 => Keys::U64U32(&self.pairs),
        }
    }

    /// The other spellings, if any, and the index of the record that each belongs to.
    pub fn respelled(&self) -> Option<(Keys<'_>, &[usize])> {
        let keys = Keys::Bytes(&self.respelled);
        (keys.len() > 0).then_some((keys, &self.respelled_records))
    }

    /// Every key in every spelling.
    pub fn spellings(&self) -> impl Iterator<Item = Keys<'_>> {
        let others = self.respelled().map(|(keys, _)| keys);
        std::iter::once(self.keys()).chain(others)
    }

    /// Rows with data but an empty key, each with the index of the record that follows it.
    pub fn keyless(&self) -> &[(usize, &'a [u8])] {
        &self.keyless
    }

    /// The number of blank lines and of rows with an empty key.
    pub fn empty_keys(&self) -> u64 {
        self.blank + self.keyless.len() as u64
    }

    /// Takes lines that are text keys just as they stand.
    pub(super) fn adopt(&mut self, lines: Vec<'a, &'a [u8]>) {
        self.records = lines;
        self.texts = None;
    }

    pub(super) fn push_blank(&mut self) {
        self.blank += 1;
    }

    /// Whether a field holds nothing that could be a key.
    #[inline]
    pub(super) fn is_empty(&self, field: &[u8]) -> bool {
        field.first().is_none_or(|first| {
            !first.is_ascii_graphic() && !self.rules.exact && spelling::is_blank(field)
        })
    }

    /// Adds a record whose key is made of `fields`.
    #[inline]
    pub fn push(&mut self, record: &'a [u8], fields: &[&'a [u8]]) -> Result<(), String> {
        if record.len() > RECORD_LIMIT {
            return Err(Fault::too_long(0).cause);
        }
        let has_key = match self.rules.key_type {
            KeyType::Bytes => self.push_text(fields)?,
            KeyType::U64 | KeyType::U64U32 => self.push_integers(fields)?,
        };
        if has_key {
            self.records.push(record);
        } else {
            self.keyless.push((self.records.len(), record));
        }
        Ok(())
    }

    #[inline]
    fn push_text(&mut self, fields: &[&'a [u8]]) -> Result<bool, String> {
        let printable = |field: &[u8]| field.iter().all(|byte| (b' '..=b'~').contains(byte));
        let plain = |field: &&[u8]| spelling::is_plain(field) && (self.simple || printable(field));
        let key = if fields.iter().all(plain) {
            self.join(fields)
        } else if fields.iter().all(|field| self.is_empty(field)) {
            return Ok(false);
        } else if self.rules.exact {
            self.join(fields)
        } else {
            self.respell(fields)?
        };
        if let Some(texts) = &mut self.texts {
            texts.push(key);
        }
        Ok(true)
    }

    /// Returns the trimmed key, and notes the spellings that differ from it.
    fn respell(&mut self, fields: &[&'a [u8]]) -> Result<&'a [u8], String> {
        let arena = self.arena;
        let trimmed = arena.alloc_slice_fill_iter(fields.iter().map(|f| spelling::trim(f)));
        trimmed
            .iter()
            .try_for_each(|f| spelling::refuse_rounded(f))?;
        let undone = arena.alloc_slice_fill_iter(trimmed.iter().map(|&field| {
            match spelling::undo_export(field) {
                std::borrow::Cow::Borrowed(field) => field,
                std::borrow::Cow::Owned(field) => &*arena.alloc_slice_copy(&field),
            }
        }));
        for other in [fields, undone] {
            if other != trimmed {
                let key = self.join(other);
                self.respelled.push(key);
                self.respelled_records.push(self.records.len());
            }
        }
        Ok(self.join(trimmed))
    }

    #[inline]
    fn join(&self, fields: &[&'a [u8]]) -> &'a [u8] {
        let separator = &self.rules.separator[..];
        let [first, rest @ ..] = fields else {
            return &[];
        };
        if rest.is_empty() {
            return first;
        }
        let len = rest.iter().map(|field| separator.len() + field.len());
        let key = self
            .arena
            .alloc_slice_fill_copy(first.len() + len.sum::<usize>(), 0);
        let mut at = 0;
        let mut append = |part: &[u8]| {
            key[at..at + part.len()].copy_from_slice(part);
            at += part.len();
        };
        append(first);
        for field in rest {
            append(separator);
            append(field);
        }
        key
    }

    fn push_integers(&mut self, fields: &[&'a [u8]]) -> Result<bool, String> {
        let exact = self.rules.exact;
        let tidy = |field: &'a [u8]| {
            if exact
                || field
                    .first()
                    .zip(field.last())
                    .is_some_and(|(a, z)| a.is_ascii_digit() && z.is_ascii_digit())
            {
                return field;
            }
            let field = spelling::trim(field);
            spelling::unquote(field).unwrap_or(field)
        };
        if fields.iter().any(|field| tidy(field).is_empty()) {
            return Ok(false);
        }
        let pair =
            |a, b| Ok::<_, String>((spelling::integer(tidy(a))?, spelling::integer(tidy(b))?));
        match (self.rules.key_type, fields) {
            (KeyType::U64, [field]) => self.integers.push(spelling::integer(tidy(field))?),
            (KeyType::U64U32, [first, second]) => self.pairs.push(pair(first, second)?),
            (KeyType::U64U32, [field]) => {
                let (first, second) = split_pair(tidy(field), &self.rules.separator)?;
                self.pairs.push(pair(first, second)?);
            }
            (key_type, _) => {
                let count = fields.len();
                return Err(format!(
                    "a `{key_type}` key cannot be made of {count} columns"
                ));
            }
        }
        Ok(true)
    }
}

fn split_pair<'a>(field: &'a [u8], separator: &[u8]) -> Result<(&'a [u8], &'a [u8]), String> {
    match memchr::memmem::find(field, separator) {
        Some(at) => Ok((&field[..at], &field[at + separator.len()..])),
        None => Err(format!(
            "{} is not two integers with {} between them, as a `u64,u32` key needs",
            excerpt(field),
            excerpt(separator)
        )),
    }
}
