//! The project's modules by the last part of their names, for tags that leave out a namespace.

use std::cell::RefCell;
use std::collections::BTreeSet;

use magnus::Ruby;
use rustc_hash::FxHashMap;

use crate::vm::Global;

static NAMES: Global<RefCell<FxHashMap<String, BTreeSet<String>>>> = Global::new();

fn last_part(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

/// Makes a module of the project known by its full name. Other people's modules are never guessed at.
pub fn note_project_module(ruby: &Ruby, name: String) {
    NAMES.get(ruby).borrow_mut().entry(last_part(&name).to_owned()).or_default().insert(name);
}

/// The one full name that ends in `path`.
pub(super) fn unique(ruby: &Ruby, path: &str) -> Option<String> {
    let names = NAMES.get(ruby).borrow();
    let ends_so = |name: &&String| name.strip_suffix(path).is_some_and(|start| start.ends_with("::"));
    let mut matches = names.get(last_part(path))?.iter().filter(ends_so);
    matches.next().filter(|_| matches.next().is_none()).cloned()
}
