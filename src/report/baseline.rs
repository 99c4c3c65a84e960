//! Findings that a project has accepted for now. An entry has no line number, so it survives edits around it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::load::{MAX_SIZE, check_version};
use super::{Kind, Report, Violation};
use crate::SetupError;

/// The baseline's usual name, at the project's root.
pub const FILE_NAME: &str = ".steelyard-baseline.yml";
const VERSION: u32 = 1;
const HEADER: &str = "# Findings that Steelyard accepts for now. `--update-baseline` rewrites this file.\n";

/// One accepted finding: what tells a violation from another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    /// The method.
    pub method: String,
    /// What broke the tag.
    pub kind: Kind,
    /// The parameter, option key, block parameter or written attribute.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The class of the value.
    pub actual: String,
    /// The fuzzer found it, so a run of the tests says nothing about it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fuzz: bool,
}

impl From<&Violation> for Entry {
    fn from(violation: &Violation) -> Self {
        let Violation { method, kind, name, actual, .. } = violation;
        let fuzz = violation.is_fuzzed();
        Self { method: method.clone(), kind: *kind, name: name.clone(), actual: actual.clone(), fuzz }
    }
}

impl Entry {
    /// Whether it is among `entries`, whoever found it.
    fn is_in(&self, entries: &BTreeSet<Self>) -> bool {
        entries.contains(self) || entries.contains(&Self { fuzz: !self.fuzz, ..self.clone() })
    }
}

/// How a run compares with the baseline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Comparison {
    /// The violations that it accepts.
    pub accepted: Vec<Violation>,
    /// The entries that no longer occur: their method was called, or is gone.
    pub stale: BTreeSet<Entry>,
    /// The entries that did not occur in a run that did not try them.
    pub untried: BTreeSet<Entry>,
}

impl Comparison {
    /// Whether there was no baseline, or an empty one.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The content of a baseline file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    version: u32,
    #[serde(default)]
    accepted: Option<BTreeSet<Entry>>,
}

impl Baseline {
    /// The baseline at `path`, if that exists.
    pub fn load(path: &Path) -> Result<Option<Self>, SetupError> {
        let Some(text) = crate::config::read_text(path, MAX_SIZE)? else { return Ok(None) };
        Self::parse(&text).map(Some).map_err(SetupError::on("use the baseline", path))
    }

    /// Reads the text of a baseline file.
    pub fn parse(text: &str) -> Result<Self, String> {
        let explain = |why: crate::yaml::Error| super::printable(&crate::config::reword(&why.to_string()));
        let baseline = crate::yaml::parse::<Self>(text);
        if !baseline.as_ref().is_ok_and(|baseline| baseline.version == VERSION) {
            check_version(crate::yaml::parse(text).map_err(explain)?, VERSION)?;
        }
        baseline.map_err(explain)
    }

    /// Whether it lists the violation.
    pub fn accepts(&self, violation: &Violation) -> bool {
        self.accepted.as_ref().is_some_and(|entries| Entry::from(violation).is_in(entries))
    }

    /// The baseline that accepts all of a report, and keeps the entries which that run did not try.
    pub(super) fn of(report: &Report) -> Self {
        let found = report.violations.iter().chain(&report.baseline.accepted).map(Entry::from);
        Self { version: VERSION, accepted: Some(found.chain(report.baseline.untried.clone()).collect()) }
    }

    /// What it accepts.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.accepted.iter().flatten()
    }

    /// The file's text: one sorted line for each entry, so that it diffs and merges well.
    pub fn text(&self) -> String {
        let line = |entry| format!("- {}\n", serde_json::to_string(entry).expect("an entry is plain data"));
        let lines = super::json::escaped(&self.entries().map(line).collect::<String>());
        format!("{HEADER}version: {VERSION}\naccepted:\n{lines}")
    }
}

impl Report {
    /// Sets apart the violations that `baseline` accepts, and notes its entries that did not occur.
    pub fn compare(&mut self, baseline: &Baseline) {
        let mut all = std::mem::take(&mut self.violations);
        all.append(&mut self.baseline.accepted);
        Violation::merge_all(&mut all);
        let found: BTreeSet<_> = all.iter().map(Entry::from).collect();
        let mut called = BTreeMap::<&str, bool>::new();
        self.methods.iter().for_each(|one| *called.entry(&one.method).or_default() |= one.called);
        // Fuzzing lists only its targets, so a method that it does not list may still exist.
        let is_fuzz = self.fuzz.is_some();
        let was_tried = |entry: &Entry| {
            !self.ended_early()
                && entry.fuzz == is_fuzz
                && called.get(entry.method.as_str()).map_or(!is_fuzz, |&called| called)
        };
        let (stale, untried) =
            baseline.entries().filter(|entry| !entry.is_in(&found)).cloned().partition(was_tried);
        let (accepted, new) = all.into_iter().partition(|violation| baseline.accepts(violation));
        (self.violations, self.baseline) = (new, Comparison { accepted, stale, untried });
    }

    /// Makes one comparison of those that merged reports brought. An entry is stale only if it occurred in none.
    pub(super) fn settle_comparison(&mut self) {
        let Comparison { accepted, stale, untried } = &mut self.baseline;
        let new: BTreeSet<_> = self.violations.iter().map(Entry::from).collect();
        self.violations.extend(accepted.extract_if(.., |violation| Entry::from(&*violation).is_in(&new)));
        Violation::merge_all(accepted);
        let old: BTreeSet<_> = accepted.iter().map(Entry::from).collect();
        stale.retain(|entry| !entry.is_in(&new) && !entry.is_in(&old));
        untried.retain(|entry| !entry.is_in(&new) && !entry.is_in(&old) && !stale.contains(entry));
    }
}

/// The lines of a text report about the baseline, if there is anything to say.
pub(super) fn remarks(comparison: &Comparison) -> Option<String> {
    const UNTRIED_SHOWN: usize = 5;
    let line = |entry: &Entry| {
        let name = entry.name.as_ref().map_or_else(String::new, |name| format!(" `{name}`"));
        super::printable(&format!("  {}: {}{name}, {}", entry.method, entry.kind.name(), entry.actual))
    };
    let Comparison { stale, untried, .. } = comparison;
    let mut lines = Vec::new();
    if !stale.is_empty() {
        lines.push("These baseline entries no longer occur; `--update-baseline` removes them:".to_owned());
        lines.extend(stale.iter().map(line));
    }
    if !untried.is_empty() {
        lines
            .push("These baseline entries did not occur, but this run did not try their methods:".to_owned());
        lines.extend(untried.iter().take(UNTRIED_SHOWN).map(line));
        lines.extend(
            (untried.len() > UNTRIED_SHOWN).then(|| format!("  and {} more", untried.len() - UNTRIED_SHOWN)),
        );
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}
