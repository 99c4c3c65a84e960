//! Tells, without a call into Ruby, which of a module's methods need a second look when its body ends.

use std::cell::RefCell;

use magnus::Value;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::signature::Entry;
use crate::signature::model::Form;
use crate::vm::object;

/// What is known of a method by its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// No method of that name is documented.
    Undocumented,
    /// It is a typed `def` that was hooked when it was compiled, or an attribute that has been swapped.
    Hooked,
    /// It may be an attribute, a declared method or an override.
    Open,
}

/// Hashes of the names of documented methods.
#[derive(Default)]
pub(super) struct Names {
    /// For each, whether something other than a typed `def` may bear it.
    documented: RefCell<FxHashMap<u64, bool>>,
    /// Those of the hooked `def`s, each mixed with that of its owner.
    hooked: RefCell<FxHashSet<u64>>,
    /// For the name of a swapped attribute, the address of the module that last had one.
    settled: RefCell<FxHashMap<u64, usize>>,
}

/// Stands for the methods of a module, or those of its singleton class.
pub(super) fn table_hash(owner: &str, is_singleton: bool) -> u64 {
    xxh3_64_with_seed(owner.as_bytes(), 1 + u64::from(is_singleton))
}

fn full_hash(entry: &Entry) -> u64 {
    let (owner, is_singleton) = entry.owner();
    table_hash(owner, is_singleton) ^ xxh3_64(entry.name().as_bytes())
}

impl Names {
    pub fn add_documented(&self, entry: &Entry) {
        *self.documented.borrow_mut().entry(xxh3_64(entry.name().as_bytes())).or_default() |=
            entry.form != Form::Def;
    }

    pub fn add_hooked(&self, entry: &Entry) {
        self.hooked.borrow_mut().insert(full_hash(entry));
    }

    pub fn remove_hooked(&self, entry: &Entry) {
        self.hooked.borrow_mut().remove(&full_hash(entry));
    }

    /// Notes a `def` with no tags, and says whether it may override one that has some.
    pub fn add_untagged(&self, name: &str) -> bool {
        self.settled.borrow_mut().remove(&xxh3_64(name.as_bytes()));
        self.documented
            .borrow_mut()
            .get_mut(&xxh3_64(name.as_bytes()))
            .map(|is_open| *is_open = true)
            .is_some()
    }

    /// Spares each reopening of `module` a look at an attribute that has been swapped.
    pub fn settle(&self, module: Value, name: &str) {
        self.settled.borrow_mut().insert(xxh3_64(name.as_bytes()), object::address(module));
    }

    /// The statement that `entry` documents has run, and may have defined its method anew.
    pub fn unsettle(&self, entry: &Entry) {
        self.settled.borrow_mut().remove(&xxh3_64(entry.name().as_bytes()));
    }

    /// Modules have been let go of, so their addresses mean nothing any more.
    pub fn unsettle_all(&self) {
        self.settled.take();
    }

    /// `table` is the module's [`table_hash`], if it has a name, and `name` is the hash of the method's name.
    pub fn standing(&self, module: Value, table: Option<u64>, name: u64) -> Standing {
        match self.documented.borrow().get(&name) {
            None => Standing::Undocumented,
            Some(true) if self.settled.borrow().get(&name) == Some(&object::address(module)) => {
                Standing::Hooked
            }
            Some(false) if table.is_some_and(|table| self.hooked.borrow().contains(&(table ^ name))) => {
                Standing::Hooked
            }
            Some(_) => Standing::Open,
        }
    }
}
