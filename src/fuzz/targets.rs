//! Which methods a campaign is about.

use std::path::Path;

use magnus::{Error, Ruby};

use super::callable::Side;
use super::index::{Index, Presence, method_of, module_at};
use crate::SetupError;
use crate::signature::Method;

/// Whether `target`, such as `Shop`, `Shop::Cart#add` or `Shop::Cart.new`, covers the method with that full name.
pub fn covers(target: &str, label: &str) -> bool {
    let target = target.trim_start_matches("::");
    let constructor =
        || target.strip_suffix(".new").is_some_and(|class| label.strip_suffix("#initialize") == Some(class));
    label
        .strip_prefix(target)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['#', '.']) || rest.starts_with("::"))
        || constructor()
}

pub fn is_wanted(targets: &[String], method: &Method) -> bool {
    targets.is_empty() || targets.iter().any(|target| covers(target, &method.entry().label))
}

/// The places in the index of the methods that `targets` name; with no target, of all.
/// A `file` leaves out the methods of other files.
pub fn select(
    ruby: &Ruby,
    index: &Index,
    targets: &[String],
    file: Option<&Path>,
) -> Result<Vec<usize>, SetupError> {
    let is_open = |at: &usize| {
        let (method, presence) = &index.methods[*at];
        let is_ignored =
            |kind| index.catalog.config.ignores(kind, Some(&method.entry().label), Some(&method.file.shown));
        !matches!(presence, Presence::Private)
            && method.entry().ignores.as_ref().is_none_or(|kinds| !kinds.is_empty())
            && !crate::report::kind_names().all(is_ignored)
    };
    let mut chosen: Vec<_> =
        (0..index.methods.len()).filter(|_| targets.is_empty()).filter(is_open).collect();
    for target in targets {
        let named = named(ruby, index, target)
            .map_err(|error| SetupError(format!("cannot look up `{target}`: {error}")))?;
        if named.is_empty() {
            return Err(unknown(ruby, index, target));
        }
        if !named.iter().any(is_open) {
            return Err(SetupError(format!(
                "`{target}` is private or ignored, and only public methods are fuzzed"
            )));
        }
        chosen.extend(named.into_iter().filter(is_open));
    }
    chosen.retain(|&at| file.is_none_or(|file| *index.methods[at].0.file.path == *file));
    chosen.sort_unstable();
    chosen.dedup();
    if chosen.is_empty() {
        return Err(SetupError("nothing to fuzz: every typed method is private or ignored".to_owned()));
    }
    Ok(chosen)
}

fn split(target: &str) -> Option<(&str, Side, &str)> {
    let (owner, rest) =
        target.trim_start_matches("::").split_at(target.trim_start_matches("::").find(['#', '.'])?);
    Some((owner, if rest.starts_with('.') { Side::Module } else { Side::Instance }, &rest[1..]))
}

/// By the names in the source; failing that by what the program answers to, as with an alias or an inherited method.
fn named(ruby: &Ruby, index: &Index, target: &str) -> Result<Vec<usize>, Error> {
    let having = |test: &dyn Fn(&Method, Option<&super::callable::Callable>) -> bool| -> Vec<usize> {
        let fits = |(method, presence): &(Method, Presence)| match presence {
            Presence::Public(callable) => test(method, Some(callable)),
            _ => test(method, None),
        };
        (0..index.methods.len()).filter(|&at| fits(&index.methods[at])).collect()
    };
    let written = having(&|method, live| {
        covers(target, &method.entry().label) || live.is_some_and(|live| live.label == target)
    });
    let live = split(target).and_then(|(owner, side, name)| Some((module_at(ruby, owner)?, side, name)));
    let Some((owner, side, name)) = live.filter(|_| written.is_empty()) else { return Ok(written) };
    let typed = method_of(ruby, owner, side, name)?.map(|method| index.typed(method)).transpose()?.flatten();
    Ok(having(&|_, live| live.zip(typed).is_some_and(|(live, typed)| std::ptr::eq(live, &**typed))))
}

fn unknown(ruby: &Ruby, index: &Index, target: &str) -> SetupError {
    let exists = match split(target) {
        Some((owner, side, name)) => module_at(ruby, owner)
            .is_some_and(|owner| method_of(ruby, owner, side, name).is_ok_and(|found| found.is_some())),
        None => module_at(ruby, target.trim_start_matches("::")).is_some(),
    };
    let name_of = |method: &'_ Method| {
        if split(target).is_some() {
            method.entry().label.clone()
        } else {
            method.entry().owner().0.to_owned()
        }
    };
    let mut names: Vec<_> = index.methods.iter().map(|(method, _)| name_of(method)).collect();
    names.sort();
    names.dedup();
    // A name is often given without its namespace.
    let distance = |name: &String| {
        let tails = name.match_indices("::").map(|(at, _)| &name[at + 2..]).chain([name.as_str()]);
        tails.map(|tail| strsim::damerau_levenshtein(tail, target)).min()
    };
    names.sort_by_cached_key(distance);
    let nearest: Vec<_> = names.iter().take(3).map(|name| format!("`{name}`")).collect();
    let what = if exists {
        format!("`{target}` has no tag with a type in {}", index.catalog.config.sources)
    } else {
        format!("there is no typed method, class or module `{target}`")
    };
    SetupError(format!("{what}; the nearest names are {}", nearest.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn a_namespace_covers_what_is_inside_it_and_no_longer_name() {
        assert!(covers("Shop", "Shop::Cart#add") && covers("::Shop::Cart", "Shop::Cart.open"));
        assert!(!covers("Shop", "Shopping#add") && !covers("Shop::Cart#add", "Shop::Cart#add_all"));
    }

    #[test]
    fn new_means_the_constructor() {
        assert!(covers("Shop::Cart.new", "Shop::Cart#initialize"));
    }
}
