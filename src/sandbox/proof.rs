//! A worker tries each kind of forbidden thing, harmlessly, before it runs any fuzzed code.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};

/// A file of the campaign's own that stands for all that lies outside the scratch folder.
pub(super) struct Canary(PathBuf);

impl Canary {
    pub fn beside(work: &Path) -> io::Result<Self> {
        let path = work.with_file_name(".canary");
        fs::write(&path, "").map(|()| Self(path))
    }

    /// Fails, and says what is still possible, unless this process is confined.
    pub fn prove(&self) -> io::Result<()> {
        let signal_parent =
            || rustix::process::getppid().is_some_and(|id| rustix::process::test_kill_process(id).is_ok());
        let attempts = [
            ("read a secret", File::open(&self.0).is_ok()),
            ("change a file", File::options().append(true).open(&self.0).is_ok()),
            ("create a file", File::create(self.0.with_extension("new")).is_ok()),
            ("change a file's mode", fs::set_permissions(&self.0, Permissions::from_mode(0o600)).is_ok()),
            ("use a socket", self.can_use_socket()),
            ("signal another process", signal_parent()),
            ("start a process", can_fork()),
        ];
        match attempts.iter().find(|(_, succeeded)| *succeeded) {
            Some((what, _)) => Err(io::Error::other(format!("a worker could still {what}"))),
            None => Ok(()),
        }
    }

    /// Linux refuses the socket itself, and macOS its use.
    fn can_use_socket(&self) -> bool {
        let is_refused = |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied;
        let bound = || std::net::UdpSocket::bind((std::net::Ipv4Addr::LOCALHOST, 0)).map(drop);
        !(if cfg!(target_os = "linux") { UnixDatagram::unbound().map(drop) } else { bound() })
            .is_err_and(is_refused)
    }
}

fn can_fork() -> bool {
    // SAFETY: the child does nothing but end.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(0),
            child => child > 0 && libc::waitpid(child, std::ptr::null_mut(), 0) != 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fails_in_a_process_that_is_not_confined() {
        let folder = tempfile::tempdir().unwrap();
        let proof = Canary::beside(&folder.path().join("work")).unwrap().prove();
        assert_eq!(proof.unwrap_err().to_string(), "a worker could still read a secret");
    }
}
