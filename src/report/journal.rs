//! One process's file in the spool. Each finding is written as it first happens, since `exit!` and `exec` skip all
//! clean-up. The file is locked while the process runs, which tells one that is slow from one that is dead.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, flock};
use serde::{Deserialize, Serialize};

use super::{Report, TypedMethod, Violation, Warning, WarningKind};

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

/// An open file whose descriptor the program may close and use again, as a daemon does.
struct Descriptor {
    file: Option<File>,
    identity: (u64, u64),
}

impl Descriptor {
    fn open(path: &Path) -> std::io::Result<Self> {
        let file = File::options().append(true).open(path)?;
        flock(&file, FlockOperation::LockShared).ok();
        Ok(Self { identity: identity(&file)?, file: Some(file) })
    }

    /// The file, if the descriptor still stands for it.
    fn get(&mut self) -> Option<&File> {
        std::mem::forget(self.file.take_if(|file| identity(file).ok() != Some(self.identity)));
        self.file.as_ref()
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        self.get();
    }
}

fn identity(file: &File) -> std::io::Result<(u64, u64)> {
    file.metadata().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// The writing end.
pub struct Journal {
    path: PathBuf,
    descriptor: RefCell<Descriptor>,
}

impl Journal {
    pub(super) fn create_in(folder: &Path) -> std::io::Result<Self> {
        let path =
            tempfile::Builder::new().suffix(".journal").tempfile_in(folder)?.into_temp_path().keep()?;
        Ok(Self { descriptor: Descriptor::open(&path)?.into(), path })
    }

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
        if let Err(error) = self.append(&text) {
            eprintln!("steelyard: cannot hand findings to the parent process: {error}");
        }
    }

    fn append(&self, text: &str) -> std::io::Result<()> {
        let mut descriptor = self.descriptor.borrow_mut();
        loop {
            match descriptor.get() {
                Some(mut file) => return file.write_all(text.as_bytes()),
                None => *descriptor = Descriptor::open(&self.path)?,
            }
        }
    }
}

/// Whether the process that writes the journal, or a fork that has none of its own yet, is running.
pub(super) fn is_in_use(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| {
        flock(file, FlockOperation::NonBlockingLockExclusive) == Err(rustix::io::Errno::WOULDBLOCK)
    })
}

/// What the journal says, with a warning if its process owes a total.
pub(super) fn read(path: &Path) -> std::io::Result<Report> {
    let (kind, fate) = if is_in_use(path) {
        (WarningKind::RunningProcess, "was still running when the command ended")
    } else {
        (WarningKind::KilledProcess, "was killed before it could report")
    };
    let (mut report, owing) = replay(&fs::read(path)?);
    let message =
        |(id, program)| format!("process {id} ({program}) {fate}, so some of its findings may be missing");
    report.warnings.extend(owing.map(|process| Warning::new(kind, message(process))));
    Ok(report)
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
