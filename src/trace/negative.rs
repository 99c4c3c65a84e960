//! Running tests, and which of their bad arguments are deliberate: those whose exception reaches the test's own code.
//!
//! A bad argument is a suspect until its test ends. If an exception is raised while its call runs, the frame that
//! the test called is watched. If that frame is unwound, nothing in the project rescued the exception for good.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};
use rustc_hash::FxHashMap;

use super::code::Code;
use super::recorder::Occurrence;
use super::subject::Origin;
use super::tally::Tally;
use crate::report::Violation;
use crate::vm::{Event, Events, Handler, Held, Hook, Stack, object};

/// How many causes of an exception are looked through.
const MAX_CAUSES: usize = 16;

/// One call with a bad argument.
pub(super) struct Suspect {
    stack: Stack,
    value: Held,
    caller: u64,
    description: RefCell<Option<Violation>>,
    /// What was last raised because of the call.
    exception: RefCell<Option<Held>>,
    state: Cell<State>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unwatched,
    Watched,
    ReachedTest,
}

impl Suspect {
    pub fn new(
        ruby: &Ruby,
        occurrence: &Occurrence<'_>,
        caller: u64,
        description: Option<Violation>,
    ) -> Self {
        // A stub runs after its check has returned.
        let stack = Stack::capture(ruby);
        let stack = if matches!(occurrence.origin, Origin::Stub(_)) { stack.of_caller() } else { stack };
        let value = Held::new(occurrence.value);
        Self {
            stack,
            value,
            caller,
            description: description.into(),
            exception: RefCell::default(),
            state: Cell::new(State::Unwatched),
        }
    }

    /// Whether this call was handed the same value by the other.
    fn follows_from(&self, other: &Self) -> bool {
        object::same(self.value.get(), other.value.get()) && self.stack.is_inside(&other.stack)
    }
}

/// The suspects of one violation in one test, and how many more there were.
struct Pending {
    tally: Rc<Tally>,
    suspects: Vec<Rc<Suspect>>,
    unsampled: u64,
}

/// What became of one violation's suspects.
pub(super) struct Verdict {
    pub tally: Rc<Tally>,
    /// The caller and the description of each that counts.
    pub accidental: Vec<(u64, Option<Violation>)>,
    pub more_accidental: u64,
    pub deliberate: Vec<Violation>,
}

/// The code that tests have called on the way to an exception. It is much the same for all, and costly to study.
#[derive(Default)]
struct Entries(RefCell<FxHashMap<usize, Rc<Code>>>);

impl Entries {
    /// Remembering code keeps it alive.
    const MAX: usize = 256;

    fn get(&self, sequence: Value) -> Result<Rc<Code>, Error> {
        if let Some(known) = self.0.borrow().get(&object::address(sequence)) {
            return Ok(known.clone());
        }
        let code = Rc::new(Code::new(sequence)?);
        let mut entries = self.0.borrow_mut();
        if entries.len() >= Self::MAX {
            entries.clear();
        }
        entries.insert(object::address(code.sequence()), code.clone());
        Ok(code)
    }
}

pub(super) struct Test {
    pub serial: u64,
    pub id: String,
    /// The `self` of the test's own code.
    instance: Held,
    thread: Held,
    /// False in a fork, which never sees the test end.
    will_end: Cell<bool>,
    pending: RefCell<Vec<Pending>>,
    watches: RefCell<Vec<Hook>>,
    entries: Rc<Entries>,
}

impl Test {
    #[inline]
    pub fn will_end(&self) -> bool {
        self.will_end.get()
    }

    /// Holds back an occurrence; past the first few, only its number.
    pub fn suspect(&self, tally: &Rc<Tally>, suspect: Option<Suspect>) {
        let mut pending = self.pending.borrow_mut();
        let at = pending.iter().position(|one| Rc::ptr_eq(&one.tally, tally)).unwrap_or_else(|| {
            pending.push(Pending { tally: tally.clone(), suspects: Vec::new(), unsampled: 0 });
            pending.len() - 1
        });
        match suspect {
            Some(suspect) => pending[at].suspects.push(Rc::new(suspect)),
            None => pending[at].unsampled += 1,
        }
    }

