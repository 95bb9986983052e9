//! What must hold for any bytes at all. The tests and the fuzz target both run it.

use bumpalo::Bump;

use crate::keys::{KeyType, Keys};
use crate::parse::{Charset, Fault, Format, Hints, KeyRules, Layout, Parser, sniff};

/// The first three bytes choose the options and the size of each read. The rest is the input.
pub fn check(data: &[u8]) {
    let &[shape, keys, step, ref text @ ..] = data else {
        return;
    };
    let pick = |byte: u8, shift: u8| usize::from(byte >> shift & 3);
    let key_type = [
        KeyType::Bytes,
        KeyType::Bytes,
        KeyType::U64,
        KeyType::U64U32,
    ][pick(keys, 0)];
    let columns: &[&str] = [&[][..], &["a"], &["b", "a"], &["1"]][pick(shape, 2)];
    let hints = Hints {
        format: [
            None,
            Some(Format::Lines),
            Some(Format::Csv),
            Some(Format::Jsonl),
        ][pick(shape, 0)],
        columns: columns.iter().map(|&name| name.to_owned()).collect(),
        delimiter: [None, None, Some(b' '), Some(b',')][pick(shape, 4)],
        no_header: columns == ["1"],
        no_quotes: pick(shape, 6) == 3,
        quotes: pick(shape, 6) == 2,
        integers: key_type != KeyType::Bytes,
    };
    let head = match sniff(text, &hints) {
        Ok(head) => head,
        Err(fault) => return assert!(fault.offset <= text.len()),
    };
    if hints.columns.is_empty() && !hints.integers {
        assert_eq!(head.header, None, "a first line was dropped unasked");
    }
    let exact = pick(keys, 2) == 3;
    let parser = Parser {
        layout: head.layout,
        rules: KeyRules {
            key_type,
            separator: b":".to_vec(),
            exact,
        },
        charset: if exact { Charset::Raw } else { Charset::Utf8 },
    };
    let body = &text[head.body..];
    let whole = read(&parser, [body]);
    let pieces = read(&parser, chunks(&parser, body, usize::from(step) + 1));
    assert_eq!(whole, pieces, "the size of the reads changed the result");

    if parser.layout == Layout::Lines
        && key_type == KeyType::Bytes
        && !exact
        && whole.fault.is_none()
    {
        let is_padding = |c: char| c.is_whitespace() || "\u{feff}\u{200b}".contains(c);
        let lines = body.split(|byte| b"\r\n".contains(byte));
        let lines: Vec<_> = lines
            .filter(|line| !String::from_utf8_lossy(line).chars().all(is_padding))
            .collect();
        assert_eq!(whole.records, lines, "a line was lost");
    }
}

/// Cuts `text` as a reader would that gets `step` bytes at a time.
fn chunks<'a>(parser: &Parser, text: &'a [u8], step: usize) -> Vec<&'a [u8]> {
    let (mut cutter, mut chunks, mut start) = (parser.cutter(), Vec::new(), 0);
    for end in (0..text.len()).step_by(step) {
        if let Some(len) = cutter.cut(&text[start..end]) {
            chunks.push(&text[start..start + len]);
            start += len;
        }
    }
    chunks.push(&text[start..]);
    chunks
}

#[derive(Debug, Default, PartialEq)]
struct Outcome {
    records: Vec<Vec<u8>>,
    keys: Vec<String>,
    respelled: Vec<(usize, String)>,
    empty_keys: u64,
    fault: Option<Fault>,
}

fn read<'a>(parser: &Parser, chunks: impl IntoIterator<Item = &'a [u8]>) -> Outcome {
    let (mut outcome, mut offset) = (Outcome::default(), 0);
    for chunk in chunks {
        let arena = Bump::new();
        let (batch, fault) = parser.parse(chunk, &arena);
        if let Some((keys, records)) = batch.respelled() {
            let records = records.iter().map(|record| outcome.records.len() + record);
            outcome.respelled.extend(records.zip(spell(keys)));
        }
        outcome
            .records
            .extend(batch.records().iter().map(|record| record.to_vec()));
        outcome.keys.extend(spell(batch.keys()));
        assert_eq!(outcome.keys.len(), outcome.records.len());
        outcome.empty_keys += batch.empty_keys();
        if let Some(fault) = fault {
            outcome.fault = Some(Fault {
                offset: offset + fault.offset,
                ..fault
            });
            break;
        }
        offset += chunk.len();
    }
    outcome
}

fn spell(keys: Keys<'_>) -> Vec<String> {
    use Keys::{Bytes, U64, U64U32};
    match keys {
        Bytes(keys) => keys
            .iter()
            .map(|key| key.escape_ascii().to_string())
            .collect(),
        U64(keys) => keys.iter().map(u64::to_string).collect(),
        U64U32(keys) => keys.iter().map(|key| format!("{key:?}")).collect(),
    }
}
