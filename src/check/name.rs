//! A name in a type, and the classes that it stood for when last looked up.

use std::cell::RefCell;
use std::rc::Rc;

use magnus::{Error, RModule, Ruby, Value};

use crate::resolve::{Resolution, Scope};
use crate::types::Type;
use crate::vm::{Held, object};

pub(super) struct Name {
    text: String,
    scope: Rc<Scope>,
    resolution: RefCell<Resolution>,
}

impl Name {
    pub fn new(ruby: &Ruby, text: &str, scope: &Rc<Scope>) -> Result<Self, Error> {
        Ok(Self {
            text: text.to_owned(),
            scope: scope.clone(),
            resolution: scope.resolve(ruby, text)?.into(),
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn obvious_meaning(&self) -> Option<Type> {
        self.resolution.borrow().obvious.clone()
    }

    /// Looks the name up again, which follows reloads, and says whether values can be judged by it.
    pub fn refresh(&self, ruby: &Ruby) -> Result<bool, Error> {
        let resolution = self.scope.resolve(ruby, &self.text)?;
        let known = !resolution.is_unknown() && !resolution.unloaded;
        self.resolution.replace(resolution);
        Ok(known)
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

    /// Whether an ancestor of `class` bears this name: it is from before a reload, or a guess went astray.
    pub fn has_namesake(&self, class: Value) -> bool {
        let resolution = self.resolution.borrow();
        let names: Vec<_> =
            resolution.modules.iter().filter_map(|module| object::name(module.get())).collect();
        let suffix = format!("::{}", self.text);
        let mut ancestors = object::ancestors(class).into_iter().filter_map(object::name);
        ancestors.any(|name| names.contains(&name) || (resolution.guessed && name.ends_with(&suffix)))
    }
}
