//! Snapshots that stay bytes, and are queried where they lie.

use std::io::Read;
use std::ops::Range;

use memmap2::{MmapMut, MmapOptions};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::header::{CHECKSUM_BYTES, section_bytes, snapshot_bytes};
use super::{Header, Parts, SnapshotError, SnapshotInfo, read_exact, write};
use crate::Error;

impl Header {
    /// Where in the snapshot each section's words are.
    pub(crate) fn section_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let mut next = self.bytes.len();
        self.sections.iter().map(move |&words| {
            let start = next;
            next += section_bytes(words) as usize;
            start..start + words as usize * 8
        })
    }

    /// Checks the body of `snapshot`, whose length [`read`](Self::read) has accepted.
    pub(crate) fn verify_body(&self, snapshot: &[u8]) -> Result<(), SnapshotError> {
        let (content, recorded) = snapshot.split_at(snapshot.len() - CHECKSUM_BYTES);
        let checksum = xxh3_64_with_seed(&content[self.bytes.len()..], self.checksum);
        if recorded != checksum.to_le_bytes() {
            return Err(SnapshotError::Checksum("body"));
        }
        Ok(())
    }

    /// This header and the rest of its snapshot, unchecked, in memory that starts on a page.
    pub(crate) fn read_rest(&self, reader: &mut dyn Read) -> Result<MmapMut, Error> {
        // Memory is taken as bytes arrive, so a stream that claims more than it has costs nothing.
        let mut pages = zeroed_pages(self.snapshot_bytes())?;
        let (header, rest) = pages.split_at_mut(self.bytes.len());
        header.copy_from_slice(&self.bytes);
        read_exact(reader, rest)?;
        Ok(pages)
    }
}

/// A snapshot of `parts`, in memory that starts on a page.
pub(crate) fn in_memory(info: SnapshotInfo, parts: Parts<'_>) -> Result<MmapMut, Error> {
    let lengths = parts.lengths();
    let (header, _) = Header::encode(&info, &parts.fields, &lengths)?;
    let mut pages = zeroed_pages(snapshot_bytes(&header, &lengths))?;
    write(&mut &mut pages[..], info, parts)?;
    Ok(pages)
}

fn zeroed_pages(bytes: u64) -> Result<MmapMut, Error> {
    let mut options = MmapOptions::new();
    // A snapshot too small for a huge page would otherwise take a fault for every 4 KiB.
    if bytes < 2 << 20 {
        options.populate();
    }
    let pages = (usize::try_from(bytes).ok()).map(|bytes| options.len(bytes).map_anon());
    let pages = (pages.and_then(Result::ok)).ok_or(Error::OutOfMemory { bytes })?;
    // Without huge pages the filter is only slower, so a refusal is no error.
    #[cfg(target_os = "linux")]
    let _ = pages.advise(memmap2::Advice::HugePage);
    Ok(pages)
}
