//! A plain valkeyprob filter in a file, as `pull` writes it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, RwLock};

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use bloomgate_valkey::valkeyprob::Bitmap;

use super::valkeyprob::{bytes, describe};
use super::{Access, Format};
use crate::keys::{KeyType, Keys};
use crate::opened::Opened;
use crate::report::Report;
use crate::stored::Destination;

pub struct BitmapFile {
    bitmap: RwLock<Bitmap>,
    destination: Option<Mutex<Destination>>,
    made_here: Option<PathBuf>,
}

/// A pipe is never one, since looking would consume its first bytes.
pub fn is_valkeyprob_file(path: &Path) -> bool {
    let mut magic = [0; Bitmap::MAGIC.len()];
    let mut read = || File::open(path)?.read_exact(&mut magic);
    path.is_file() && read().is_ok() && magic == Bitmap::MAGIC
}

pub fn load_bitmap(path: &Path, expected: Option<Format>) -> Result<Bitmap> {
    let load = || {
        let bitmap = Bitmap::read_from(File::open(path)?)?;
        if let Some(Format { shape, .. }) = expected {
            let found = bitmap.shape();
            ensure!(
                found == shape,
                "it has {found}, and --valkeyprob gives {shape}"
            );
        }
        Ok(bitmap)
    };
    load().with_context(|| path.display().to_string())
}

pub fn save_bitmap(bitmap: &Bitmap, destination: &mut Destination) -> Result<()> {
    destination.save(|path| {
        let mut file = AtomicWriteFile::open(path)?;
        bitmap.write_to(&mut file).map_err(io::Error::other)?;
        Ok(file.commit()?)
    })
}

impl BitmapFile {
    /// With a format, `add` makes a file that is not there.
    pub fn open(path: &Path, format: Option<Format>, access: Access) -> Result<Self> {
        let sliding = format.is_some_and(|format| format.window.is_some());
        ensure!(!sliding, "a sliding valkeyprob filter needs --server");
        let mut destination = None;
        let made_here = (access == Access::Change && !path.exists()).then(|| path.to_owned());
        if access == Access::Change {
            if format.is_some() {
                // An empty file gives the first two writers something to lock.
                File::options()
                    .append(true)
                    .create(true)
                    .open(path)
                    .with_context(|| path.display().to_string())?;
            }
            destination.insert(Destination::new(path)?).lock()?;
        }
        let bitmap = match format {
            Some(format) if access == Access::Change && fs::metadata(path)?.len() == 0 => {
                Bitmap::new(format.shape)
            }
            _ => load_bitmap(path, format)?,
        };
        Ok(Self {
            bitmap: RwLock::new(bitmap),
            destination: destination.map(Mutex::new),
            made_here,
        })
    }
}

impl Drop for BitmapFile {
    /// Bad input leaves no empty file behind. The lock is still held here.
    fn drop(&mut self) {
        let is_empty = |path: &&PathBuf| fs::metadata(path).is_ok_and(|file| file.len() == 0);
        if let Some(path) = self.made_here.as_ref().filter(is_empty) {
            let _ = fs::remove_file(path);
        }
    }
}

impl Opened for BitmapFile {
    fn key_type(&self) -> KeyType {
        KeyType::Bytes
    }

    fn contains(&self, keys: Keys<'_>, answers: &mut [bool]) -> Result<()> {
        let bitmap = self.bitmap.read().unwrap_or_else(PoisonError::into_inner);
        for (answer, key) in answers.iter_mut().zip(bytes(keys)?) {
            *answer = bitmap.contains(key);
        }
        Ok(())
    }

    fn insert(&self, keys: Keys<'_>) -> Result<u64> {
        let mut bitmap = self.bitmap.write().unwrap_or_else(PoisonError::into_inner);
        Ok(bytes(keys)?.iter().filter(|key| bitmap.insert(key)).count() as u64)
    }

    fn commit(&self) -> Result<()> {
        let destination = self
            .destination
            .as_ref()
            .context("opened for reading only")?;
        let bitmap = self.bitmap.read().unwrap_or_else(PoisonError::into_inner);
        save_bitmap(
            &bitmap,
            &mut destination.lock().unwrap_or_else(PoisonError::into_inner),
        )
    }

    fn describe(&self) -> Result<Report> {
        let bitmap = self.bitmap.read().unwrap_or_else(PoisonError::into_inner);
        Ok(describe(
            bitmap.shape(),
            false,
            bitmap.as_bytes().len(),
            bitmap.count(),
        ))
    }
}
