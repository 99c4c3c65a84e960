//! `steelyard run`.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use crate::SetupError;
use crate::config::{Config, Settings};
use crate::signature::Catalog;
use crate::yard::Runtime;

#[derive(clap::Args)]
pub(super) struct Run {
    #[command(flatten)]
    settings: Settings,

    /// The script, whose own tags count too, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "SCRIPT")]
    script_and_arguments: Vec<OsString>,
}

impl Run {
    pub fn execute(self, runtime: &Runtime) -> Result<u8, SetupError> {
        let script = Path::new(&self.script_and_arguments[0]);
        let is_file = script.metadata().map_err(SetupError::on("run", script))?.is_file();
        if !is_file {
            return Err(SetupError::on("run", script)("it is not a file"));
        }
        let mut config = Config::load(self.settings)?;
        config.sources.add_file(script);
        let catalog = Catalog::load_typed(config, runtime.clone())?;

        let settings = &catalog.config.settings;
        let mut ruby = Command::new(&runtime.ruby);
        ruby.arg("-r").arg(runtime.glue.join("steelyard/child.rb"));
        ruby.args(settings.include.iter().flat_map(|folder| ["-I", folder]));
        ruby.args(settings.require.iter().flat_map(|file| ["-r", file]));
        ruby.arg("--").args(&self.script_and_arguments);
        super::child::check(ruby, &catalog, super::child::Reach::Program)
    }
}
