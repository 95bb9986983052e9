//! Checks that bytes are the text they are taken for.

use super::Fault;

/// What the bytes handed to the parser must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Charset {
    /// Anything.
    Raw,
    Utf8,
    /// UTF-8 from a decoder of the named encoding, which marks bad input with U+FFFD.
    Decoded(&'static str),
}

impl Charset {
    pub fn check(self, text: &[u8]) -> Result<(), Fault> {
        let (bad, name) = match self {
            Self::Raw => return Ok(()),
            Self::Utf8 => {
                let error = simdutf8::compat::from_utf8(text).err();
                (error.map(|error| error.valid_up_to()), "UTF-8")
            }
            Self::Decoded(name) => (memchr::memmem::find(text, "\u{fffd}".as_bytes()), name),
        };
        // UTF-16 without its mark is valid UTF-8, with a NUL beside every letter.
        let nul = memchr::memchr(0, &text[..bad.unwrap_or(text.len())]);
        let (offset, what) = match (nul, bad) {
            (Some(offset), _) => (offset, "a NUL byte, so this is "),
            (None, Some(offset)) => (offset, ""),
            (None, None) => return Ok(()),
        };
        let advice = "name its encoding with --encoding (such as windows-1252, Shift_JIS or \
                      UTF-16LE), or take raw bytes with --exact";
        let cause = format!("{what}not valid {name} text; {advice}");
        Err(Fault::new(offset, cause))
    }
}

pub fn is_ascii_without_nul(text: &[u8]) -> bool {
    // No early exit, so that it vectorises.
    let highest = |high: u8, byte: &u8| high.max(byte.wrapping_sub(1));
    text.iter().fold(0, highest) < 0x7f
}
