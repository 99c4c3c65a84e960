//! Notices that the process is a fork, without a system call.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

static FORKS: AtomicU32 = AtomicU32::new(0);

pub(super) fn init() {
    extern "C" fn in_child() {
        FORKS.fetch_add(1, Relaxed);
    }
    // SAFETY: the handler only touches an atomic, and Ruby never unloads an extension.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}

/// How many forks lie between this process and the one that loaded the extension.
#[inline]
fn fork_count() -> u32 {
    FORKS.load(Relaxed)
}

/// Tells its owner, once, that the process is a new fork.
pub struct ForkWatch(Cell<u32>);

impl Default for ForkWatch {
    fn default() -> Self {
        Self(Cell::new(fork_count()))
    }
}

impl ForkWatch {
    /// Whether there has been a fork since this was last asked.
    #[inline]
    pub fn has_forked(&self) -> bool {
        self.0.replace(fork_count()) != fork_count()
    }
}
