//! From the verdicts on single methods to a report, with one finding for each cause.

use std::collections::{BTreeMap, BTreeSet};

use super::failure::Failure;
use super::index::Index;
use super::inquiry::{Suspect, Verdict};
use super::lanes::Turn;
use super::worker::Obstacle;
use crate::report::{Campaign, Kind, Report, Warning, WarningKind};

/// How many of the calls that fail for one cause are tried, before it is taken not to recur.
const MAX_TRIES: usize = 3;

/// The failing calls that one bug makes, each with its method's place in the index. The most telling come first.
pub struct Cause(Vec<(usize, Suspect)>);

impl Cause {
    pub fn all(verdicts: &mut [(usize, Turn<Verdict>)]) -> Vec<Self> {
        let mut suspects = Vec::new();
        for (target, turn) in verdicts {
            let own = turn.iter_mut().flatten().flat_map(|verdict| std::mem::take(&mut verdict.suspects));
            suspects.extend(own.map(|suspect| (*target, suspect)));
        }
        let mut sorts = BTreeMap::<String, BTreeSet<String>>::new();
        for (_, Suspect { failure, .. }) in suspects.iter().filter(|(_, one)| one.failure.doubt.is_none()) {
            if let Some(family) = &failure.family {
                sorts.entry(family.clone()).or_default().insert(failure.cause.clone());
            }
        }
        let mut causes = BTreeMap::<String, Vec<_>>::new();
        for (target, suspect) in suspects {
            let Failure { cause, root, family, .. } = &suspect.failure;
            // Two sorts of wrong value are likely two bugs. More are one: the method passes on whatever it has.
            let own = match family.as_ref().and_then(|family| sorts.get(family)) {
                Some(all) if all.len() == 2 => all.get(cause).or(all.first()),
                _ => family.as_ref(),
            };
            causes.entry(root.as_ref().or(own).unwrap_or(cause).clone()).or_default().push((target, suspect));
        }
        let sorted = |mut calls: Vec<(usize, Suspect)>| {
            calls.sort_by_cached_key(|(_, suspect)| {
                (suspect.failure.grade(), suspect.failure.distance, suspect.size())
            });
            Self(calls)
        };
        let mut all: Vec<_> = causes.into_values().map(sorted).collect();
        // A hang takes longest to confirm, so it should not come last.
        all.sort_by_key(|cause| cause.0[0].1.failure.violation.kind != Kind::Timeout);
        all
    }

    /// The first call that `confirm` bears out, standing for all.
    pub fn settle(
        &self,
        index: &Index,
        confirm: impl Fn(usize, &Suspect) -> Result<Option<Failure>, Obstacle>,
    ) -> Result<Option<Failure>, Obstacle> {
        for (target, suspect) in self.0.iter().take(MAX_TRIES) {
            let Some(mut failure) = confirm(*target, suspect)? else { continue };
            let alike =
                || self.0.iter().filter(|(_, other)| other.failure.grade() <= suspect.failure.grade());
            failure.violation.count = alike().map(|(_, other)| other.count).sum();
            // Of the other calls that took long, nothing says that they hang.
            let others =
                alike().filter(|(other, _)| other != target && failure.violation.kind != Kind::Timeout);
            let mut also: Vec<_> =
                others.map(|(other, _)| index.methods[*other].0.entry().label.clone()).collect();
            also.sort();
            also.dedup();
            failure.details().also = also;
            return Ok(Some(failure));
        }
        Ok(None)
    }
}

pub fn report(
    index: &Index,
    verdicts: Vec<(usize, Turn<Verdict>)>,
    failures: Vec<Failure>,
    mut campaign: Campaign,
) -> Report {
    let (config, mut report) = (&index.catalog.config, Report::default());
    for (target, verdict) in verdicts {
        let method = &index.methods[target].0;
        let verdict = match verdict {
            Some(Ok(verdict)) => verdict,
            Some(Err(Obstacle::Private)) => continue,
            Some(Err(Obstacle::Other(why) | Obstacle::Fatal(why))) => {
                Verdict { reason: Some(why), ..Verdict::default() }
            }
            None => {
                campaign.cut_short = true;
                report.methods.push(method.listed(false));
                continue;
            }
        };
        let listed = method.listed(verdict.has_returned);
        let is_found = failures.iter().any(|failure| explains(failure, &listed.method, &verdict));
        let gap = gap(&verdict, method.entry().owner(), is_found)
            .filter(|gap| !method.entry().ignores(gap.kind.name()));
        report.warnings.extend(gap.map(|gap| gap.about(&listed.method).at(&listed.file, Some(listed.line))));
        let own =
            method.file.outline().warnings.iter().filter(|one| one.method.as_ref() == Some(&listed.method));
        report.warnings.extend(own.filter(|one| one.kind == WarningKind::UnreadableType).cloned());
        campaign.calls += verdict.calls;
        report.methods.push(listed);
    }
    let unread = index
        .catalog
        .blank_report()
        .warnings
        .into_iter()
        .filter(|one| one.kind == WarningKind::UnreadableFile);
    report.warnings.extend(unread);
    report.warnings.retain(|warning| !config.ignores_warning(warning));
    for failure in failures {
        let is_strict = config.settings.strict == Some(true) && failure.violation.kind != Kind::Blocked;
        let list =
            if failure.doubt.is_none() || is_strict { &mut report.violations } else { &mut report.notes };
        list.push(failure.violation);
    }
    report.fuzz = Some(campaign);
    Report::merged([report])
}

/// Whether it is a finding of that method, and the reason why its calls did not return.
fn explains(Failure { violation, doubt, .. }: &Failure, method: &str, verdict: &Verdict) -> bool {
    let mut methods = violation.fuzz.iter().flat_map(|details| &details.also).chain([&violation.method]);
    let sign = match violation.kind {
        Kind::Timeout => "took too long",
        Kind::Crash => "ended the process",
        Kind::Exception => &violation.actual,
        _ => return false,
    };
    doubt.is_none()
        && verdict.reason.as_ref().is_some_and(|reason| reason.contains(sign))
        && methods.any(|one| one == method)
}

/// What kept a method from being properly exercised, and what would fix that.
fn gap(verdict: &Verdict, (owner, is_singleton): (&str, bool), is_found: bool) -> Option<Warning> {
    if verdict.has_returned {
        let message = |what| format!("it returned only with a guess at {what}");
        return verdict.guess.as_ref().map(|what| Warning::new(WarningKind::GuessedValues, message(what)));
    }
    let reason = verdict.reason.as_deref().unwrap_or("it was never called").trim_end_matches(['.', '!', ' ']);
    let advice = if is_found {
        "That is among the findings: fix it first".to_owned()
    } else if reason.contains("stopped by the sandbox") {
        "Stub what it needs in the set-up file".to_owned()
    } else if reason.starts_with("loading") || reason.starts_with("the loaded") {
        "Load what it needs with `-r`".to_owned()
    } else if reason.contains("raised NotImplementedError") {
        "Load a subclass that implements it".to_owned()
    } else if reason.starts_with("no call") && !is_singleton {
        format!(
            "Give Steelyard.factory({owner:?}) {{ ... }} in the set-up file, or one for the argument's class"
        )
    } else {
        "Give it an @example with valid arguments, narrower @param tags, or a factory".to_owned()
    };
    Some(Warning::new(WarningKind::NotExercised, format!("{reason}. {advice}")))
}
