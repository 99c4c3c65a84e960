//! A folder through which forks and child processes hand their findings to the process that reports.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Report, Violation};
use crate::SetupError;
use crate::config::Config;

const CONFIG: &str = "config.json";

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
        let file = tempfile::Builder::new().suffix(".journal").tempfile_in(self.open()?)?;
        Ok(Journal(file.keep()?.0))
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

    /// What each other process has written so far.
    pub fn reports(&self) -> Vec<Report> {
        let paths = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path());
        let journals = paths.filter(|path| path.extension().is_some_and(|extension| extension == "journal"));
        journals.filter_map(|path| fs::read(path).ok()).map(|bytes| replay(&bytes)).collect()
    }

    /// Removes the folder.
    pub fn remove(&self) {
        fs::remove_dir_all(&self.0).ok();
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line<R> {
    /// Something that has just happened for the first time.
    News(R),
    /// All that the process has found, in place of the lines before.
    Total(R),
}

/// One process's file. Each violation is written as it first happens, since `exit!` and `exec` skip all clean-up.
pub struct Journal(File);

impl Journal {
    /// Writes down a new violation, or a method's first call.
    pub fn news(&self, report: &Report) {
        self.write(&Line::News(report));
    }

    /// Writes down all that the process has found.
    pub fn total(&self, report: &Report) {
        self.write(&Line::Total(report));
    }

    fn write(&self, line: &Line<&Report>) {
        let text = serde_json::to_string(line).expect("a report is plain data") + "\n";
        if let Err(error) = (&self.0).write_all(text.as_bytes()) {
            eprintln!("steelyard: cannot hand findings to the parent process: {error}");
        }
    }
}

/// A process that was killed may have left half a line.
fn replay(bytes: &[u8]) -> Report {
    let mut parts = Vec::new();
    for line in bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()) {
        match line {
            Line::News(news) => parts.push(news),
            Line::Total(total) => parts = vec![total],
        }
    }
    Report::merged(parts)
}
