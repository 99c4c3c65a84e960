//! The rules on macOS, as a Seatbelt profile.

use std::ffi::{CStr, CString, c_char, c_int};
use std::io;
use std::path::Path;

use super::readable::Grant;

const BASE: &str = "(version 1) (deny default) (allow file-read-metadata) (allow file-map-executable) \
    (allow signal (target self)) (allow sysctl-read (sysctl-name-prefix \"hw.\")) \
    (allow file-write-data (literal \"/dev/null\"))";

unsafe extern "C" {
    fn sandbox_init(profile: *const c_char, flags: u64, error: *mut *mut c_char) -> c_int;
}

pub(super) fn restrict(grants: &[Grant], scratch: &Path) -> io::Result<()> {
    let rule = |operations: &str, reach: &str, path: &Path| {
        let quoted = path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        format!("(allow {operations} ({reach} \"{quoted}\"))")
    };
    let granted = grants.iter().map(|grant| match grant {
        Grant::Read(path) => rule("file-read*", "subpath", path),
        Grant::List(path) => rule("file-read-data", "literal", path),
    });
    let devices = super::devices().map(|device| rule("file-read*", "literal", &device));
    let rules: String = granted.chain(devices).collect();
    let own = rule("file-read* file-write*", "subpath", &scratch.canonicalize()?);
    let profile = CString::new(format!("{BASE}{rules}{own}"))?;
    let mut error = std::ptr::null_mut();
    // SAFETY: both pointers are valid, and a failure leaves a C string in the second.
    unsafe {
        if sandbox_init(profile.as_ptr(), 0, &mut error) == 0 {
            return Ok(());
        }
        Err(io::Error::other(CStr::from_ptr(error).to_string_lossy().into_owned()))
    }
}
