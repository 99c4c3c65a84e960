//! Under `--infer`: takes down what goes in and out of one method.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use magnus::{Error, RArray, Ruby, Value};

use super::arguments::Arguments;
use super::code::Code;
use super::exits::shake;
use super::locals::{Local, Locals, PerCall};
use super::recorder::Recorder;
use super::shapes::Watcher;
use crate::report::{Inferred, Shape};
use crate::signature::ParameterKind;
use crate::vm::{Event, Events, Handler, Held, Stack, object};

pub(super) struct Probe {
    recorder: Rc<Recorder>,
    file: String,
    code: Code,
    is_attribute: bool,
    head: OnceCell<Head>,
    /// The running calls that brought something new.
    pending: PerCall<Call>,
    pending_count: Cell<usize>,
    result: Watcher,
    returns_other: Cell<bool>,
    /// A call has ended well, or a stub has been called.
    was_used: Cell<bool>,
}

/// What is known from the first call on.
struct Head {
    label: String,
    locals: Vec<Local>,
    arguments: Vec<Watcher>,
}

/// The arguments of a call that raises may be wrong on purpose, so they wait for its end.
struct Call {
    raises_before: u64,
    arguments: Vec<(usize, Held, Shape)>,
}

impl Probe {
    pub fn new(recorder: &Rc<Recorder>, file: &str, code: Code, is_attribute: bool) -> Self {
        Self {
            recorder: recorder.clone(),
            file: file.to_owned(),
            code,
            is_attribute,
            head: OnceCell::new(),
            pending: PerCall::new(),
            pending_count: Cell::new(0),
            result: Watcher::default(),
            returns_other: Cell::new(false),
            was_used: Cell::new(false),
        }
    }

    fn head(&self, ruby: &Ruby, owner: impl FnOnce() -> Value) -> Result<&Head, Error> {
        if let Some(head) = self.head.get() {
            return Ok(head);
        }
        let owner = owner();
        let attached = object::attached(ruby, owner);
        let module = attached.unwrap_or(owner);
        let separator = if attached.is_some() { '.' } else { '#' };
        let label = format!("{}{separator}{}", object::name(module).unwrap_or_default(), self.code.label);
        let owner = object::is_module(module).then(|| Held::new(module));
        let scope = Rc::new(crate::resolve::Scope { nesting: Vec::new(), owner });
        let locals = Local::compiled(ruby, self.code.bytecode()?, &scope)?;
        let arguments = locals.iter().map(|_| Watcher::default()).collect();
        Ok(self.head.get_or_init(|| Head { label, locals, arguments }))
    }

    /// A writer's value is the attribute's type, and Ruby drops what other setters and constructors return.
    fn has_result(&self, head: &Head) -> bool {
        let is_setter =
            self.code.label.strip_suffix('=').is_some_and(|stem| !stem.ends_with(['=', '<', '>', '!']));
        self.is_attribute || !is_setter && !head.label.ends_with("#initialize")
    }

    fn on_call(&self, ruby: &Ruby, head: &Head, event: Event<'_>) -> Result<(), Error> {
        let (locals, mut arguments) = (Locals::of(event), Vec::new());
        for (at, (local, watcher)) in head.locals.iter().zip(&head.arguments).enumerate() {
            let value = if local.parameter.name.is_empty() { None } else { locals.get(local)? };
            let Some(value) = value.filter(|&value| !watcher.knows(value)) else { continue };
            let shape = watcher.look(ruby, &self.recorder.classes, value);
            // A default such as `UNSET = Object.new` stands for no argument.
            let marker = local.default.as_ref().filter(|_| shape.classes.iter().any(Vec::is_empty));
            if !marker.map_or(Ok(false), |default| default.is(ruby, value, false))? {
                arguments.push((at, Held::new(value), shape));
            }
        }
        if !arguments.is_empty() {
            self.pending.put(ruby, event, Call { raises_before: self.recorder.raises.get(), arguments });
            self.pending_count.set(self.pending_count.get() + 1);
        }
        Ok(())
    }

    fn on_return(
        self: &Rc<Self>,
        ruby: &Ruby,
        head: &Head,
        event: Event<'_>,
        is_repeat: bool,
    ) -> Result<(), Error> {
        let call = if self.pending_count.get() > 0 { self.pending.take(ruby, event) } else { None };
        let (result, unwound) = (event.return_value(), &self.recorder.unwound);
        let is_other = !object::same(result, event.receiver());
        let is_known = self.result.knows(result) && (self.returns_other.get() || !is_other);
        if call.is_none() && is_known && unwound.is_empty() {
            return Ok(());
        }
        let has_returned = !is_repeat && self.code.has_returned(ruby, event)?;
        if let Some(call) = call {
            self.pending_count.set(self.pending_count.get() - 1);
            if has_returned || call.raises_before == self.recorder.raises.get() {
                self.keep(ruby, call);
            } else {
                unwound.add(ruby, self, call);
            }
        }
        if has_returned {
            unwound.on_return(ruby);
            self.on_result(ruby, head, result, is_other);
        }
        Ok(())
    }

