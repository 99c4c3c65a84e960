//! Finds the tags that a violation broke, and their type lists in the file.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Source, Text};
use crate::report::{Kind, Violation};
use crate::signature::Method;
use crate::signature::model::{Tag, TagKind};
use crate::types::{MAX_LENGTH, Type};

/// Where a comment goes on in the next line.
static CONTINUATION: LazyLock<Regex> = LazyLock::new(|| crate::pattern(r"\s*\n[ \t]*#+\s*"));

/// The type list of one tag.
#[derive(Clone)]
pub(super) struct TypeList {
    pub line: u32,
    /// Its bytes, without the brackets.
    pub span: Range<usize>,
    /// Its text on one line.
    pub text: String,
    pub ty: Type,
}

/// The tags that together make one promise.
#[derive(Clone)]
pub(super) struct Promise {
    pub method: Method,
    /// There is at least one.
    pub lists: Vec<TypeList>,
    /// Their types as the report quotes them.
    pub expected: String,
}

impl Promise {
    /// By the tag's line if the file is as it was checked and the report gives that, else by names.
    pub fn broken_by(violation: &Violation, source: &Source) -> Option<Self> {
        let line = violation.tag.as_ref().map(|tag| tag.line).filter(|_| source.is_current);
        let candidates = match line {
            Some(line) => std::slice::from_ref(source.tagged_at(line)?),
            None => source.namesakes(&violation.method),
        };
        candidates.iter().find_map(|method| {
            let tags = &method.definition().tags;
            let is_broken = |tag: &&Tag| match line {
                Some(line) => tag.line == Some(line),
                None => is_about(violation, method, tag),
            };
            let (group, broken) =
                [tags].into_iter().chain(tags.iter().map(|overload| &overload.tags)).find_map(|group| {
                    Some((group, group.iter().filter(|tag| tag.is_typed()).find(is_broken)?))
                })?;
            let is_alike = |tag: &&Tag| {
                tag.is_typed()
                    && (tag.kind, tag.bare_name(), &tag.key) == (broken.kind, broken.bare_name(), &broken.key)
            };
            let alike = || group.iter().filter(is_alike);
            let lists = alike().map(|tag| TypeList::of(tag, &source.text)).collect::<Option<_>>()?;
            let expected = alike().filter_map(|tag| tag.types.as_deref()).collect::<Vec<_>>().join(", ");
            Some(Self { method: method.clone(), lists, expected })
        })
    }
}

fn is_about(violation: &Violation, method: &Method, tag: &Tag) -> bool {
    let name = violation.name.as_deref().unwrap_or_default();
    let is_named =
        |written: Option<&str>| written.is_some_and(|written| written.trim_matches([':', '"', '\'']) == name);
    let fits = match (violation.kind, tag.kind) {
        (Kind::Param, TagKind::Return) => method.definition().attribute,
        (Kind::Param, TagKind::Param) | (Kind::YieldParam, TagKind::YieldParam) => {
            is_named(Some(tag.bare_name()))
        }
        (Kind::Option, TagKind::Option) => is_named(tag.key.as_deref()),
        (Kind::Return, TagKind::Return) | (Kind::YieldReturn, TagKind::YieldReturn) => true,
        _ => false,
    };
    fits && method.entry().label == violation.method
}

impl TypeList {
    /// YARD takes any kind of bracket and several lines, so this looks for the text that it read.
    fn of(tag: &Tag, source: &Text) -> Option<Self> {
        let (line, types) = (tag.line?, tag.types.as_deref()?);
        let (start, text) = source.line(line)?;
        let word = format!("@{}", tag.kind.checked_name()?);
        let after = start + memchr::memmem::find(text, word.as_bytes())?;
        let open = after + source.bytes[after..].iter().position(|byte| b"[<({".contains(byte))? + 1;
        let bare = |text: &str| text.replace(|c: char| c.is_whitespace() || c == ',', "");
        let rest = source.bytes[open..].iter().take(2 * MAX_LENGTH).zip(open..);
        rest.filter(|(byte, _)| b"]>)}".contains(byte)).find_map(|(_, close)| {
            let text =
                CONTINUATION.replace_all(str::from_utf8(&source.bytes[open..close]).ok()?, " ").into_owned();
            (bare(&text) == bare(types)).then_some(Self {
                line,
                span: open..close,
                ty: types.parse().ok()?,
                text,
            })
        })
    }
}
