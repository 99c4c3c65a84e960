//! A host's own project folder. It holds the scripts that came as strings, since YARD reads files, and it
//! keeps the host from reading settings in the working directory or writing a cache there.

use std::fs;
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

use super::glue::{cache_folder, private_folder};
use crate::SetupError;
use crate::config::{Config, FILE_NAME, Reaction, Root, Settings};

pub(super) struct Workspace {
    /// The real path of the folder.
    root: PathBuf,
    _folder: TempDir,
}

impl Workspace {
    pub fn new() -> Result<Self, SetupError> {
        let make = || -> std::io::Result<Self> {
            let folder = private_folder()?;
            let root = folder.path().canonicalize()?;
            fs::write(root.join(FILE_NAME), "")?;
            // What YARD has read outlasts the process.
            if let Some(state) = cache_folder("host") {
                std::os::unix::fs::symlink(state, Root::above(&root).state("").components().as_path())?;
            }
            Ok(Self { root, _folder: folder })
        };
        make().map_err(SetupError::on("make a folder in", &std::env::temp_dir()))
    }

    /// Settings under which the tags of `paths`, which are relative to the working directory, count.
    pub fn config(&self, paths: Vec<String>, reaction: Reaction) -> Result<Config, SetupError> {
        let mut config =
            Config::load_from(&self.root, Settings { on_violation: Some(reaction), ..Settings::default() })?;
        for glob in &paths {
            let here = std::env::current_dir().map_err(SetupError::on("find", Path::new(glob)))?;
            config.sources.add_glob(&here, glob)?;
        }
        Ok(config)
    }

    /// Writes a script, and gives its real path.
    pub fn store(&self, name: &Path, source: &str) -> Result<PathBuf, SetupError> {
        let is_plain =
            |part| matches!(part, Component::Normal(word) if !word.as_encoded_bytes().starts_with(b"."));
        if name.file_name().is_none() || !name.components().all(is_plain) {
            return Err(SetupError(format!(
                "{name:?} cannot name a script: use a relative name with no part that starts with a dot, \
                 such as \"rules/bulk.rb\""
            )));
        }
        let path = self.root.join(name.components().as_path());
        fs::create_dir_all(path.parent().unwrap_or(&self.root))
            .and_then(|()| fs::write(&path, source))
            .and_then(|()| path.canonicalize())
            .map_err(SetupError::on("store the script", name))
    }

    /// `text` with scripts called by the names that they were given.
    pub fn hide_in(&self, text: &str) -> String {
        text.replace(&format!("{}/", self.root.display()), "")
    }
}
