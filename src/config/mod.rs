//! Settings: the command line's options, `.steelyard.yml` and `.yardopts`.

mod braces;
mod complaint;
mod ignore;
mod root;
mod settings;
mod sources;
mod yardopts;

pub use braces::expand_braces;
pub(crate) use complaint::reword;
pub use ignore::Ignore;
pub use root::Root;
pub use settings::{Reaction, Settings};
pub use sources::Sources;
pub use yardopts::Yardopts;

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::SetupError;
use crate::report::{Baseline, Warning, baseline};

/// The optional settings file at the project's root.
pub const FILE_NAME: &str = ".steelyard.yml";
/// The largest settings file that is read, in bytes.
const MAX_SIZE: u64 = 1 << 20;

/// The settings in force, with every path absolute. A parent hands it to the processes that it checks.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Config {
    /// The project.
    pub root: Root,
    /// What was asked for, over what the settings file says.
    pub settings: Settings,
    /// The files whose tags count.
    pub sources: Sources,
    /// What `.yardopts` says.
    pub yardopts: Yardopts,
    /// The findings that the project has accepted, if it has a baseline.
    pub baseline: Option<Baseline>,
}

impl Config {
    /// The project around the working directory, with `given` over its settings file.
    pub fn load(given: Settings) -> Result<Self, SetupError> {
        let here =
            std::env::current_dir().map_err(SetupError::on("find", Path::new("the working directory")))?;
        Self::load_from(&here, given)
    }

    /// Like [`Self::load`], as if run in the folder `here`.
    pub fn load_from(here: &Path, given: Settings) -> Result<Self, SetupError> {
        let root = Root::above(here);
        let file = root.path().join(FILE_NAME);
        let stored = read_text(&file, MAX_SIZE)?.map(|text| Settings::parse(&text)).transpose();
        let stored =
            stored.map_err(|why| SetupError(format!("{}: {why}", file.display())))?.unwrap_or_default();
        let yardopts = Yardopts::load(&root)?;
        let base = if given.paths.is_empty() { root.path() } else { here };
        let settings = given.anchored(here).over(stored.anchored(root.path()));
        let sources = Sources::choose(&settings, base, &yardopts, &root)?;
        let mut config = Self { root, settings, sources, yardopts, baseline: None };
        config.baseline = Baseline::load(&config.baseline_path())?;
        if config.baseline.is_none() && config.settings.baseline.is_some() && !config.settings.update_baseline
        {
            let why = "there is no such file. `--update-baseline` makes it";
            return Err(SetupError::on("use the baseline", &config.baseline_path())(why));
        }
        Ok(config)
    }

    /// Where the baseline is, or would be.
    pub fn baseline_path(&self) -> PathBuf {
        self.settings.baseline.clone().unwrap_or_else(|| self.root.path().join(baseline::FILE_NAME))
    }

    /// Whether an `ignore` rule covers findings of `kind` about `method`, in the file that reports show as `file`.
    pub fn ignores(&self, kind: &str, method: Option<&str>, file: Option<&str>) -> bool {
        self.settings.ignore.iter().any(|rule| rule.covers(kind, method, file))
    }

    /// Whether an `ignore` rule covers the warning.
    pub fn ignores_warning(&self, warning: &Warning) -> bool {
        self.ignores(warning.kind.name(), warning.method.as_deref(), warning.file.as_deref())
    }
}

/// The text of a file, if it exists. `limit` is in bytes.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<Option<String>, SetupError> {
    let mut bytes = Vec::new();
    let read = |file: std::fs::File| match file.metadata()?.len() {
        size if size > limit => Ok(size),
        _ => file.take(limit + 1).read_to_end(&mut bytes).map(|size| size as u64),
    };
    match std::fs::File::open(path).and_then(read) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(SetupError::on("read", path)(error)),
        Ok(size) if size > limit => {
            Err(SetupError::on("read", path)(format!("it is larger than the limit of {} MiB", limit >> 20)))
        }
        Ok(_) => Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())),
    }
}
