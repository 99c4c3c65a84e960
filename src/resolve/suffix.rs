//! The project's modules by the last part of their names, for tags that leave out a namespace.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use magnus::Ruby;
use rustc_hash::{FxHashMap, FxHashSet};

use super::constant_at;
use crate::vm::Global;
use crate::vm::object::{self, Constant};

#[derive(Default)]
struct Modules {
    by_last_part: RefCell<FxHashMap<String, BTreeSet<String>>>,
    /// Those whose bodies have ended since the last search. Most projects never need one.
    unread: RefCell<FxHashSet<String>>,
    bodies: Cell<u64>,
}

static MODULES: Global<Modules> = Global::new();

fn last_part(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

/// A body of the project's module of this full name has ended. Other people's modules are never guessed at.
pub fn note_project_module(ruby: &Ruby, name: String) {
    let modules = MODULES.get(ruby);
    modules.unread.borrow_mut().insert(name);
    modules.bodies.set(modules.bodies.get() + 1);
}

/// Changes whenever the project defines or reloads a module.
pub fn generation(ruby: &Ruby) -> u64 {
    MODULES.get(ruby).bodies.get()
}

/// The modules that `outer` holds, such as a `Struct.new`, which has no body of its own.
fn inner_modules(ruby: &Ruby, outer: &str) -> Vec<String> {
    let module = match constant_at(ruby, outer) {
        Some(Constant::Value(module)) if object::is_module(module) => module,
        _ => return Vec::new(),
    };
    let name_of = |constant: String| match object::constant(ruby, module, &constant)? {
        Constant::Value(inner) => object::name(inner).filter(|name| name.starts_with(outer)),
        Constant::Unloaded => None,
    };
    object::constant_names(module).into_iter().filter_map(name_of).collect()
}

/// The one full name that ends in `path`.
pub(super) fn unique(ruby: &Ruby, path: &str) -> Option<String> {
    let modules = MODULES.get(ruby);
    let mut names = modules.by_last_part.borrow_mut();
    for outer in modules.unread.take() {
        for name in inner_modules(ruby, &outer).into_iter().chain([outer]) {
            names.entry(last_part(&name).to_owned()).or_default().insert(name);
        }
    }
    let ends_so = |name: &&String| name.strip_suffix(path).is_some_and(|start| start.ends_with("::"));
    let mut matches = names.get(last_part(path))?.iter().filter(ends_so);
    matches.next().filter(|_| matches.next().is_none()).cloned()
}
