//! What can go wrong before anything is checked.

use std::path::Path;

/// A usage or set-up error. Its message says what happened, where, and what to do.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub String);

impl SetupError {
    /// For `map_err`: says that `verb`, such as "read", failed on `path`.
    pub fn on<E: std::fmt::Display>(verb: &str, path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self(format!("cannot {verb} {}: {cause}", path.display()))
    }
}
