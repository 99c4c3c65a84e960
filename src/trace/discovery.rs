//! Finds documented methods in the running program: `def`s when their file is compiled, all others when the
//! body of their class ends.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};

use magnus::value::ReprValue;
use magnus::{Error, RString, Ruby, Symbol, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::attributes::{self, Swapped};
use super::binder::{Binder, Key};
use super::code::Code;
use super::locals::Local;
use super::site::{Override, Site};
use crate::report::{TypedMethod, Warning, WarningKind};
use crate::signature::model::Form;
use crate::signature::{Catalog, Method, Parameter, SourceFile};
use crate::vm::object::{self, Constant};
use crate::vm::{self, Event, Events, Handler, Hook, reflect};

/// Ruby calls these itself, and an override may take anything.
const CONSTRUCTORS: [&str; 2] = ["initialize", "initialize_copy"];

pub(super) struct Discovery {
    pub binder: Binder,
    this: Weak<Self>,
    /// The real path of each path that Ruby has named, if that file is the project's.
    paths: RefCell<FxHashMap<String, Option<PathBuf>>>,
    /// The names of all documented methods. No other method needs a second look.
    names: RefCell<FxHashSet<Box<str>>>,
    /// Hashes of the full names of `def`s that were hooked when compiled, which need none either.
    compiled: RefCell<FxHashSet<u64>>,
    /// Methods that are found by their full name, and whether the program has been seen to have them.
    declared: RefCell<FxHashMap<String, (Method, bool)>>,
    /// The modules whose bodies have ended, among those with declared methods.
    visited: RefCell<FxHashSet<String>>,
}

/// A method that a module defines.
struct Found {
    table: Value,
    method: Value,
    name: String,
    label: Option<String>,
}

impl Discovery {
    pub fn new(binder: Binder) -> Rc<Self> {
        let discovery = Rc::new_cyclic(|this| Self {
            binder,
            this: this.clone(),
            paths: RefCell::default(),
            names: RefCell::default(),
            compiled: RefCell::default(),
            declared: RefCell::default(),
            visited: RefCell::default(),
        });
        discovery.binder.recorder.relief.serve(&discovery);
        discovery.catalog().files().iter().for_each(|file| discovery.learn(file));
        discovery
    }

    fn catalog(&self) -> &Catalog {
        &self.binder.recorder.catalog
    }

    pub fn learn(&self, file: &Rc<SourceFile>) {
        self.declared.borrow_mut().retain(|_, (method, _)| method.file.path != file.path);
        for method in file.methods() {
            if !self.names.borrow().contains(method.entry().name()) {
                self.names.borrow_mut().insert(method.entry().name().into());
            }
            if method.entry().form == Form::Declared {
                self.declared.borrow_mut().insert(method.entry().label.clone(), (method, false));
            }
        }
    }

    /// The real path behind one of Ruby's, if that is a file of the project.
    fn project_path(&self, path: &str, real: Option<&str>) -> Option<PathBuf> {
        if let Some(known) = self.paths.borrow().get(path).filter(|_| real.is_none()) {
            return known.clone();
        }
        let real = real.map(PathBuf::from).or_else(|| Path::new(path).canonicalize().ok());
        let real = real.filter(|real| {
            self.catalog().known(real).is_some() || self.catalog().config.sources.covers(real)
        });
        self.paths.borrow_mut().insert(path.to_owned(), real.clone());
        real
    }

    pub fn is_project(&self, path: &str) -> bool {
        self.project_path(path, None).is_some()
    }

    fn file_at(&self, path: &str) -> Option<Rc<SourceFile>> {
        self.catalog().known(&self.project_path(path, None)?)
    }

    /// A file, or a string that claims to be part of one, is about to run.
    pub fn on_compiled(&self, ruby: &Ruby, code: &Code, is_new_loading: bool) -> Result<(), Error> {
        let (path, real) = code.paths()?;
        let Some(real) = self.project_path(&path, real.as_deref()) else { return Ok(()) };
        let before = self.catalog().known(&real);
        let file = if is_new_loading { self.catalog().current(&real) } else { Ok(before.clone()) };
        let file = match file {
            Ok(Some(file)) => file,
            Ok(None) => return Ok(()),
            // The program must load its file whether or not the comments can be read.
            Err(error) => {
                let warning = Warning::new(WarningKind::UnreadableFile, error.to_string());
                self.binder.recorder.warn([warning.at(&self.catalog().config.root.show(&real), None)]);
                return self.binder.forget(ruby, &real);
            }
        };
        if is_new_loading {
            self.binder.forget(ruby, &real)?;
        }
        if before.is_none_or(|before| !Rc::ptr_eq(&before, &file)) {
            self.learn(&file);
        }
        let mut sites = Vec::new();
        let mut wanted: FxHashMap<_, _> = file
            .methods()
            .filter(|method| method.entry().form == Form::Def)
            .map(|method| ((method.entry().line, method.entry().name().to_owned()), method))
            .collect();
        self.search(ruby, &file, code, &mut wanted, &mut sites, false)?;
        if !wanted.is_empty() && is_new_loading {
            self.search(ruby, &file, code, &mut wanted, &mut sites, true)?;
        }
        self.binder.add_defs(ruby, &file.path, code, sites)
    }

    /// Looks for the `wanted` defs in `code`; inside other methods only if `deep`, since few are there.
    fn search(
        &self,
        ruby: &Ruby,
        file: &Rc<SourceFile>,
        code: &Code,
        wanted: &mut FxHashMap<(u32, String), Method>,
        sites: &mut Vec<Rc<Site>>,
        deep: bool,
    ) -> Result<(), Error> {
        let mut may_override = false;
        for child in code.children()? {
            if deep || !child.is_method() {
                self.search(ruby, file, &child, wanted, sites, deep)?;
            }
            match wanted.remove(&(child.line, child.label.clone())) {
                Some(method) if method.entry().is_typed() => {
                    self.compiled.borrow_mut().insert(xxh3_64(method.entry().label.as_bytes()));
                    let name = child.label.clone();
                    sites.push(Site::new(&self.binder.recorder, method, child, name, None));
                }
                Some(_) => {}
                None => may_override |= self.names.borrow().contains(child.label.as_str()),
            }
        }
        // A block such as that of `Struct.new` may be a class body, whose end has no event of its own.
        if !deep && code.is_block() && (may_override || holds_other_forms(ruby, file, code)?) {
            self.binder.keep(
                &file.path,
                Hook::new(
                    ruby,
                    Events::BLOCK_RETURN,
                    Some(code.sequence()),
                    BodyEnd(self.this.clone(), Code::new(code.sequence())?),
                )?,
            );
        }
        Ok(())
    }

    /// The body of a class or module has ended.
    pub fn on_end(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        let path = RString::from_value(event.path()).map(object::text).unwrap_or_default();
        if !self.is_project(&path) {
            return Ok(());
        }
        vm::forget_classes();
        self.visit(ruby, event.receiver(), true).map(drop)
    }

    /// Finds what was loaded before the session began.
    pub fn sweep(&self, ruby: &Ruby) -> Result<(), Error> {
        let running = ruby.ary_new();
        ruby.debug_inspector_open(|frames| {
            (0..frames.backtrace_locations().len())
                .try_for_each(|at| frames.frame_iseq_get(at)?.map_or(Ok(()), |code| running.push(code)))
        })?;
        running.into_iter().try_for_each(|code| self.on_compiled(ruby, &Code::new(code)?, false))?;
        let ours = ruby.ary_new();
        for module in reflect::instances(ruby, ruby.class_module().as_value())? {
            let is_covered = object::attached(ruby, module).is_some_and(object::is_module);
            if !is_covered && self.visit(ruby, module, false)? {
                ours.push(module)?;
            }
        }
        // Overrides come second, when the methods that they override are known.
        ours.into_iter().try_for_each(|module| self.visit(ruby, module, true).map(drop))
    }

    /// Hooks the documented methods of a module and its singleton class, and says whether any method is the
    /// project's. Once that is `certain`, overrides are hooked too.
    fn visit(&self, ruby: &Ruby, module: Value, certain: bool) -> Result<bool, Error> {
        let mut is_ours = false;
        for table in [Some(module), reflect::singleton_of(module)?].into_iter().flatten() {
            let attached = object::attached(ruby, table);
            let owner = object::name(attached.unwrap_or(table));
            for symbol in reflect::own_method_names(table)?.into_iter().filter_map(Symbol::from_value) {
                let name = object::symbol_text(symbol);
                if !self.names.borrow().contains(name.as_str()) {
                    continue;
                }
                let label = owner
                    .as_ref()
                    .map(|owner| format!("{owner}{}{name}", if attached.is_some() { '.' } else { '#' }));
                if label
                    .as_ref()
                    .is_some_and(|label| self.compiled.borrow_mut().remove(&xxh3_64(label.as_bytes())))
                {
                    is_ours = true;
                } else if let Some(method) = reflect::own_method(ruby, table, symbol)? {
                    is_ours |= self.adopt(ruby, &Found { table, method, name, label }, certain)?;
                }
            }
        }
        if certain {
            self.note_module(ruby, module)?;
        }
        Ok(is_ours)
    }

    fn note_module(&self, ruby: &Ruby, module: Value) -> Result<(), Error> {
        let Some(name) = object::name(module) else { return Ok(()) };
        let constants = reflect::as_module(ruby, module, "constants", &[ruby.qfalse().as_value()])?;
        for constant in
            magnus::RArray::from_value(constants).into_iter().flatten().filter_map(super::bytecode::word)
        {
            if let Some(Constant::Value(inner)) = object::constant(ruby, module, &constant) {
                object::name(inner)
                    .into_iter()
                    .filter(|inner| inner.starts_with(&name))
                    .for_each(|inner| crate::resolve::note_project_module(ruby, inner));
            }
        }
        self.visited.borrow_mut().insert(name.clone());
        crate::resolve::note_project_module(ruby, name);
        Ok(())
    }

    /// Hooks one method if anything documents it, and says whether it is the project's.
    fn adopt(&self, ruby: &Ruby, found: &Found, with_overrides: bool) -> Result<bool, Error> {
        let Some((path, line)) = reflect::source_location(found.method)? else { return Ok(false) };
        let file = self.file_at(&path);
        let declared =
            || found.label.as_ref().and_then(|label| Some(self.declared.borrow().get(label)?.0.clone()));
        if file.is_none() && declared().is_none() {
            return Ok(false);
        }
        let original = object::symbol_text(found.method.funcall("original_name", ())?);
        let is_here = |method: &Method| {
            method.entry().form != Form::Declared
                && method.entry().line == line
                && method.entry().name() == original
        };
        let written = file.as_ref().and_then(|file| file.methods().find(is_here));
        // An alias shares its original's hook, so only the original's tags count.
        let documentation = written.or_else(|| declared().filter(|_| original == found.name));
        match (documentation, file) {
            (Some(documentation), _) if documentation.entry().is_typed() => {
                self.hook_documented(ruby, found, original, documentation)?
            }
            (None, Some(file)) if with_overrides && original == found.name => {
                self.hook_override(ruby, found, &file, line)?
            }
            _ => {}
        }
        if let Some((_, seen)) =
            self.declared.borrow_mut().get_mut(found.label.as_deref().unwrap_or_default())
        {
            *seen = true;
        }
        Ok(true)
    }

    fn hook_documented(
        &self,
        ruby: &Ruby,
        found: &Found,
        name: String,
        documentation: Method,
    ) -> Result<(), Error> {
        let file = documentation.file.path.clone();
        let code = match Code::of(ruby, found.method)? {
            Some(code) => code,
            None if name != found.name => return Ok(()),
            None => match self.swap(ruby, found, &documentation)? {
                Some(code) => code,
                None => return Ok(()),
            },
        };
        let key = Key::new(&code, found.table, &name);
        self.binder.add_method(
            ruby,
            &file,
            key,
            Site::new(&self.binder.recorder, documentation, code, name, None),
            found.table,
            found.method,
        )
    }

    fn swap(&self, ruby: &Ruby, found: &Found, documentation: &Method) -> Result<Option<Code>, Error> {
        if let Some(why) = attributes::obstacle(ruby, found.table) {
            self.binder
                .recorder
                .warn([unchecked(documentation, &format!("this attribute is not checked: {why}"))]);
            return Ok(None);
        }
        let Some((swapped, code)) = Swapped::new(ruby, found.table, &found.name, found.method)? else {
            return Ok(None);
        };
        self.binder.keep_attribute(&documentation.file.path, swapped);
        Ok(Some(code))
    }

    fn hook_override(&self, ruby: &Ruby, found: &Found, file: &SourceFile, line: u32) -> Result<(), Error> {
        let Some(code) =
            Code::of(ruby, found.method)?.filter(|_| !CONSTRUCTORS.contains(&found.name.as_str()))
        else {
            return Ok(());
        };
        let key = Key::new(&code, found.table, &found.name);
        let (mut method, mut ancestor) =
            (Some(found.method).filter(|_| self.binder.site(&key).is_none()), None);
        while let (Some(current), None) = (method, &ancestor) {
            method = current.funcall("super_method", ())?;
            ancestor = method.map(|method| self.binder.site_of(ruby, method)).transpose()?.flatten();
        }
        let Some(ancestor) = ancestor else { return Ok(()) };
        let parameters = |code: &Code| -> Result<Vec<_>, Error> {
            Ok(Local::compiled(ruby, code.bytecode()?, &Rc::default())?
                .into_iter()
                .map(|local| local.parameter)
                .collect())
        };
        let head = ancestor
            .inherits
            .as_ref()
            .map_or_else(|| parameters(&ancestor.code), |inherits| Ok(inherits.head.clone()))?;
        if !Parameter::same_shape(&head, &parameters(&code)?) {
            return Ok(());
        }
        let label = found
            .label
            .clone()
            .unwrap_or_else(|| format!("{} (overridden)", ancestor.documentation.entry().label));
        let inherits = Override {
            head,
            place: TypedMethod { file: file.shown.clone(), line, method: label, called: false },
        };
        let site = Site::new(
            &self.binder.recorder,
            ancestor.documentation.clone(),
            code,
            found.name.clone(),
            Some(inherits),
        );
        self.binder.add_method(ruby, &file.path, key, site, found.table, found.method)
    }

    /// A warning for each declared method whose class was loaded without it.
    pub fn unfound(&self) -> Vec<Warning> {
        let (declared, visited) = (self.declared.borrow(), self.visited.borrow());
        let missing = declared.values().filter(|(method, seen)| {
            !seen && method.entry().is_typed() && visited.contains(method.entry().owner().0)
        });
        let why =
            "its class has no such method written in Ruby when its body ends, so these tags are not checked";
        missing
            .filter(|(method, _)| !method.entry().ignores(WarningKind::UncheckedMethod.name()))
            .map(|(method, _)| unchecked(method, why))
            .collect()
    }
}

fn unchecked(method: &Method, why: &str) -> Warning {
    Warning::new(WarningKind::UncheckedMethod, why)
        .about(&method.entry().label)
        .at(&method.file.shown, Some(method.entry().line))
}

/// Whether an attribute or a declaration stands inside the block.
fn holds_other_forms(ruby: &Ruby, file: &Rc<SourceFile>, block: &Code) -> Result<bool, Error> {
    let next = file
        .methods()
        .filter(|method| method.entry().form != Form::Def)
        .map(|method| method.entry().line)
        .filter(|&line| line >= block.line)
        .min();
    Ok(next.is_some() && next <= block.bytecode()?.last_line(ruby))
}

/// The end of a block that may have been run as a class body.
struct BodyEnd(Weak<Discovery>, Code);

impl Handler for BodyEnd {
    fn handle(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        match self.0.upgrade() {
            Some(discovery) if object::is_module(event.receiver()) && self.1.runs_in(ruby, event)? => {
                discovery.visit(ruby, event.receiver(), true).map(drop)
            }
            _ => Ok(()),
        }
    }
}
