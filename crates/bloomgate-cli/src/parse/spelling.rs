//! The ways in which a file may spell the key that a service asks for.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::excerpt;

/// Whether an ASCII field with no line break in it has one spelling only. Errs towards "no".
#[inline]
pub fn is_plain(field: &[u8]) -> bool {
    match field {
        [] | [.., b'+', _, _] | [.., b'.', b'0'] => false,
        // Spaces, controls and the double quote all sort below `#`.
        [first, ..] => *first >= b'#' && field[field.len() - 1] >= b'#',
    }
}

/// Strips spaces of every script, and the invisible marks that joined files and web pages leave.
pub fn trim(field: &[u8]) -> &[u8] {
    let field = field.trim_ascii();
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}');
    let ends = [field.first(), field.last()];
    if ends.iter().flatten().all(|end| end.is_ascii_graphic()) {
        return field;
    }
    str::from_utf8(field).map_or(field, |text| text.trim_matches(is_padding).as_bytes())
}

pub fn is_blank(field: &[u8]) -> bool {
    trim(field).is_empty()
}

/// The inside of `"key"`, or of the `="007"` that keeps a spreadsheet off leading zeros.
pub fn unquote(field: &[u8]) -> Option<&[u8]> {
    match field {
        [b'"', inside @ .., b'"'] | [b'=', b'"', inside @ .., b'"'] => Some(inside),
        _ => None,
    }
}

/// A trimmed field without what its export may have added: quotes, CRLF, no-break spaces,
/// decomposed accents, or the `.0` that a data frame gives integers in a column with gaps.
pub fn undo_export(field: &[u8]) -> Cow<'_, [u8]> {
    let Ok(text) = str::from_utf8(unquote(field).unwrap_or(field)) else {
        return field.into();
    };
    let whole = text.strip_suffix(".0");
    if let Some(digits) = whole.filter(|digits| digits.parse::<i64>().is_ok()) {
        return digits.as_bytes().into();
    }
    let mut text = Cow::from(text);
    if text.len() < field.len() && text.contains("\"\"") {
        text = text.replace("\"\"", "\"").into();
    }
    if text.contains("\r\n") {
        text = text.replace("\r\n", "\n").into();
    }
    if text.contains('\u{a0}') {
        text = text.replace('\u{a0}', " ").into();
    }
    if !is_nfc(&text) {
        text = text.nfc().collect::<String>().into();
    }
    match text {
        Cow::Borrowed(text) => text.as_bytes().into(),
        Cow::Owned(text) => text.into_bytes().into(),
    }
}

/// Refuses `1.23E+15`: the digits that made it a key are gone.
pub fn refuse_rounded(field: &[u8]) -> Result<(), String> {
    let digits = |part: &[u8]| part.iter().all(u8::is_ascii_digit);
    match field {
        [
            b'1'..=b'9',
            fraction @ ..,
            b'E' | b'e',
            b'+',
            b'0'..=b'9',
            b'0'..=b'9',
        ] if matches!(fraction, [] | [b'.' | b',', ..])
            && digits(fraction.get(1..).unwrap_or(&[])) =>
        {
            Err(format!(
                "{} looks like an integer that a spreadsheet has rounded; export the column as \
                 text (--exact takes a text key as it stands)",
                excerpt(field)
            ))
        }
        _ => Ok(()),
    }
}

/// Parses decimal digits into the named unsigned type.
#[inline]
pub fn integer<T: TryFrom<u64>>(field: &[u8]) -> Result<T, String> {
    let append = |value: u64, byte: &u8| {
        let digit = char::from(*byte).to_digit(10)?;
        value.checked_mul(10)?.checked_add(digit.into())
    };
    let value = field.iter().try_fold(0, append);
    let value = value.filter(|_| !field.is_empty());
    value
        .and_then(|value| value.try_into().ok())
        .ok_or_else(|| not_an_integer(field, std::any::type_name::<T>()))
}

#[cold]
fn not_an_integer(field: &[u8], type_name: &str) -> String {
    refuse_rounded(field).err().unwrap_or_else(|| {
        format!(
            "{} is not an integer that fits a {type_name}",
            excerpt(field)
        )
    })
}
