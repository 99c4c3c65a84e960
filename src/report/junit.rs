//! The report for a CI server's page of tests: a suite for each file, and a case for each finding or clean method.

use std::collections::{BTreeMap, BTreeSet};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Report, Violation, WarningKind, printable, text};

pub(super) fn render(report: &Report) -> String {
    let mut suites = BTreeMap::<String, TestSuite>::new();
    let mut add = |file: &str, line: Option<u32>, name: &str, status| {
        let file = printable(file);
        let mut case = TestCase::new(printable(name), status);
        case.set_classname(&file).extra.insert("file".into(), file.as_str().into());
        case.extra.extend(line.map(|line| ("line".into(), line.to_string().into())));
        suites.entry(file).or_insert_with_key(|file| TestSuite::new(file)).add_test_case(case);
    };
    for violation in &report.violations {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_type(violation.kind.name()).set_message(text::one_line(violation));
        status.set_description(text::in_full(violation));
        add(&violation.file, Some(violation.line), &name(violation), status);
    }
    for violation in &report.baseline.accepted {
        add(&violation.file, Some(violation.line), &name(violation), skipped("accepted by the baseline"));
    }
    let failed: BTreeSet<_> = report.violations.iter().map(|violation| &violation.method).collect();
    for method in report.methods.iter().filter(|method| !failed.contains(&method.method)) {
        let status = if method.called { TestCaseStatus::success() } else { skipped("never called") };
        add(&method.file, Some(method.line), &method.method, status);
    }
    for warning in &report.warnings {
        // A lint has no methods, and its warnings are its findings.
        let is_error = warning.kind == WarningKind::KilledProcess || report.is_lint();
        let mut status = if is_error {
            TestCaseStatus::non_success(NonSuccessKind::Error)
        } else {
            TestCaseStatus::skipped()
        };
        status.set_type(warning.kind.name()).set_message(printable(&warning.message));
        let name =
            format!("{}: {}", warning.method.clone().unwrap_or_else(|| warning.place()), warning.kind.name());
        add(
            warning.file.as_deref().unwrap_or("steelyard"),
            warning.line,
            name.trim_start_matches(": "),
            status,
        );
    }
    let mut junit = quick_junit::Report::new("steelyard");
    junit.add_test_suites(suites.into_values());
    junit.to_string().expect("a string takes any text")
}

/// Servers follow a case from run to run by its name, so that has no line or value in it.
fn name(violation: &Violation) -> String {
    let (method, kind, name, actual) = violation.identity();
    format!("{method}: {} ({actual})", [kind.name()].into_iter().chain(name).collect::<Vec<_>>().join(" "))
}

fn skipped(why: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::skipped();
    status.set_message(why);
    status
}
