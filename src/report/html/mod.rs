//! The report as one page that needs nothing else: findings beside their source, and the methods never called.

mod source;

use std::collections::BTreeMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Report, TypedMethod, Violation, printable, text};
use crate::config::Root;
use source::Sources;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// The page fetches nothing, whatever it quotes.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// Source is quoted from the files under `root` that are still as they were checked.
pub(super) fn render(report: &Report, root: Option<&Root>) -> String {
    let mut sources = Sources::new(report, root);
    let uncalled: Vec<_> = report.methods.iter().filter(|method| !method.called).collect();
    let findings = [
        ("violations", "Violations", &report.violations),
        ("accepted", "Accepted by the baseline", &report.baseline.accepted),
        ("notes", "Notes", &report.notes),
    ];
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Steelyard: " (text::count(report.violations.len(), "violation")) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                (header(report, uncalled.len()))
                main {
                    @for (id, title, list) in findings {
                        (section(id, title, list.len(), html! { @for one in list { (finding(one, &mut sources)) } }))
                    }
                    (section("stale", "Baseline entries that no longer occur", report.baseline.stale.len(), stale(report)))
                    (section("warnings", "Warnings", report.warnings.len(), warnings(report)))
                    (section("uncalled", "Typed methods never called", uncalled.len(), never_called(&uncalled)))
                    p #nothing hidden { "Nothing matches the filter." }
                }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string() + "\n"
}

fn header(report: &Report, uncalled: usize) -> Markup {
    let mut kinds = BTreeMap::<_, usize>::new();
    let findings = report.violations.iter().chain(&report.baseline.accepted).chain(&report.notes);
    findings.flat_map(labels).for_each(|label| *kinds.entry(label).or_default() += 1);
    let others = [("warning", report.warnings.len()), ("never called", uncalled)];
    html! {
        header {
            h1 { "Steelyard" }
            p.summary.failed[report.status() != 0] { (text::summary(report).trim_start_matches("steelyard: ")) }
            @if report.coverage.typed > 0 {
                progress max=(report.coverage.typed) value=(report.coverage.called) aria-label="Typed methods called" {}
            }
        }
        nav #filters hidden {
            input #search type="search" placeholder="Filter by method, file or type" aria-label="Filter";
            @for (kind, number) in kinds.into_iter().chain(others).filter(|(_, number)| *number > 0) {
                button type="button" value=(kind) aria-pressed="false" { (kind) " " b { (number) } }
            }
        }
    }
}

/// The filters that select a finding.
fn labels(violation: &Violation) -> impl Iterator<Item = &'static str> + use<> {
    [violation.kind.name()].into_iter().chain(violation.is_nil().then_some("nil"))
}

fn section(id: &str, title: &str, size: usize, content: Markup) -> Markup {
    html! { @if size > 0 { section id=(id) { h2 { (title) " " span.count { (size) } } (content) } } }
}

fn finding(violation: &Violation, sources: &mut Sources) -> Markup {
    let row = |term: &str, texts: &[String]| {
        html! { @if !texts.is_empty() { dt { (term) } dd { @for text in texts { code { (printable(text)) } } } } }
    };
    let times = if violation.count == 1 { "once".to_owned() } else { format!("{} times", violation.count) };
    let fuzzed = violation.fuzz.clone().unwrap_or_default();
    let expected = Some(violation.expected.clone()).filter(|expected| !expected.is_empty());
    html! {
        article.item data-kinds=(labels(violation).collect::<Vec<_>>().join(",")) {
            h3 { span.kind { (violation.kind.name()) } " " (printable(&text::headline(violation))) }
            dl {
                (row("Expected", expected.as_slice()))
                (row("Got", &[text::got(violation)]))
                (row("Raised at", fuzzed.raised_at.as_slice()))
                (row("Only a note", fuzzed.doubt.as_slice()))
                (row("Reproduce", &violation.reproduce.iter().flat_map(|code| code.lines()).map(str::to_owned).collect::<Vec<_>>()))
                (row("Take care", fuzzed.warning.as_slice()))
                (row("Also fails", &fuzzed.also))
                (row("Would fit", violation.suggestion.as_slice()))
                dt { "Seen" } dd { (times) }
                (row("Called from", &violation.callers))
                (row("Tests", &violation.tests))
            }
            (sources.excerpt(violation))
        }
    }
}

fn stale(report: &Report) -> Markup {
    html! { ul { @for entry in &report.baseline.stale { li.item data-kinds="" {
        span.kind { (entry.kind.name()) } " " code { (printable(&entry.method)) } " "
        (printable(entry.name.as_deref().unwrap_or_default())) " " span.place { (printable(&entry.actual)) }
    } } } }
}

fn warnings(report: &Report) -> Markup {
    html! { ul { @for warning in &report.warnings { li.item data-kinds="warning" {
        span.kind { (warning.kind.name()) } " "
        @if let Some(method) = &warning.method { code { (printable(method)) } " " }
        (printable(&warning.message)) " " span.place { (printable(&warning.place())) }
    } } } }
}

fn never_called(methods: &[&TypedMethod]) -> Markup {
    html! { ul { @for method in methods { li.item data-kinds="never called" {
        code { (printable(&method.method)) } " " span.place { (printable(&method.file)) ":" (method.line) }
    } } } }
}
