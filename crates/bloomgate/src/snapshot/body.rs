//! Streams sections through one small buffer, checksumming on the way.

use std::io::{Read, Write};

use xxhash_rust::xxh3::Xxh3;

use super::header::{CHECKSUM_BYTES, section_bytes};
use super::{Header, Loaded, Parts, SnapshotError, SnapshotInfo, read_exact};
use crate::Error;
use crate::sync::Ordering::{Acquire, Relaxed};
use crate::words::{Word, Words};

/// 256 KiB: few system calls, and still in cache when it is checksummed.
const CHUNK_WORDS: usize = 32 << 10;

/// `buffer`, zeroed past `words` and resized to hold that many with their padding.
fn fit(buffer: &mut Vec<[u8; 8]>, words: usize) -> &mut [[u8; 8]] {
    buffer.truncate(words);
    buffer.resize(section_bytes(words as u64) as usize / 8, [0; 8]);
    buffer
}

pub(crate) fn write(
    writer: &mut dyn Write,
    info: SnapshotInfo,
    parts: Parts<'_>,
) -> Result<(), Error> {
    let (header, header_checksum) = Header::encode(&info, &parts.fields, &parts.lengths())?;
    writer.write_all(&header)?;
    let mut checksum = Xxh3::with_seed(header_checksum);
    let mut buffer = Vec::new();
    for chunk in parts
        .sections
        .iter()
        .flat_map(|words| words.chunks(CHUNK_WORDS))
    {
        // Each word is read once, so the checksum matches the bytes however writers race.
        let bytes = fit(&mut buffer, chunk.len());
        for (bytes, word) in bytes.iter_mut().zip(chunk) {
            // Acquire pairs with the Release of a deletable filter's removal, which counts on every
            // reader to go through the words in order.
            *bytes = word.load(Acquire).to_le_bytes();
        }
        checksum.update(bytes.as_flattened());
        writer.write_all(bytes.as_flattened())?;
    }
    writer.write_all(&checksum.digest().to_le_bytes())?;
    Ok(writer.flush()?)
}

pub(crate) fn read_body(reader: &mut dyn Read, header: &Header) -> Result<Loaded, Error> {
    let mut checksum = Xxh3::with_seed(header.checksum);
    let mut buffer = Vec::new();
    let mut sections = Vec::new();
    for &length in &header.sections {
        // Memory is taken as bytes arrive, so a stream that claims more than it has costs nothing.
        let words = Words::untouched(length)?;
        for chunk in words.chunks(CHUNK_WORDS) {
            let bytes = fit(&mut buffer, chunk.len());
            read_exact(reader, bytes.as_flattened_mut())?;
            checksum.update(bytes.as_flattened());
            chunk
                .iter()
                .zip(bytes)
                .for_each(|(word, bytes)| word.store(bytes.read(), Relaxed));
        }
        sections.push(words);
    }
    let mut recorded = [0; CHECKSUM_BYTES];
    read_exact(reader, &mut recorded)?;
    if recorded != checksum.digest().to_le_bytes() {
        return Err(SnapshotError::Checksum("body").into());
    }
    Ok(Loaded::new(header.fields.clone(), sections))
}
