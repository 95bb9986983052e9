//! JSON Lines: one object per line.

use std::fmt;

use bumpalo::Bump;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::columns::{find_column, missing};
use super::{Batch, FIELD_LIMIT, Fault, excerpt, lines, offset_in, spelling};

pub fn parse<'a>(text: &'a [u8], wanted: &[String], batch: &mut Batch<'a>) -> Result<(), Fault> {
    // An escape can stand for any character.
    batch.simple &= memchr::memchr(b'\\', text).is_none();
    let mut object = Object::new(batch.arena);
    let mut key = Vec::new();
    for line in lines::split(text, true, batch.arena) {
        let json = spelling::trim(line);
        if json.is_empty() {
            batch.push_blank();
            continue;
        }
        key.clear();
        let read = object.key_of(json, wanted, &mut key);
        read.and_then(|()| batch.push(line, &key))
            .map_err(|cause| Fault::new(offset_in(text, line), cause))?;
    }
    Ok(())
}

/// The members of one object, with their values left unparsed.
pub struct Object<'a> {
    arena: &'a Bump,
    pub names: Vec<&'a [u8]>,
    values: Vec<&'a str>,
}

impl<'a> Object<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        let (names, values) = Default::default();
        Self {
            arena,
            names,
            values,
        }
    }

    pub fn read(&mut self, json: &'a [u8]) -> Result<(), String> {
        self.names.clear();
        self.values.clear();
        let mut reader = serde_json::Deserializer::from_str(utf8(json)?);
        let read = reader.deserialize_map(self).and_then(|()| reader.end());
        read.map_err(|error| invalid("one JSON object", &error))
    }

    fn key_of(
        &mut self,
        json: &'a [u8],
        wanted: &[String],
        key: &mut Vec<&'a [u8]>,
    ) -> Result<(), String> {
        if wanted.is_empty() {
            let value = serde_json::from_str::<&RawValue>(utf8(json)?);
            let value = value.map_err(|error| invalid("one JSON value", &error))?;
            key.push(scalar(value.get(), self.arena)?);
            return Ok(());
        }
        self.read(json)?;
        for name in wanted {
            key.push(scalar(self.get(name)?, self.arena)?);
        }
        Ok(())
    }

    /// A member by name, or by a path such as `user.id`.
    fn get(&self, path: &str) -> Result<&'a str, String> {
        if let Some(at) = find_column(&self.names, path)? {
            return Ok(self.values[at]);
        }
        if let Some((name, rest)) = path.split_once('.')
            && let Some(at) = find_column(&self.names, name)?
        {
            if self.values[at] == "null" {
                return Ok("null");
            }
            let mut inner = Self::new(self.arena);
            inner.read(self.values[at].as_bytes())?;
            return inner.get(rest);
        }
        Err(missing(&self.names, path))
    }
}

impl<'a> Visitor<'a> for &mut Object<'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some((name, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            if self.names.len() == FIELD_LIMIT {
                return Err(M::Error::custom("more than the limit of 65,536 fields"));
            }
            let name = scalar(name.get(), self.arena).map_err(M::Error::custom)?;
            self.names.push(name);
            self.values.push(value.get());
        }
        Ok(())
    }
}

/// The text of a valid JSON value. An integer keeps its digits, however many.
fn scalar<'a>(value: &'a str, arena: &'a Bump) -> Result<&'a [u8], String> {
    match value.as_bytes() {
        b"null" => Ok(b""),
        [b'"', inside @ .., b'"'] if !inside.contains(&b'\\') => Ok(inside),
        [b'"', ..] => match serde_json::from_str::<String>(value) {
            Ok(text) => Ok(arena.alloc_slice_copy(text.as_bytes())),
            Err(error) => Err(invalid("valid text", &error)),
        },
        word @ (b"true" | b"false") => Ok(word),
        number if number.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'-')) => Ok(number),
        other => spelling::refuse_rounded(other).and_then(|()| {
            let value = excerpt(other);
            Err(format!(
                "{value} has no one spelling as a key; use a string or an integer"
            ))
        }),
    }
}

fn utf8(json: &[u8]) -> Result<&str, String> {
    simdutf8::basic::from_utf8(json).map_err(|_| "not valid UTF-8, as JSON must be".to_owned())
}

fn invalid(expected: &str, error: &serde_json::Error) -> String {
    // Its "line 1" would contradict the line that we name.
    let error = error
        .to_string()
        .replace(" at line 1 column ", " at column ");
    format!("not {expected}: {error}")
}
