//! A documented method in the running program, and the hooks that lead to it.

use std::cell::Cell;
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};

use super::bytecode::word;
use super::code::Code;
use super::exits::shake;
use super::plan::Plan;
use super::plans::Plans;
use super::recorder::Recorder;
use super::relief::Meter;
use super::subject::Subject;
use crate::report::{TypedMethod, Warning, WarningKind};
use crate::signature::model::Form;
use crate::signature::{Method, Parameter};
use crate::vm::{Event, Events, Handler, Held, object};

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
    meter: Meter,
    plans: Plans,
    pub code: Code,
    pub documentation: Method,
    pub inherits: Option<Box<Override>>,
    /// The method's name, if its code does not have it, as that of a `define_method` does not.
    name: Option<Box<str>>,
    recorder: Rc<Recorder>,
}

impl Site {
    pub fn new(
        recorder: &Rc<Recorder>,
        documentation: Method,
        code: Code,
        name: Option<&str>,
        inherits: Option<Override>,
    ) -> Rc<Self> {
        let inherits = inherits.map(Box::new);
        Rc::new(Self {
            called: Cell::new(false),
            meter: Meter::default(),
            plans: Plans::default(),
            name: name.filter(|name| *name != code.label).map(Box::from),
            code,
            documentation,
            inherits,
            recorder: recorder.clone(),
        })
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.code.label)
    }

    /// Without frames, a call event is what shows that the next return event is not a repeat.
    pub fn events(&self, reads_frames: bool) -> Events {
        let entry = self.documentation.entry();
        let call = if entry.on_call || !reads_frames { Events::CALL } else { Events::NONE };
        if entry.on_return { call | Events::RETURN } else { call }
    }

    /// Whether it has been called, and turned out to have nothing to check.
    pub fn is_idle(&self) -> bool {
        self.called.get() && self.plans.only().is_some_and(Plan::is_idle)
    }

    /// Whether it has had enough clean calls to go unchecked from now on. If so, it says so in the report.
    pub fn retire_if_proven(&self) -> bool {
        let plans = if self.recorder.relief.is_proven(&self.meter) { self.plans.all() } else { Vec::new() };
        if plans.is_empty() || plans.iter().any(|plan| plan.is_broken()) {
            return false;
        }
        plans.iter().for_each(|plan| plan.release_blocks());
        let TypedMethod { file, line, method, .. } = self.listed();
        let warning =
            Warning::new(WarningKind::PartlyChecked, "it was unhooked after `unhook_after` clean calls");
        self.recorder.ledger.warn([warning.about(&method).at(&file, Some(line))]);
        true
    }

    pub fn listed(&self) -> TypedMethod {
        let called = self.called.get();
        self.inherits.as_ref().map_or_else(
            || self.documentation.listed(called),
            |inherits| TypedMethod { called, ..inherits.place.clone() },
        )
    }

    pub fn warnings(&self, ruby: &Ruby) -> Result<Vec<Warning>, Error> {
        Ok(self.plans.all().iter().map(|plan| plan.warnings(ruby)).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// The plan, made when first needed. `owner` is the module that holds the method.
    pub fn plan(&self, ruby: &Ruby, owner: Value) -> Result<Rc<Plan>, Error> {
        // The methods of single objects share a plan, which must keep none of those alive.
        let is_of_one = object::attached(ruby, owner).is_some_and(|object| !object::is_module(object));
        let owner = if is_of_one { ruby.qnil().as_value() } else { owner };
        self.plans.of(owner, || self.make_plan(ruby, owner))
    }

    /// A plan, and whether the code has no other owner.
    fn make_plan(&self, ruby: &Ruby, owner: Value) -> Result<(Plan, bool), Error> {
        let attached = object::attached(ruby, owner);
        let module = Some(attached.unwrap_or(owner)).filter(|&module| object::is_module(module));
        let TypedMethod { file, line, method: written, .. } = self.listed();
        let module_name = module.and_then(object::name);
        let label = module_name.as_ref().map_or(written, |module| {
            format!("{module}{}{}", if attached.is_some() { '.' } else { '#' }, self.name())
        });
        let documentation = self.documentation.clone();
        let subject = Rc::new(Subject {
            recorder: self.recorder.clone(),
            documentation,
            label,
            file,
            line,
            owner: module.map(Held::new),
            is_broken: Cell::new(false),
        });

        let (signature, warnings) = self.recorder.catalog.signature(&self.documentation);
        self.recorder.ledger.warn(warnings);
        let definition = self.documentation.definition();
        let declared = signature.parameters.as_deref().filter(|_| definition.form != Form::Def);
        let (head, scope) = match &self.inherits {
            Some(inherits) => (Some(declared.unwrap_or(&inherits.head)), subject.scope(&[])),
            None => (declared, subject.scope(&definition.nesting)),
        };
        let written_in = Some(self.documentation.entry().owner().0).filter(|name| !name.is_empty());
        let is_only = definition.form != Form::Def
            || self.inherits.is_some()
            || module_name.as_deref() == written_in.or(Some("Object"));
        Ok((Plan::new(ruby, &subject, &signature, head, &self.code, &scope)?, is_only))
    }

    /// Whether the event is from this method, and not from one defined inside it.
    pub fn runs_in(&self, ruby: &Ruby, event: Event<'_>) -> Result<bool, Error> {
        // A `define_method` is hooked as a method, whatever the label of its block.
        let is_named = || !self.code.is_block() || word(event.method_name()).as_deref() == Some(self.name());
        Ok(self.code.runs_in(ruby, event)? && (self.called.get() && event.frame().is_some() || is_named()))
    }

    /// Whether the event is this method's, and the classes of its values show that all is well.
    #[inline(always)]
    fn knows(&self, event: Event<'_>) -> bool {
        let (Some(frame), Some(plan)) = (event.frame(), self.plans.only()) else { return false };
        self.code.is(frame.code())
            && self.called.get()
            && if event.kind() == Events::CALL { plan.knows_call(frame) } else { plan.knows_return(event) }
    }

    fn check(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        let found;
        let plan = match self.plans.only().filter(|_| self.called.get()) {
            Some(plan) => plan,
            None => {
                found = self.plan_for(ruby, event)?;
                &found
            }
        };
        if event.kind() == Events::CALL {
            return plan.on_call(ruby, event);
        }
        plan.on_return(ruby, event, || Ok(!shake(&self.code, false) && self.code.has_returned(ruby, event)?))
    }

    fn plan_for(&self, ruby: &Ruby, event: Event<'_>) -> Result<Rc<Plan>, Error> {
        let plan = self.plan(ruby, event.owner())?;
        if !self.called.replace(true) {
            self.recorder.ledger.called(self.listed());
            self.recorder.has_idle_site.set(self.recorder.has_idle_site.get() || plan.is_idle());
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
        if self.meter.tick() {
            self.recorder.relief.ring(ruby, &self.meter);
        }
        if self.knows(event) { Ok(()) } else { self.examine(ruby, event) }
    }
}
