//! Past failures in the state folder, one file for each property.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Choices;
use crate::config::Root;

const VERSION: u32 = 1;
const FOLDER: &str = "failures";

/// A counterexample, and the run that found it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The run's seed, in decimal: it is a Ruby Integer of any size.
    pub seed: String,
    /// How many cases the run was to try.
    pub cases: u64,
    /// The shrunk case.
    pub choices: Choices,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    version: u32,
    property: String,
    failure: Failure,
}

/// The place where one property's last failure is kept.
pub struct Store<'a> {
    root: &'a Root,
    path: PathBuf,
    property: String,
}

impl<'a> Store<'a> {
    /// Whether the project has any failures, which is cheaper to ask than a property's name may be to find.
    pub fn is_in_use(root: &Root) -> bool {
        root.state(FOLDER).is_dir()
    }

    /// The store for the property of that name.
    pub fn new(root: &'a Root, property: String) -> Self {
        let path = root.state(FOLDER).join(format!("{:016x}.json", xxh3_64(property.as_bytes())));
        Self { root, path, property }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The last failure, if there was one.
    pub fn load(&self) -> io::Result<Option<Failure>> {
        let saved: Saved = match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => serde_json::from_slice(&bytes?)?,
        };
        if saved.version > VERSION {
            return Err(io::Error::other(format!(
                "its format, {}, is that of a newer Steelyard",
                saved.version
            )));
        }
        Ok(Some(saved.failure))
    }

    /// Replaces the last failure.
    pub fn save(&self, failure: Failure) -> io::Result<()> {
        let saved = Saved { version: VERSION, property: self.property.clone(), failure };
        self.root.store(&self.path, &serde_json::to_vec(&saved)?)
    }
}
