//! Running tests, and which of their bad arguments are deliberate: those whose exception reaches the test's own code.
//!
//! A bad argument is a suspect until its test ends. If an exception is raised while its call runs, the frame that
//! the test called is watched. If that frame is unwound, nothing in the project rescued the exception for good.

mod running;
mod watch;

pub(super) use running::Tests;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};

use super::recorder::Occurrence;
use super::subject::Origin;
use super::tally::Tally;
use crate::report::Violation;
use crate::vm::{Held, Hook, Stack, object};
use watch::Entries;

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
        if suspects.is_empty() { Ok(()) } else { self.watch(ruby, suspects, is_project) }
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
