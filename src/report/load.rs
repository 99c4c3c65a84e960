//! Reads saved reports.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Report, VERSION};
use crate::SetupError;
use crate::config::Root;

/// The largest report or baseline that is read, in bytes.
pub(super) const MAX_SIZE: u64 = 128 << 20;
/// Where the state folder keeps the report of the latest run.
pub(super) const LATEST: &str = "last-report.json";

/// As much of a stored file as says how to read the rest.
#[derive(Deserialize)]
#[serde(expecting = "a mapping with a `version`")]
pub(super) struct Versioned {
    version: Option<serde_json::Value>,
}

pub(super) fn check_version(file: Versioned, known: u32) -> Result<(), String> {
    match file.version {
        Some(version) if version == known => Ok(()),
        Some(version) => Err(format!(
            "its format has the unknown version {version}, and this Steelyard reads version {known}. \
             If a later release wrote it, upgrade"
        )),
        None => Err("it has no `version`, so Steelyard did not write it".to_owned()),
    }
}

impl Report {
    /// The JSON report at `path`.
    pub fn load(path: &Path) -> Result<Self, SetupError> {
        let text = crate::config::read_text(path, MAX_SIZE)?
            .ok_or_else(|| SetupError::on("read", path)("there is no such file"))?;
        Self::parse(&text).map_err(|why| SetupError::on("read the report", path)(super::printable(&why)))
    }

    /// Reads what `--format json` wrote.
    pub fn parse(text: &str) -> Result<Self, String> {
        let explain = |why: serde_json::Error| match why.classify() {
            serde_json::error::Category::Eof => format!("it is truncated ({why})"),
            _ => format!("it is not what `--format json` writes ({why})"),
        };
        let report = serde_json::from_str::<Self>(text);
        if !report.as_ref().is_ok_and(|report| report.version == VERSION) {
            check_version(serde_json::from_str(text).map_err(explain)?, VERSION)?;
        }
        report.map_err(explain)
    }

    /// The reports at `paths`, each counted once; with no path, that of the project's latest run.
    pub fn load_all(paths: &[PathBuf], root: &Root) -> Result<Vec<Self>, SetupError> {
        let latest = root.state(LATEST);
        if paths.is_empty() && !latest.exists() {
            return Err(SetupError(format!(
                "no report was named, and no run has left one in {}. Run the tests under Steelyard first, \
                 or name files that `--format json --output FILE` wrote",
                root.path().display()
            )));
        }
        let mut seen = std::collections::BTreeSet::new();
        let paths = if paths.is_empty() { &[latest] } else { paths };
        let is_new = |path: &&PathBuf| path.canonicalize().map_or(true, |real| seen.insert(real));
        paths.iter().filter(is_new).map(|path| Self::load(path)).collect()
    }
}
