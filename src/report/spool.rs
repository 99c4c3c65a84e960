//! A folder through which forks and child processes hand their findings to the process that reports.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::fs::{FlockOperation, flock};
use serde::{Deserialize, Serialize};

use super::{Report, TypedMethod, Violation, Warning, WarningKind};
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
        let file = tempfile::Builder::new().suffix(".journal").tempfile_in(self.open()?)?;
        // The lock ends with the process, which tells one that is slow from one that is dead.
        flock(file.as_file(), FlockOperation::NonBlockingLockExclusive).ok();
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

    /// What each other process has written, with a warning for each that owes a total.
    pub fn reports(&self) -> Vec<Report> {
        let deadline = Instant::now() + PATIENCE;
        self.files("journal").filter_map(|path| read_journal(&path, deadline).ok()).collect()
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

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(clippy::large_enum_variant)]
enum Line<'a> {
    /// A process, by its id and program, that promises a total before it ends.
    Open(u32, String),
    /// A violation has happened for the first time.
    Found(Cow<'a, Violation>),
    /// A method has been called for the first time.
    Called(Cow<'a, TypedMethod>),
    /// A result has fitted the `@return` at this `file:line`.
    Confirmed(Cow<'a, str>),
    /// All that the process has found, in place of the lines before.
    Total(Cow<'a, Report>),
}

/// One process's file. Each violation is written as it first happens, since `exit!` and `exec` skip all clean-up.
pub struct Journal(File);

impl Journal {
    /// Promises a total. Without one, the process counts as killed.
    pub fn sign_in(&self, program: &str) {
        self.write(&Line::Open(std::process::id(), program.to_owned()));
    }

    /// Writes down a new violation.
    pub fn found(&self, violation: &Violation) {
        self.write(&Line::Found(Cow::Borrowed(violation)));
    }

    /// Writes down a method's first call.
    pub fn called(&self, method: &TypedMethod) {
        self.write(&Line::Called(Cow::Borrowed(method)));
    }

    /// Writes down that a result has fitted the `@return` at this `file:line`.
    pub fn confirmed(&self, tag: &str) {
        self.write(&Line::Confirmed(tag.into()));
    }

    /// Writes down all that the process has found.
    pub fn total(&self, report: &Report) {
        self.write(&Line::Total(Cow::Borrowed(report)));
    }

    fn write(&self, line: &Line<'_>) {
        let text = serde_json::to_string(line).expect("a report is plain data") + "\n";
        if let Err(error) = (&self.0).write_all(text.as_bytes()) {
            eprintln!("steelyard: cannot hand findings to the parent process: {error}");
        }
    }
}

fn read_journal(path: &Path, deadline: Instant) -> std::io::Result<Report> {
    let file = File::open(path)?;
    loop {
        let is_running =
            flock(&file, FlockOperation::NonBlockingLockShared) == Err(rustix::io::Errno::WOULDBLOCK);
        let (mut report, owing) = replay(&fs::read(path)?);
        let Some((id, program)) = owing else { return Ok(report) };
        if is_running && Instant::now() < deadline {
            std::thread::sleep(PATIENCE / 100);
            continue;
        }
        let (kind, fate) = if is_running {
            (WarningKind::RunningProcess, "was still running when the command ended")
        } else {
            (WarningKind::KilledProcess, "was killed before it could report")
        };
        let message = format!("process {id} ({program}) {fate}, so some of its findings may be missing");
        report.warnings.push(Warning::new(kind, message));
        return Ok(report);
    }
}

/// The findings, and the process if it still owes a total. One that was killed may have left half a line.
fn replay(bytes: &[u8]) -> (Report, Option<(u32, String)>) {
    let (mut news, mut total, mut owing) = (Report::default(), None, None);
    // A total stands for all before it.
    for line in
        bytes.rsplit(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Line>(line).ok())
    {
        match line {
            Line::Open(id, program) => owing = owing.or(Some((id, program))),
            Line::Found(violation) => news.violations.push(violation.into_owned()),
            Line::Called(method) => news.methods.push(method.into_owned()),
            Line::Confirmed(tag) => drop(news.observations.confirmed.insert(tag.into_owned())),
            Line::Total(report) => {
                total = Some(report.into_owned());
                break;
            }
        }
    }
    (Report::merged(total.into_iter().chain([news])), owing)
}
