//! Reads and changes the user's files.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

/// The lines of a source file. One that cannot be read has none.
pub(crate) fn lines(path: &Path) -> Vec<Box<str>> {
    encoding_rs::UTF_8.decode(&fs::read(path).unwrap_or_default()).0.lines().map(Box::from).collect()
}

/// Gives a file new content in one step, so that no failure leaves half of it. Its mode, its owner and a link to it stay.
pub(crate) fn replace(path: &Path, content: &[u8]) -> std::io::Result<()> {
    let real = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = real.parent().unwrap_or(&real);
    fs::create_dir_all(folder)?;
    let mut staged =
        tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)?;
    if let Ok(old) = fs::metadata(&real) {
        // Only root may give a file away.
        std::os::unix::fs::fchown(staged.as_file(), Some(old.uid()), Some(old.gid())).ok();
        staged.as_file().set_permissions(old.permissions())?;
    }
    staged.write_all(content)?;
    staged.as_file().sync_all()?;
    staged.persist(real).map(drop).map_err(|failure| failure.error)
}
