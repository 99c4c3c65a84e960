//! Writes tags for the methods that had none, from what `--infer` saw.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::Names;
use super::narrow::Narrower;
use super::spell::Habit;
use super::{LeftAlone, Planner, Source, triage};
use crate::SetupError;
use crate::report::{Inferred, Shape};
use crate::types::Type;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// A line that starts with a definition, after words such as `private`: its indentation and its keyword.
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)\A([ \t]*)(?:[a-z_]+[ (]+)*?(def|attr_reader|attr_writer|attr_accessor|attr)[ \t(]")
});
/// A comment whose tags come from elsewhere or go elsewhere, or a block comment.
static INDIRECT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)@overload|@!?(?:macro|method|attribute|parse)\b|#\s*\(see |^=end"));
/// A tag that describes a parameter or the result in words alone.
static UNTYPED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)#[ \t]*@(?:return\b|param[ \t]+([*&]*(\w+):?))"));

/// A `@param` with its name, or a `@return`, and its type list.
type NewTag = (Option<String>, String);

impl Planner<'_> {
    pub(super) fn annotate(&mut self) -> Result<(), SetupError> {
        let report = self.report;
        // An override has its ancestor's types already.
        let typed: BTreeSet<_> = report.methods.iter().map(|method| (&method.file, method.line)).collect();
        for methods in report.observations.inferred.chunk_by(|a, b| (&a.file, a.line) == (&b.file, b.line)) {
            let Inferred { file, line, .. } = &methods[0];
            if typed.contains(&(file, *line)) || self.source(file)?.is_none() {
                continue;
            }
            let source = self.plan.sources.get_mut(file).expect("it has just been read");
            match annotate(source, &self.names, methods) {
                Ok(count) => self.plan.annotated += count,
                Err(reason) => self.plan.left_alone.extend(methods.iter().map(|method| LeftAlone {
                    reason,
                    file: file.clone(),
                    line: *line,
                    finding: format!("{} has no tags", method.method),
                })),
            }
        }
        Ok(())
    }
}

/// Tags the `methods` of one line, and says how many they were.
fn annotate(source: &mut Source, names: &Names, methods: &[Inferred]) -> Result<usize, &'static str> {
    let first = &methods[0];
    let narrower = Narrower::new(names, first.owner(), source);
    if !source.is_current {
        let is_done = source.file.methods().any(|method| method.entry().name() == first.name());
        let is_needed = !tags_of(first, &narrower, source).is_empty();
        return if is_done || !is_needed { Ok(0) } else { Err(triage::OUTDATED) };
    }
    let (_, text) = source.line(first.line).ok_or(triage::NO_PLACE)?;
    let definition = DEFINITION.captures(text).ok_or(triage::NO_PLACE)?;
    let [indent, keyword] = [1, 2].map(|group| String::from_utf8_lossy(&definition[group]).into_owned());
    let (tags, directives) = match (keyword.as_str(), methods) {
        ("def", [method]) => (tags_of(method, &narrower, source), Vec::new()),
        ("def", _) => return Err(triage::NO_PLACE),
        _ => attribute_tags(methods, &keyword, text.contains(&b','), &narrower, source),
    };
    if tags.is_empty() && directives.is_empty() {
        return Ok(0);
    }
    insert(source, first.line, &indent, tags, directives).map(|()| methods.len())
}

/// A parameter or a result that was never anything but nil has shown nothing of its type.
fn type_of(shape: &Shape, narrower: &Narrower) -> Option<Type> {
    (!shape.classes.is_empty()).then(|| narrower.with(&[], shape)).filter(|ty| *ty != Type::NIL)
}

fn tags_of(method: &Inferred, narrower: &Narrower, source: &Source) -> Vec<NewTag> {
    let params = method.params.iter().filter_map(|(name, shape)| {
        let is_splat = name.starts_with('*');
        let shape = Shape { slots: if is_splat { Vec::new() } else { shape.slots.clone() }, ..shape.clone() };
        Some((Some(name.trim_start_matches('*').to_owned()), type_of(&shape, narrower)?))
    });
    let result = match type_of(&method.result, narrower) {
        Some(_) if !method.returns_other => Some(Type::Receiver),
        None if !method.result.classes.is_empty() => Some(Type::NIL),
        result => result,
    };
    params.chain(result.map(|ty| (None, ty))).map(|(name, ty)| (name, source.habits.spell(&ty))).collect()
}

/// One comment serves a reader and its writer. Attributes that share a line need a directive each.
fn attribute_tags(
    methods: &[Inferred],
    keyword: &str,
    is_shared: bool,
    narrower: &Narrower,
    source: &Source,
) -> (Vec<NewTag>, Vec<String>) {
    let mut shapes = BTreeMap::<_, Shape>::new();
    for method in methods {
        shapes.entry(method.name().trim_end_matches('=')).or_default().absorb(method.result.clone());
    }
    let types = shapes
        .iter()
        .filter_map(|(name, shape)| Some((name, source.habits.spell(&type_of(shape, narrower)?))));
    if !is_shared {
        return (types.map(|(_, list)| (None, list)).take(1).collect(), Vec::new());
    }
    let mode = match keyword {
        "attr_accessor" => "rw",
        "attr_writer" => "w",
        _ => "r",
    };
    let lines = types
        .flat_map(|(name, list)| [format!("@!attribute [{mode}] {name}"), format!("  @return [{list}]")]);
    (Vec::new(), lines.collect())
}

/// Ends the comment above `line` with the tags. One that the comment has already, in words alone, gains its type.
fn insert(
    source: &mut Source,
    line: u32,
    indent: &str,
    mut tags: Vec<NewTag>,
    directives: Vec<String>,
) -> Result<(), &'static str> {
    let text = |number| source.line(number).map_or(&[][..], |(_, text)| text.trim_ascii());
    let is_comment = |number: &u32| text(*number).starts_with(b"#") || text(*number).starts_with(b"=end");
    // YARD attaches a comment across one blank line, but not the one that opens the file.
    let is_detached = text(line - 1).is_empty() && line > 2 && is_comment(&(line - 2));
    let below = if is_detached && !(1..line - 1).all(|number| is_comment(&number)) { line - 1 } else { line };
    let top = (1..below).rev().take_while(is_comment).last().unwrap_or(below);
    let [start, end] = [top, below].map(|number| source.line(number).map_or(0, |(start, _)| start));
    let comment = &source.bytes[start..end];
    if INDIRECT.is_match(comment) || comment.is_empty() && text(line - 1).ends_with(b"\\") {
        return Err(triage::NO_PLACE);
    }
    let is_type_first = source.habits.has(Habit::TypeFirst);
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
        if source.line(1).is_some_and(|(_, first)| first.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
    if !lines.is_empty() {
        let lines = follows_prose.then(|| "#".to_owned()).into_iter().chain(lines);
        edits.push((end, lines.map(|line| format!("{indent}{line}{ending}")).collect()));
    }
    edits.into_iter().for_each(|(at, text)| source.edit(at..at, text));
    Ok(())
}
