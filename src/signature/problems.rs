//! Faults of a file's tags that show without running anything.

use super::model::{Definition, Obstacle, Sheet, Tag, TagKind};
use super::{Entry, Parameter, ParameterKind, slips};
use crate::report::{Warning, WarningKind};
use crate::types::Type;

/// A warning for each tag of the file that cannot be judged.
pub(super) fn of(sheet: &Sheet, entries: &[Entry], file: &str) -> Vec<Warning> {
    let mut warnings = unread(sheet, file);
    for stray in &sheet.strays {
        for tag in stray.with_nested() {
            let slip = slips::of(tag, &[]).filter(|_| !slips::is_sample(tag, None));
            let warning = slip.or_else(|| unattached(tag, stray.obstacle));
            warnings.extend(warning.map(|warning| warning.at(file, tag.line)));
        }
    }
    let mut written = rustc_hash::FxHashSet::default();
    for (definition, entry) in sheet.definitions.iter().zip(entries) {
        for (tag, warning) in faults(definition) {
            // One comment may serve several attributes.
            if !entry.ignores(warning.kind.name())
                && tag.line.is_none_or(|line| written.insert((line, warning.kind)))
            {
                warnings.push(warning.about(&entry.label).at(file, tag.line.or(Some(definition.line))));
            }
        }
    }
    warnings
}

/// What YARD did not get to read.
fn unread(sheet: &Sheet, file: &str) -> Vec<Warning> {
    let mut warnings = Vec::new();
    if let Some(cause) = &sheet.failure {
        let message = format!(
            "YARD cannot read this file, so nothing in it is checked: {cause}. \
             Correct the syntax or, if Ruby accepts it, upgrade YARD"
        );
        warnings.push(Warning::new(WarningKind::UnreadableFile, message).at(file, None));
    }
    if sheet.stale {
        let message = "this file has changed since the registry was made, so its comments were read instead; run `yard` again";
        warnings.push(Warning::new(WarningKind::StaleRegistry, message).at(file, None));
    }
    for &line in &sheet.evaluated {
        let message = "this tag is in a string, where YARD does not look, so it is not checked; \
                       declare the method with `@!method` outside the string";
        warnings.push(Warning::new(WarningKind::UnattachedTag, message).at(file, Some(line)));
    }
    for plugin in &sheet.missing_plugins {
        let message = format!(
            "the plug-in `{plugin}` cannot be loaded, so the tags that it would find are not checked; \
             install its gem"
        );
        warnings.push(Warning::new(WarningKind::UnusedSetting, message).at(".yardopts", None));
    }
    warnings
}

fn faults(definition: &Definition) -> Vec<(&Tag, Warning)> {
    let heads = std::iter::once(definition.signature.as_deref().filter(|_| !definition.attribute));
    let heads = heads.chain(
        definition.tags.iter().filter(|tag| tag.kind == TagKind::Overload).map(|tag| tag.text.as_deref()),
    );
    let parameters: Option<Vec<_>> = heads.map(|head| Parameter::list(head?)).collect();
    let parameters = parameters.map(|lists| lists.concat());
    let fault = |tag| {
        slips::of(tag, &definition.nesting)
            .or_else(|| unreadable(tag))
            .or_else(|| unknown_parameter(tag, parameters.as_deref()?))
    };
    let tags = definition.tags.iter().flat_map(Tag::with_nested);
    let named = parameters.as_deref().unwrap_or_default();
    tags.filter(|tag| !slips::is_sample(tag, Some(named)))
        .filter_map(|tag| Some((tag, fault(tag)?)))
        .collect()
}

fn unattached(tag: &Tag, obstacle: Option<Obstacle>) -> Option<Warning> {
    let name = tag.kind.checked_name().filter(|_| tag.is_typed())?;
    let (fault, advice) = match obstacle {
        None => ("is not directly above a method", "move it, or add `@!method`"),
        Some(Obstacle::Nameless) => {
            ("is above a call that does not tell which method it defines", "name the method with `@!method`")
        }
        Some(Obstacle::Ownerless) => (
            "is in a block that does not tell which class gets the method",
            "declare the method with `@!method` in that class's own body",
        ),
        Some(Obstacle::Taken) => (
            "is above a call that names a method which the class defines elsewhere",
            "if it describes that method, move it there",
        ),
    };
    let message = format!("this `@{name}` {fault}, so it is not checked; {advice}");
    Some(Warning::new(WarningKind::UnattachedTag, message))
}

fn unreadable(tag: &Tag) -> Option<Warning> {
    let text = tag.types.as_deref().filter(|_| tag.is_typed())?;
    let why = text.parse::<Type>().err()?;
    let shown: String = text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(80).collect();
    Some(Warning::new(WarningKind::UnreadableType, format!("the type `{shown}` is not checked: {why}")))
}

fn unknown_parameter(tag: &Tag, parameters: &[Parameter]) -> Option<Warning> {
    let name = tag.bare_name();
    let takes_options = |one: &Parameter| {
        matches!(one.kind, ParameterKind::Keyword | ParameterKind::KeywordRest | ParameterKind::Rest)
    };
    let is_known = match tag.kind {
        TagKind::Param => {
            name == "block" || parameters.iter().any(|one| one.name == name && !name.is_empty())
        }
        TagKind::Option => parameters.iter().any(|one| one.name == name || takes_options(one)),
        _ => true,
    };
    if is_known {
        return None;
    }
    let word = tag.kind.checked_name()?;
    let advice = slips::meant(name, parameters.iter().map(|one| one.name.as_str()))
        .map_or_else(String::new, |meant| format!("; did you mean `{meant}`?"));
    let message = format!(
        "`@{}` names no parameter, so it is not checked{advice}",
        format!("{word} {name}").trim_end()
    );
    Some(Warning::new(WarningKind::UnknownParameter, message))
}
