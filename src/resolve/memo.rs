//! What names have meant since the project last defined a module. A class's tags use the same few again and again.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

use magnus::{Error, Ruby};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use super::{Resolution, Scope, generation};
use crate::vm::{Global, Held, object};

/// An entry keeps classes alive, and a program may make owners without end.
const MAX_ENTRIES: usize = 1024;

#[derive(Default)]
struct Memo {
    generation: Cell<u64>,
    /// By a hash of the scope and the name. The owner is held, since its address is part of that.
    entries: RefCell<FxHashMap<u64, (Resolution, Held)>>,
}

static MEMO: Global<Memo> = Global::new();

impl Scope {
    /// Like [`Self::resolve`], but blind to a `const_set` since the name was last asked for in a method's scope.
    pub fn recall(&self, ruby: &Ruby, name: &str) -> Result<Resolution, Error> {
        let is_lasting = |owner: &&Held| object::name(owner.get()).is_some();
        let Some(owner) = self.owner.as_ref().filter(is_lasting) else { return self.resolve(ruby, name) };
        let (memo, key) = (
            MEMO.get(ruby),
            Xxh3DefaultBuilder.hash_one((object::address(owner.get()), &self.nesting, name)),
        );
        if memo.generation.replace(generation(ruby)) != generation(ruby)
            || memo.entries.borrow().len() >= MAX_ENTRIES
        {
            memo.entries.take();
        }
        if let Some((resolution, _)) = memo.entries.borrow().get(&key) {
            return Ok(resolution.clone());
        }
        let resolution = self.resolve(ruby, name)?;
        if resolution.is_settled() {
            memo.entries.borrow_mut().insert(key, (resolution.clone(), owner.clone()));
        }
        Ok(resolution)
    }
}
