//! `steelyard lint`.

use crate::SetupError;
use crate::config::{Config, Settings};
use crate::signature::Catalog;
use crate::yard::Runtime;

#[derive(clap::Args)]
pub(super) struct Lint {
    #[command(flatten)]
    settings: Settings,
}

impl Lint {
    pub fn execute(self, runtime: &Runtime) -> Result<u8, SetupError> {
        let catalog = Catalog::load(Config::load(self.settings)?, runtime.clone())?;
        let report = crate::lint::lint(&catalog)?;
        report.deliver(&catalog.config, std::io::stdout())?;
        Ok(u8::from(!report.warnings.is_empty()))
    }
}
