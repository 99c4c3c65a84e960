//! From the verdicts on single methods to a report, with one finding for each cause.

use std::collections::BTreeMap;

use super::failure::Failure;
use super::index::Index;
use super::inquiry::Verdict;
use super::worker::Obstacle;
use crate::SetupError;
use crate::report::{Campaign, Kind, Report, Warning, WarningKind};

/// For each method by its place in the index, what came of its turn, if it had one.
pub type Verdicts = Vec<(usize, Option<Result<Verdict, Obstacle>>)>;

pub fn report(
    index: &Index,
    verdicts: Verdicts,
    seed: u64,
    is_interrupted: bool,
) -> Result<Report, SetupError> {
    let config = &index.catalog.config;
    let (mut report, mut campaign) =
        (Report::default(), Campaign { seed, calls: 0, cut_short: is_interrupted });
    let mut causes = BTreeMap::<String, Vec<(String, Failure)>>::new();
    for (target, verdict) in verdicts {
        let method = &index.methods[target].0;
        let verdict = match verdict {
            Some(Ok(verdict)) => verdict,
            Some(Err(Obstacle::Fatal(why))) => return Err(SetupError(why)),
            Some(Err(Obstacle::Private)) => continue,
            Some(Err(Obstacle::Other(why))) => Verdict { reason: Some(why), ..Verdict::default() },
            None => {
                campaign.cut_short = true;
                report.methods.push(method.listed(false));
                continue;
            }
        };
        let listed = method.listed(verdict.has_returned);
        let gap =
            gap(&verdict, method.entry().owner()).filter(|gap| !method.entry().ignores(gap.kind.name()));
        report.warnings.extend(gap.map(|gap| gap.about(&listed.method).at(&listed.file, Some(listed.line))));
        let own = method
            .file
            .outline()
            .warnings
            .iter()
            .filter(|one| one.method.as_ref().is_none_or(|name| *name == listed.method));
        report.warnings.extend(own.filter(|one| one.kind == WarningKind::UnreadableType).cloned());
        campaign.calls += verdict.calls;
        for failure in verdict.failures {
            causes.entry(failure.cause.clone()).or_default().push((listed.method.clone(), failure));
        }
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
    for failure in causes.into_values().map(representative) {
        let is_strict = config.settings.strict == Some(true) && failure.violation.kind != Kind::Blocked;
        if failure.doubt.is_none() || is_strict { &mut report.violations } else { &mut report.notes }
            .push(failure.violation);
    }
    report.fuzz = Some(campaign);
    Ok(Report::merged([report]))
}

/// The surest, nearest and shortest of the calls that fail for one cause.
fn representative(mut calls: Vec<(String, Failure)>) -> Failure {
    let length = |failure: &Failure| failure.violation.reproduce.as_ref().map(String::len);
    calls.sort_by_key(|(_, failure)| (failure.grade(), failure.distance, length(failure)));
    let (own, mut best) = calls.remove(0);
    calls.retain(|(_, failure)| failure.grade() == best.grade());
    best.violation.count += calls.iter().map(|(_, failure)| failure.violation.count).sum::<u64>();
    let mut also: Vec<_> =
        calls.into_iter().map(|(method, _)| method).filter(|method| *method != own).collect();
    also.sort();
    also.dedup();
    best.details().also = also;
    best
}

/// What kept a method from being properly exercised, and what would fix that.
fn gap(verdict: &Verdict, (owner, is_singleton): (&str, bool)) -> Option<Warning> {
    if verdict.has_returned {
        let message = |what| format!("it returned only with a guess at {what}");
        return verdict.guess.as_ref().map(|what| Warning::new(WarningKind::GuessedValues, message(what)));
    }
    let reason = verdict.reason.as_deref().unwrap_or("it was never called");
    let advice = if reason.contains("stopped by the sandbox") {
        "Stub what it needs in the set-up file".to_owned()
    } else if reason.starts_with("loading") || reason.starts_with("the loaded") {
        "Load what it needs with `-r`".to_owned()
    } else if reason.starts_with("no call") && !is_singleton {
        format!(
            "Give Steelyard.factory({owner:?}) {{ ... }} in the set-up file, or one for the argument's class"
        )
    } else {
        "Give it an @example with valid arguments, narrower @param tags, or a factory".to_owned()
    };
    Some(Warning::new(WarningKind::NotExercised, format!("no call returned; mostly {reason}. {advice}")))
}
