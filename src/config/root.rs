//! The project's root folder, and the state folder in it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::SetupError;

const MARKERS: [&str; 6] = [super::FILE_NAME, ".yardopts", "Gemfile", "gems.rb", ".rspec", ".git"];
const SOURCE_FOLDERS: [&str; 2] = ["lib", "app"];
const USUAL_FOLDERS: [&str; 6] = ["lib", "app", "spec", "test", "bin", "script"];

/// The folder that settings, state and the paths in reports are relative to.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Root(PathBuf);

impl Root {
    /// The nearest folder at or above the working directory that looks like a project, else that directory.
    pub fn find() -> Result<Self, SetupError> {
        let here =
            std::env::current_dir().map_err(SetupError::on("find", Path::new("the working directory")))?;
        Ok(Self::above(&here))
    }

    /// Like [`Self::find`], from the folder `here`.
    pub fn above(here: &Path) -> Self {
        Self(here.ancestors().find(|folder| is_project(folder, here)).unwrap_or(here).to_owned())
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// `path` as reports show it: relative to the root if it lies inside.
    pub fn show(&self, path: &Path) -> String {
        let path = path.strip_prefix(".").unwrap_or(path);
        path.strip_prefix(&self.0).unwrap_or(path).to_string_lossy().into_owned()
    }

    /// Where `name` is kept in the state folder. Nothing is created.
    pub fn state(&self, name: &str) -> PathBuf {
        self.0.join(".steelyard").join(name)
    }

    /// Stores a file of the state folder, which ignores itself for git. No reader ever sees half of it.
    pub fn store(&self, path: &Path, contents: &[u8]) -> std::io::Result<()> {
        let folder = path.parent().unwrap_or(&self.0);
        if !folder.is_dir() {
            fs::create_dir_all(folder)?;
            fs::write(self.state(".gitignore"), "*\n")?;
        }
        let usual = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut staged = tempfile::Builder::new().permissions(usual).tempfile_in(folder)?;
        staged.write_all(contents)?;
        staged.persist(path).map(drop).map_err(|failure| failure.error)
    }
}

fn is_project(folder: &Path, here: &Path) -> bool {
    let is_usual =
        |name: Option<&std::ffi::OsStr>| USUAL_FOLDERS.iter().any(|usual| name == Some(usual.as_ref()));
    // A home or `/usr` has a `lib` too, so that alone counts only from the folder itself or its usual parts.
    let has_source = || {
        let is_near =
            folder == here || is_usual(here.strip_prefix(folder).ok().and_then(|rest| rest.iter().next()));
        is_near
            && folder.parent().is_some()
            && !is_usual(folder.file_name())
            && SOURCE_FOLDERS.iter().any(|name| folder.join(name).is_dir())
    };
    let has_gemspec = || {
        let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.any(|entry| entry.path().extension().is_some_and(|extension| extension == "gemspec"))
    };
    MARKERS.iter().any(|marker| folder.join(marker).exists()) || has_source() || has_gemspec()
}
