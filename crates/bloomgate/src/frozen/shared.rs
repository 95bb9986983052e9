//! Bytes that are reached without asking their owner each time.
#![allow(unsafe_code)]

use std::ops::{Deref, Range};
use std::ptr::NonNull;
use std::sync::Arc;

/// A part of some owner's bytes, which keeps the owner alive.
#[derive(Clone)]
pub(super) struct SharedBytes<'a> {
    bytes: NonNull<[u8]>,
    _owner: Arc<dyn Send + Sync + 'a>,
}

// SAFETY: `bytes` stands for a `&[u8]`, and the owner is `Send` and `Sync`.
unsafe impl Send for SharedBytes<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for SharedBytes<'_> {}

impl<'a> SharedBytes<'a> {
    pub(super) fn new(owner: impl AsRef<[u8]> + Send + Sync + 'a) -> Self {
        let owner = Arc::new(owner);
        Self {
            bytes: NonNull::from((*owner).as_ref()),
            _owner: owner,
        }
    }

    pub(super) fn part(&self, range: Range<usize>) -> Self {
        Self {
            bytes: NonNull::from(&self[range]),
            ..self.clone()
        }
    }
}

impl Deref for SharedBytes<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes were lent for as long as the owner stays shared. It lives in the `Arc`
        // for at least as long as `self`, and is never moved or borrowed mutably.
        unsafe { self.bytes.as_ref() }
    }
}
