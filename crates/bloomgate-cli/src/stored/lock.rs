//! The path that a filter is saved to: checked, and locked against other commands.

use std::fs::{self, File};
use std::io::ErrorKind::NotFound;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bloomgate::{Error, SnapshotError, SnapshotInfo};
use same_file::Handle;

pub struct Destination {
    /// Past any symbolic link, so that a save replaces the filter and not the link.
    path: PathBuf,
    shown: String,
    lock: Option<Handle>,
}

impl Destination {
    /// Fails now if a save would fail later, or would replace something that is not a filter.
    pub fn new(path: &Path) -> Result<Self> {
        let shown = path.display().to_string();
        let path = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
        let destination = Self {
            path,
            shown,
            lock: None,
        };
        let writable =
            || tempfile::tempfile_in(destination.folder()).context("cannot write to its folder");
        let checked = destination.check().and_then(|()| writable());
        checked.with_context(|| destination.shown.clone())?;
        Ok(destination)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn check(&self) -> Result<()> {
        let metadata = match fs::metadata(&self.path) {
            Err(error) if error.kind() == NotFound => return Ok(()),
            metadata => metadata?,
        };
        let is_filter = || match SnapshotInfo::read(&self.path) {
            _ if crate::remote::is_valkeyprob_file(&self.path) => Ok(true),
            Err(Error::Io(error)) => Err(error),
            read => Ok(!matches!(
                read,
                Err(Error::Snapshot(SnapshotError::NotASnapshot))
            )),
        };
        // An empty file, as `mktemp` leaves, has nothing to lose.
        ensure!(
            metadata.is_file() && (metadata.len() == 0 || is_filter()?),
            "this is not a bloomgate filter, so it will not be overwritten"
        );
        Ok(())
    }

    /// Waits for other commands that change the file, and keeps them out until this is dropped.
    pub fn lock(&mut self) -> Result<()> {
        while self.lock.is_none() {
            let file = match File::open(&self.path) {
                Err(error) if error.kind() == NotFound => break,
                file => file.with_context(|| self.shown.clone())?,
            };
            file.lock()
                .with_context(|| format!("cannot lock {}", self.shown))?;
            // The last holder may have put a new file in this one's place.
            let locked = Handle::from_file(file)?;
            if Handle::from_path(&self.path).is_ok_and(|current| current == locked) {
                self.lock = Some(locked);
            }
        }
        Ok(())
    }

    /// Replaces the file, whole or not at all, by calling `save` on its path.
    pub fn save(&mut self, save: impl FnOnce(&Path) -> Result<(), Error>) -> Result<()> {
        let context = format!("cannot save {}", self.shown);
        self.check().context(context.clone())?;
        self.lock()?;
        save(&self.path).context(context)
    }
}
