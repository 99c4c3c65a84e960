//! Turns a name in a tag into live classes, as Ruby would from where the tag stands, loading nothing.

mod memo;
mod suffix;

pub use suffix::{generation, note_project_module};

use magnus::value::ReprValue;
use magnus::{Error, RArray, RString, Ruby, Value};

use crate::types::{Type, obvious_meaning};
use crate::vm::Held;
use crate::vm::object::{self, Constant};

/// Where a tag stands. The default is the top level.
#[derive(Clone, Default)]
pub struct Scope {
    /// The enclosing `class` and `module` names as written, outermost first.
    pub nesting: Vec<String>,
    /// The module that holds the method, or for a singleton method the module that it is called on.
    pub owner: Option<Held>,
}

/// What a name means now. A value fits if it fits any part.
#[derive(Clone, Default)]
pub struct Resolution {
    /// The classes and modules of that name, nearest first.
    pub modules: Vec<Held>,
    /// What the word obviously means besides, as `Fixnum` means `Integer`.
    pub obvious: Option<Type>,
    /// A constant of that name waits behind an autoload.
    pub unloaded: bool,
    /// No scope has the name, and the module is the only one whose name ends so.
    pub guessed: bool,
}

impl Resolution {
    /// Whether the name means nothing at all.
    pub fn is_unknown(&self) -> bool {
        self.modules.is_empty() && self.obvious.is_none() && !self.unloaded
    }

    /// Whether values can be judged by it.
    pub fn is_settled(&self) -> bool {
        !self.is_unknown() && !self.unloaded
    }

    fn add(&mut self, found: Option<Constant>) {
        match found {
            Some(Constant::Unloaded) => self.unloaded = true,
            Some(Constant::Value(module))
                if object::is_module(module)
                    && !self.modules.iter().any(|known| object::same(known.get(), module)) =>
            {
                self.modules.push(Held::new(module));
            }
            _ => {}
        }
    }
}

impl Scope {
    /// The classes that `name` stands for.
    pub fn resolve(&self, ruby: &Ruby, name: &str) -> Result<Resolution, Error> {
        let path = name.trim_start_matches("::");
        let top = constant_at(ruby, path);
        let mut resolution = Resolution::default();
        if path == name {
            let lexical = self.lexical(ruby)?;
            let by_ruby = self.as_ruby_would(ruby, lexical, path);
            resolution.add(by_ruby);
            if by_ruby.is_none() {
                // YARD also looks in `A` from `class A::B`, and authors write for YARD.
                resolution.add(self.around_owner(ruby, lexical, path));
            }
            // Inside `class << self`, Ruby looks there first.
            resolution.add(
                self.owner
                    .as_ref()
                    .and_then(|owner| inherited(ruby, object::method_table(owner.get()), path)),
            );
            if by_ruby.is_some() && top.is_some() && !is_library_constant(ruby, path)? {
                return Ok(resolution);
            }
        }
        resolution.add(top);
        let is_new = |meaning: &Type| *meaning != Type::named(path);
        // A class called `Nothing` or `Any` is meant as that class.
        let is_open = |meaning: &Type| resolution.modules.is_empty() || !meaning.admits_everything();
        resolution.obvious = obvious_meaning(path).filter(is_new).filter(is_open);
        if resolution.is_unknown() && top.is_none() {
            resolution.add(suffix::unique(ruby, path).and_then(|full| constant_at(ruby, &full)));
            resolution.guessed = true;
        }
        Ok(resolution)
    }

    /// The value of the constant that code in this scope would get for `name`.
    pub fn constant(&self, ruby: &Ruby, name: &str) -> Result<Option<Constant>, Error> {
        Ok(match name.strip_prefix("::") {
            Some(path) => constant_at(ruby, path),
            None => {
                let lexical = self.lexical(ruby)?;
                let found = self.as_ruby_would(ruby, lexical, name).or_else(|| constant_at(ruby, name));
                found.or_else(|| self.around_owner(ruby, lexical, name))
            }
        })
    }

