//! A documented method in the running program, and the hooks that lead to it.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use magnus::{Error, Ruby, Value};
use rustc_hash::FxHashMap;

use super::bytecode::word;
use super::code::Code;
use super::exits::shake;
use super::plan::Plan;
use super::recorder::Recorder;
use super::rule::Subject;
use crate::report::{TypedMethod, Warning};
use crate::signature::model::Form;
use crate::signature::{Method, Parameter};
use crate::vm::{CodeId, Event, Events, Handler, Held, object};

/// A method that has no tags of its own, and takes those of the one it overrides.
pub(super) struct Override {
    /// The overridden method's parameters.
    pub head: Vec<Parameter>,
    /// The overriding method.
    pub place: TypedMethod,
}

pub(super) struct Site {
    /// Set at the first call, and from then on the code is known by its id.
    called: Cell<bool>,
    plan: OnceCell<Box<Plan>>,
    pub code: Code,
    pub documentation: Method,
    pub inherits: Option<Box<Override>>,
    /// The method's name, which the code of a `define_method` does not have.
    name: String,
    recorder: Rc<Recorder>,
}

impl Site {
    pub fn new(
        recorder: &Rc<Recorder>,
        documentation: Method,
        code: Code,
        name: String,
        inherits: Option<Override>,
    ) -> Rc<Self> {
        let inherits = inherits.map(Box::new);
        Rc::new(Self {
            called: Cell::new(false),
            plan: OnceCell::new(),
            code,
            documentation,
            inherits,
            name,
            recorder: recorder.clone(),
        })
    }

    /// Without frames, a call event is what shows that the next return event is not a repeat.
    pub fn events(&self, reads_frames: bool) -> Events {
        let entry = self.documentation.entry();
        let call = if entry.on_call || !reads_frames { Events::CALL } else { Events::NONE };
        if entry.on_return { call | Events::RETURN } else { call }
    }

    /// Whether it has been called, and turned out to have nothing to check.
    pub fn is_idle(&self) -> bool {
        self.called.get() && self.plan.get().is_some_and(|plan| plan.is_idle())
    }

    pub fn listed(&self) -> TypedMethod {
        let called = self.called.get();
        self.inherits.as_ref().map_or_else(
            || self.documentation.listed(called),
            |inherits| TypedMethod { called, ..inherits.place.clone() },
        )
    }

    pub fn warnings(&self, ruby: &Ruby) -> Result<Vec<Warning>, Error> {
        self.plan.get().map_or(Ok(Vec::new()), |plan| plan.warnings(ruby))
    }

    /// The plan, made when first needed. `owner` is the module that holds the method.
    pub fn plan(&self, ruby: &Ruby, owner: Value) -> Result<&Plan, Error> {
        if let Some(plan) = self.plan.get() {
            return Ok(plan);
        }
        let attached = object::attached(ruby, owner);
        let module = Some(attached.unwrap_or(owner)).filter(|&module| object::is_module(module));
        let TypedMethod { file, line, method: written, .. } = self.listed();
        let module_name = module.and_then(object::name);
        let label = module_name.as_ref().map_or(written, |module| {
            format!("{module}{}{}", if attached.is_some() { '.' } else { '#' }, self.name)
        });
        let documentation = self.documentation.clone();
        let subject = Rc::new(Subject {
            recorder: self.recorder.clone(),
            documentation,
            label,
            file,
            line,
            owner: module.map(Held::new),
        });

        let (signature, warnings) = self.recorder.catalog.signature(&self.documentation);
        self.recorder.warn(warnings);
        let definition = self.documentation.definition();
        let declared = signature.parameters.as_deref().filter(|_| definition.form != Form::Def);
        let (head, scope) = match &self.inherits {
            Some(inherits) => (Some(declared.unwrap_or(&inherits.head)), subject.scope(&[])),
            None => (declared, subject.scope(&definition.nesting)),
        };
        let plan = Plan::new(ruby, &subject, &signature, head, &self.code, &scope)?;
        Ok(self.plan.get_or_init(|| Box::new(plan)))
    }

    /// Whether the event is from this method, and not from one defined inside it.
    fn runs_in(&self, ruby: &Ruby, event: Event<'_>) -> Result<bool, Error> {
        // A `define_method` is hooked as a method, whatever the label of its block.
        let is_named = || !self.code.is_block() || word(event.method_name()).as_ref() == Some(&self.name);
        Ok(self.code.runs_in(ruby, event)? && (self.called.get() && event.frame().is_some() || is_named()))
    }

    /// Whether the event is this method's, and the classes of its values show that all is well.
    #[inline(always)]
    fn knows(&self, event: Event<'_>) -> bool {
        let (Some(frame), Some(plan)) = (event.frame(), self.plan.get()) else { return false };
        self.code.is(frame.code())
            && self.called.get()
            && if event.kind() == Events::CALL { plan.knows_call(frame) } else { plan.knows_return(event) }
    }

    fn check(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        let plan = match self.plan.get().filter(|_| self.called.get()) {
            Some(plan) => plan,
            None => self.first_call(ruby, event)?,
        };
        if event.kind() == Events::CALL {
            return plan.on_call(ruby, event);
        }
        plan.on_return(ruby, event, || Ok(!shake(&self.code, false) && self.code.has_returned(ruby, event)?))
    }

    #[cold]
    fn first_call(&self, ruby: &Ruby, event: Event<'_>) -> Result<&Plan, Error> {
        let plan = self.plan(ruby, event.owner())?;
        if !self.called.replace(true) {
            self.recorder.called(self.listed());
        }
        Ok(plan)
    }

    #[inline(never)]
    fn examine(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        let result = self
            .runs_in(ruby, event)
            .and_then(|is_own| if is_own { self.check(ruby, event) } else { Ok(()) });
        if result.is_err() || event.frame().is_none() {
            shake(&self.code, result.is_err() || event.kind() == Events::RETURN);
        }
        result
    }
}

impl Handler for Rc<Site> {
    #[inline(always)]
    fn handle(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        if self.knows(event) { Ok(()) } else { self.examine(ruby, event) }
    }
}

/// One hook for all the sites of a file, for when enabling each would be slow.
pub(super) struct FileSites {
    by_name: FxHashMap<String, Vec<Rc<Site>>>,
    by_id: RefCell<FxHashMap<CodeId, Seen>>,
}

/// The site of some code that has run, if it has one, and what keeps that code in place.
type Seen = (Option<Rc<Site>>, Held);

impl FileSites {
    pub fn new(sites: &[Rc<Site>]) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        sites.iter().for_each(|site| by_name.entry(site.name.clone()).or_default().push(site.clone()));
        Self { by_name, by_id: RefCell::default() }
    }

    fn find(&self, ruby: &Ruby, event: Event<'_>) -> Result<Option<Rc<Site>>, Error> {
        for site in word(event.method_name()).and_then(|name| self.by_name.get(&name)).into_iter().flatten() {
            if site.runs_in(ruby, event)? {
                return Ok(Some(site.clone()));
            }
        }
        Ok(None)
    }
}

impl Handler for FileSites {
    fn handle(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        let id = event.frame().map(crate::vm::Frame::code);
        let known = id.and_then(|id| Some(self.by_id.borrow().get(&id)?.0.clone()));
        let site = match known {
            Some(site) => site,
            None => {
                let site = self.find(ruby, event)?;
                self.by_id.borrow_mut().extend(id.map(|id| (id, (site.clone(), id.pin()))));
                site
            }
        };
        site.filter(|site| site.events(id.is_some()).meets(event.kind()))
            .map_or(Ok(()), |site| site.handle(ruby, event))
    }
}
