//! Under `--infer`: finds the project's methods that have no types, and hooks each with a probe.

use std::cell::RefCell;
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, RString, Ruby, Symbol, Value};
use rustc_hash::FxHashMap;

use super::attributes::{self, Swapped};
use super::code::Code;
use super::probe::Probe;
use super::recorder::Recorder;
use crate::report::Inferred;
use crate::signature::SourceFile;
use crate::vm::{Event, Events, Hook, object, reflect};

pub(super) struct Inference {
    recorder: Rc<Recorder>,
    /// By the address of their code, which they keep in place.
    probes: RefCell<FxHashMap<usize, Rc<Probe>>>,
    hooks: RefCell<Vec<Hook>>,
    attributes: RefCell<Vec<Swapped>>,
}

impl Inference {
    pub fn new(recorder: &Rc<Recorder>) -> Self {
        let (probes, hooks, attributes) = Default::default();
        Self { recorder: recorder.clone(), probes, hooks, attributes }
    }

    fn file_at(&self, path: &str) -> Option<Rc<SourceFile>> {
        self.recorder.catalog.known(&std::path::Path::new(path).canonicalize().ok()?)
    }

    /// A file is about to run. Code from a string has no comment of its own to hold tags.
    pub fn on_compiled(&self, ruby: &Ruby, code: &Code) -> Result<(), Error> {
        let file = code.paths()?.1.and_then(|real| self.file_at(&real));
        file.map_or(Ok(()), |file| self.search(ruby, &file, code))
    }

    fn search(&self, ruby: &Ruby, file: &Rc<SourceFile>, code: &Code) -> Result<(), Error> {
        for child in code.children()? {
            if !child.is_method() {
                self.search(ruby, file, &child)?;
            } else if !is_documented(file, child.line, &child.label) {
                self.hook(ruby, file, child, false)?;
            }
        }
        Ok(())
    }

    fn hook(&self, ruby: &Ruby, file: &SourceFile, code: Code, is_attribute: bool) -> Result<(), Error> {
        let sequence = code.sequence();
        if !self.probes.borrow().contains_key(&object::address(sequence)) {
            let probe = Rc::new(Probe::new(&self.recorder, &file.shown, code, is_attribute));
            self.probes.borrow_mut().insert(object::address(sequence), probe.clone());
            let hook = Hook::new(ruby, Events::CALL | Events::RETURN, Some(sequence), probe)?;
            self.hooks.borrow_mut().extend(hook);
        }
        Ok(())
    }

    /// The body of a class or module has ended.
    pub fn on_end(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        let path = RString::from_value(event.path()).map(object::text).unwrap_or_default();
        self.file_at(&path).map_or(Ok(()), |_| self.visit(ruby, event.receiver()))
    }

    /// Finds what was loaded before the session began.
    pub fn sweep(&self, ruby: &Ruby) -> Result<(), Error> {
        reflect::instances(ruby, ruby.class_module().as_value())?.into_iter().try_for_each(|module| {
            let first = object::name(module)
                .map(|name| ruby.class_object().funcall("const_source_location", (name,)));
            let path = first.and_then(Result::ok).and_then(magnus::RArray::from_value);
            let path =
                path.and_then(|location| RString::from_value(location.entry(0).ok()?)).map(object::text);
            path.and_then(|path| self.file_at(&path)).map_or(Ok(()), |_| self.visit(ruby, module))
        })
    }

    /// Hooks the attributes of a module, and those of its `def`s that were never seen being compiled.
    fn visit(&self, ruby: &Ruby, module: Value) -> Result<(), Error> {
        for table in [Some(module), reflect::singleton_of(module)?].into_iter().flatten() {
            for symbol in reflect::own_method_names(table)?.into_iter().filter_map(Symbol::from_value) {
                reflect::own_method(ruby, table, symbol)?
                    .map_or(Ok(()), |method| self.adopt(ruby, table, &object::symbol_text(symbol), method))?;
            }
        }
        Ok(())
    }

    fn adopt(&self, ruby: &Ruby, table: Value, name: &str, method: Value) -> Result<(), Error> {
        let Some((path, line)) = reflect::source_location(method)? else { return Ok(()) };
        let Some(file) = self.file_at(&path).filter(|file| !is_documented(file, line, name)) else {
            return Ok(());
        };
        if object::symbol_text(method.funcall("original_name", ())?) != name {
            return Ok(());
        }
        match Code::of(ruby, method)? {
            Some(code) if code.is_method() && code.paths()?.1.is_some() => {
                self.hook(ruby, &file, code, false)
            }
            None if attributes::obstacle(ruby, table)?.is_none() => {
                let Some((swapped, code)) = Swapped::new(ruby, table, name, method)? else { return Ok(()) };
                self.attributes.borrow_mut().push(swapped);
                self.hook(ruby, &file, code, true)
            }
            _ => Ok(()),
        }
    }

    /// The probe of a Method or an UnboundMethod.
    pub fn probe_of(&self, ruby: &Ruby, method: Value) -> Result<Option<Rc<Probe>>, Error> {
        let sequence = Code::sequence_of(ruby, method)?;
        Ok(sequence.and_then(|sequence| self.probes.borrow().get(&object::address(sequence)).cloned()))
    }

    /// What has been seen so far.
    pub fn inferred(&self) -> Vec<Inferred> {
        self.probes.borrow().values().filter_map(|probe| probe.inferred()).collect()
    }

    /// Ends all watching, but leaves the hooks in place.
    pub fn mute(&self) {
        self.hooks.borrow().iter().for_each(Hook::mute);
    }

    /// Leaves the program as it was.
    pub fn release(&self, ruby: &Ruby) -> Result<(), Error> {
        self.hooks.take();
        self.attributes.take().iter().try_for_each(|attribute| attribute.restore(ruby))
    }
}

fn is_documented(file: &Rc<SourceFile>, line: u32, name: &str) -> bool {
    file.methods().any(|method| {
        let entry = method.entry();
        entry.name() == name && (entry.line == line || entry.form == crate::signature::model::Form::Declared)
    })
}
