//! Keeps fuzzed code from changing or learning anything outside its scratch folder.
//!
//! Confinement has two stages. The process that has loaded the project gives up what it inherited, and most
//! of the file system, once: every thread of every later fork is bound by that. Each worker then gives up the
//! rest, and proves that it has.
#![allow(unsafe_code)]

mod inherited;
#[cfg(target_os = "linux")]
mod landlock;
mod limits;
pub mod process;
mod proof;
mod readable;
// Clippy type-checks it on every system.
#[cfg(any(target_os = "macos", clippy))]
#[cfg_attr(not(target_os = "macos"), allow(dead_code))]
mod seatbelt;
#[cfg(target_os = "linux")]
mod seccomp;
mod shared;
mod watchdog;

pub use readable::Readable;
pub use shared::{Mailbox, Shared};
pub use watchdog::{beat, start_watchdog};

use std::io;
use std::path::{Path, PathBuf};

use proof::Canary;

/// The rules of one campaign.
pub struct Sandbox {
    /// `None` under `--no-sandbox`, when only the caps hold.
    rules: Option<(Vec<readable::Grant>, Canary)>,
    /// How much memory the loaded project takes.
    footprint: u64,
}

impl Sandbox {
    /// The first stage. Hereafter this thread and its forks write only in `work`, whose parent folder is the
    /// campaign's own. With nothing `readable` there are no such rules.
    pub fn enter(readable: Option<&Readable>, work: &Path) -> io::Result<Self> {
        let footprint = limits::footprint();
        let Some(readable) = readable else { return Ok(Self { rules: None, footprint }) };
        let canary = Canary::beside(work)?;
        let grants = readable.grants();
        inherited::forget_environment();
        inherited::detach_descriptors()?;
        #[cfg(target_os = "linux")]
        {
            inherited::detach_mappings()?;
            landlock::restrict_reading(&grants, work)?;
        }
        Ok(Self { rules: Some((grants, canary)), footprint })
    }

    /// The second stage, in a worker. It fails unless the worker is then really confined.
    pub fn confine(&self, scratch: &Path) -> io::Result<()> {
        std::env::set_current_dir(scratch)?;
        inherited::silence_streams()?;
        limits::impose(self.footprint)?;
        let Some((grants, canary)) = &self.rules else { return Ok(()) };
        inherited::move_home(scratch);
        restrict(grants, scratch)?;
        canary.prove()
    }
}

#[cfg(target_os = "linux")]
fn restrict(_: &[readable::Grant], scratch: &Path) -> io::Result<()> {
    landlock::restrict_writing(scratch)?;
    seccomp::restrict()
}

#[cfg(target_os = "macos")]
use seatbelt::restrict;

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn restrict(_: &[readable::Grant], _: &Path) -> io::Result<()> {
    Err(io::Error::other("there is a sandbox only for Linux and macOS"))
}

/// The devices that any program expects, which hold no secret.
fn devices() -> impl Iterator<Item = PathBuf> {
    ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"].into_iter().map(PathBuf::from)
}

/// The result of a C call that gives -1 on failure.
fn checked(result: libc::c_int) -> io::Result<libc::c_int> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
