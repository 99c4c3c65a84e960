//! `steelyard exec`.

use std::ffi::{OsStr, OsString};
use std::process::Command;

use crate::SetupError;
use crate::config::{Config, Settings};
use crate::signature::Catalog;
use crate::yard::Runtime;

#[derive(clap::Args)]
pub(super) struct Exec {
    #[command(flatten)]
    settings: Settings,

    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Exec {
    pub fn execute(self, runtime: &Runtime) -> Result<u8, SetupError> {
        // What the settings file requires is the project's own code, which Bundler and Rake must not be given.
        let asked_for = self.settings.require.len();
        let catalog = Catalog::load_typed(Config::load(self.settings)?, runtime.clone())?;
        let settings = &catalog.config.settings;
        let required = &settings.require[settings.require.len() - asked_for..];
        if let Some(file) = required.iter().find(|file| file.contains(char::is_whitespace)) {
            return Err(SetupError(format!(
                "cannot require `{file}` under `exec`: RUBYOPT allows no space. Give its folder with -I"
            )));
        }
        // By its full path it is found even where a program sets a RUBYLIB of its own.
        let child = runtime.glue.join("steelyard/child.rb");
        let child =
            child.to_str().filter(|path| !path.contains(char::is_whitespace)).unwrap_or("steelyard/child");
        let options = [child].into_iter().chain(required.iter().map(String::as_str));
        let folders = [runtime.glue.as_os_str()].into_iter().chain(settings.include.iter().map(OsStr::new));

        let mut program = Command::new(&self.command[0]);
        program.args(&self.command[1..]);
        program.env("RUBYOPT", ahead_of("RUBYOPT", " ", options.map(|file| format!("-r{file}").into())));
        // Ahead of any bundle, so that a project which has its own Steelyard does not load a second one.
        program.env("RUBYLIB", ahead_of("RUBYLIB", ":", folders.map(OsString::from)));
        super::child::check(program, &catalog, super::child::Reach::Descendants)
    }
}

/// The value of an environment variable with `entries` before its own.
fn ahead_of(variable: &str, separator: &str, entries: impl Iterator<Item = OsString>) -> OsString {
    let own = std::env::var_os(variable).filter(|value| !value.is_empty());
    entries.chain(own).collect::<Vec<_>>().join(separator.as_ref())
}
