//! What `fix` must know of a violation beyond one example: every class at fault, and which calls raised.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use magnus::{Error, Ruby, Value};

use super::recorder::Recorder;
use super::shapes::{Watcher, has_contents};
use super::tally::Tally;
use crate::check::{Context, Matcher, Verdict};
use crate::report::{Lineage, Misfit, Observed};
use crate::resolve::Scope;
use crate::types::Type;
use crate::vm::{ClassCache, Stack, object};

/// How many misfits one violation collects, and how many bad collections are examined for them.
const MAX_MISFITS: usize = 24;
const MAX_EXAMINED: u32 = 10_000;
/// How many of the latest calls with a bad argument an exception may be traced to.
const MAX_CALLS: usize = 64;

/// The bad values of one violation.
#[derive(Default)]
pub(super) struct Evidence {
    values: Watcher,
    misfits: RefCell<BTreeSet<Misfit>>,
    /// The tag's type with room for the misfits inside collections so far, which brings out the next one.
    widened: RefCell<Option<Rc<(Type, Matcher)>>>,
    examined: Cell<u32>,
    /// Classes that are at fault whatever their instances hold.
    settled: ClassCache,
    raised: RefCell<BTreeSet<String>>,
    /// It has happened on a receiver that no test had changed.
    is_genuine: Cell<bool>,
}

impl Evidence {
    /// Takes note of a value that breaks the type which `promised` gives.
    #[inline]
    pub fn note(
        &self,
        cx: Context<'_>,
        recorder: &Recorder,
        value: Value,
        promised: impl Fn() -> (Type, Rc<Scope>),
    ) -> Result<(), Error> {
        if !self.is_genuine.get() {
            self.is_genuine.set(!recorder.classes.is_patched(cx.ruby, cx.receiver)?);
        }
        if self.settled.has_class_of(value) || self.examined.get() >= MAX_EXAMINED {
            return Ok(());
        }
        self.values.watch(cx.ruby, &recorder.classes, value);
        let lineage = |value| Lineage::clone(&recorder.classes.lineage(cx.ruby, object::class(value)));
        if !has_contents(cx.ruby, value) {
            self.settled.add_class_of(value);
            let class = lineage(value);
            self.misfits.borrow_mut().insert(Misfit { route: Vec::new(), class });
            return Ok(());
        }
        self.examined.set(self.examined.get() + 1);
        let compile =
            |ty: Type| Ok::<_, Error>(Rc::new((ty.clone(), Matcher::new(cx.ruby, &ty, &promised().1)?)));
        let known = self.widened.borrow().clone();
        let mut widened = known.map_or_else(|| compile(promised().0), Ok)?;
        let found = self.misfits.borrow().len();
        for _ in found..MAX_MISFITS {
            let (ty, matcher) = &*widened;
            let mismatch =
                if matcher.native(cx, value) == Verdict::Yes { None } else { matcher.examine(cx, value)? };
            let Some(mismatch) = mismatch else { break };
            let (route, class) = (mismatch.route, lineage(mismatch.culprit.get()));
            let room = class.first().map_or(Type::Any, |name| Type::Named(format!("::{name}")));
            let wider = (!route.is_empty()).then(|| ty.widened(&route, &room));
            self.misfits.borrow_mut().insert(Misfit { route, class });
            let Some(wider) = wider else { break };
            widened = compile(wider)?;
        }
        self.widened.replace(Some(widened));
        Ok(())
    }

    /// For the report, if there is any.
    pub fn observed(&self) -> Option<Observed> {
        let (shape, misfits) = (self.values.shape.borrow().clone(), self.misfits.borrow().clone());
        (!misfits.is_empty()).then(|| Observed {
            shape,
            misfits,
            raised: self.raised.borrow().clone(),
            patched: !self.is_genuine.get(),
        })
    }
}

/// The latest calls with a bad argument, each with its caller.
#[derive(Default)]
pub(super) struct BadCalls(RefCell<VecDeque<(Stack, Rc<Tally>, String)>>);

impl BadCalls {
    /// The running call is one.
    pub fn add(&self, ruby: &Ruby, tally: &Rc<Tally>, caller: &str) {
        let mut calls = self.0.borrow_mut();
        calls.push_front((Stack::capture(ruby), tally.clone(), caller.to_owned()));
        calls.truncate(MAX_CALLS);
    }

    /// An exception is being raised: marks those that are still running.
    pub fn on_raise(&self, ruby: &Ruby) {
        let calls = self.0.borrow();
        if !calls.is_empty() {
            let stack = Stack::capture(ruby);
            for (_, tally, caller) in calls.iter().filter(|(call, ..)| stack.is_inside(call)) {
                tally.evidence.raised.borrow_mut().insert(caller.clone());
            }
        }
    }
}
