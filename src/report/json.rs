//! The report for programs.

use super::Report;

pub(super) fn render(report: &Report) -> String {
    serde_json::to_string_pretty(report).expect("a report is plain data") + "\n"
}
