//! The generators that users give for their own types, with `Steelyard.factory`.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use magnus::block::Proc;
use magnus::value::ReprValue;
use magnus::{Error, Ruby};
use rustc_hash::FxHashMap;

use super::Gen;
use crate::vm::{Global, Held};

struct Factory {
    block: Held,
    is_running: Cell<bool>,
    generator: OnceCell<Gen>,
}

/// By name, so that a factory may come before its class, and outlives a reload.
static FACTORIES: Global<RefCell<FxHashMap<String, Rc<Factory>>>> = Global::new();

/// Makes `block`, which returns a generator, the way to build the class or module of that full name.
pub fn register_factory(ruby: &Ruby, name: &str, block: Proc) {
    let factory =
        Factory { block: Held::new(block), is_running: Cell::new(false), generator: OnceCell::new() };
    FACTORIES.get(ruby).borrow_mut().insert(name.trim_start_matches("::").to_owned(), Rc::new(factory));
}

/// The generator of the factory for that full name, if there is one. Its block runs once.
pub fn factory_for(ruby: &Ruby, name: &str) -> Result<Option<Gen>, Error> {
    let factory = FACTORIES.get(ruby).borrow().get(name.trim_start_matches("::")).cloned();
    match factory {
        // A type that holds itself.
        Some(factory) if factory.is_running.get() => {
            Ok(Some(Gen::deferred(move |ruby| Ok(factory.generator(ruby)?))))
        }
        factory => factory.map(|factory| factory.generator(ruby)).transpose(),
    }
}

impl Factory {
    fn generator(&self, ruby: &Ruby) -> Result<Gen, Error> {
        if let Some(generator) = self.generator.get() {
            return Ok(generator.clone());
        }
        self.is_running.set(true);
        let made =
            self.block.get().funcall("call", ()).and_then(|made| Gen::from_ruby(ruby, made)?.held(ruby));
        self.is_running.set(false);
        let made = made?;
        Ok(self.generator.get_or_init(|| made).clone())
    }
}
