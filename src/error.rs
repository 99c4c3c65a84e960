//! What can go wrong before anything is checked.

use std::path::Path;

/// A usage or set-up error. Its message says what happened, where, and what to do.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub String);

impl SetupError {
    /// The exit status for such an error.
    pub const STATUS: u8 = 2;

    /// Prints the error, and gives the exit status for it.
    pub fn complain(self) -> u8 {
        eprintln!("steelyard: {self}");
        Self::STATUS
    }

    /// For `map_err`: says that `verb`, such as "read", failed on `path`.
    pub fn on<E: std::fmt::Display>(verb: &str, path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self(format!("cannot {verb} {}: {cause}", path.display()))
    }
}

/// The candidate that `word` is most likely a slip for.
pub(crate) fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates.into_iter().map(|candidate| (strsim::jaro_winkler(word, candidate), candidate));
    scored
        .filter(|(score, _)| *score > 0.6)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}
