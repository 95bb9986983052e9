//! A filter file, opened for `check`, `info` or `add`.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

use super::{Destination, Stored, load, summary};
use crate::keys::{KeyType, Keys};
use crate::opened::Opened;
use crate::report::Report;

pub struct FilterFile {
    filter: Box<dyn Stored>,
    key_type: KeyType,
    destination: Option<Mutex<Destination>>,
}

impl FilterFile {
    pub fn open(path: &Path) -> Result<Self> {
        let filter = load(path)?;
        let key_type = filter.key_type()?;
        Ok(Self {
            filter,
            key_type,
            destination: None,
        })
    }

    /// Holds the file's lock from before the load until after the save, so no update is lost.
    pub fn open_to_change(path: &Path) -> Result<Self> {
        let mut destination = Destination::new(path)?;
        destination.lock()?;
        let destination = Some(Mutex::new(destination));
        Ok(Self {
            destination,
            ..Self::open(path)?
        })
    }
}

impl Opened for FilterFile {
    fn key_type(&self) -> KeyType {
        self.key_type
    }

    fn contains(&self, keys: Keys<'_>, answers: &mut [bool]) -> Result<()> {
        self.filter.contains_keys(keys, answers);
        Ok(())
    }

    fn insert(&self, keys: Keys<'_>) -> Result<u64> {
        self.filter.insert_keys(keys)
    }

    fn commit(&self) -> Result<()> {
        let destination = self
            .destination
            .as_ref()
            .context("opened for reading only")?;
        let mut destination = destination.lock().unwrap_or_else(PoisonError::into_inner);
        destination.save(|path| self.filter.save(path))
    }

    fn describe(&self) -> Result<Report> {
        Ok(self.filter.describe())
    }

    fn summary(&self) -> Option<String> {
        Some(summary(&self.filter.stats()))
    }
}
