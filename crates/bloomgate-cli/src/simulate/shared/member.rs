//! One process's guard over the shared filter.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use bloomgate::guard::{Answer, BlockingBackend, Expiry, Guard};
use bloomgate_valkey::Reads;
use bloomgate_valkey::blocking::{RemoteFilter, Shared};

use crate::simulate::database::Connection;
use crate::simulate::rows::{Key, value_of};

/// Either process, as the one that hands out the writes sees it.
pub trait Writer {
    /// Writes the rows through the guard.
    fn write(&self, keys: &[Key]) -> Result<()>;

    /// Returns how many of the rows the mirror denies or the database lacks.
    fn count_missing(&self, keys: &[Key]) -> Result<u64>;
}

pub struct Member {
    pub guard: Guard<Shared<Key>>,
    connection: Mutex<Box<dyn Connection>>,
}

/// A quarter of the window is left for the write.
pub fn expiry(window: Duration) -> Expiry {
    Expiry {
        row_lifetime: window - window / 4,
        write_deadline: window / 4,
    }
}

impl Member {
    pub fn join(filter: RemoteFilter<Key>, connection: Box<dyn Connection>) -> Result<Self> {
        let backend = match filter.description().window {
            Some(window) => Shared::expiring(filter, Reads::Mirror, expiry(window))?,
            None => Shared::new(filter, Reads::Mirror)?,
        };
        Ok(Self {
            guard: Guard::new(backend),
            connection: Mutex::new(connection),
        })
    }
}

impl Writer for Member {
    fn write(&self, keys: &[Key]) -> Result<()> {
        let write = self.guard.begin_write(keys)?;
        let mut connection = self
            .connection
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        for &key in keys {
            connection.put(key, value_of(key))?;
        }
        write.committed();
        Ok(())
    }

    fn count_missing(&self, keys: &[Key]) -> Result<u64> {
        let mut connection = self
            .connection
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let mut missing = 0;
        for key in keys {
            // Past the guard's counters, which are for the requests alone.
            let denied = self.guard.backend().probe(key) == Answer::Absent;
            missing += u64::from(denied || connection.get(*key)?.is_none());
        }
        Ok(missing)
    }
}
