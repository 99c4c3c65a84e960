//! Which test each thread is running.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use magnus::{Ruby, Value};

use super::Test;
use super::watch::Entries;
use crate::vm::{Held, object};

/// The tests that are running, one for each thread that runs tests.
#[derive(Default)]
pub(in crate::trace) struct Tests {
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
