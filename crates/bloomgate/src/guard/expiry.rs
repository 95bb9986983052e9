//! The terms on which a filter that forgets may guard a table.

use std::time::Duration;

use super::GuardError;

/// How long rows live and how long a write may take.
///
/// A key is marked before its write runs, so a sliding filter must remember it for both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Expiry {
    /// The longest time after its last write that a loader may still return a row.
    pub row_lifetime: Duration,
    /// The longest time from the start of a guarded write to its commit.
    pub write_deadline: Duration,
}

impl Expiry {
    /// The shortest window that covers these terms.
    pub fn window(&self) -> Duration {
        self.row_lifetime.saturating_add(self.write_deadline)
    }

    /// Refuses a window that could forget the key of a live row.
    pub fn check(&self, window: Duration) -> Result<(), GuardError> {
        if window < self.window() {
            return Err(GuardError::WindowTooShort {
                window,
                expiry: *self,
            });
        }
        Ok(())
    }
}
