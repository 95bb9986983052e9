//! When a sliding filter's next generation takes over.

use std::time::Duration;

use super::change::take_over;
use super::{Manifest, Store, with_margin};
use crate::error::{Error, Result};

impl Store {
    /// Rotates a sliding filter if that is due. Returns the time until it next is, or `None` if
    /// the filter has no window.
    pub async fn rotate_if_due(&self) -> Result<Option<Duration>> {
        let (from, now_ms) = self.refresh().await?;
        let Some(period) = from.period() else {
            return Ok(None);
        };
        if let Some((next, due_ms)) = from.next().zip(from.rotation_due_ms()) {
            if now_ms < due_ms {
                return Ok(Some(Duration::from_millis(due_ms - now_ms)));
            }
            // A write may commit however long ago it was marked.
            self.carry_unsettled().await?;
            match self.advance(&from, |to| take_over(to, next, now_ms)).await {
                // The client that won does the rest.
                Err(Error::Busy(_)) => return Ok(Some(period / 2)),
                outcome => outcome?,
            }
        }
        self.come_to_rest().await?;
        Ok(Some(period))
    }
}

impl Manifest {
    /// The time between rotations. A window counts from when an insert returns, a lease after
    /// the server took it.
    pub fn period(&self) -> Option<Duration> {
        self.window()
            .map(|window| window + with_margin(self.lease()))
    }

    /// When the next generation will have taken every insert for a whole period.
    pub fn rotation_due_ms(&self) -> Option<u64> {
        // Both the start and the period were rounded down.
        Some(
            self.next()?
                .since_ms?
                .saturating_add(self.period()?.as_millis() as u64 + 2),
        )
    }
}
