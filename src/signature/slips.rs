//! Tags that are miswritten, so that YARD takes them for another tag, for prose or for nothing.

use super::Parameter;
use super::model::{Tag, TagKind, bare};
use crate::report::{Warning, WarningKind};
use crate::types::Type;

const KNOWN_TAGS: [&str; 11] = [
    "param",
    "option",
    "return",
    "overload",
    "yield",
    "yieldparam",
    "yieldreturn",
    "raise",
    "example",
    "abstract",
    "deprecated",
];

/// Names that are no ordinary words at the start of a description.
const CORE_CLASSES: [&str; 12] = [
    "String", "Symbol", "Integer", "Fixnum", "Float", "Numeric", "Boolean", "Array", "Hash", "Proc",
    "Regexp", "Pathname",
];

/// What was meant, if the tag is a slip. `nesting` has the classes around it.
pub(super) fn of(tag: &Tag, nesting: &[String]) -> Option<Warning> {
    misspelt(tag).or_else(|| overlooked(tag)).or_else(|| unbracketed(tag, nesting))
}

fn misspelt(tag: &Tag) -> Option<Warning> {
    let word = tag.text.as_deref().filter(|_| tag.kind == TagKind::Unknown)?;
    let plain = word.to_lowercase().replace('_', "");
    let near = |known: &&str| {
        strsim::damerau_levenshtein(&plain, known) <= 1 + known.len() / 8
            || (known.starts_with("param")
                && ["parameter", "parameters", "arg", "argument"].contains(&plain.as_str()))
    };
    let meant = KNOWN_TAGS.into_iter().filter(near).min_by_key(|known| strsim::levenshtein(&plain, known))?;
    Some(Warning::new(
        WarningKind::MisspeltTag,
        format!("YARD has no tag `@{word}`; did you mean `@{meant}`?"),
    ))
}

/// The parameter that `word` misspells or abbreviates, or of which it has a whole word.
pub(super) fn meant<'a>(word: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let is_near = |name: &&str| {
        let (short, long) = if word.len() < name.len() { (&*word, *name) } else { (*name, &*word) };
        strsim::damerau_levenshtein(short, long) <= (long.len() + 1) / 4
            || (short.len() >= 3 && (long.starts_with(short) || long.split('_').any(|part| part == short)))
    };
    crate::error::nearest(&word, names.filter(is_near))
}

/// Whether an indented tag shows code rather than describes the method: there is none, or it has no such parameter.
pub(super) fn is_sample(tag: &Tag, parameters: Option<&[Parameter]>) -> bool {
    let Some(line) =
        tag.text.as_deref().filter(|line| tag.kind == TagKind::Overlooked && !line.starts_with('@'))
    else {
        return false;
    };
    let Some(parameters) = parameters else { return true };
    let (word, rest) = line.trim_start().split_once(' ').unwrap_or_default();
    let rest = rest.strip_prefix('[').and_then(|rest| rest.split_once("] ")).map_or(rest, |(_, after)| after);
    let name = bare(rest.split_whitespace().next().unwrap_or_default());
    ["@param", "@option"].contains(&word) && !parameters.iter().any(|one| one.name == name)
}

fn overlooked(tag: &Tag) -> Option<Warning> {
    let line = tag.text.as_deref().filter(|_| tag.kind == TagKind::Overlooked)?;
    let tag = line.trim_start();
    let (name, rest) = tag.split_at(tag.find(|c: char| c != '@' && !c.is_alphabetic()).unwrap_or(tag.len()));
    let advice = if tag != line {
        "it is indented further than its comment; align it".to_owned()
    } else if rest.starts_with(' ') {
        "its type must come first and in square brackets".to_owned()
    } else {
        format!("only a space may follow `{name}`")
    };
    Some(Warning::new(
        WarningKind::MisspeltTag,
        format!("YARD does not read this `{name}`, so it is not checked: {advice}"),
    ))
}

fn unbracketed(tag: &Tag, nesting: &[String]) -> Option<Warning> {
    let name = tag.kind.checked_name().filter(|_| tag.types.is_none())?;
    let meant = type_in(tag.text.as_deref()?, nesting)?;
    let message = format!(
        "to YARD `{meant}` here is prose, so this `@{name}` is not checked; \
         if it is the type, write `[{meant}]` before any words"
    );
    Some(Warning::new(WarningKind::UnreadableType, message))
}

/// The type in a tag's words: all of them, the first before a description of its own, or the last in brackets.
fn type_in<'a>(words: &'a str, nesting: &[String]) -> Option<&'a str> {
    let words = words.trim().trim_end_matches('.');
    let is_surely_class = |name: &str| {
        let has_humps = name
            .as_bytes()
            .windows(2)
            .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        has_humps
            || name.contains("::")
            || CORE_CLASSES.contains(&name)
            || nesting.iter().any(|outer| outer.rsplit("::").next() == Some(name))
    };
    // `string` and `true or false` parse too, but as well describe a value.
    let is_surely_type = |text: &&str| {
        text.starts_with(char::is_uppercase)
            && text.parse::<Type>().is_ok()
            && text.split(|c: char| !c.is_alphanumeric() && c != ':').any(is_surely_class)
    };
    let before_description = [" - ", " the ", " The ", " a ", " A ", " an ", " An "]
        .into_iter()
        .filter_map(|start| Some(words.split_once(start)?.0));
    let last = words.strip_suffix(']').and_then(|rest| Some(rest.rsplit_once(" [")?.1));
    [words].into_iter().chain(before_description).chain(last).find(is_surely_type)
}

#[cfg(test)]
mod tests {
    use super::{meant, type_in};

    #[test]
    fn suggests_only_a_parameter_that_is_much_like_the_word() {
        let found = |word| meant(word, ["tag_meth", "end_pos", "name", "options"].into_iter());
        for (word, name) in [("nmae", "name"), ("Name", "name"), ("option", "options"), ("tag", "tag_meth")] {
            assert_eq!(found(word), Some(name));
        }
        for word in ["the", "Endpoint(s)", "a", "", "number"] {
            assert_eq!(found(word), None, "{word}");
        }
    }

    #[test]
    fn tells_a_type_without_brackets_from_prose() {
        let found = |words| type_in(words, &["Shop::Cart".to_owned()]);
        for ty in ["String", "Array<Item>", "Integer or nil", "Shop::Item", "LineItem", "Cart"] {
            assert_eq!(found(ty), Some(ty));
        }
        for words in ["String.", "String the name", "String - its name", "the name [String]"] {
            assert_eq!(found(words), Some("String"), "{words}");
        }
        for prose in [
            "The count",
            "Nothing",
            "Name",
            "URL",
            "true or false",
            "Array of items",
            "Hash with a key",
            "as in [1]",
        ] {
            assert_eq!(found(prose), None, "{prose}");
        }
    }
}
