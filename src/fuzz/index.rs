//! The project's typed methods and its modules, as the running program has them.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, RArray, RClass, Ruby, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::callable::{Callable, Side};
use super::prose::{Comments, disclaims_checks};
use crate::resolve::constant_at;
use crate::signature::{Catalog, Method};
use crate::trace::word;
use crate::vm::object::{self, Constant};
use crate::vm::{Held, reflect};

/// What the running program has for a documented method.
#[derive(Clone)]
pub enum Presence {
    Public(Rc<Callable>),
    Private,
    Absent,
}

pub struct Index {
    pub catalog: &'static Catalog,
    /// Every typed method, in the order of the source.
    pub methods: Vec<(Method, Presence)>,
    /// Every named class and module of the process, by name.
    pub modules: Vec<(String, Held)>,
    /// The names of those that the project opens.
    pub namespaces: FxHashSet<String>,
    pub comments: Comments,
    /// By the module that holds a method, and its name at its definition.
    by_definition: FxHashMap<(usize, String), Rc<Callable>>,
    excused: FxHashMap<String, Rc<Callable>>,
    /// For each of Ruby's paths, the one in reports if the file is the project's.
    shown: RefCell<FxHashMap<String, Option<Rc<str>>>>,
    _tables: Vec<Held>,
}

impl Index {
    /// An autoload is triggered only for the owners of the `wanted` methods.
    pub fn build(
        ruby: &Ruby,
        catalog: &'static Catalog,
        wanted: &dyn Fn(&Method) -> bool,
    ) -> Result<Self, Error> {
        let files = catalog.files();
        let typed: Vec<_> =
            files.iter().flat_map(|file| file.methods()).filter(|one| one.entry().is_typed()).collect();
        for method in typed.iter().filter(|method| wanted(method)) {
            let owner = method.entry().owner().0;
            if matches!(constant_at(ruby, owner), Some(Constant::Unloaded)) {
                // One that fails to load is tried again by its worker, which says why.
                ruby.class_object().funcall::<_, _, Value>("const_get", (owner,)).ok();
            }
        }
        let (mut methods, mut by_definition, mut tables) = (Vec::new(), FxHashMap::default(), Vec::new());
        let comments = Comments::default();
        for method in typed {
            let presence = match locate(ruby, catalog, &method)? {
                Some((mut callable, is_public)) => {
                    callable.is_unchecked |=
                        disclaims_checks(&comments.above(&method.file.path, method.definition().line));
                    let callable = Rc::new(callable);
                    tables.push(Held::new(callable.method.get().funcall::<_, _, Value>("owner", ())?));
                    by_definition.insert(definition(callable.method.get())?, callable.clone());
                    if is_public { Presence::Public(callable) } else { Presence::Private }
                }
                None => Presence::Absent,
            };
            methods.push((method, presence));
        }
        let mut modules: Vec<_> = reflect::instances(ruby, ruby.class_module().as_value())?
            .into_iter()
            .filter_map(|module| Some((object::name(module)?, Held::new(module))))
            .filter(|(name, module)| module_at(ruby, name).is_some_and(|now| object::same(now, module.get())))
            .collect();
        modules.sort_by(|a, b| a.0.cmp(&b.0));
        let opened = files.iter().flat_map(|file| &file.outline().namespaces).map(|one| one.path.clone());
        let owners = methods.iter().map(|(method, _)| method.entry().owner().0.to_owned());
        let live = by_definition.values().filter_map(|one: &Rc<Callable>| object::name(one.owner.get()));
        let namespaces = opened.chain(owners).chain(live).collect();
        let excused = by_definition.values().filter(|one| one.signature.is_abstract || one.is_unchecked);
        Ok(Self {
            excused: excused.map(|one| (one.label.clone(), one.clone())).collect(),
            catalog,
            methods,
            modules,
            namespaces,
            comments,
            by_definition,
            shown: RefCell::default(),
            _tables: tables,
        })
    }

    pub fn public(&self) -> impl Iterator<Item = &Rc<Callable>> {
        self.methods.iter().filter_map(|(_, presence)| match presence {
            Presence::Public(callable) => Some(callable),
            _ => None,
        })
    }

    /// The method of that full name, if it is abstract or trusts its caller.
    pub fn excused(&self, label: &str) -> Option<&Rc<Callable>> {
        self.excused.get(label)
    }

    /// The typed method that an UnboundMethod is, under whatever name.
    pub fn typed(&self, method: Value) -> Result<Option<&Rc<Callable>>, Error> {
        Ok(self.by_definition.get(&definition(method)?))
    }

    /// The path in reports for one of Ruby's, if that file is the project's.
    pub fn show(&self, path: &str) -> Option<Rc<str>> {
        if let Some(known) = self.shown.borrow().get(path) {
            return known.clone();
        }
        let real = self.catalog.config.root.path().join(Path::new(path)).canonicalize().ok();
        let shown: Option<Rc<str>> =
            real.and_then(|real| Some(self.catalog.known(&real)?.shown.as_str().into()));
        self.shown.borrow_mut().insert(path.to_owned(), shown.clone());
        shown
    }

