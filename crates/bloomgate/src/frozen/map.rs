//! Frozen filters over memory-mapped files.
#![allow(unsafe_code)]

use std::fs::File;
use std::path::Path;

use memmap2::Mmap;

use super::FrozenFilter;
use crate::{Error, Key};

impl<K: Key + ?Sized> FrozenFilter<'static, K> {
    /// Maps a snapshot file and checks all of it. Processes that map one file share its memory.
    ///
    /// # Safety
    ///
    /// Nothing may write to the file or shorten it while the filter lives. Deleting it or renaming
    /// another file over it, as [`save`](crate::Keyed::save) does, is harmless; `cp` onto it is not.
    /// [`load`](Self::load) asks for no such promise.
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self, Error> {
        // SAFETY: the caller promises that the file does not change.
        Self::from_bytes(unsafe { pages(path.as_ref()) }?)
    }

    /// [`map`](Self::map) that checks the header and the length, and reads no more.
    ///
    /// Damage to the bits goes unnoticed, and can make the filter deny a key that is there.
    ///
    /// # Safety
    ///
    /// As for [`map`](Self::map).
    pub unsafe fn map_unverified(path: impl AsRef<Path>) -> Result<Self, Error> {
        // SAFETY: the caller promises that the file does not change.
        Self::from_bytes_unverified(unsafe { pages(path.as_ref()) }?)
    }
}

/// # Safety
///
/// The file must not change while the map lives.
unsafe fn pages(path: &Path) -> Result<Mmap, Error> {
    let file = File::open(path)?;
    // The system's own error for a folder or a pipe is "no such device".
    if !file.metadata()?.is_file() {
        return Err(std::io::Error::other("only a regular file can be mapped").into());
    }
    // SAFETY: the caller promises that the file does not change.
    Ok(unsafe { Mmap::map(&file) }?)
}
