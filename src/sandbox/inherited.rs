//! Gives up what a process already holds, which no rule about opening things would take away.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::path::Path;

use super::checked;

/// The variables that a worker keeps, with those that begin `LC_`.
#[rustfmt::skip]
const KEPT: [&str; 12] = [
    "LANG", "LANGUAGE", "TZ", "TZDIR", "TERM", "NO_COLOR", "PATH", "GEM_HOME", "GEM_PATH", "RAILS_ENV", "RACK_ENV",
    "APP_ENV",
];

pub(super) fn forget_environment() {
    for (name, _) in std::env::vars_os() {
        if !name.to_str().is_some_and(|name| KEPT.contains(&name) || name.starts_with("LC_")) {
            // SAFETY: Ruby's threads use the environment only under the VM lock, which this one holds.
            unsafe { std::env::remove_var(name) };
        }
    }
}

pub(super) fn move_home(scratch: &Path) {
    for name in ["HOME", "TMPDIR", "PWD"] {
        // SAFETY: as in `forget_environment`.
        unsafe { std::env::set_var(name, scratch) };
    }
}

/// Points each descriptor at the null device. Closed, its number would go to the next file that is opened.
fn nullify(descriptors: impl IntoIterator<Item = RawFd>) -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    for descriptor in descriptors {
        // SAFETY: an open descriptor stays open, so whoever owns it may still use and close it.
        unsafe {
            if descriptor != null.as_raw_fd() && libc::fcntl(descriptor, libc::F_GETFD) != -1 {
                checked(libc::dup2(null.as_raw_fd(), descriptor))?;
            }
        }
    }
    Ok(())
}

pub(super) fn silence_streams() -> io::Result<()> {
    nullify(0..=2)
}

/// Lets go of every file, pipe and connection, except the standard streams and the VM's own timers.
pub(super) fn detach_descriptors() -> io::Result<()> {
    let folder = if cfg!(target_os = "linux") { "/proc/self/fd" } else { "/dev/fd" };
    let open: Vec<RawFd> = std::fs::read_dir(folder)?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect();
    // SAFETY: it only compares numbers.
    nullify(open.into_iter().filter(|&number| number > 2 && unsafe { rb_sys::rb_reserved_fd_p(number) } == 0))
}

/// Swaps each writable shared mapping, such as the index of an SQLite database, for a private copy.
#[cfg(target_os = "linux")]
pub(super) fn detach_mappings() -> io::Result<()> {
    use std::os::unix::fs::FileExt;

    let maps = std::fs::read("/proc/self/maps")?;
    for line in String::from_utf8_lossy(&maps).lines() {
        let mut fields = line.split(['-', ' ']).map(|field| usize::from_str_radix(field, 16));
        let is_shared = line.split(' ').nth(1).is_some_and(|mode| mode.contains('w') && mode.ends_with('s'));
        let (true, Some(Ok(start)), Some(Ok(end))) = (is_shared, fields.next(), fields.next()) else {
            continue;
        };
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the copy is new memory of that length, and takes the place of a mapping with the same contents.
        unsafe {
            let copy =
                libc::mmap(std::ptr::null_mut(), end - start, access, flags | libc::MAP_NORESERVE, -1, 0);
            if copy == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            // A mapping may reach past the end of its file, where a plain read would be fatal. That part stays zero.
            let bytes = std::slice::from_raw_parts_mut(copy.cast(), end - start);
            File::open("/proc/self/mem")?.read_exact_at(bytes, start as u64).ok();
            let moved = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
            if libc::mremap(copy, end - start, end - start, moved, start) == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
        }
    }
    Ok(())
}
