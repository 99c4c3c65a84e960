//! `steelyard report`.

use std::path::PathBuf;

use crate::SetupError;
use crate::config::{Config, Settings};

#[derive(clap::Args)]
pub(super) struct Report {
    #[command(flatten)]
    settings: Settings,

    /// Reports that `--format json` wrote [default: the latest run's]
    #[arg(value_name = "FILE.json")]
    files: Vec<PathBuf>,
}

impl Report {
    pub fn execute(self) -> Result<u8, SetupError> {
        let output = self.settings.output.clone();
        let mut config = Config::load(self.settings)?;
        // The settings file's `output` is where runs write, so it may well be one of the files to read.
        config.settings.output = output;
        let parts = crate::report::Report::load_all(&self.files, &config.root)?;
        Ok(crate::report::Report::merged(parts).present(&config, std::io::stdout()))
    }
}
