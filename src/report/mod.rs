//! Findings, their merging, and one file for each format.

pub mod baseline;
mod conceal;
mod fuzz;
mod fuzz_text;
mod html;
mod journal;
mod json;
mod junit;
mod load;
#[cfg(test)]
mod merging_tests;
mod observed;
mod publish;
mod sarif;
mod spool;
mod text;
mod violation;
mod warning;

pub use baseline::Baseline;
pub use conceal::without_secrets;
pub use fuzz::{Campaign, Fuzzed};
pub use journal::Journal;
pub use observed::{Inferred, Lineage, Misfit, Observations, Observed, Part, Shape, digest, written_digest};
pub use spool::Spool;
pub use text::one_line;
pub(crate) use text::{count, headline, printable};
pub use violation::{Element, Kind, TagSource, Violation};
pub use warning::{Warning, WarningKind};

use serde::{Deserialize, Serialize};

use crate::SetupError;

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
    /// One page with the findings beside their source.
    Html,
    /// For a CI server's page of tests.
    Junit,
    /// For code scanning.
    Sarif,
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
    /// The program failed, so it may not have made all its calls.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_short: bool,
    /// How the findings compare with the baseline. Those that it accepts are not among `violations`.
    #[serde(default, skip_serializing_if = "baseline::Comparison::is_empty")]
    pub baseline: baseline::Comparison,
    /// What `fix` needs besides the violations.
    #[serde(default, skip_serializing_if = "Observations::is_empty")]
    pub observations: Observations,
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
            cut_short: false,
            baseline: baseline::Comparison::default(),
            observations: Observations::default(),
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
            all.coverage.typed = all.coverage.typed.max(part.coverage.typed);
            all.coverage.called = all.coverage.called.max(part.coverage.called);
            all.cut_short |= part.cut_short;
            all.baseline.accepted.extend(part.baseline.accepted);
            all.baseline.stale.extend(part.baseline.stale);
            all.baseline.untried.extend(part.baseline.untried);
            all.observations.extend(part.observations);
            all.violations.extend(part.violations);
            all.notes.extend(part.notes);
            all.warnings.extend(part.warnings);
            all.methods.extend(part.methods);
            all.fuzz = all.fuzz.into_iter().chain(part.fuzz).reduce(Campaign::merged);
        }
        all.observations.settle();
        all.settle_comparison();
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
        // A report that lists no methods may have called the same ones as any other, so totals never add up.
        all.coverage = Coverage {
            typed: all.methods.len().max(all.coverage.typed),
            called: all.methods.iter().filter(|method| method.called).count().max(all.coverage.called),
        };
        all
    }

    /// Notes that the program failed. What it did not show then proves nothing: neither that a baseline's entry is
    /// stale, nor that a tag never fits.
    pub fn mark_cut_short(&mut self) {
        self.cut_short = true;
        let tags = self.violations.iter().filter_map(|violation| violation.tag.as_ref());
        self.observations.confirmed.extend(tags.map(|tag| format!("{}:{}", tag.file, tag.line)));
    }

    /// Whether the program failed or the fuzzer was stopped, so that a finding's absence proves nothing.
    pub fn ended_early(&self) -> bool {
        self.cut_short || self.fuzz.as_ref().is_some_and(|campaign| campaign.cut_short)
    }

    /// The report in a format. Text comes with colour codes if `styled`.
    pub fn render(&self, format: Format, styled: bool) -> String {
        match format {
            Format::Text => text::render(self, styled),
            Format::Json => json::render(self),
            Format::Html => html::render(self, None),
            Format::Junit => junit::render(self),
            Format::Sarif => sarif::render(self),
        }
    }

    /// Whether a process was killed before it could report.
    pub fn is_incomplete(&self) -> bool {
        self.warnings.iter().any(|warning| warning.kind == WarningKind::KilledProcess)
    }

    /// Whether nothing was run for it.
    fn is_lint(&self) -> bool {
        self.coverage.typed == 0 && self.violations.is_empty() && self.observations.is_empty()
    }

    /// The exit status of a program that itself succeeded.
    pub fn status(&self) -> u8 {
        if self.is_incomplete() { SetupError::STATUS } else { u8::from(!self.violations.is_empty()) }
    }
}
