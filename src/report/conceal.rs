//! Keeps values out of reports: those under secret names, wherever a text shows them, or all.

use std::sync::LazyLock;

use regex::Regex;

use super::{Kind, Report, Violation, WarningKind};
use crate::check::{HIDDEN, is_secret};
use crate::pattern;

/// A name and what joins it to its value in Ruby, JSON, a header, a query or a pair in an array.
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"([[:word:]-]+)(?:\\?["']?\s*(?:=>|=|::|:)|\\?",)\s*"#));
/// A value, which may have been cut off. A nested one takes the rest of the text, since its end is not certain.
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?sx)\A(?: \[hidden\] | \\"(?:.*?\\"|.*) | "(?:[^"\\]|\\.)*"? | '[^']*'? | (?:[\[{]|\#<).*
                    | (?:(?i:bearer|basic|token)\x20)?[^\s,;&"]+ )"#,
    )
});
static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(://[^\s/:@"]*:)[^\s/"]+(@|\.\.\.")"#));
/// The message of an exception in a `not_exercised` warning, whose last sentence is advice.
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)(raised \S+: ).*(\. [A-Z])"));

/// `text` without the values that it labels as secrets.
pub fn without_secrets(text: &str) -> String {
    let text = URL_PASSWORD.replace_all(text, format!("${{1}}{HIDDEN}${{2}}"));
    let (mut clean, mut rest) = (String::new(), &*text);
    while let Some(label) = LABEL.captures(rest) {
        let (before, after) = rest.split_at(label.get_match().end());
        let value =
            VALUE.find(after).filter(|_| is_secret(&label[1]) && !label[0].trim_end().ends_with("::"));
        clean.extend([before, value.map_or("", |_| HIDDEN)]);
        rest = &after[value.map_or(0, |value| value.end())..];
    }
    clean + rest
}

impl Report {
    /// Leaves out its secrets or, if `everything`, all its values.
    pub fn conceal(&mut self, everything: bool) {
        let findings = self.violations.iter_mut().chain(&mut self.notes).chain(&mut self.baseline.accepted);
        findings.for_each(|finding| finding.conceal(everything));
        for gap in self.warnings.iter_mut().filter(|warning| warning.kind == WarningKind::NotExercised) {
            if everything {
                gap.message = QUOTED.replace(&gap.message, format!("${{1}}{HIDDEN}${{2}}")).into_owned();
            }
            gap.message = without_secrets(&gap.message);
        }
    }
}

impl Violation {
    /// Leaves out its secrets or, if `everything`, all its values.
    pub fn conceal(&mut self, everything: bool) {
        let own_name = self.method.split_once(['#', '.']).map_or("", |(_, name)| name);
        // Such a method's result is a secret, and an error's message is one only where it quotes a String.
        let is_plain_error =
            matches!(self.kind, Kind::Exception | Kind::Timeout | Kind::Crash) && !self.value.contains('"');
        let is_hidden = everything
            || (is_secret(own_name) && !is_plain_error)
            || self.name.as_deref().is_some_and(is_secret);
        let conceal = |value: &mut String| {
            *value = if is_hidden && value != "nil" { HIDDEN.to_owned() } else { without_secrets(value) };
        };
        conceal(&mut self.value);
        if everything {
            self.reproduce.iter_mut().for_each(|source| *source = format!("# {HIDDEN}"));
        }
        if let Some(element) = &mut self.element {
            conceal(&mut element.value);
            // The way to an element spells out keys.
            element.path = if is_hidden { "[...]".to_owned() } else { without_secrets(&element.path) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::without_secrets;

    #[test]
    fn hides_what_a_text_labels_as_secret() {
        for text in [
            r#"undefined method `x' for #<User:0x01 @name="ann", @password="hunter2 \" hunter2">"#,
            r#"{"api_key"=>"hunter2"}"#,
            r#""{\"user\":\"ann\",\"token\":\"a hunter2\"}""#,
            r#""https://example.test/?page=2&access_token=hunter2&x=1""#,
            r#""postgres://ann:hunter2@db/shop""#,
            r#""Authorization: Bearer hunter2""#,
            r#"[["password", "hunter2"]]"#,
            r#"#<Vault @secrets=[["a"], "hunter2"]>"#,
            r#"secret: "hunter2, cut o"#,
        ] {
            let clean = without_secrets(text);
            assert!(!clean.contains("hunter2") && clean.contains("[hidden]"), "{clean}");
            assert_eq!(without_secrets(&clean), clean);
        }
    }

    #[test]
    fn keeps_everything_else() {
        for text in
            [r#"#<Token::Word @text="a">"#, "{password: [hidden], size: 2}", r#""http://host:80/a@b""#]
        {
            assert_eq!(without_secrets(text), text);
        }
    }
}