    /// The modules of `nesting`, outermost first, as far as they exist.
    fn lexical(&self, ruby: &Ruby) -> Result<RArray, Error> {
        let modules = ruby.ary_new();
        for written in &self.nesting {
            let found = match written.strip_prefix("::") {
                Some(path) => constant_at(ruby, path),
                None => innermost(ruby, modules, written).or_else(|| constant_at(ruby, written)),
            };
            match found {
                Some(Constant::Value(module)) if object::is_module(module) => modules.push(module)?,
                _ => break,
            }
        }
        Ok(modules)
    }

    /// Ruby's lookup short of the top level: the lexical scopes, then the ancestors of the innermost.
    fn as_ruby_would(&self, ruby: &Ruby, lexical: RArray, path: &str) -> Option<Constant> {
        innermost(ruby, lexical, path).or_else(|| inherited(ruby, lexical.into_iter().last()?, path))
    }

    fn around_owner(&self, ruby: &Ruby, lexical: RArray, path: &str) -> Option<Constant> {
        let innermost = lexical.into_iter().last();
        let around = |module| {
            let name = object::name(module).unwrap_or_default();
            // Where every namespace is written out, they are already at hand.
            if innermost.is_some_and(|last| object::same(last, module)) && name.split("::").eq(&self.nesting)
            {
                return (0..lexical.len())
                    .rev()
                    .find_map(|at| inherited(ruby, lexical.entry(at as isize).ok()?, path));
            }
            inherited(ruby, module, path).or_else(|| {
                name.rmatch_indices("::")
                    .find_map(|(end, _)| constant_at(ruby, &format!("{}::{path}", &name[..end])))
            })
        };
        let owner = self.owner.as_ref().map(Held::get);
        let other = innermost.filter(|&last| !owner.is_some_and(|owner| object::same(owner, last)));
        owner.into_iter().chain(other).find_map(around)
    }
}

/// The constant at a full path such as `Shop::Cart`.
pub fn constant_at(ruby: &Ruby, path: &str) -> Option<Constant> {
    within(ruby, ruby.class_object().as_value(), path)
}

fn innermost(ruby: &Ruby, modules: RArray, path: &str) -> Option<Constant> {
    (0..modules.len()).rev().find_map(|at| within(ruby, modules.entry(at as isize).ok()?, path))
}

/// `path` in a module or its ancestors, but not in `Object`, which is the top level.
fn inherited(ruby: &Ruby, module: Value, path: &str) -> Option<Constant> {
    let first = path.split("::").next().unwrap_or(path);
    let ancestors =
        object::may_inherit_constant(ruby, module, first).then(|| object::ancestors(module))?.into_iter();
    ancestors
        .take_while(|&ancestor| !object::same(ancestor, ruby.class_object()))
        .find_map(|ancestor| within(ruby, ancestor, path))
}

/// `path`, whose first part `module` itself must hold.
fn within(ruby: &Ruby, module: Value, path: &str) -> Option<Constant> {
    let Some((first, rest)) = path.split_once("::") else { return object::constant(ruby, module, path) };
    match object::constant(ruby, module, first)? {
        Constant::Value(inner) => within(ruby, inner, rest).or_else(|| inherited(ruby, inner, rest)),
        Constant::Unloaded => Some(Constant::Unloaded),
    }
}

/// Whether a top-level constant comes with Ruby or a gem, rather than with the project.
fn is_library_constant(ruby: &Ruby, path: &str) -> Result<bool, Error> {
    let first = path.split("::").next().unwrap_or(path);
    let location: Option<RArray> = ruby.class_object().funcall("const_source_location", (first,))?;
    let file = location.and_then(|location| RString::from_value(location.entry(0).ok()?)).map(object::text);
    Ok(file
        .is_none_or(|file| !file.ends_with(".rb") || file.contains("/lib/ruby/") || file.contains("/gems/")))
}
