//! Notices that the process is a fork, without a system call.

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
pub fn fork_count() -> u32 {
    FORKS.load(Relaxed)
}
