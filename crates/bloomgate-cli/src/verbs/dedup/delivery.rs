//! When it is safe, and when it is the last chance, to save what has been printed as seen.

#[cfg(unix)]
pub use unix::{before_interruption, wait_until_read};

#[cfg(not(unix))]
pub fn wait_until_read() -> anyhow::Result<()> {
    Ok(())
}

#[cfg(not(unix))]
pub fn before_interruption(_: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<()> {
    Ok(())
}

#[cfg(unix)]
mod unix {
    use std::sync::Arc;
    use std::{io, thread};

    use anyhow::{Result, ensure};
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::fs::{FileType, fstat};
    use rustix::io::{ioctl_fionread, retry_on_intr};
    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::{flag, low_level};

    use crate::report::{self, ReaderLeft};

    /// Waits until a pipe on stdout is empty, and fails if its reader leaves first.
    ///
    /// A write succeeds as soon as the pipe has room, whether or not anyone will read it.
    pub fn wait_until_read() -> Result<()> {
        const PAUSE: Timespec = Timespec {
            tv_sec: 0,
            tv_nsec: 50_000_000,
        };
        let stdout = io::stdout();
        if FileType::from_raw_mode(fstat(&stdout)?.st_mode) != FileType::Fifo {
            return Ok(());
        }
        for pauses in 0_u64.. {
            let unread = ioctl_fionread(&stdout)?;
            // The last pause is for a reader like `head`, which takes a buffer, uses part and goes.
            let closed = retry_on_intr(|| {
                poll(
                    &mut [PollFd::new(&stdout, PollFlags::empty())],
                    Some(&PAUSE),
                )
            })?;
            ensure!(closed == 0, ReaderLeft);
            if unread == 0 {
                break;
            } else if pauses == 100 {
                report::note("waiting to save the state until the output has been read");
            }
        }
        Ok(())
    }

    /// Runs `save` before SIGINT or SIGTERM ends the process. A second signal ends it at once.
    pub fn before_interruption(save: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
        let interrupted = Arc::default();
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, Arc::clone(&interrupted))?;
            flag::register(signal, Arc::clone(&interrupted))?;
        }
        let mut signals = Signals::new([SIGINT, SIGTERM])?;
        thread::Builder::new().spawn(move || {
            let signal = signals.forever().next().unwrap_or(SIGTERM);
            if let Err(error) = save() {
                report::note(format_args!(
                    "bloomgate: the state was not saved: {error:#}"
                ));
            }
            low_level::emulate_default_handler(signal)
        })?;
        Ok(())
    }
}
