//! Fuzzes methods from their signatures.
//!
//! Whoever asks for a campaign hands a [`Job`] to a process of its own, which loads the project and forks one
//! lane for each job. A lane runs every call in a confined worker: first one to explore each method; then, for each
//! cause of failure, one to shrink a call, one to write it as source, and one to run that source.

mod arguments;
mod block;
mod bytecode;
mod call;
mod callable;
mod campaign;
mod causes;
mod ceiling;
mod confirm;
mod doubts;
mod emit;
mod exception;
mod explore;
mod failure;
mod findings;
mod index;
mod inquiry;
mod judge;
mod kernel;
mod lanes;
mod limits;
mod load;
mod monitor;
mod objects;
mod options;
mod prose;
mod rails;
mod reach;
mod relations;
mod results;
mod secrets;
mod slips;
mod steps;
mod subject;
mod surroundings;
mod targets;
mod values;
mod ways;
mod words;
mod worker;
mod world;

use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use magnus::Ruby;
use serde::{Deserialize, Serialize};

use crate::SetupError;
use crate::config::Config;
use crate::report::{Report, WarningKind};
use crate::sandbox::process;
use crate::signature::Catalog;
use crate::yard::Runtime;

const JOB: &str = "job.json";
const WORK: &str = "work";
const OUTCOME: &str = "work/outcome.json";

/// A campaign that has been asked for.
#[derive(Serialize, Deserialize)]
pub struct Job {
    /// The settings.
    pub config: Config,
    /// The classes, modules and methods to fuzz; none means all.
    pub targets: Vec<String>,
    /// Only the methods of the file at this real path, if one is given.
    pub file: Option<PathBuf>,
    /// False under `--no-sandbox`.
    pub is_confined: bool,
    /// It runs in a fork of a program, which may have loaded the project already.
    pub is_from_ruby: bool,
}

/// The temporary folder through which a job goes to its process and the report comes back. All scratch folders
/// lie in it, and go with it.
pub struct Desk(tempfile::TempDir);

impl Desk {
    /// Checks the job's settings, and leaves it for [`perform`].
    pub fn new(job: &Job) -> Result<Self, SetupError> {
        options::Options::of(&job.config.settings)?;
        let make = || -> std::io::Result<_> {
            let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
            let folder = tempfile::Builder::new().prefix("steelyard-fuzz-").permissions(private).tempdir()?;
            std::fs::create_dir(folder.path().join(WORK))?;
            std::fs::write(folder.path().join(JOB), serde_json::to_vec(job)?)?;
            Ok(Self(folder))
        };
        make().map_err(SetupError::on("write to", &std::env::temp_dir()))
    }

    /// What to hand to [`perform`].
    pub fn path(&self) -> PathBuf {
        self.0.path().to_owned()
    }

    /// The report of a process that has ended.
    pub fn report(self, ended: ExitStatus, catalog: &Catalog) -> Result<Report, SetupError> {
        let lost = || SetupError(format!("the project's process ended before it was fuzzed ({ended})"));
        let stored = std::fs::read(self.0.path().join(OUTCOME)).map_err(|_| lost())?;
        let report = serde_json::from_slice::<Result<Report, String>>(&stored)
            .map_err(|_| lost())?
            .map_err(SetupError)?;
        require_exercise(report, catalog)
    }
}

/// Writes the report's findings as RSpec examples, if the settings ask for that.
pub fn emit_specs(report: &Report, catalog: &Catalog) -> Result<(), SetupError> {
    catalog.config.settings.emit_spec.as_ref().map_or(Ok(()), |folder| emit::write(report, catalog, folder))
}

/// Runs the job that a [`Desk`] at `folder` holds, and ends the process.
pub fn perform(ruby: &Ruby, folder: &Path, runtime: Runtime) -> ! {
    process::end_with_parent();
    let run = || {
        let read =
            || -> std::io::Result<Job> { Ok(serde_json::from_slice(&std::fs::read(folder.join(JOB))?)?) };
        let job = read().map_err(SetupError::on("read the job in", folder))?;
        let glue = runtime.glue.clone();
        campaign::run(ruby, &job, Catalog::load(job.config.clone(), runtime)?, &glue, &folder.join(WORK))
    };
    let outcome = serde_json::to_vec(&run().map_err(|why| why.0)).unwrap_or_default();
    process::exit(std::fs::write(folder.join(OUTCOME), outcome).is_err().into())
}

/// A campaign in which nothing returned and nothing was found has shown nothing. A shard may have no methods.
fn require_exercise(mut report: Report, catalog: &Catalog) -> Result<Report, SetupError> {
    let is_empty_shard = report.methods.is_empty() && catalog.config.settings.shard.is_some();
    if report.coverage.called > 0 || !report.violations.is_empty() || is_empty_shard {
        return Ok(report);
    }
    report.conceal(catalog.config.settings.hide_values);
    let gaps = report.warnings.iter().filter(|warning| warning.kind == WarningKind::NotExercised);
    let line = |gap: &crate::report::Warning| {
        format!("\n  {}: {}", gap.method.as_deref().unwrap_or_default(), gap.message)
    };
    let reasons: String = gaps.take(10).map(line).collect();
    let reasons = if reasons.is_empty() { " no public method had its turn".to_owned() } else { reasons };
    Err(SetupError(format!(
        "fuzzing exercised nothing:{}",
        reasons.replace(|c: char| c.is_control() && c != '\n', " ")
    )))
}

fn refusal(why: &std::io::Error) -> String {
    format!(
        "cannot confine the fuzzer here: {why}. `--no-sandbox` fuzzes without confinement, \
         and is only for a machine that may be thrown away"
    )
}
