use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};

use super::window::Window;

/// A thread that rotates a window on time, and ends when this is dropped.
pub(super) struct Rotator {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Rotator {
    pub(super) fn start(window: Arc<Window>) -> io::Result<Self> {
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("bloomgate-slide".into())
            .spawn(move || {
                while stopped.recv_timeout(window.until_due()) == Err(RecvTimeoutError::Timeout) {
                    window.rotate_if_due();
                }
            })?;
        Ok(Self {
            stop,
            thread: Some(thread),
        })
    }
}

impl Drop for Rotator {
    fn drop(&mut self) {
        // Either call fails only if the thread has already ended.
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
