//! A folder through which forks and child processes hand their findings to the process that reports.

use std::fs::{self, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Journal, Report, Violation, journal};
use crate::SetupError;
use crate::config::Config;

const CONFIG: &str = "config.json";
/// How long processes that outlive the command get to finish.
const PATIENCE: Duration = Duration::from_secs(2);

/// The folder. It is made when first written to, so a run in one process leaves no trace.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spool(PathBuf);

impl Spool {
    /// A name in the temporary folder that nobody can guess.
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        use std::hash::BuildHasher;
        let random = || std::collections::hash_map::RandomState::new().hash_one(std::process::id());
        Self(std::env::temp_dir().join(format!("steelyard-{:016x}{:016x}", random(), random())))
    }

    /// The spool that a parent process made at `path`.
    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    /// Leaves the settings for child processes, and gives the path to hand them.
    pub fn share(&self, config: &Config) -> Result<&Path, SetupError> {
        let write = || fs::write(self.open()?.join(CONFIG), serde_json::to_vec(config)?);
        write().map(|()| self.0.as_path()).map_err(SetupError::on("write to", &self.0))
    }

    /// The settings that the parent left.
    pub fn config(&self) -> Result<Config, SetupError> {
        let read = || -> std::io::Result<_> { Ok(serde_json::from_slice(&fs::read(self.0.join(CONFIG))?)?) };
        read().map_err(SetupError::on("read the settings in", &self.0))
    }

    /// Makes the folder if need be, and gives its path.
    fn open(&self) -> std::io::Result<&Path> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.0).map(|()| self.0.as_path())
    }

    /// Starts this process's journal.
    pub fn journal(&self) -> std::io::Result<Journal> {
        Journal::create_in(self.open()?)
    }

    /// Whether this process is the first of the run to meet the violation.
    pub fn claim(&self, violation: &Violation) -> bool {
        let name = format!(
            "{:016x}.seen",
            xxhash_rust::xxh3::xxh3_64(format!("{:?}", violation.identity()).as_bytes())
        );
        let claimed = self.open().and_then(|folder| File::create_new(folder.join(name)));
        !claimed.is_err_and(|error| error.kind() == std::io::ErrorKind::AlreadyExists)
    }

    /// Gives the processes that have outlived a command a moment to finish.
    pub fn wait(&self) {
        let (deadline, mut known) = (Instant::now() + PATIENCE, 0);
        while Instant::now() < deadline {
            let journals: Vec<_> = self.files("journal").collect();
            if journals.iter().any(|path| journal::is_in_use(path)) {
                std::thread::sleep(PATIENCE / 400);
            } else if std::mem::replace(&mut known, journals.len()) == journals.len() {
                // No fork has moved to a journal of its own meanwhile.
                return;
            }
        }
    }

    /// What each other process has written, with a warning for each that owes a total.
    pub fn reports(&self) -> Vec<Report> {
        self.files("journal").filter_map(|path| journal::read(&path).ok()).collect()
    }

    /// Why each Ruby process that could not be checked was not.
    pub fn unchecked(&self) -> Vec<String> {
        self.files("unchecked").filter_map(|path| fs::read_to_string(path).ok()).collect()
    }

    fn files(&self, extension: &str) -> impl Iterator<Item = PathBuf> {
        let paths = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(move |path| path.extension().is_some_and(|found| found == extension))
    }

    /// Removes the folder.
    pub fn remove(&self) {
        fs::remove_dir_all(&self.0).ok();
    }
}
