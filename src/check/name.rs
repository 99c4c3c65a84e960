//! A name in a type, and the classes that it stood for when last looked up.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use magnus::{Error, RModule, Ruby, Value};

use super::Context;
use crate::resolve::{self, Resolution, Scope};
use crate::types::Type;
use crate::vm::{ClassCache, Held, object};

pub(super) struct Name {
    text: String,
    scope: Rc<Scope>,
    resolution: RefCell<Resolution>,
    /// The generation of the project's modules that it was resolved in.
    generation: Cell<Option<u64>>,
    /// Classes with no namesake of it among their ancestors.
    strangers: ClassCache,
}

impl Name {
    pub fn new(ruby: &Ruby, text: &str, scope: &Rc<Scope>) -> Result<Self, Error> {
        Ok(Self {
            text: text.to_owned(),
            scope: scope.clone(),
            strangers: ClassCache::default(),
            generation: Cell::new(Some(resolve::generation(ruby))),
            resolution: scope.recall(ruby, text)?.into(),
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn obvious_meaning(&self) -> Option<Type> {
        self.resolution.borrow().obvious.clone()
    }

    /// Looks the name up again, which follows reloads, and says whether values can be judged by it.
    pub fn refresh(&self, cx: Context<'_>) -> Result<bool, Error> {
        let is_known = || self.resolution.borrow().is_settled();
        let generation = Some(resolve::generation(cx.ruby));
        if !(cx.trusts_names && self.generation.get() == generation && is_known()) {
            self.resolution.replace(self.scope.resolve(cx.ruby, &self.text)?);
            self.generation.set(generation);
            self.strangers.clear();
        }
        Ok(is_known())
    }

    /// Whether the name has never meant anything. A class that a test defined and removed did.
    pub fn is_unknown(&self, ruby: &Ruby) -> Result<bool, Error> {
        let was_unknown = self.resolution.borrow().is_unknown();
        Ok(was_unknown && self.scope.resolve(ruby, &self.text)?.is_unknown())
    }

    fn any(&self, test: impl Fn(Value) -> bool) -> bool {
        self.resolution.borrow().modules.iter().any(|module| test(module.get()))
    }

    pub fn modules(&self) -> Vec<Held> {
        self.resolution.borrow().modules.clone()
    }

    pub fn has_instance(&self, value: Value) -> bool {
        self.any(|module| object::is_a(value, module))
    }

    pub fn has_descendant(&self, class: Value) -> bool {
        self.any(|module| object::descends(class, module))
    }

    /// A module that is never mixed in can only stand for itself.
    pub fn is_module_itself(&self, value: Value) -> bool {
        RModule::from_value(value).is_some() && self.any(|module| object::same(module, value))
    }

    /// Like [`Self::has_namesake`], of the value's class.
    pub fn has_namesake_instance(&self, value: Value) -> bool {
        if self.strangers.has_class_of(value) {
            return false;
        }
        let found = self.has_namesake(object::class(value));
        if !found {
            self.strangers.add_class_of(value);
        }
        found
    }

    /// Whether an ancestor of `class` bears this name: it is from before a reload, or a guess went astray.
    pub fn has_namesake(&self, class: Value) -> bool {
        let is_guess = |ancestor| {
            let name = self.resolution.borrow().guessed.then(|| object::name(ancestor)).flatten();
            name.is_some_and(|name| name.strip_suffix(&self.text).is_some_and(|start| start.ends_with("::")))
        };
        let mut ancestors = object::ancestors(class).into_iter();
        let found = ancestors
            .any(|ancestor| self.any(|module| object::are_namesakes(ancestor, module)) || is_guess(ancestor));
        if found {
            // The namesake may be what the name means by now.
            self.generation.set(None);
        }
        found
    }
}
