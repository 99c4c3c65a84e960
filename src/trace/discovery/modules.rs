//! Finds documented methods among those that a module has: attributes, declared methods, overrides, and all
//! that was loaded before the start.

use std::path::Path;

use magnus::value::ReprValue;
use magnus::{Error, RString, Ruby, Symbol, Value};

use super::Discovery;
use super::names::{Standing, table_hash};
use crate::report::{Warning, WarningKind};
use crate::signature::Method;
use crate::signature::model::Form;
use crate::trace::attributes::{self, Swapped};
use crate::trace::binder::Key;
use crate::trace::code::Code;
use crate::trace::site::Site;
use crate::vm::{self, Event, Stack, object, reflect};

/// A method that a module defines.
pub(super) struct Found {
    pub table: Value,
    pub method: Value,
    pub name: String,
    pub label: Option<String>,
}

impl Discovery {
    /// The body of a class or module has ended.
    pub fn on_end(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        let path = RString::from_value(event.path()).map(object::text).unwrap_or_default();
        if !self.is_project(&path) {
            return Ok(());
        }
        vm::forget_classes();
        // A macro such as `class_attribute` writes a `class << self`, and then sets up what it has defined there.
        if object::is_singleton(event.receiver()) && Stack::is_in_eval(ruby) {
            return Ok(());
        }
        let body = Stack::definition_line(ruby).unwrap_or(0)..=event.line();
        let entries = self.file_at(&path);
        let entries = entries.iter().flat_map(|file| &file.outline().entries);
        entries.filter(|entry| body.contains(&entry.line)).for_each(|entry| self.names.unsettle(entry));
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
    pub(super) fn visit(&self, ruby: &Ruby, module: Value, certain: bool) -> Result<bool, Error> {
        let mut is_ours = false;
        for table in [Some(module), reflect::singleton_of(module)?].into_iter().flatten() {
            let attached = object::attached(ruby, table);
            let owner = object::name(attached.unwrap_or(table));
            let hash = owner.as_ref().map(|owner| table_hash(owner, attached.is_some()));
            for symbol in reflect::own_method_names(table)?.into_iter().filter_map(Symbol::from_value) {
                let standing = self.names.standing(table, hash, object::symbol_hash(symbol));
                is_ours |= standing == Standing::Hooked;
                if standing == Standing::Open
                    && let Some(method) = reflect::own_method(ruby, table, symbol)?
                {
                    let (name, separator) =
                        (object::symbol_text(symbol), if attached.is_some() { '.' } else { '#' });
                    let label = owner.as_ref().map(|owner| format!("{owner}{separator}{name}"));
                    is_ours |= self.adopt(ruby, &Found { table, method, name, label }, certain)?;
                }
            }
        }
        if let Some(name) = object::name(module).filter(|_| certain) {
            self.visited.borrow_mut().insert(name.clone());
            crate::resolve::note_project_module(ruby, name);
        }
        Ok(is_ours)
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
        let is_here =
            |method: &Method| method.entry().form != Form::Declared && method.entry().name() == original;
        let written = file.as_ref().and_then(|file| file.methods_at(line).find(is_here));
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
            Some(code) if is_mistaken(&documentation, &code)? => {
                let why = "the call below these tags names a method that is written elsewhere, so they are not checked";
                self.binder.recorder.ledger.warn([unchecked(&documentation, why)]);
                return Ok(());
            }
            Some(code) => code,
            None if name != found.name => return Ok(()),
            None => match self.swap(ruby, found, &file, |why| unchecked(&documentation, why))? {
                Some(code) => code,
                None => return Ok(()),
            },
        };
        let key = Key::new(&code, found.table, &name);
        self.binder.add_method(
            ruby,
            &file,
            key,
            Site::new(&self.binder.recorder, documentation, code, Some(&name), None),
            found.table,
            found.method,
        )
    }

    /// Swaps an attribute of `file` for code that can be hooked. `warning` is for when that cannot be done.
    pub(super) fn swap(
        &self,
        ruby: &Ruby,
        found: &Found,
        file: &Path,
        warning: impl FnOnce(&str) -> Warning,
    ) -> Result<Option<Code>, Error> {
        if let Some(why) = attributes::obstacle(ruby, found.table)? {
            self.binder.recorder.ledger.warn([warning(&format!("this attribute is not checked: {why}"))]);
            return Ok(None);
        }
        let Some((swapped, code)) = Swapped::new(ruby, found.table, &found.name, found.method)? else {
            return Ok(None);
        };
        self.binder.keep_attribute(file, swapped);
        self.names.settle(found.table, &found.name);
        Ok(Some(code))
    }

    /// A warning for each declared method whose class or file was loaded without it.
    pub fn unfound(&self) -> Vec<Warning> {
        let (declared, visited, paths) = (self.declared.borrow(), self.visited.borrow(), self.paths.borrow());
        let loaded: rustc_hash::FxHashSet<_> = paths.values().filter_map(Option::as_deref).collect();
        let why = |method: &Method| {
            if visited.contains(method.entry().owner().0) {
                Some(
                    "its class has no such method written in Ruby when its body ends, so these tags are not checked",
                )
            } else {
                loaded.contains(&*method.file.path).then_some(
                    "a declared method is looked for when a `class` or `module` body of its owner ends, \
                     and none did, so these tags are not checked",
                )
            }
        };
        declared
            .values()
            .filter(|(method, seen)| !seen && method.entry().is_typed())
            .filter(|(method, _)| !method.entry().ignores(WarningKind::UncheckedMethod.name()))
            .filter_map(|(method, _)| Some(unchecked(method, why(method)?)))
            .collect()
    }
}

/// A call such as `validates :name` does not define the `def name` that some file spells out.
fn is_mistaken(documentation: &Method, code: &Code) -> Result<bool, Error> {
    let is_guess = documentation.entry().form == Form::Declared && documentation.definition().guessed;
    Ok(is_guess && code.is_method() && code.paths()?.1.is_some())
}

fn unchecked(method: &Method, why: &str) -> Warning {
    Warning::new(WarningKind::UncheckedMethod, why)
        .about(&method.entry().label)
        .at(&method.file.shown, Some(method.entry().line))
}
