//! What comments say in words that their types leave out.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use crate::pattern;
use crate::signature::TypeTag;
use crate::types::Type;

type Lines = Rc<[Box<str>]>;

/// The text of a line that is a comment.
fn comment(line: &str) -> Option<&str> {
    Some(line.trim().strip_prefix('#')?.trim())
}

/// The lines of the files that have been asked about.
#[derive(Default)]
pub struct Comments(RefCell<FxHashMap<Rc<Path>, Lines>>);

impl Comments {
    fn of(&self, file: &Rc<Path>) -> Lines {
        self.0.borrow_mut().entry(file.clone()).or_insert_with(|| crate::files::lines(file).into()).clone()
    }

    /// The source on that line.
    pub fn line(&self, file: &Rc<Path>, line: usize) -> String {
        self.of(file).get(line.wrapping_sub(1)).map(ToString::to_string).unwrap_or_default()
    }

    /// The comment that ends just above that line.
    pub fn above(&self, file: &Rc<Path>, line: u32) -> String {
        let lines = self.of(file);
        let before = lines.iter().take((line as usize).saturating_sub(1));
        let mut comment: Vec<_> = before.rev().map_while(|line| comment(line)).collect();
        comment.reverse();
        comment.join(" ")
    }

    /// What follows a tag's types, up to the next tag or empty line.
    pub fn description(&self, tag: &TypeTag) -> String {
        let lines = self.of(&tag.file);
        let start = tag.line.map_or(lines.len(), |line| (line as usize).saturating_sub(1));
        let mut rest = lines.iter().skip(start).map_while(|line| comment(line));
        let first = rest.next().and_then(|line| line.split_once(']')).map(|(_, text)| text);
        let more = rest.take_while(|line| !line.is_empty() && !line.starts_with('@'));
        first.into_iter().chain(more).collect::<Vec<_>>().join(" ")
    }
}

/// Whether a method's comment says that it does not check its input.
pub fn disclaims_checks(comment: &str) -> bool {
    static DISCLAIMER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix) \b(behaviou?r|results?|return\ value|effects?)\b[^.,]{0,40}\b(is|are)\ undefined
                  | \bundefined\ behaviou?r | \b(without|no)\ (any\ )?(bounds[\ -]check|checking\ (the\ )?bounds)",
        )
    });
    DISCLAIMER.is_match(comment)
}

/// Words that make a list one of examples.
pub static OPEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(any\w*|such as|e\.g|etc|like|other)\b"));

/// The classes that a description offers as the alternatives, as "a String or a Symbol" does.
pub fn alternatives(description: &str) -> Option<Type> {
    static CLASS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\b(String|Symbol|Integer|Float|Numeric|Array|Hash|Regexp|Range|Proc)\b"));
    let named = Type::union(CLASS.find_iter(description).map(|name| Type::named(name.as_str())));
    (named.members().len() > 1 && description.contains(" or ") && !OPEN.is_match(description))
        .then_some(named)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_no_mere_mention_for_a_statement() {
        assert!(!disclaims_checks("Returns nil if the constant is undefined."));
        assert_eq!(alternatives("the key in this Hash, or nil"), None);
        assert_eq!(alternatives("any object, such as a String or an Array"), None);
    }
}
