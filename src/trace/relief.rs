//! `unhook_after`: takes the hooks off methods that have proved themselves, so that a JIT can compile them again.
//!
//! Each change of hooks discards all compiled code. So hooks come off in batches, and each batch waits for twice
//! as many events as the one before.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};

use super::code::Code;
use super::discovery::Discovery;
use crate::vm::{Event, Events, Global, Handler, Hook};

/// The sessions that a batch is due for.
static DUE: Global<RefCell<Vec<Weak<Discovery>>>> = Global::new();

/// When the next batch of one session is due.
#[derive(Default)]
pub(super) struct Relief {
    /// How many clean events prove a method; none if hooks stay on.
    proof: Option<u64>,
    batches: Cell<u32>,
    session: RefCell<Weak<Discovery>>,
}

/// Counts one hook's events.
#[derive(Default)]
pub(super) struct Meter {
    events: Cell<u64>,
    /// The count at which to ask for a batch.
    alarm: Cell<u64>,
}

impl Meter {
    /// Counts an event, and says whether [`Relief::ring`] is due.
    #[inline(always)]
    pub fn tick(&self) -> bool {
        self.events.set(self.events.get() + 1);
        self.events.get() >= self.alarm.get()
    }
}

impl Relief {
    /// A call is two events at most.
    pub fn new(calls: Option<std::num::NonZeroU64>) -> Self {
        Self { proof: calls.map(|calls| calls.get().saturating_mul(2)), ..Self::default() }
    }

    pub fn serve(&self, session: &Rc<Discovery>) {
        self.session.replace(Rc::downgrade(session));
    }

    pub fn is_proven(&self, meter: &Meter) -> bool {
        self.proof.is_some_and(|proof| meter.events.get() >= proof)
    }

    /// Asks for a batch if the meter has run far enough, and sets its next alarm.
    #[cold]
    pub fn ring(&self, ruby: &Ruby, meter: &Meter) {
        let due = self.proof.map_or(u64::MAX, |proof| proof.saturating_mul(2 << self.batches.get().min(32)));
        meter.alarm.set(due.max(meter.events.get().saturating_mul(2)));
        let session = self.session.borrow().clone();
        if meter.events.get() >= due && !DUE.get(ruby).borrow().iter().any(|other| other.ptr_eq(&session)) {
            self.batches.set(self.batches.get() + 1);
            DUE.get(ruby).borrow_mut().push(session);
            // A hook cannot be taken off from inside itself.
            ruby.thread_create(run_batches);
        }
    }
}

fn run_batches(ruby: &Ruby) -> Result<(), Error> {
    let due = DUE.get(ruby).borrow().clone();
    let outcome = due.iter().filter_map(Weak::upgrade).try_for_each(|session| session.binder.relieve(ruby));
    DUE.get(ruby).take();
    outcome?;
    // YJIT keeps code that had a hook in the interpreter until the next time that any hook is enabled.
    let spare: Value = Code::class(ruby).funcall("compile", ("def spare = nil",))?;
    Hook::new(ruby, Events::CALL, Some(spare), Nothing).map(drop)
}

struct Nothing;

impl Handler for Nothing {
    fn handle(&self, _: &Ruby, _: Event<'_>) -> Result<(), Error> {
        Ok(())
    }
}
