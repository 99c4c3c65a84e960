//! Finds the `def`s in a file that has just been compiled.

use std::cell::Cell;
use std::path::Path;
use std::rc::{Rc, Weak};

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};
use rustc_hash::FxHashMap;

use super::Discovery;
use crate::report::{Warning, WarningKind};
use crate::signature::model::Form;
use crate::signature::{Method, SourceFile};
use crate::trace::code::Code;
use crate::trace::site::Site;
use crate::vm::{Event, Events, Handler, Hook, object};

/// The `def`s that have not been found yet, by their [`place`].
type Wanted<'a> = FxHashMap<(u32, u64), &'a Method>;

fn place(line: u32, name: &str) -> (u32, u64) {
    (line, xxhash_rust::xxh3::xxh3_64(name.as_bytes()))
}

impl Discovery {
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
                self.binder.recorder.ledger.warn([warning.at(&self.catalog().config.root.show(&real), None)]);
                return self.forget(ruby, &real);
            }
        };
        let is_reload = is_new_loading && self.binder.has(&real);
        if is_new_loading {
            self.forget(ruby, &real)?;
        }
        if before.is_none_or(|before| !Rc::ptr_eq(&before, &file)) {
            self.learn(&file);
        }
        let mut sites = Vec::new();
        let defs: Vec<_> = file.methods().filter(|method| method.entry().form == Form::Def).collect();
        let mut wanted: Wanted =
            defs.iter().map(|method| (place(method.entry().line, method.entry().name()), method)).collect();
        self.search(ruby, &file, code, &mut wanted, &mut sites, false)?;
        if !wanted.is_empty() && is_new_loading {
            self.search(ruby, &file, code, &mut wanted, &mut sites, true)?;
        }
        // A method that this loading does not define anew keeps its old code, which its class's end will show.
        defs.iter().filter(|_| is_reload).for_each(|method| self.names.remove_hooked(method.entry()));
        self.binder.add_defs(ruby, &file.path, code, sites)
    }

    fn forget(&self, ruby: &Ruby, file: &Path) -> Result<(), Error> {
        if self.binder.has(file) {
            self.names.unsettle_all();
        }
        self.binder.forget(ruby, file)
    }

    /// Looks for the `wanted` defs in `code`; inside other methods only if `deep`, since few are there.
    fn search(
        &self,
        ruby: &Ruby,
        file: &Rc<SourceFile>,
        code: &Code,
        wanted: &mut Wanted,
        sites: &mut Vec<Rc<Site>>,
        deep: bool,
    ) -> Result<(), Error> {
        let mut may_override = false;
        for child in code.children()? {
            if deep || !child.is_method() {
                self.search(ruby, file, &child, wanted, sites, deep)?;
            }
            match wanted.remove(&place(child.line, &child.label)) {
                Some(method) if method.entry().is_typed() => {
                    self.names.add_hooked(method.entry());
                    sites.push(Site::new(&self.binder.recorder, method.clone(), child, None, None));
                }
                Some(_) => {}
                None => may_override |= self.names.add_untagged(&child.label),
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
                    BodyEnd {
                        discovery: self.this.clone(),
                        code: Code::new(code.sequence())?,
                        has_run: Cell::new(false),
                    },
                )?,
            );
        }
        Ok(())
    }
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
struct BodyEnd {
    discovery: Weak<Discovery>,
    code: Code,
    has_run: Cell<bool>,
}

impl BodyEnd {
    /// Whether it is a loop in the module's own body, whose end will show all that the loop has defined.
    fn loops_in(&self, module: Value) -> bool {
        let around = self.code.label.strip_suffix('>').and_then(|label| label.rsplit(':').next());
        self.has_run.replace(true)
            && object::name(module).is_some_and(|name| name.rsplit(':').next() == around)
    }
}

impl Handler for BodyEnd {
    fn handle(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        let module = event.receiver();
        // The block of a `define_method` has a method's name, and ends with each call.
        let is_body = object::is_module(module) && event.method_name().is_nil();
        match self.discovery.upgrade() {
            Some(discovery) if is_body && self.code.runs_in(ruby, event)? && !self.loops_in(module) => {
                discovery.names.unsettle_all();
                discovery.visit(ruby, module, true).map(drop)
            }
            _ => Ok(()),
        }
    }
}
