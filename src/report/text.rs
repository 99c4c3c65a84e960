//! The report for people, laid out like a compiler's errors.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Patch, Renderer, Snippet};

use super::{Kind, Report, TagSource, Violation, Warning};

/// How many warnings of one kind are shown beside violations.
const WARNINGS_SHOWN: usize = 10;

pub(super) fn render(report: &Report, styled: bool) -> String {
    let renderer = if styled { Renderer::styled() } else { Renderer::plain() };
    if let Some(campaign) = campaign(report) {
        return super::fuzz_text::render(report, campaign, &renderer);
    }
    let mut blocks = Vec::new();
    for same_kind in report.warnings.chunk_by(|a, b| a.kind == b.kind) {
        // With no coverage, this is a lint's report and warnings are all there is.
        let shown =
            if report.methods.is_empty() { same_kind.len() } else { same_kind.len().min(WARNINGS_SHOWN) };
        blocks.extend(same_kind[..shown].iter().map(|one| renderer.render(&[warning(one)])));
        if shown < same_kind.len() {
            let rest =
                count(same_kind.len() - shown, &format!("more `{}` warning", same_kind[0].kind.name()));
            blocks.push(format!("... and {rest}; `--format json` lists all."));
        }
    }
    let (nils, others): (Vec<_>, Vec<_>) = report.violations.iter().partition(|violation| violation.is_nil());
    for (heading, group) in [("Undocumented nil", &nils), ("Wrong types", &others)] {
        if !nils.is_empty() && !group.is_empty() {
            blocks.push(format!("== {heading} ({}) ==", group.len()));
        }
        blocks.extend(group.iter().map(|violation| renderer.render(&diagnostic(violation))));
    }
    blocks.extend(super::baseline::remarks(&report.baseline));
    blocks.push(summary(report));
    blocks.join("\n\n") + "\n"
}

/// The campaign, if nothing else went into the report.
fn campaign(report: &Report) -> Option<&super::Campaign> {
    report.fuzz.as_ref().filter(|_| report.violations.iter().chain(&report.notes).all(Violation::is_fuzzed))
}

