//! Something that could not be judged.

use serde::{Deserialize, Serialize};

/// Why something was not judged.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WarningKind {
    /// A checked process was killed before it could report.
    KilledProcess,
    /// A checked process was still running when the report was made.
    RunningProcess,
    /// YARD could not parse a file.
    UnreadableFile,
    /// A file is newer than the given registry.
    StaleRegistry,
    /// A path matches no file, or a plug-in cannot be loaded.
    UnusedSetting,
    /// A type does not parse.
    UnreadableType,
    /// A name in a type resolves to nothing.
    UnknownType,
    /// A tag names no parameter.
    UnknownParameter,
    /// A tag's name is close to a real one.
    MisspeltTag,
    /// A tag belongs to no method.
    UnattachedTag,
    /// A `(see ...)` leads nowhere.
    UnresolvedReference,
    /// A documented method cannot be hooked.
    UncheckedMethod,
    /// Huge collections were checked in part.
    PartlyChecked,
    /// Calls in other Ractors were not checked.
    Ractor,
    /// No fuzzed call of a method returned.
    NotExercised,
    /// A fuzzed method returned only from calls with guessed values.
    GuessedValues,
}

impl WarningKind {
    /// Its name in reports and settings.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A warning. They sort by kind, then by place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Warning {
    /// Its kind.
    pub kind: WarningKind,
    /// The file that it is about.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u32>,
    /// The method that it is about.
    pub method: Option<String>,
    /// What is wrong, and what to do.
    pub message: String,
}

impl Warning {
    /// A warning about no place in particular.
    pub fn new(kind: WarningKind, message: impl Into<String>) -> Self {
        Self { kind, file: None, line: None, method: None, message: message.into() }
    }

    /// The same, about a method.
    pub fn about(self, method: &str) -> Self {
        Self { method: Some(method.to_owned()), ..self }
    }

    /// The same, at a place.
    pub fn at(self, file: &str, line: Option<u32>) -> Self {
        Self { file: Some(file.to_owned()), line, ..self }
    }

    /// `file:line`, as far as they are known.
    pub fn place(&self) -> String {
        let file = self.file.clone().unwrap_or_default();
        self.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}"))
    }
}
