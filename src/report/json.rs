//! The report for programs.

pub(super) fn render(data: &impl serde::Serialize) -> String {
    escaped(&serde_json::to_string_pretty(data).expect("a report is plain data")) + "\n"
}

/// JSON may hold the controls beyond ASCII as they are. A terminal would obey them, and YAML refuses them.
pub(super) fn escaped(json: &str) -> String {
    let controls: regex::Regex = crate::pattern(r"[\x7f-\x9f\u{2028}\u{2029}\u{fffe}\u{ffff}]");
    let escape = |found: &regex::Captures| {
        found[0].chars().map(|c| format!("\\u{:04x}", c as u32)).collect::<String>()
    };
    controls.replace_all(json, escape).into_owned()
}