/// A violation as the text report has it.
pub(super) fn in_full(violation: &Violation) -> String {
    Renderer::plain().render(&diagnostic(violation)).lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// A violation on one line, for a log or an exception.
pub fn one_line(violation: &Violation) -> String {
    let caller =
        violation.callers.first().map_or_else(String::new, |caller| format!(", called from {caller}"));
    let Violation { expected, file, line, .. } = violation;
    if super::fuzz_text::is_blow_up(violation) {
        return printable(&format!("{}: {} ({file}:{line})", headline(violation), violation.value));
    }
    printable(&format!(
        "{}: expected {expected}, got {} ({file}:{line}{caller})",
        headline(violation),
        got(violation)
    ))
}

pub(super) fn summary(report: &Report) -> String {
    if let Some(campaign) = campaign(report) {
        return super::fuzz_text::summary(report, campaign);
    }
    let nils = report.violations.iter().filter(|violation| violation.is_nil()).count();
    let mut parts = vec![match report.violations.len() {
        0 => "no violations".to_owned(),
        all if nils > 0 => format!("{} ({nils} of undocumented nil)", count(all, "violation")),
        all => count(all, "violation"),
    }];
    if !report.notes.is_empty() {
        parts.push(format!("{} noted", count(report.notes.len(), "deliberate bad argument")));
    }
    if !report.baseline.accepted.is_empty() {
        parts.push(format!("{} accepted by the baseline", report.baseline.accepted.len()));
    }
    if !report.observations.inferred.is_empty() {
        let methods = count(report.observations.inferred.len(), "untyped method");
        parts.push(format!("types seen for {methods} (`steelyard fix` writes them)"));
    }
    if !report.warnings.is_empty() {
        parts.push(count(report.warnings.len(), "warning"));
    }
    let coverage = match (report.coverage.called, report.coverage.typed) {
        (_, 0) if !report.is_lint() => return format!("steelyard: {}", parts.join(", ")),
        (_, 0) => return format!("steelyard: {}", count(report.warnings.len(), "warning")),
        (0, typed) => format!("NOTHING WAS CHECKED: none of {} was called", count(typed, "typed method")),
        (called, typed) => format!("{called} of {} called", count(typed, "typed method")),
    };
    format!("steelyard: {}; {coverage}", parts.join(", "))
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn warning(warning: &Warning) -> Group<'_> {
    let about = warning.method.as_ref().map_or_else(String::new, |method| format!("{method}: "));
    let title = Level::WARNING
        .primary_title(printable(&format!("{about}{}", warning.message)))
        .id(warning.kind.name());
    Group::with_title(title)
        .elements(warning.file.as_ref().map(|_| Origin::path(printable(&warning.place()))))
}

pub(crate) fn headline(violation: &Violation) -> String {
    let Violation { method, actual, .. } = violation;
    let name = violation.name.as_deref().unwrap_or_default();
    let value = match (&violation.element, violation.is_nil()) {
        (_, true) => "nil".to_owned(),
        (Some(element), _) if element.actual == "NilClass" => {
            format!("{} that holds nil", with_article(actual))
        }
        (Some(element), _) => {
            format!("{} that holds {}", with_article(actual), with_article(&element.actual))
        }
        _ => with_article(actual),
    };
    match violation.kind {
        Kind::Param => format!("{method} was given {value} for `{name}`"),
        Kind::Option => format!("{method} was given {value} for the option `{name}`"),
        Kind::Return => format!("{method} returned {value}"),
        Kind::Overload => format!("{method} was given ({actual}), which fits no overload"),
        Kind::YieldParam => format!("{method} yielded {value} as `{name}`"),
        Kind::YieldReturn => format!("the block of {method} returned {value}"),
        Kind::Stub if violation.name.is_some() => {
            format!("a stub of {method} was given {value} for `{name}`")
        }
        Kind::Stub => format!("a stub of {method} answered {value}"),
        Kind::Exception => format!("{method} raised {actual}"),
        Kind::Timeout => format!("{method} did not finish"),
        Kind::Crash => format!("{method} ended the process"),
        Kind::Blocked => format!("{method} was stopped by the sandbox"),
    }
}

fn with_article(class: &str) -> String {
    format!("{} {class}", if class.starts_with(['A', 'E', 'I', 'O']) { "an" } else { "a" })
}

pub(super) fn got(violation: &Violation) -> String {
    match &violation.element {
        Some(element) => format!("{} at {} of {}", element.value, element.path, violation.value),
        None => violation.value.clone(),
    }
}

fn diagnostic(violation: &Violation) -> Vec<Group<'_>> {
    if violation.is_fuzzed() {
        return super::fuzz_text::diagnostic(violation);
    }
    let title = Level::ERROR.primary_title(printable(&headline(violation))).id(violation.kind.name());
    let note = |name: &'static str, text: String| Level::NOTE.with_name(name).message(printable(&text));
    let tag = violation.tag.as_ref().map(|tag| (tag, type_span(&tag.source, violation.kind)));
    let mut main = Group::with_title(title);
    if tag.is_none() || violation.kind == Kind::Stub {
        main = main.element(Origin::path(printable(&format!("{}:{}", violation.file, violation.line))));
    }
    let found = format!("expected {}, got {}", violation.expected, got(violation));
    main = match &tag {
        Some((tag, span)) => {
            let label =
                if violation.kind == Kind::Overload { found } else { format!("got {}", got(violation)) };
            main.element(
                snippet(tag).annotation(AnnotationKind::Primary.span(span.clone()).label(printable(&label))),
            )
        }
        None => main.element(note("note", found)),
    };
    if tag.as_ref().is_some_and(|(tag, _)| tag.file != violation.file && violation.kind != Kind::Stub) {
        main = main.element(note("method", format!("{}:{}", violation.file, violation.line)));
    }
    let times = if violation.count == 1 { "once".to_owned() } else { format!("{} times", violation.count) };
    let from = if violation.callers.is_empty() {
        String::new()
    } else {
        format!(", from {}", violation.callers.join(", "))
    };
    main = main.element(note("seen", format!("{times}{from}")));
    if !violation.tests.is_empty() {
        main = main.element(note(
            if violation.tests.len() == 1 { "test" } else { "tests" },
            violation.tests.join(" "),
        ));
    }
    let Some(suggestion) = &violation.suggestion else { return vec![main] };
    let advice = "if the code is right, this tag would fit";
    match tag.filter(|(tag, span)| {
        tag.source[..span.start].ends_with('[') && tag.source[span.clone()] == violation.expected
    }) {
        Some((tag, span)) => {
            let patch = snippet(tag).patch(Patch::new(span, printable(suggestion)));
            vec![main, Level::HELP.secondary_title(advice).element(patch)]
        }
        None => vec![main.element(Level::HELP.message(printable(&format!("{advice}: [{suggestion}]"))))],
    }
}

pub(super) fn snippet<T: Clone>(tag: &TagSource) -> Snippet<'_, T> {
    Snippet::source(&tag.source).path(printable(&tag.file)).line_start(tag.line as usize)
}

/// Where the type list stands in a tag's line; failing that, the whole tag.
pub(super) fn type_span(source: &str, kind: Kind) -> Range<usize> {
    let tag = source.find('@').unwrap_or(0);
    let list = source[tag..].find('[').filter(|_| kind != Kind::Overload).map(|open| tag + open + 1);
    let Some(start) = list else { return tag..source.len() };
    let mut depth = 1;
    let close = source[start..].find(|c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        depth == 0
    });
    start..close.map_or(source.len(), |length| start + length)
}

/// Text from the program must not drive the terminal.
pub(crate) fn printable(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_control() || c == '\u{fffe}' || c == '\u{ffff}' {
                if c.is_whitespace() { ' ' } else { '\u{fffd}' }
            } else {
                c
            }
        })
        .collect()
}
