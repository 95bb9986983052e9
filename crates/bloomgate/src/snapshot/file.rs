//! Replaces a file whole or not at all.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use atomic_write_file::AtomicWriteFile;

use crate::Error;

/// Saves to one file take turns, or the one that read its words first could be renamed last, and
/// undo a save that had returned. They are chosen by file name, which every path to it ends in.
static TURNS: [Mutex<()>; 64] = [const { Mutex::new(()) }; 64];

pub(crate) fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
) -> Result<(), Error> {
    let path = destination(path)?;
    let name = BuildHasherDefault::<DefaultHasher>::new().hash_one(path.file_name());
    let _turn = TURNS[name as usize % TURNS.len()]
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    let mut file = AtomicWriteFile::open(path)?;
    write(&mut file)?;
    Ok(file.commit()?)
}

/// A save ends in a rename, which would replace a link or a device and not write through it.
fn destination(path: &Path) -> io::Result<PathBuf> {
    match path.canonicalize() {
        Ok(target) if target.is_file() => Ok(target),
        Ok(_) => Err(io::Error::other(format!(
            "{} is not a regular file",
            path.display()
        ))),
        Err(error) if path.is_symlink() => Err(error),
        Err(_) => Ok(path.into()),
    }
}
