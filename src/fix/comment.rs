//! Adds tags to the comment above a definition.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Text, triage};
use crate::pattern;

/// A comment whose tags come from elsewhere or go elsewhere, or a block comment.
static INDIRECT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)@overload|@!?(?:macro|method|attribute|parse)\b|#\s*\(see |^\s*=end"));
/// A tag that describes a parameter or the result in words alone.
static UNTYPED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)#[ \t]*@(?:return\b|param[ \t]+([*&]*(\w+):?))"));

/// A `@param` with its name, or a `@return`, and its type list.
pub(super) type NewTag = (Option<String>, String);

impl Text {
    /// Ends the comment above `line` with the tags. One that the comment has already, in words alone, gains its type.
    pub fn add_tags(
        &mut self,
        line: u32,
        indent: &str,
        mut tags: Vec<NewTag>,
        directives: Vec<String>,
        is_type_first: bool,
    ) -> Result<(), &'static str> {
        let text = |number| self.line(number).map_or(&[][..], |(_, text)| text.trim_ascii());
        let is_comment = |number: &u32| text(*number).starts_with(b"#") || text(*number).starts_with(b"=end");
        // YARD attaches a comment across one blank line, but not the one that opens the file.
        let is_detached = text(line - 1).is_empty() && line > 2 && is_comment(&(line - 2));
        let below =
            if is_detached && !(1..line - 1).all(|number| is_comment(&number)) { line - 1 } else { line };
        let top = (1..below).rev().take_while(is_comment).last().unwrap_or(below);
        let [start, end] = [top, below].map(|number| self.line(number).map_or(0, |(start, _)| start));
        let comment = &self.bytes[start..end];
        if INDIRECT.is_match(comment) || comment.is_empty() && text(line - 1).ends_with(b"\\") {
            return Err(triage::NO_PLACE);
        }
        let mut edits = Vec::new();
        for untyped in UNTYPED.captures_iter(comment) {
            let name = untyped.get(2).map(|name| String::from_utf8_lossy(name.as_bytes()).into_owned());
            let Some(at) = tags.iter().position(|(wanted, _)| *wanted == name) else { continue };
            let list = tags.remove(at).1;
            edits.push(match untyped.get(1).filter(|_| is_type_first) {
                Some(name) => (start + name.start(), format!("[{list}] ")),
                None => (start + untyped.get_match().end(), format!(" [{list}]")),
            });
        }
        let written = tags.into_iter().map(|(name, list)| match name {
            Some(name) if is_type_first => format!("@param [{list}] {name}"),
            Some(name) => format!("@param {name} [{list}]"),
            None => format!("@return [{list}]"),
        });
        let lines: Vec<_> = written.chain(directives).map(|line| format!("# {line}")).collect();
        let last = text(below - 1);
        let follows_prose =
            !comment.is_empty() && !last.ends_with(b"#") && edits.is_empty() && !last.contains(&b'@');
        let ending =
            if self.line(1).is_some_and(|(_, first)| first.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
        if !lines.is_empty() {
            let lines = follows_prose.then(|| "#".to_owned()).into_iter().chain(lines);
            edits.push((end, lines.map(|line| format!("{indent}{line}{ending}")).collect()));
        }
        edits.into_iter().for_each(|(at, text)| self.edit(at..at, text));
        Ok(())
    }
}
