//! The caps on a worker's memory and files.

use std::io;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// How much memory a worker may take beyond what the loaded project has.
const MEMORY: u64 = 512 << 20;
const FILE_SIZE: u64 = 16 << 20;

/// The size of this process's private writable memory, where the system tells it.
pub(super) fn footprint() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let field = status.lines().find_map(|line| line.strip_prefix("VmData:")?.split_whitespace().next());
    field.and_then(|kibibytes| kibibytes.parse::<u64>().ok()).unwrap_or(0) << 10
}

pub(super) fn impose(footprint: u64) -> io::Result<()> {
    // macOS does not apply its limit on data to mapped memory, so there the watchdog keeps this cap.
    let memory = cfg!(target_os = "linux").then_some((Resource::Data, footprint + MEMORY));
    for (resource, cap) in [(Resource::Core, 0), (Resource::Fsize, FILE_SIZE)].into_iter().chain(memory) {
        let cap = Some(getrlimit(resource).current.map_or(cap, |current| current.min(cap)));
        setrlimit(resource, Rlimit { current: cap, maximum: cap })?;
    }
    // SAFETY: no handler is involved. A write past the cap then fails, and does not end the process.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    Ok(())
}

/// Whether a process that has grown by so many bytes is over a cap that the kernel does not keep.
pub(super) fn is_outgrown(growth: u64) -> bool {
    cfg!(target_os = "macos") && growth > MEMORY
}
