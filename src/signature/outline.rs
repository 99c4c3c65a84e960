//! The little that must be known of a file before any of its methods is called.

use serde::{Deserialize, Serialize};

use super::model::{Definition, Form, Namespace, Sheet, Tag, TagKind};
use super::problems;
use crate::report::Warning;

/// The word in a `@note` that turns checks off.
const IGNORE: &str = "steelyard:ignore";

/// A summary of a [`Sheet`] that is quick to load.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Outline {
    /// One for each of the sheet's definitions, in order.
    pub entries: Box<[Entry]>,
    /// As in the sheet.
    pub namespaces: Vec<Namespace>,
    /// As in the sheet.
    pub macro_calls: Vec<String>,
    /// What is wrong with the file's tags.
    pub warnings: Vec<Warning>,
}

/// A summary of a [`Definition`].
#[derive(Debug, Deserialize, Serialize)]
pub struct Entry {
    /// How it is found.
    pub form: Form,
    /// Its full name, such as `Shop::Cart#add`, as far as the source tells.
    pub label: String,
    /// Its line.
    pub line: u32,
    /// There may be something to check when it is called.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_call: bool,
    /// There may be something to do when it returns.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_return: bool,
    /// The kinds of finding that its `@note steelyard:ignore` lists; an empty list means all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ignores: Option<Vec<String>>,
}

impl Outline {
    /// Summarises the sheet of the file that reports show as `file`.
    pub fn of(sheet: &Sheet, file: &str) -> Self {
        let entries: Box<[_]> = sheet.definitions.iter().map(Entry::of).collect();
        let warnings = problems::of(sheet, &entries, file);
        Self {
            entries,
            namespaces: sheet.namespaces.clone(),
            macro_calls: sheet.macro_calls.clone(),
            warnings,
        }
    }
}

impl Entry {
    fn of(definition: &Definition) -> Self {
        let tags = || definition.tags.iter().flat_map(Tag::with_nested);
        let refers = tags().any(Tag::refers_to_types);
        let returns = refers || tags().any(|tag| tag.is_typed() && tag.kind == TagKind::Return);
        let takes = refers || tags().any(|tag| tag.is_typed() && tag.kind != TagKind::Return);
        let overloaded = tags().any(|tag| tag.kind == TagKind::Overload);
        let yields = tags()
            .any(|tag| tag.is_typed() && matches!(tag.kind, TagKind::YieldParam | TagKind::YieldReturn));
        let on_return = refers || yields || (returns && definition.has_result());
        let owner = if definition.owner.is_empty() { "Object" } else { &definition.owner };
        let notes = definition.tags.iter().filter(|tag| tag.kind == TagKind::Note);
        let ignores =
            notes.filter_map(|note| note.text.as_deref()?.lines().next()?.split_once(IGNORE)).next();
        Self {
            form: definition.form,
            label: format!("{owner}{}{}", if definition.singleton { '.' } else { '#' }, definition.name),
            line: definition.line,
            on_call: takes || (returns && (overloaded || !on_return)),
            on_return,
            ignores: ignores.map(|(_, rest)| {
                let words = rest.split([' ', ',']).filter(|word| !word.is_empty());
                words.take_while(|word| crate::report::is_kind(word)).map(str::to_owned).collect()
            }),
        }
    }

    /// Whether any type is promised.
    pub fn is_typed(&self) -> bool {
        self.on_call || self.on_return
    }

    /// Whether its note turns off findings of this kind.
    pub fn ignores(&self, kind: &str) -> bool {
        self.ignores
            .as_ref()
            .is_some_and(|kinds| kinds.is_empty() || kinds.iter().any(|listed| listed == kind))
    }

    /// The owner's name, and whether the method is a singleton method of it.
    pub fn owner(&self) -> (&str, bool) {
        let at = self.separator();
        (&self.label[..at], self.label[at..].starts_with('.'))
    }

    /// The method's own name.
    pub fn name(&self) -> &str {
        &self.label[self.separator() + 1..]
    }

    fn separator(&self) -> usize {
        self.label.find(['#', '.']).unwrap_or(0)
    }
}

impl Definition {
    /// Whether it is `name=` or `[]=`.
    pub fn is_setter(&self) -> bool {
        self.name
            .strip_suffix('=')
            .is_some_and(|stem| stem.ends_with(|c: char| c.is_alphanumeric() || "_]".contains(c)))
    }

    /// Ruby drops what a constructor or a setter returns.
    pub fn has_result(&self) -> bool {
        !self.is_setter() && (self.singleton || self.name != "initialize")
    }
}
