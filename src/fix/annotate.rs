//! Writes tags for the methods that had none, from what `--infer` saw.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::comment::NewTag;
use super::names::Names;
use super::narrow::Narrower;
use super::spell::Habit;
use super::{LeftAlone, Planner, Source, triage};
use crate::report::{Inferred, Shape};
use crate::types::Type;
use crate::{SetupError, pattern};

/// A line that starts with a definition, after words such as `private`: its indentation and its keyword.
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)\A([ \t]*)(?:[a-z_]+[ (]+)*?(def|attr_reader|attr_writer|attr_accessor|attr)[ \t(]")
});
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
        let is_done = !source.namesakes(&first.method).is_empty();
        let is_needed = !tags_of(first, &narrower, source).is_empty();
        return if is_done || !is_needed { Ok(0) } else { Err(triage::OUTDATED) };
    }
    let (_, text) = source.text.line(first.line).ok_or(triage::NO_PLACE)?;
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
    let is_type_first = source.habits.has(Habit::TypeFirst);
    source.text.add_tags(first.line, &indent, tags, directives, is_type_first).map(|()| methods.len())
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
