//! Findings, their merging, and one file for each format.

mod fuzz;
mod json;
mod spool;
mod text;
mod violation;
mod warning;

pub use fuzz::{Campaign, Fuzzed};
pub use spool::{Journal, Spool};
pub use text::one_line;
pub use violation::{Element, Kind, TagSource, Violation};
pub use warning::{Warning, WarningKind};

use std::io::Write;

use serde::{Deserialize, Serialize};

use crate::SetupError;
use crate::config::Settings;

/// The version of the JSON format.
pub const VERSION: u32 = 1;

/// How a report is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// For people.
    #[default]
    Text,
    /// For programs.
    Json,
}

/// What a run found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// The version of the format.
    pub version: u32,
    /// Where the program and its tags disagree.
    pub violations: Vec<Violation>,
    /// What would be a violation had it not been deliberate.
    #[serde(default)]
    pub notes: Vec<Violation>,
    /// What could not be judged.
    #[serde(default)]
    pub warnings: Vec<Warning>,
    /// The totals of `methods`.
    #[serde(default)]
    pub coverage: Coverage,
    /// Every typed method.
    #[serde(default)]
    pub methods: Vec<TypedMethod>,
    /// The fuzzing that was done, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fuzz: Option<Campaign>,
}

/// How much was checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// The methods with a type.
    pub typed: usize,
    /// Those of them that were called.
    pub called: usize,
}

/// A method with a type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TypedMethod {
    /// Its file.
    pub file: String,
    /// Its line.
    pub line: u32,
    /// Its full name.
    pub method: String,
    /// Whether it was called.
    pub called: bool,
}

impl Default for Report {
    fn default() -> Self {
        Self {
            version: VERSION,
            violations: Vec::new(),
            notes: Vec::new(),
            warnings: Vec::new(),
            coverage: Coverage::default(),
            methods: Vec::new(),
            fuzz: None,
        }
    }
}

/// The names of all kinds of violation and warning.
pub fn kind_names() -> impl Iterator<Item = &'static str> {
    use strum::VariantNames;
    Kind::VARIANTS.iter().chain(WarningKind::VARIANTS).copied()
}

/// Whether `word` names a kind of violation or warning.
pub fn is_kind(word: &str) -> bool {
    kind_names().any(|name| name == word)
}

impl Report {
    /// One report of all that `parts` say, the same in whatever order they come.
    pub fn merged(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.violations.extend(part.violations);
            all.notes.extend(part.notes);
            all.warnings.extend(part.warnings);
            all.methods.extend(part.methods);
            all.fuzz = all.fuzz.into_iter().chain(part.fuzz).reduce(Campaign::merged);
        }
        Violation::merge_all(&mut all.violations);
        Violation::merge_all(&mut all.notes);
        all.warnings.sort();
        all.warnings.dedup();
        all.methods.sort();
        all.methods.dedup_by(|later, kept| {
            let same = (&later.file, later.line, &later.method) == (&kept.file, kept.line, &kept.method);
            kept.called |= same && later.called;
            same
        });
        all.coverage = Coverage {
            typed: all.methods.len(),
            called: all.methods.iter().filter(|method| method.called).count(),
        };
        all
    }

    /// The report in a format. Text comes with colour codes if `styled`.
    pub fn render(&self, format: Format, styled: bool) -> String {
        match format {
            Format::Text => text::render(self, styled),
            Format::Json => json::render(self),
        }
    }

    /// Writes the report where the settings say, else to `stream`, with colour only if that is a terminal.
    pub fn deliver<S>(&self, settings: &Settings, stream: S) -> Result<(), SetupError>
    where
        S: anstream::stream::RawStream + Write,
    {
        let format = settings.format.unwrap_or_default();
        let Some(path) = &settings.output else {
            let styled = anstream::AutoStream::choice(&stream) != anstream::ColorChoice::Never;
            // A closed pipe is the reader's choice.
            { stream }.write_all(self.render(format, styled).as_bytes()).ok();
            return Ok(());
        };
        let written = path
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::write(path, self.render(format, false)));
        if written.is_ok() && self.status() != 0 {
            writeln!({ stream }, "{}; the report is in {}", text::summary(self), path.display()).ok();
        }
        written.map_err(|error| {
            // The findings of a long run are not lost to a wrong path.
            eprint!("{}", self.render(Format::Text, false));
            SetupError::on("write the report to", path)(error)
        })
    }

    /// The exit status of a program that itself succeeded.
    pub fn status(&self) -> u8 {
        u8::from(!self.violations.is_empty())
    }
}
