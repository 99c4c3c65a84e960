//! Corrects tags from what runs observed, and writes the tags that methods lack.
//!
//! Findings are sorted into stale comments and likely bugs. The evidence against one tag becomes a type, the type
//! is spelt as its author would, and the spelling becomes an edit of a file that is still as it was checked.

mod annotate;
mod comment;
mod correct;
mod evidence;
mod names;
mod narrow;
mod source;
mod spell;
mod tags;
mod text;
mod triage;

pub use source::Source;
pub use spell::Habits;
pub use text::Text;
pub use triage::is_test;

use std::collections::BTreeMap;

use crate::SetupError;
use crate::report::{Report, Violation, headline};
use crate::signature::Catalog;
use names::Names;

/// Something that was not changed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct LeftAlone {
    /// Why.
    pub reason: &'static str,
    /// The file.
    pub file: String,
    /// The line.
    pub line: u32,
    /// What happened.
    pub finding: String,
}

/// All that `fix` would do.
#[derive(Default)]
pub struct Plan {
    /// The files that were looked at, by their names in reports.
    pub sources: BTreeMap<String, Source>,
    /// How many type lists change.
    pub corrected: usize,
    /// How many methods get their first types.
    pub annotated: usize,
    /// The rest, by reason.
    pub left_alone: Vec<LeftAlone>,
}

/// What the steps of making a plan share.
struct Planner<'a> {
    catalog: &'a Catalog,
    report: &'a Report,
    names: Names,
    project_habits: Habits,
    plan: Plan,
}

impl Plan {
    /// `widen_params` takes the word of the fuzzer, of tests and of calls that raised.
    pub fn new(mut reports: Vec<Report>, catalog: &Catalog, widen_params: bool) -> Result<Self, SetupError> {
        // The fuzzer's evidence counts for less, so it is kept from merging with that of real runs.
        let all = reports
            .iter_mut()
            .flat_map(|one| one.violations.drain(..).chain(one.baseline.accepted.drain(..)));
        let (mut fuzzed, mut violations): (Vec<_>, Vec<_>) = all.partition(Violation::is_fuzzed);
        Violation::merge_all(&mut violations);
        Violation::merge_all(&mut fuzzed);
        violations.append(&mut fuzzed);

        let report = Report::merged(reports);
        let texts = catalog.files().into_iter().filter_map(|file| std::fs::read(&file.path).ok());
        let mut planner = Planner {
            catalog,
            report: &report,
            names: Names::new(catalog, &violations, &report.observations.inferred),
            project_habits: texts.map(|text| Habits::of(&text)).fold(Habits::default(), Habits::with),
            plan: Self::default(),
        };
        planner.correct(&violations, widen_params)?;
        planner.annotate()?;
        planner.plan.left_alone.sort();
        planner.plan.left_alone.dedup();
        Ok(planner.plan)
    }

    /// The files that have changed since the report, and would otherwise be edited.
    pub fn outdated(&self) -> std::collections::BTreeSet<&str> {
        self.left_alone
            .iter()
            .filter(|one| one.reason == triage::OUTDATED)
            .map(|one| one.file.as_str())
            .collect()
    }
}

impl Planner<'_> {
    /// The file that reports show as `shown`, if it is among the project's.
    fn source(&mut self, shown: &str) -> Result<Option<&mut Source>, SetupError> {
        if !self.plan.sources.contains_key(shown) {
            let path = self.catalog.config.root.path().join(shown).canonicalize().ok();
            let Some(file) = path.and_then(|path| self.catalog.known(&path)) else { return Ok(None) };
            let source = Source::read(file, shown, &self.report.observations, &self.project_habits)?;
            self.plan.sources.insert(shown.to_owned(), source);
        }
        Ok(self.plan.sources.get_mut(shown))
    }

    fn leave(&mut self, violation: &Violation, reason: &'static str) {
        let tag = violation.tag.as_ref().filter(|_| reason == triage::OUTDATED);
        let (file, line) = tag.map_or((&violation.file, violation.line), |tag| (&tag.file, tag.line));
        self.plan.left_alone.push(LeftAlone {
            reason,
            file: file.clone(),
            line,
            finding: headline(violation),
        });
    }
}
