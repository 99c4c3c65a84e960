//! Puts serde's complaints about a file that people edit into plain words.

use regex::Regex;

/// Serde's names for what was wanted or found, and ours.
const WORDS: [(&str, &str); 13] = [
    ("a nonzero u64", "a whole number above 0"),
    ("a nonzero usize", "a whole number above 0"),
    ("u64", "a whole number, 0 or more"),
    ("u32", "a whole number, 0 or more"),
    ("f64", "a number"),
    ("a boolean", "true or false"),
    ("path string", "a path"),
    ("a sequence", "a list"),
    ("sequence", "a list"),
    ("map", "a mapping"),
    ("unit value", "nothing"),
    ("string or map", "one word"),
    ("a YAML tag starting with '!'", "one word"),
];

/// Names the key, the line and what is wanted; for an unknown word, the nearest known one.
pub(crate) fn reword(complaint: &str) -> String {
    let (fault, place) = complaint.split_at(complaint.rfind(" at line ").unwrap_or(complaint.len()));
    let fault = fault.replace("unknown variant", "unknown value").replace(" field `", " key `");
    let line = place.split(" column").next().unwrap_or(place);
    mismatch(&fault, line).or_else(|| unknown(&fault, line)).unwrap_or_else(|| fault + place)
}

fn mismatch(fault: &str, place: &str) -> Option<String> {
    let pattern = r"(?s)\A(?:(\S+): )?invalid (?:type|value): (?:(?:integer|floating point|boolean|string) )?(.*?)(?: as [ui]128)?, expected (.*)";
    let parts = crate::pattern::<Regex>(pattern).captures(fault)?;
    let [found, wanted] = [&parts[2], &parts[3]]
        .map(|theirs| WORDS.iter().find(|(word, _)| *word == theirs).map_or(theirs, |(_, ours)| ours));
    let subject = parts.get(1).map_or_else(|| "the text".to_owned(), |key| format!("`{}`", key.as_str()));
    Some(format!("{subject}{place} is {found}; expected {wanted}"))
}

fn unknown(fault: &str, place: &str) -> Option<String> {
    let (fault, known) = fault.split_once(", expected").filter(|_| fault.contains("unknown "))?;
    let meant = crate::error::nearest(fault.split('`').nth(1)?, known.split('`').skip(1).step_by(2))?;
    Some(format!("{fault}{place}; did you mean `{meant}`?"))
}
