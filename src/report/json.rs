//! The report for programs.

/// JSON may hold the controls beyond ASCII as they are, and a terminal would obey them.
pub(super) fn render(data: &impl serde::Serialize) -> String {
    let json = serde_json::to_string_pretty(data).expect("a report is plain data") + "\n";
    let controls = regex::Regex::new(r"[\x7f-\x9f]").expect("a valid pattern");
    let escape = |found: &regex::Captures| {
        found[0].chars().map(|c| format!("\\u{:04x}", c as u32)).collect::<String>()
    };
    controls.replace_all(&json, escape).into_owned()
}
