//! When each row expires, under `--window`.

use std::collections::HashMap;
use std::sync::{PoisonError, RwLock};
use std::time::{Duration, Instant};

use crate::simulate::rows::Key;

pub struct Lifetimes {
    lifetime: Duration,
    loaded: Instant,
    written: RwLock<HashMap<Key, Instant>>,
}

impl Lifetimes {
    /// The lives of the loaded rows begin now.
    pub fn new(lifetime: Duration) -> Self {
        Self {
            lifetime,
            loaded: Instant::now(),
            written: RwLock::default(),
        }
    }

    /// Notes a write that began then, and returns when its rows expire.
    pub fn renew(&self, keys: &[Key], began: Instant) -> Instant {
        let mut written = self.written.write().unwrap_or_else(PoisonError::into_inner);
        written.extend(keys.iter().map(|&key| (key, began)));
        began + self.lifetime
    }

    pub fn end_of(&self, key: Key) -> Instant {
        let written = self.written.read().unwrap_or_else(PoisonError::into_inner);
        *written.get(&key).unwrap_or(&self.loaded) + self.lifetime
    }
}