    fn suspects(&self) -> Vec<Rc<Suspect>> {
        self.pending.borrow().iter().flat_map(|pending| pending.suspects.clone()).collect()
    }

    /// Ties the exception to the suspects whose calls are running. `is_project` tells the project's files.
    pub fn on_raise(
        &self,
        ruby: &Ruby,
        exception: Value,
        is_project: &dyn Fn(&str) -> bool,
    ) -> Result<(), Error> {
        let mut suspects = self.suspects();
        suspects.retain(|suspect| suspect.state.get() != State::ReachedTest);
        if suspects.is_empty() {
            return Ok(());
        }
        let stack = Stack::capture(ruby);
        let causes = || {
            std::iter::successors(Some(exception), |&error| {
                Some(object::ivar(ruby, error, "cause")).filter(|cause| !cause.is_nil())
            })
        };
        suspects.retain(|suspect| {
            let earlier = suspect.exception.take();
            let follows = earlier.is_some_and(|earlier| {
                causes().take(MAX_CAUSES).any(|cause| object::same(cause, earlier.get()))
            });
            let is_inside = stack.is_inside(&suspect.stack);
            suspect.exception.replace((is_inside || follows).then(|| Held::new(exception)));
            is_inside && suspect.state.get() == State::Unwatched
        });
        if let Some((code, depth)) =
            (!suspects.is_empty()).then(|| self.entry(ruby, is_project)).transpose()?.flatten()
        {
            suspects.iter().for_each(|suspect| suspect.state.set(State::Watched));
            let events = if code.is_block() {
                Events::BLOCK_CALL | Events::BLOCK_RETURN
            } else {
                Events::CALL | Events::RETURN
            };
            let target = code.sequence();
            let watch = Watch {
                code,
                depth: Cell::new(depth),
                fiber: Held::new(crate::vm::current_fiber(ruby)),
                suspects,
            };
            let hook = Hook::new(ruby, events, Some(target), watch)?;
            self.watches.borrow_mut().extend(hook);
        }
        Ok(())
    }

    /// The code that the nearest frame of the test has called, and how many frames of it are running above that.
    fn entry(
        &self,
        ruby: &Ruby,
        is_project: &dyn Fn(&str) -> bool,
    ) -> Result<Option<(Rc<Code>, usize)>, Error> {
        let above = ruby.ary_new();
        let found = ruby.debug_inspector_open(|frames| -> Result<bool, Error> {
            for at in 0..frames.backtrace_locations().len() {
                let Some(sequence) = frames.frame_iseq_get(at)? else { continue };
                // A top-level method of the project has the test as its `self` too.
                if object::same(frames.frame_self_get(at)?, self.instance.get()) {
                    let code = Code::new(sequence)?;
                    if !code.is_method() || !is_project(&code.paths()?.0) {
                        return Ok(true);
                    }
                }
                above.push(sequence)?;
            }
            Ok(false)
        })?;
        let Some(entry) = above.entry::<Option<Value>>(-1)?.filter(|_| found.to_bool()) else {
            return Ok(None);
        };
        Ok(Some((
            self.entries.get(entry)?,
            above.into_iter().filter(|&other| object::same(other, entry)).count(),
        )))
    }

