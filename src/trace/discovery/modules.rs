//! Finds documented methods among those that a module has: attributes, declared methods, overrides, and all
//! that was loaded before the start.

use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, RString, Ruby, Symbol, Value};

use super::Discovery;
use super::names::{Standing, table_hash};
use crate::report::{TypedMethod, Warning, WarningKind};
use crate::signature::model::Form;
use crate::signature::{Method, Parameter, SourceFile};
use crate::trace::attributes::{self, Swapped};
use crate::trace::binder::Key;
use crate::trace::code::Code;
use crate::trace::locals::Local;
use crate::trace::site::{Override, Site};
use crate::vm::{self, Event, object, reflect};

/// Ruby calls these itself, and an override may take anything.
const CONSTRUCTORS: [&str; 2] = ["initialize", "initialize_copy"];

/// A method that a module defines.
struct Found {
    table: Value,
    method: Value,
    name: String,
    label: Option<String>,
}

impl Discovery {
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
    pub(super) fn visit(&self, ruby: &Ruby, module: Value, certain: bool) -> Result<bool, Error> {
        let mut is_ours = false;
        for table in [Some(module), reflect::singleton_of(module)?].into_iter().flatten() {
            let attached = object::attached(ruby, table);
            let owner = object::name(attached.unwrap_or(table));
            let hash = owner.as_ref().map(|owner| table_hash(owner, attached.is_some()));
            for symbol in reflect::own_method_names(table)?.into_iter().filter_map(Symbol::from_value) {
                let standing = self.names.standing(hash, object::symbol_hash(symbol));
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
            Site::new(&self.binder.recorder, documentation, code, Some(&name), None),
            found.table,
            found.method,
        )
    }

    fn swap(&self, ruby: &Ruby, found: &Found, documentation: &Method) -> Result<Option<Code>, Error> {
        if let Some(why) = attributes::obstacle(ruby, found.table)? {
            self.binder
                .recorder
                .ledger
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
            Some(&found.name),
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
