//! Finds the row that names the wanted columns, below any title.

use super::columns::find_column;
use super::shape::{Row, TITLE_ROWS};

/// The index of the header among `rows`.
///
/// A title or a value can read like a column's name. Taking either for the header would
/// silently pick the wrong column or skip rows, so each is ruled out.
pub fn find(rows: &[Row], wanted: &[String], delimiter: u8) -> Option<usize> {
    // A name that stands twice is found here, and refused when the columns are chosen.
    let has = |row: &Row, name: &String| find_column(&row.fields, name) != Ok(None);
    let mut candidates = (0..rows.len().min(TITLE_ROWS + 1))
        .filter(|&at| wanted.iter().all(|name| has(&rows[at], name)))
        .filter(|&at| only_titles_above(&rows[..at], &rows[at], delimiter));
    let first = candidates.next()?;
    if names_every_column(&rows[first..]) {
        return Some(first);
    }
    let fuller = |&at: &usize| rows[at].filled() > rows[first].filled();
    let mut later = candidates.filter(fuller).filter(|&at| at + 1 < rows.len());
    Some(
        later
            .find(|&at| names_every_column(&rows[at..]))
            .unwrap_or(first),
    )
}

/// Whether the first row has a name over every value. A data frame's index column has none.
fn names_every_column(rows: &[Row]) -> bool {
    let named = |row: &Row, column| !row.is_filled(column) || rows[0].is_filled(column);
    rows.iter()
        .all(|row| (1..row.fields.len()).all(|column| named(row, column)))
}

/// Whether no row above `header` could be a row of the same table.
fn only_titles_above(above: &[Row], header: &Row, delimiter: u8) -> bool {
    let has_comma = |row: &Row| row.text.windows(2).any(|pair| pair == [delimiter, b' ']);
    let is_prose = |row: &Row| match header.filled() {
        1 => row.text.trim_ascii().contains(&b' '),
        _ => has_comma(row) && !has_comma(header),
    };
    let is_number = |field: &&[u8]| field.trim_ascii().first().is_some_and(u8::is_ascii_digit);
    let reads_as_data = header.fields.iter().any(is_number);
    let has_gap =
        |row: &Row| (1..header.fields.len()).any(|at| header.is_filled(at) && !row.is_filled(at));
    let is_title = |row: &Row| {
        row.text.starts_with(b"#")
            || row.fields.len() != header.fields.len()
            || (has_gap(row) && (row.filled() == 1 || !reads_as_data))
            || is_prose(row)
    };
    let Some(last) = above.iter().rposition(|row| !is_title(row)) else {
        return true;
    };
    // Notes may be as wide as the table, if a blank line sets them off.
    let set_off = header.follows_blank || above[last + 1..].iter().any(|row| row.follows_blank);
    set_off && !reads_as_data && (header.filled() > 1 || last == 0)
}
