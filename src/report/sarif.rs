//! The report for code scanning, in SARIF 2.1.0.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Kind, Report, Violation, Warning, printable, text};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const NOT_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

pub(super) fn render(report: &Report) -> String {
    let accepted = report.baseline.accepted.iter().map(|one| {
        let mut result = violation(one);
        result["level"] = json!("note");
        result["suppressions"] = json!([{ "kind": "external", "justification": "accepted by the baseline" }]);
        result
    });
    let results: Vec<_> = report
        .violations
        .iter()
        .map(violation)
        .chain(accepted)
        .chain(report.warnings.iter().map(warning))
        .collect();
    let kinds: BTreeSet<_> = results.iter().filter_map(|result| result["ruleId"].as_str()).collect();
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "Steelyard",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": kinds.into_iter().map(rule).collect::<Vec<_>>(),
            } },
            "invocations": [{ "executionSuccessful": !report.is_incomplete() }],
            "results": results,
            "properties": { "coverage": report.coverage },
        }],
    });
    super::json::render(&log)
}

fn rule(kind: &str) -> Value {
    let description = match kind {
        "param" | "option" | "return" | "yieldparam" | "yieldreturn" => {
            format!("A value breaks its @{kind} tag")
        }
        "overload" => "A call fits no @overload".to_owned(),
        "stub" => "A stub breaks the tags of the real method".to_owned(),
        "exception" | "timeout" | "crash" => format!("A fuzzed call ends in a failure: {kind}"),
        _ => format!("Something could not be checked: {}", kind.replace('_', " ")),
    };
    json!({ "id": kind, "shortDescription": { "text": description } })
}

fn violation(violation: &Violation) -> Value {
    let tag = violation.tag.as_ref().filter(|_| violation.kind != Kind::Stub);
    let (file, line) = tag.map_or((&violation.file, violation.line), |tag| (&tag.file, tag.line));
    let mut place = location(file, Some(line));
    place["logicalLocations"] = json!([{ "fullyQualifiedName": violation.method, "kind": "function" }]);
    let callers = violation.callers.iter().filter_map(|caller| caller.rsplit_once(':')).zip(1..);
    let callers = callers.map(|((file, line), id)| {
        let mut place = location(file, line.parse().ok());
        (place["id"], place["message"]) = (json!(id), message("called from here"));
        place
    });
    let identity = serde_json::to_vec(&violation.identity()).expect("an identity is plain data");
    json!({
        "ruleId": violation.kind.name(),
        "level": "error",
        "message": message(&[text::one_line(violation)].into_iter().chain(reproduce(violation)).collect::<Vec<_>>().join("\n")),
        "locations": [place],
        "relatedLocations": callers.collect::<Vec<_>>(),
        "partialFingerprints": { "steelyard/v1": super::digest(&identity) },
        "occurrenceCount": violation.count.max(1),
        "properties": { "tests": violation.tests, "suggestion": violation.suggestion, "reproduce": violation.reproduce },
    })
}

fn reproduce(violation: &Violation) -> impl Iterator<Item = String> {
    let care = violation.fuzz.iter().filter_map(|fuzzed| fuzzed.warning.as_ref());
    let code = violation.reproduce.iter().flat_map(|code| ["To reproduce:"].into_iter().chain(code.lines()));
    care.map(String::as_str).chain(code).map(printable)
}

fn warning(warning: &Warning) -> Value {
    let about = warning.method.as_ref().map_or_else(String::new, |method| format!("{method}: "));
    // Code scanning refuses a result with no location, so one about the whole run stands at the root.
    json!({
        "ruleId": warning.kind.name(),
        "level": "warning",
        "message": message(&printable(&format!("{about}{}", warning.message))),
        "locations": [location(warning.file.as_deref().unwrap_or("."), warning.line)],
    })
}

/// In a message `[text](target)` is a link, which a value must not become.
fn message(text: &str) -> Value {
    json!({ "text": text.replace("](", "] (") })
}

fn location(file: &str, line: Option<u32>) -> Value {
    let path = utf8_percent_encode(file.trim_start_matches("./"), NOT_IN_PATHS).to_string();
    let artifact = if file.starts_with('/') {
        json!({ "uri": format!("file://{path}") })
    } else {
        json!({ "uri": path, "uriBaseId": "%SRCROOT%" })
    };
    json!({ "physicalLocation": { "artifactLocation": artifact, "region": { "startLine": line.unwrap_or(1).max(1) } } })
}
