//! Fuzzes a loaded script.

use std::num::{NonZeroU64, NonZeroUsize};
use std::time::Duration;

use magnus::error::ErrorType;

use super::{Error, Host, Script};
use crate::SetupError;
use crate::config::Settings;
use crate::fuzz::Job;
use crate::report::Report;

/// How a script is fuzzed. What is left out is as under `steelyard fuzz`.
#[derive(Clone, Debug, Default)]
pub struct FuzzOptions {
    /// Which of the script's methods, such as `Cart`, `Cart#add` or `Cart.open`. None means all.
    pub targets: Vec<String>,
    /// What every random choice follows from.
    pub seed: Option<u64>,
    /// How many calls each method gets.
    pub cases: Option<NonZeroU64>,
    /// How much time the methods share.
    pub time: Option<Duration>,
    /// How many methods are fuzzed at once.
    pub jobs: Option<NonZeroUsize>,
    /// Whether notes count as findings.
    pub strict: bool,
    /// Lets random calls reach files, programs and the network. It is for a machine that may be thrown away.
    pub no_sandbox: bool,
}

impl Host {
    /// Calls the script's typed public methods with generated arguments, in confined forks of this process.
    ///
    /// The report's `violations` are the findings, and its `coverage` says how many methods were exercised.
    /// It is an error if none was. The tags of other scripts tell how to build their objects.
    pub fn fuzz(&self, script: &Script, options: &FuzzOptions) -> Result<Report, Error> {
        let FuzzOptions { targets, seed, cases, time, jobs, strict, no_sandbox } = options.clone();
        if script.signatures().is_empty() {
            let name = self.session.config().root.show(script.path());
            return Err(
                SetupError(format!("cannot fuzz {name}: no method in it has a tag with a type")).into()
            );
        }
        let mut config = self.session.config().clone();
        let time = time.map(|time| time.as_secs_f64());
        let (strict, hide_values) = (Some(strict), config.settings.hide_values);
        config.settings = Settings { seed, cases, time, jobs, strict, hide_values, ..Settings::default() };
        // A script that has been deleted since it was loaded is left out.
        self.session.catalog().files().iter().for_each(|file| config.sources.add_file(&file.path));
        let file = Some(script.path().to_owned());
        let job = Job { config, targets, file, is_confined: !no_sandbox, is_from_ruby: true };
        crate::api::fuzz::in_fork(self.ruby(), job, Some(&self.session)).map_err(|error| {
            match error.error_type() {
                ErrorType::Error(_, why) => SetupError(self.workspace.hide_in(why)).into(),
                _ => Error::from_ruby(self.ruby(), &error, &self.workspace),
            }
        })
    }
}
