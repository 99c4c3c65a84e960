//! Forks of a Ruby process that run one closure and never return into the program.

use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitStatus;

use magnus::value::ReprValue;
use magnus::{Error, Ruby};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

/// A child process. Dropping it ends it.
pub struct Fork(Option<Pid>);

impl Fork {
    /// Runs `body` in a fork, which ends without running the program's exit handlers, and with its parent.
    pub fn start(ruby: &Ruby, body: impl FnOnce()) -> Result<Self, Error> {
        if let Some(id) = ruby.module_process().funcall::<_, _, Option<i32>>("fork", ())? {
            return Ok(Self(Pid::from_raw(id)));
        }
        end_with_parent();
        exit(i32::from(catch_unwind(AssertUnwindSafe(body)).is_err()))
    }

    /// How it ended, if it has.
    pub fn ended(&mut self) -> Option<ExitStatus> {
        let raw = match waitpid(Some(self.0?), WaitOptions::NOHANG) {
            Ok(None) | Err(rustix::io::Errno::INTR) => return None,
            Ok(Some((_, status))) => status.as_raw(),
            // The program reaps its children itself.
            Err(_) => 0,
        };
        self.0 = None;
        Some(ExitStatus::from_raw(raw))
    }
}

impl Drop for Fork {
    fn drop(&mut self) {
        if let Some(id) = self.0.filter(|&id| kill_process(id, Signal::KILL).is_ok()) {
            while matches!(waitpid(Some(id), WaitOptions::empty()), Err(rustix::io::Errno::INTR)) {}
        }
    }
}

/// Has the kernel end this process when its parent ends, where it can.
pub fn end_with_parent() {
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL)).ok();
}

/// Undoes what the program did to `signal`, so that it is ignored or has its default effect.
pub fn reset_signal(signal: i32, is_ignored: bool) {
    // SAFETY: no handler is involved.
    unsafe { libc::signal(signal, if is_ignored { libc::SIG_IGN } else { libc::SIG_DFL }) };
}

/// Ends the process at once.
pub fn exit(status: i32) -> ! {
    // SAFETY: it may be called at any time.
    unsafe { libc::_exit(status) }
}