    /// The source at a `file:line` of the project.
    pub fn line_at(&self, place: &str) -> String {
        let (file, line) = place.rsplit_once(':').unwrap_or_default();
        self.comments.line(&self.catalog.config.root.path().join(file).into(), line.parse().unwrap_or(0))
    }

    /// Whether the method was written in the project.
    pub fn holds(&self, method: Value) -> Result<bool, Error> {
        Ok(reflect::source_location(method)?.is_some_and(|(path, _)| self.show(&path).is_some()))
    }

    /// Whether the project defines the module, and not only adds to it.
    pub fn defines(&self, ruby: &Ruby, name: &str) -> bool {
        self.namespaces.contains(name)
            || place_of(ruby, name).is_some_and(|(path, _)| self.show(&path).is_some())
    }

    /// Whether the class is tagged `@abstract`.
    pub fn is_abstract(&self, ruby: &Ruby, class: Value) -> bool {
        let place = object::name(class).and_then(|name| place_of(ruby, &name));
        place.is_some_and(|(path, line)| {
            self.comments.above(&Path::new(&path).into(), line).contains("@abstract")
        })
    }

    /// The constants of the project's modules, with their full names.
    pub fn constants(&self, ruby: &Ruby) -> Result<Vec<(String, Held)>, Error> {
        let mut found = Vec::new();
        for (outer, module) in
            self.modules.iter().filter(|(name, _)| self.namespaces.contains(name) && name != "Object")
        {
            let names = reflect::as_module(ruby, module.get(), "constants", &[ruby.qfalse().as_value()])?;
            for name in RArray::from_value(names).into_iter().flatten().filter_map(word) {
                if let Some(Constant::Value(value)) = object::constant(ruby, module.get(), &name) {
                    found.push((format!("{outer}::{name}"), Held::new(value)));
                }
            }
        }
        found.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(found)
    }
}

pub fn module_at(ruby: &Ruby, path: &str) -> Option<Value> {
    match constant_at(ruby, path)? {
        Constant::Value(module) if object::is_module(module) => Some(module),
        _ => None,
    }
}

/// The UnboundMethod that `name` means for a module itself, or else for its instances.
pub fn method_of(ruby: &Ruby, module: Value, side: Side, name: &str) -> Result<Option<Value>, Error> {
    let table = if side == Side::Module { reflect::singleton_of(module)? } else { Some(module) };
    table.map_or(Ok(None), |table| reflect::instance_method(ruby, table, ruby.to_symbol(name)))
}

/// Whether anyone may send `name` to a module itself, or else to its instances.
pub fn is_public(ruby: &Ruby, module: Value, side: Side, name: &str) -> Result<bool, Error> {
    let (table, name) = match side {
        Side::Instance => (Some(module), name),
        Side::Module => (reflect::singleton_of(module)?, name),
        Side::Constructor => (reflect::singleton_of(module)?, "new"),
    };
    let ask =
        |table| reflect::as_module(ruby, table, "public_method_defined?", &[ruby.to_symbol(name).as_value()]);
    table.map_or(Ok(false), |table| Ok(ask(table)?.to_bool()))
}

fn place_of(ruby: &Ruby, constant: &str) -> Option<(String, u32)> {
    ruby.class_object().funcall("const_source_location", (constant,)).ok()
}

fn definition(method: Value) -> Result<(usize, String), Error> {
    let owner: Value = method.funcall("owner", ())?;
    Ok((object::address(owner), object::symbol_text(method.funcall("original_name", ())?)))
}

/// The live method, and whether it is public.
fn locate(ruby: &Ruby, catalog: &Catalog, documented: &Method) -> Result<Option<(Callable, bool)>, Error> {
    let ((path, is_singleton), name) = (documented.entry().owner(), documented.entry().name());
    let Some(owner) = module_at(ruby, path) else { return Ok(None) };
    let has_module_function = || {
        Ok::<_, Error>(
            RClass::from_value(owner).is_none()
                && is_public(ruby, owner, Side::Module, name)?
                && !object::has_public_method(ruby.class_module().as_value(), ruby.intern(name)),
        )
    };
    // Where `class_methods do` puts them.
    let extension = (module_at(ruby, &format!("{path}::ClassMethods")), Side::Instance);
    let places = match (is_singleton, name) {
        (true, _) => vec![(Some(owner), Side::Module), extension],
        (false, "initialize") => vec![(Some(owner), Side::Constructor)],
        (false, _) if !is_public(ruby, owner, Side::Instance, name)? && has_module_function()? => {
            vec![(Some(owner), Side::Module)]
        }
        (false, _) => vec![(Some(owner), Side::Instance), extension],
    };
    for (owner, side) in places.into_iter().filter_map(|(owner, side)| Some((owner?, side))) {
        let Some(method) = method_of(ruby, owner, side, name)? else { continue };
        // Until its file is loaded, the name may mean a method that it overrides.
        if reflect::source_location(method)?.is_none()
            && documented.entry().form == crate::signature::model::Form::Def
        {
            continue;
        }
        let tags = (documented.clone(), catalog.signature(documented).0);
        let callable = Callable::new(ruby, (owner, side, name), method, Some(tags))?;
        return Ok(Some((callable, is_public(ruby, owner, side, name)?)));
    }
    Ok(None)
}
