//! The only module that uses serde_yaml, which is archived upstream and may have to be replaced.

use serde::de::DeserializeOwned;

/// Why YAML could not be read. The message ends with the line and column.
pub type Error = serde_yaml::Error;

/// Reads one document.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    serde_yaml::from_str(text)
}
