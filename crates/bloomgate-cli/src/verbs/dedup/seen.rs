//! The keys that `dedup` has let through.

use anyhow::{Result, ensure};

use super::delivery;
use crate::stored::{self, Destination, Stored};

pub struct Seen {
    filter: Box<dyn Stored>,
    /// Where to save. It is given up once the filter holds a record that was not printed.
    state: Option<Destination>,
    closed: bool,
    kept: u64,
    room: Room,
}

/// How many more keys may go in before the filter is looked at again, which reads all of it.
#[derive(Default)]
struct Room {
    keys: u64,
    /// Look again at or below this.
    low: u64,
    /// In a window, a repeated key takes room in the newest slice.
    repeats_count: bool,
}

impl Seen {
    pub fn new(filter: Box<dyn Stored>, state: Option<Destination>) -> Self {
        Self {
            filter,
            state,
            closed: false,
            kept: 0,
            room: Room::default(),
        }
    }

    pub fn kept(&self) -> u64 {
        self.kept
    }

    /// Records the keys, and has `print` deliver the new ones.
    ///
    /// If the filter fills up, `print` is told about only the keys before that point.
    pub fn admit(
        &mut self,
        hashes: &[u64],
        print: impl FnOnce(&[bool]) -> Result<()>,
    ) -> Result<()> {
        ensure!(!self.closed, "interrupted");
        let state = self.state.take();
        let mut new = Vec::with_capacity(hashes.len());
        let judged = self.judge(hashes, &mut new);
        print(&new)?;
        judged?;
        self.state = state;
        Ok(())
    }

    fn judge(&mut self, hashes: &[u64], new: &mut Vec<bool>) -> Result<()> {
        while new.len() < hashes.len() {
            if self.room.keys <= self.room.low {
                self.room = self.measure_room()?;
            }
            let start = new.len();
            let count = ((hashes.len() - start) as u64).min(self.room.keys);
            new.resize(start + count as usize, false);
            self.filter
                .insert_alone(&hashes[start..new.len()], &mut new[start..])?;
            let kept = new[start..].iter().filter(|&&new| new).count() as u64;
            self.kept += kept;
            self.room.keys -= if self.room.repeats_count { count } else { kept };
        }
        Ok(())
    }

    fn measure_room(&self) -> Result<Room> {
        let stats = self.filter.stats();
        ensure!(
            !stats.overfull,
            "stopped, since unique records would be dropped from here on: the filter is {}; \
             start again with a larger -n or --memory",
            stored::summary(&stats)
        );
        let least = (stats.capacity / 16).max(1);
        Ok(Room {
            keys: stats
                .capacity
                .saturating_sub(stats.estimated_keys)
                .max(least),
            low: least / 2,
            repeats_count: stats.window.is_some(),
        })
    }

    /// Takes no more keys, and saves the state if every record in it was delivered.
    pub fn close(&mut self) -> Result<()> {
        self.closed = true;
        let Some(mut state) = self.state.take() else {
            return Ok(());
        };
        delivery::wait_until_read()?;
        state.save(|path| self.filter.save(path))
    }
}
