//! A campaign's report for people: what was not tried, the notes, and then the findings.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Patch, Renderer};

use super::text::{count, got, headline, printable, snippet, type_span};
use super::{Campaign, Kind, Report, Violation, Warning, WarningKind};

/// How many notes, and how many methods of each list, are shown.
const SHOWN: usize = 15;

pub(super) fn render(report: &Report, campaign: &Campaign, renderer: &Renderer) -> String {
    let warnings = |keep: &dyn Fn(WarningKind) -> bool| {
        let line = |warning: &Warning| {
            let method = warning.method.as_ref().map_or_else(String::new, |method| format!("{method} "));
            vec![format!("{method}({}): {}", warning.place(), warning.message)]
        };
        report.warnings.iter().filter(|warning| keep(warning.kind)).map(line).collect::<Vec<_>>()
    };
    let is_gap = |kind| matches!(kind, WarningKind::NotExercised | WarningKind::GuessedValues);
    let lists = [
        ("Warnings", warnings(&|kind| !is_gap(kind))),
        ("Not exercised", warnings(&|kind| kind == WarningKind::NotExercised)),
        ("Exercised only with guessed values", warnings(&|kind| kind == WarningKind::GuessedValues)),
        ("Notes, which --strict shows as findings", report.notes.iter().map(note).collect::<Vec<_>>()),
    ];
    let mut blocks: Vec<_> = lists.into_iter().filter_map(|(heading, items)| list(heading, &items)).collect();
    if !blocks.is_empty() && !report.violations.is_empty() {
        blocks.push(format!("== Findings, the likeliest bugs first ({}) ==", report.violations.len()));
    }
    blocks.extend(report.violations.iter().map(|violation| renderer.render(&diagnostic(violation))));
    blocks.extend(super::baseline::remarks(&report.baseline));
    blocks.push(summary(report, campaign));
    blocks.join("\n\n") + "\n"
}

/// Each item is a line, and lines that go under it.
fn list(heading: &str, items: &[Vec<String>]) -> Option<String> {
    let item = |lines: &Vec<String>| {
        format!("\n- {}", lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n    "))
    };
    let shown: String = items.iter().take(SHOWN).map(item).collect();
    let rest = match items.len().saturating_sub(SHOWN) {
        0 => String::new(),
        rest => format!("\n... and {rest} more; `--format json` lists all."),
    };
    (!items.is_empty()).then(|| format!("== {heading} ({}) =={shown}{rest}", items.len()))
}

fn note(violation: &Violation) -> Vec<String> {
    let details = violation.fuzz.clone().unwrap_or_default();
    let place = details.raised_at.unwrap_or_else(|| format!("{}:{}", violation.file, violation.line));
    let what = match is_blow_up(violation) {
        true => violation.value.clone(),
        false => format!("expected {}, got {}", violation.expected, got(violation)),
    };
    let why =
        details.doubt.filter(|_| violation.kind != Kind::Blocked).map(|why| format!("a note, as {why}"));
    let warning = details.warning.map_or_else(String::new, |warning| format!(" # warning: {warning}"));
    let call = violation.reproduce.iter().map(|source| format!("{source}{warning}"));
    [format!("{} ({place}): {what}", headline(violation))].into_iter().chain(why).chain(call).collect()
}

pub(super) fn summary(report: &Report, campaign: &Campaign) -> String {
    let mut parts = vec![match report.violations.len() {
        0 => "no findings".to_owned(),
        all => count(all, "finding"),
    }];
    parts.extend((!report.notes.is_empty()).then(|| count(report.notes.len(), "note")));
    let accepted = report.baseline.accepted.len();
    parts.extend((accepted > 0).then(|| format!("{accepted} accepted by the baseline")));
    let guessed =
        match report.warnings.iter().filter(|warning| warning.kind == WarningKind::GuessedValues).count() {
            0 => String::new(),
            guessed => format!(" ({guessed} only with guessed values)"),
        };
    format!(
        "steelyard: {}; {} of {} exercised{guessed} in {}; seed {}{}",
        parts.join(", "),
        report.coverage.called,
        count(report.coverage.typed, "typed public method"),
        count(campaign.calls as usize, "call"),
        campaign.seed,
        if campaign.cut_short { "; STOPPED EARLY" } else { "" },
    )
}

/// Whether it breaks no tag, so that its value is a sentence.
pub(super) fn is_blow_up(violation: &Violation) -> bool {
    matches!(violation.kind, Kind::Exception | Kind::Timeout | Kind::Crash | Kind::Blocked)
}

pub(super) fn diagnostic(violation: &Violation) -> Vec<Group<'_>> {
    let details = violation.fuzz.clone().unwrap_or_default();
    let title = Level::ERROR.primary_title(printable(&headline(violation))).id(violation.kind.name());
    let line = |name: &'static str, text: &str| Level::NOTE.with_name(name).message(printable(text));
    let place = details.raised_at.unwrap_or_else(|| format!("{}:{}", violation.file, violation.line));
    let tag = violation.tag.as_ref().map(|tag| (tag, type_span(&tag.source, violation.kind)));
    let main = match &tag {
        Some((tag, span)) => {
            let label = printable(&format!("got {}", got(violation)));
            Group::with_title(title)
                .element(snippet(tag).annotation(AnnotationKind::Primary.span(span.clone()).label(label)))
        }
        None => Group::with_title(title).element(Origin::path(printable(&place))).element(
            match is_blow_up(violation) {
                true => line("error", &violation.value),
                false => line("note", &format!("expected {}, got {}", violation.expected, got(violation))),
            },
        ),
    };
    let lists = [("called from", &violation.callers), ("also fails", &details.also)];
    let main = main
        .elements(violation.reproduce.iter().map(|source| line("reproduce", source)))
        .elements(details.warning.iter().map(|warning| line("warning", warning)))
        .elements(details.doubt.iter().map(|doubt| line("doubt", doubt)))
        .elements(
            lists.into_iter().filter(|(_, all)| !all.is_empty()).map(|(name, all)| line(name, &few(all))),
        );
    let patch = tag
        .zip(violation.suggestion.as_ref())
        .filter(|((tag, span), _)| tag.source[span.clone()] == violation.expected);
    let help = patch.map(|((tag, span), suggestion)| {
        let patch = snippet(tag).patch(Patch::new(span, printable(suggestion)));
        Level::HELP.secondary_title("if the code is right, this tag would fit").element(patch)
    });
    [main].into_iter().chain(help).collect()
}

fn few(names: &[String]) -> String {
    match names.split_at_checked(5) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
