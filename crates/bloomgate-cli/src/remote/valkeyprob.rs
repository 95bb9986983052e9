//! A valkeyprob filter on a server, opened for `check`, `info` or `add`.

use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bloomgate_valkey::blocking::{Server, ValkeyprobFilter};
use bloomgate_valkey::valkeyprob::Shape;

use super::Access;
use crate::keys::{KeyType, Keys};
use crate::opened::Opened;
use crate::report::Report;
use crate::units::{self, show_count, show_size};

/// What the Go services pass to their constructor, which the server does not store.
#[derive(Clone, Copy)]
pub struct Format {
    pub shape: Shape,
    pub window: Option<Duration>,
}

impl FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (items, rate, window) = match text.split(',').map(str::trim).collect::<Vec<_>>()[..] {
            [items, rate] => (items, rate, None),
            [items, rate, window] => (items, rate, Some(window)),
            _ => {
                return Err("expected items and rate, as in 10M,0.01, and perhaps a window".into());
            }
        };
        let shape = Shape::new(units::count(items)?, units::rate(rate)?);
        Ok(Self {
            shape: shape.map_err(|error| error.to_string())?,
            window: window.map(units::duration).transpose()?,
        })
    }
}

impl Format {
    pub fn on(self, server: &Server, name: &str) -> Result<ValkeyprobFilter> {
        Ok(match self.window {
            Some(window) => ValkeyprobFilter::sliding(server, name, self.shape, window)?,
            None => ValkeyprobFilter::plain(server, name, self.shape)?,
        })
    }
}

/// As in Go, the first insert makes the filter.
pub fn open(
    server: &Server,
    name: &str,
    format: Format,
    access: Access,
) -> Result<Box<dyn Opened>> {
    let filter = format.on(server, name)?;
    if access == Access::Change {
        filter.create()?;
    }
    Ok(Box::new(filter))
}

impl Opened for ValkeyprobFilter {
    fn key_type(&self) -> KeyType {
        KeyType::Bytes
    }

    fn contains(&self, keys: Keys<'_>, answers: &mut [bool]) -> Result<()> {
        answers.copy_from_slice(
            &self
                .contains_batch(bytes(keys)?)
                .context("the answer is unknown")?,
        );
        Ok(())
    }

    fn insert(&self, keys: Keys<'_>) -> Result<u64> {
        Ok(self.insert_batch(bytes(keys)?)?)
    }

    fn commit(&self) -> Result<()> {
        Ok(())
    }

    fn describe(&self) -> Result<Report> {
        let stats = self.stats()?;
        Ok(describe(
            self.shape(),
            stats.sliding,
            stats.bytes,
            stats.count,
        ))
    }
}

pub(super) fn bytes(keys: Keys<'_>) -> Result<&[&[u8]]> {
    match keys {
        Keys::Bytes(keys) => Ok(keys),
        _ => bail!("valkeyprob keys are text or bytes"),
    }
}

pub(super) fn describe(shape: Shape, sliding: bool, bytes: usize, count: u64) -> Report {
    let mut report = Report::default();
    report.add_plain("kind", "valkeyprob");
    report.add_flag("sliding", sliding);
    report.add("bits", shape.bits(), show_count(shape.bits()));
    report.add_plain("probes", shape.hashes());
    report.add("bytes", bytes, show_size(bytes as u64));
    report.add("count", count, show_count(count));
    report
}
