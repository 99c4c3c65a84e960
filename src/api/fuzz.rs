//! `Steelyard.fuzz`, and the way into the process that `steelyard fuzz` starts.

use std::path::PathBuf;
use std::time::Duration;

use magnus::error::IntoError;
use magnus::{Error, Module, Object, RHash, RModule, Ruby, function};

use super::native::{abandon_sessions, runtime, settings};
use super::report::RubyReport;
use crate::SetupError;
use crate::config::Config;
use crate::fuzz::{self, Desk, Job};
use crate::report::Report;
use crate::sandbox::process::Fork;
use crate::signature::Catalog;
use crate::trace::Session;

pub(super) fn init(steelyard: RModule) -> Result<(), Error> {
    let native = steelyard.define_module("Native")?;
    native.define_singleton_method("fuzz", function!(fuzz, 3))?;
    native.define_singleton_method("fuzz_job", function!(perform, 1))
}

fn fuzz(ruby: &Ruby, targets: Vec<String>, options: RHash, is_confined: bool) -> Result<RubyReport, Error> {
    let config = Config::load(settings(ruby, options)?).map_err(|why| why.into_error(ruby))?;
    in_fork(ruby, Job { config, targets, file: None, is_confined, is_from_ruby: true }, None).map(RubyReport)
}

/// Fuzzes in a fork, so that this process is left as it was. `own` is a session that the caller keeps itself.
pub fn in_fork(ruby: &Ruby, job: Job, own: Option<&Session>) -> Result<Report, Error> {
    let raise = |why: SetupError| why.into_error(ruby);
    let desk = Desk::new(&job).map_err(raise)?;
    let catalog = Catalog::load_typed(job.config, runtime(ruby)?).map_err(raise)?;
    let work = || own.map_or(Ok(()), |own| own.abandon(ruby)).and_then(|()| perform(ruby, desk.path()));
    let mut fork = Fork::start(ruby, || drop(work()))?;
    let ended = loop {
        match fork.ended() {
            Some(ended) => break ended,
            None => ruby.thread_sleep(Duration::from_millis(3))?,
        }
    };
    let mut report = desk.report(ended, &catalog).map_err(raise)?;
    fuzz::emit_specs(&report, &catalog).map_err(raise)?;
    report.conceal(catalog.config.settings.hide_values);
    catalog.config.baseline.iter().for_each(|baseline| report.compare(baseline));
    Ok(report)
}

fn perform(ruby: &Ruby, desk: PathBuf) -> Result<(), Error> {
    abandon_sessions(ruby)?;
    fuzz::perform(ruby, &desk, runtime(ruby)?)
}
