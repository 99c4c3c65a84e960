//! Watches the frame that a test has called, to see whether an exception unwinds it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};
use rustc_hash::FxHashMap;

use super::{State, Suspect, Test};
use crate::trace::code::Code;
use crate::vm::{Event, Events, Handler, Held, Hook, object};

/// The code that tests have called on the way to an exception. It is much the same for all, and costly to study.
#[derive(Default)]
pub(super) struct Entries(RefCell<FxHashMap<usize, Rc<Code>>>);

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

impl Test {
    /// An exception is being raised inside the calls of these suspects.
    pub(super) fn watch(
        &self,
        ruby: &Ruby,
        suspects: Vec<Rc<Suspect>>,
        is_project: &dyn Fn(&str) -> bool,
    ) -> Result<(), Error> {
        let Some((code, depth)) = self.entry(ruby, is_project)? else { return Ok(()) };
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