    pub fn verdicts(&self, passed: bool) -> Vec<Verdict> {
        self.watches.take();
        let mut reached = self.suspects();
        reached.retain(|suspect| passed && suspect.state.get() == State::ReachedTest);
        let is_deliberate = |suspect: &Rc<Suspect>| {
            reached.iter().any(|other| Rc::ptr_eq(suspect, other) || suspect.follows_from(other))
        };
        let judge = |pending: Pending| {
            let (deliberate, accidental): (Vec<_>, Vec<_>) =
                pending.suspects.into_iter().partition(is_deliberate);
            let mut notes: Vec<_> = deliberate
                .iter()
                .filter_map(|suspect| suspect.description.take())
                .map(|note| Violation { count: 1, ..note })
                .collect();
            // Those past the sample go the way of the sample.
            let is_all_deliberate = accidental.is_empty() && !deliberate.is_empty();
            notes
                .iter_mut()
                .take(usize::from(is_all_deliberate))
                .for_each(|note| note.count += pending.unsampled);
            Verdict {
                tally: pending.tally,
                more_accidental: if is_all_deliberate { 0 } else { pending.unsampled },
                accidental: accidental
                    .iter()
                    .map(|suspect| (suspect.caller, suspect.description.take()))
                    .collect(),
                deliberate: notes,
            }
        };
        self.pending.take().into_iter().map(judge).collect()
    }
}

/// Waits for the end of the frame that the test called.
struct Watch {
    code: Rc<Code>,
    depth: Cell<usize>,
    fiber: Held,
    suspects: Vec<Rc<Suspect>>,
}

impl Handler for Watch {
    fn handle(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        if self.depth.get() == 0
            || !object::same(crate::vm::current_fiber(ruby), self.fiber.get())
            || !self.code.runs_in(ruby, event)?
        {
            return Ok(());
        }
        self.depth.set(if event.kind().meets(Events::CALL | Events::BLOCK_CALL) {
            self.depth.get() + 1
        } else {
            self.depth.get() - 1
        });
        if self.depth.get() == 0 {
            let unwound = event.return_value().is_nil() && !self.code.has_returned(ruby, event)?;
            for suspect in &self.suspects {
                suspect.state.set(if unwound && suspect.exception.borrow().is_some() {
                    State::ReachedTest
                } else {
                    State::Unwatched
                });
            }
        }
        Ok(())
    }
}

/// The tests that are running, one for each thread that runs tests.
#[derive(Default)]
pub(super) struct Tests {
    running: RefCell<Vec<Rc<Test>>>,
    started: Cell<u64>,
    entries: Rc<Entries>,
}

impl Tests {
    /// Gives the number of tests so far.
    pub fn enter(&self, ruby: &Ruby, id: String, instance: Value) -> u64 {
        self.started.set(self.started.get() + 1);
        self.running.borrow_mut().push(Rc::new(Test {
            serial: self.started.get(),
            id,
            instance: Held::new(instance),
            thread: Held::new(ruby.thread_current()),
            will_end: Cell::new(true),
            pending: RefCell::default(),
            watches: RefCell::default(),
            entries: self.entries.clone(),
        }));
        self.started.get()
    }

    pub fn any_will_end(&self) -> bool {
        self.running.borrow().iter().any(|test| test.will_end())
    }

    pub fn leave(&self, ruby: &Ruby) -> Option<Rc<Test>> {
        let at = self.position(ruby).or_else(|| self.running.borrow().len().checked_sub(1))?;
        Some(self.running.borrow_mut().remove(at))
    }

    fn position(&self, ruby: &Ruby) -> Option<usize> {
        self.running.borrow().iter().rposition(|test| object::same(test.thread.get(), ruby.thread_current()))
    }

    /// This thread's test. While only one runs, other threads are taken to work for it.
    #[inline]
    pub fn current(&self, ruby: &Ruby) -> Option<Rc<Test>> {
        match self.running.borrow().as_slice() {
            [] => None,
            [only] => Some(only.clone()),
            several => self.position(ruby).map(|at| several[at].clone()),
        }
    }

    /// In a fork: the suspects so far are the parent's, and later ones cannot wait.
    pub fn abandon(&self) {
        for test in self.running.borrow().iter() {
            test.will_end.set(false);
            test.pending.take();
        }
    }
}
