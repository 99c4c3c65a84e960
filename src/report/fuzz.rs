//! What fuzzing adds to a report.

use serde::{Deserialize, Serialize};

use super::Violation;

/// A run of the fuzzer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Campaign {
    /// The seed that gives these findings again.
    pub seed: u64,
    /// How many calls were made.
    pub calls: u64,
    /// It was interrupted, or ran out of time before every method had its turn.
    pub cut_short: bool,
}

/// What is known of a fuzz finding besides what every violation has.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Fuzzed {
    /// The lower, the likelier that it is a bug in the code.
    pub rank: u8,
    /// The `file:line` in the project where an exception was raised.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raised_at: Option<String>,
    /// Why it is only a note.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubt: Option<String>,
    /// Why its `reproduce` line must be run with care.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    /// Other methods whose calls fail for the same cause.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
}

impl Campaign {
    pub(super) fn merged(self, other: Self) -> Self {
        Self {
            seed: self.seed.min(other.seed),
            calls: self.calls.saturating_add(other.calls),
            cut_short: self.cut_short || other.cut_short,
        }
    }
}

impl Violation {
    /// Where fuzzing saw it raised. Two such places in one method are two bugs.
    pub fn raised_at(&self) -> Option<&str> {
        self.fuzz.as_ref()?.raised_at.as_deref()
    }

    pub(super) fn rank(&self) -> u8 {
        self.fuzz.as_ref().map_or(0, |fuzzed| fuzzed.rank)
    }
}