    fn keep(&self, ruby: &Ruby, call: Call) {
        self.was_used.set(true);
        for (head, (at, value, shape)) in self.head.get().into_iter().cycle().zip(call.arguments) {
            head.arguments[at].keep(ruby, value.get(), shape);
        }
    }

    fn on_result(&self, ruby: &Ruby, head: &Head, result: Value, is_other: bool) {
        self.was_used.set(true);
        if self.has_result(head) {
            self.returns_other.set(self.returns_other.get() || is_other);
            self.result.watch(ruby, &self.recorder.classes, result);
        }
    }

    /// Stubs will be held to the new tags, so what the tests give them counts too.
    pub fn on_stub_call(&self, ruby: &Ruby, owner: Value, received: RArray) -> Result<(), Error> {
        let head = self.head(ruby, || owner)?;
        let values =
            Arguments::listed(received).and_then(|arguments| arguments.readings(ruby, &head.locals).next());
        for (watcher, value) in head.arguments.iter().zip(values.into_iter().flatten()) {
            value.into_iter().for_each(|value| watcher.watch(ruby, &self.recorder.classes, value));
        }
        self.was_used.set(true);
        Ok(())
    }

    pub fn on_stub_answer(&self, ruby: &Ruby, answer: Value) {
        self.head.get().into_iter().for_each(|head| self.on_result(ruby, head, answer, true));
    }

    pub fn inferred(&self) -> Option<Inferred> {
        let head = self.head.get().filter(|_| self.was_used.get())?;
        let named = head.locals.iter().zip(&head.arguments);
        let named = named.filter(|(local, _)| !self.is_attribute && !local.parameter.name.is_empty());
        let params = named.map(|(local, watcher)| {
            let sigil = match local.kind() {
                ParameterKind::Rest => "*",
                ParameterKind::KeywordRest => "**",
                _ => "",
            };
            (format!("{sigil}{}", local.parameter.name), watcher.shape.borrow().clone())
        });
        Some(Inferred {
            file: self.file.clone(),
            line: self.code.line,
            method: head.label.clone(),
            params: params.collect(),
            result: self.result.shape.borrow().clone(),
            returns_other: self.returns_other.get(),
        })
    }
}

/// The latest calls that raised. Their arguments count after all if the project rescued the exception, which
/// shows when a method that was running then returns.
#[derive(Default)]
pub(super) struct Unwound {
    calls: RefCell<Vec<(Stack, Weak<Probe>, Call)>>,
    /// How many more returns are looked at.
    patience: Cell<u32>,
}

impl Unwound {
    const MAX_CALLS: usize = 32;
    const PATIENCE: u32 = 256;

    fn is_empty(&self) -> bool {
        self.calls.borrow().is_empty()
    }

    pub fn clear(&self) {
        self.calls.take();
    }

    fn add(&self, ruby: &Ruby, probe: &Rc<Probe>, call: Call) {
        let mut calls = self.calls.borrow_mut();
        calls.insert(0, (Stack::capture(ruby), Rc::downgrade(probe), call));
        calls.truncate(Self::MAX_CALLS);
        self.patience.set(Self::PATIENCE);
    }

    fn on_return(&self, ruby: &Ruby) {
        if self.is_empty() {
            return;
        }
        let now = Stack::capture(ruby);
        let is_below = |then: &Stack| then.depth() > now.depth() && then.is_inside(&now);
        let (rescued, others): (Vec<_>, _) =
            self.calls.take().into_iter().partition(|(then, ..)| is_below(then));
        self.patience.set(self.patience.get().saturating_sub(1));
        if self.patience.get() > 0 {
            self.calls.replace(others);
        }
        for (_, probe, call) in rescued {
            if let Some(probe) = probe.upgrade() {
                probe.keep(ruby, call);
            }
        }
    }
}

impl Handler for Rc<Probe> {
    fn handle(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        if !self.code.runs_in(ruby, event)? {
            return Ok(());
        }
        let head = self.head(ruby, || event.owner())?;
        let is_return = event.kind() == Events::RETURN;
        // Without frames, only the event before shows that a return is a repeat.
        let is_repeat = event.frame().is_none() && shake(&self.code, is_return);
        if is_return { self.on_return(ruby, head, event, is_repeat) } else { self.on_call(ruby, head, event) }
    }
}
