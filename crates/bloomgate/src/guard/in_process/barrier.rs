//! A pair of fences, of which the readers' side is free where the system allows.
#![allow(unsafe_code)]

use std::sync::atomic::compiler_fence;

use crate::sync::Ordering::SeqCst;
use crate::sync::fence;

/// A [`light`](Self::light) and a [`heavy`](Self::heavy) call order memory as two `SeqCst` fences
/// do. Holding one with `asymmetric` set proves that the process registered for `membarrier`.
pub(super) struct Barrier {
    asymmetric: bool,
}

impl Barrier {
    pub(super) fn new() -> Self {
        Self {
            asymmetric: membarrier(Command::Register),
        }
    }

    #[inline(always)]
    pub(super) fn light(&self) {
        if self.asymmetric {
            compiler_fence(SeqCst);
        } else {
            fence(SeqCst);
        }
    }

    /// Returns false if the system refused, as a sandbox entered since `new` may.
    #[must_use]
    pub(super) fn heavy(&self) -> bool {
        fence(SeqCst);
        !self.asymmetric || membarrier(Command::FenceEveryThread)
    }
}

enum Command {
    Register,
    FenceEveryThread,
}

#[cfg(all(target_os = "linux", not(loom), not(miri)))]
fn membarrier(command: Command) -> bool {
    let command = match command {
        Command::Register => libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED,
        Command::FenceEveryThread => libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED,
    };
    // SAFETY: the call takes three integers and touches no memory of this process.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}

#[cfg(not(all(target_os = "linux", not(loom), not(miri))))]
fn membarrier(_: Command) -> bool {
    false
}
