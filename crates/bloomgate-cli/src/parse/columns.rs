//! Matches the names given to `--column` with the names in a file.

use super::{excerpt, spelling};

/// Finds `wanted` as written; failing that, in another letter case; failing that, with other
/// marks between its words, so that `user_id` finds `User ID`.
pub fn find_column(names: &[impl AsRef<[u8]>], wanted: &str) -> Result<Option<usize>, String> {
    let lowered = |name: &[u8]| String::from_utf8_lossy(spelling::trim(name)).to_lowercase();
    let squeezed = |name: &[u8]| lowered(name).replace([' ', '\u{a0}', '_', '-'], "");
    let only = |matches: &dyn Fn(&[u8]) -> bool| {
        let mut found = (0..names.len()).filter(|&at| matches(names[at].as_ref()));
        match (found.next(), found.next()) {
            (Some(_), Some(_)) => Err(format!("two columns are named `{wanted}`")),
            (first, _) => Ok(first),
        }
    };
    let wanted = wanted.as_bytes();
    if let Some(found) = only(&|name| name == wanted)? {
        return Ok(Some(found));
    }
    for fold in [&lowered as &dyn Fn(&[u8]) -> String, &squeezed] {
        let folded = fold(wanted);
        if let Some(found) = only(&|name| !folded.is_empty() && fold(name) == folded)? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// The positions of the key's columns. A table of one column needs no name.
pub fn choose_columns(names: &[impl AsRef<[u8]>], wanted: &[String]) -> Result<Vec<usize>, String> {
    match (names, wanted) {
        ([_], []) => Ok(vec![0]),
        (_, []) => Err(unchosen(names)),
        _ => wanted
            .iter()
            .map(|name| find_column(names, name)?.ok_or_else(|| missing(names, name)))
            .collect(),
    }
}

pub fn unchosen(names: &[impl AsRef<[u8]>]) -> String {
    let names = quoted_list(names);
    format!("this is a table with the columns {names}; choose the key with --column NAME")
}

pub fn missing(names: &[impl AsRef<[u8]>], wanted: &str) -> String {
    format!(
        "no column `{wanted}`; the columns are {}",
        quoted_list(names)
    )
}

fn quoted_list(names: &[impl AsRef<[u8]>]) -> String {
    const SHOWN: usize = 200;
    let quote = |name: &dyn AsRef<[u8]>| excerpt(spelling::trim(name.as_ref()));
    let mut list: Vec<_> = names.iter().take(SHOWN).map(|name| quote(name)).collect();
    if names.len() > SHOWN {
        list.push(format!("and {} more", names.len() - SHOWN));
    }
    list.join(", ")
}
