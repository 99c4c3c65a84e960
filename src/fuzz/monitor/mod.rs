//! Watches a worker's calls: their steps, the code that they reach, the tags that they break and what they are denied.

mod hooks;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use magnus::{Class, Error, ExceptionClass, RClass, Ruby};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::report::Violation;
use crate::trace::Observer;
use crate::vm::{Event, Held, Stack, object};

/// How many steps a call that has been told to end gets for its `ensure` clauses, before it is told again.
const GRACE: u64 = 1000;
/// For how many steps before that the stack is looked at, to find the method that holds the loop.
const LAST_STEPS: u64 = 300;
/// Code from `eval` is new each time, so there must be a limit.
const MAX_EDGES: usize = 1 << 16;

const CACHED_EDGES: usize = 2048;

/// Two places. The second is inverted if it was reached in the call.
type Edge = (usize, usize);

pub struct Monitor {
    /// Lines that have run. Unlike time, they are the same on a busy machine.
    steps: Cell<u64>,
    deadline: Cell<u64>,
    overrun: Cell<bool>,
    /// Of the last steps before the deadline, the depth and the method of the outermost.
    stuck_in: RefCell<Option<(usize, String)>>,
    overrun_class: Held,
    previous: Cell<usize>,
    /// The ways from one line or branch to the next that have been taken, and a cache of them.
    edges: RefCell<FxHashSet<Edge>>,
    recent: [Cell<Edge>; CACHED_EDGES],
    /// Whether the case has taken a new one, in building its values and in its call.
    novelty: [Cell<bool>; 2],
    /// Tags that are broken while values are built are found when those methods have their own turn.
    is_calling: Cell<bool>,
    pub broken: RefCell<Vec<Rc<Violation>>>,
    /// The step at which the last of them was broken.
    broken_at: Cell<u64>,
    /// The bad arguments that their methods refused at once.
    pub refused: RefCell<Vec<Rc<Violation>>>,
    described: RefCell<FxHashMap<(usize, u64), Rc<Violation>>>,
    /// What the sandbox denied the case.
    pub denied: RefCell<Option<String>>,
    /// Whether it is worth the time to say why a value could not be built.
    pub wants_reasons: Cell<bool>,
}

impl Monitor {
    /// It lives as long as the process.
    pub fn new(ruby: &Ruby) -> Result<&'static Self, Error> {
        let overrun_class = <RClass as Class>::new(ruby.exception_exception().as_r_class())?;
        Ok(Box::leak(Box::new(Self {
            steps: Cell::new(0),
            deadline: Cell::new(u64::MAX),
            overrun: Cell::new(false),
            stuck_in: RefCell::default(),
            overrun_class: Held::new(overrun_class),
            previous: Cell::new(0),
            edges: RefCell::default(),
            recent: std::array::from_fn(|_| Cell::default()),
            novelty: Default::default(),
            is_calling: Cell::new(false),
            broken: RefCell::default(),
            broken_at: Cell::new(0),
            refused: RefCell::default(),
            described: RefCell::default(),
            denied: RefCell::default(),
            wants_reasons: Cell::new(true),
        })))
    }

    /// A case starts, and may take `allowance` steps.
    #[inline]
    pub fn begin(&self, allowance: u64) {
        self.deadline.set(self.steps.get() + allowance);
        self.overrun.set(false);
        self.previous.set(0);
        self.novelty.iter().for_each(|flag| flag.set(false));
        self.broken.borrow_mut().clear();
        self.refused.borrow_mut().clear();
        self.denied.take();
    }

    /// The values are built, and the call starts.
    #[inline]
    pub fn call(&self) {
        self.previous.set(0);
        self.is_calling.set(true);
    }

    #[inline]
    pub fn end(&self) {
        self.deadline.set(u64::MAX);
        self.is_calling.set(false);
    }

    /// Forgets what was reached before a worker began, which differs with the work of other methods.
    pub fn reset(&self) {
        self.edges.take();
        self.recent.iter().for_each(|edge| edge.set((0, 0)));
    }

    #[inline]
    pub fn novelty(&self) -> [bool; 2] {
        [self.novelty[0].get(), self.novelty[1].get()]
    }

    #[inline]
    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    #[inline]
    pub fn has_overrun(&self) -> bool {
        self.overrun.get()
    }

    /// Where the method that a call overran in is defined.
    pub fn stuck_in(&self) -> Option<String> {
        self.stuck_in.take().map(|(_, method)| method)
    }

    pub fn deny(&self, what: impl FnOnce() -> String) {
        if self.denied.borrow().is_none() {
            self.denied.replace(Some(what()));
        }
    }

    /// What a call that ended in `error` did, as the rest of a sentence.
    pub fn explain(&self, ruby: &Ruby, error: &Error) -> String {
        let denied = self.denied.borrow().clone();
        match (error.value(), denied) {
            _ if self.has_overrun() => "took too long".to_owned(),
            (_, Some(denied)) => format!("was stopped by the sandbox ({denied})"),
            (Some(exception), _) => {
                format!(
                    "raised {}: {}",
                    object::class_name(exception),
                    super::exception::message(ruby, exception)
                )
            }
            (None, _) => "threw".to_owned(),
        }
    }

    #[inline(always)]
    fn reach(&self, place: usize) {
        let edge = (self.previous.replace(place), if self.is_calling.get() { !place } else { place });
        if self.recent[(edge.0 >> 2 ^ edge.1 >> 3 ^ edge.1 >> 14) % CACHED_EDGES].replace(edge) != edge {
            self.look_up(edge);
        }
    }

    #[inline(never)]
    fn look_up(&self, edge: Edge) {
        let mut edges = self.edges.borrow_mut();
        if edges.len() < MAX_EDGES && edges.insert(edge) {
            self.novelty[usize::from(self.is_calling.get())].set(true);
        }
    }

    #[cold]
    fn near_deadline(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        if !self.has_overrun() {
            let (depth, is_first) =
                (Stack::capture(ruby).depth(), self.deadline.get() - self.steps() == LAST_STEPS);
            if is_first || self.stuck_in.borrow().as_ref().is_none_or(|(least, _)| depth < *least) {
                let line = Stack::definition_line(ruby).unwrap_or(0);
                let path = magnus::RString::from_value(event.path()).map(object::text).unwrap_or_default();
                self.stuck_in.replace(Some((depth, format!("{path}:{line}"))));
            }
        }
        if self.steps() < self.deadline.get() {
            return Ok(());
        }
        self.overrun.set(true);
        self.deadline.set(self.steps() + GRACE);
        let class = ExceptionClass::from_value(self.overrun_class.get()).expect("it descends from Exception");
        Err(Error::new(class, "the call takes too long"))
    }
}

impl Observer for Monitor {
    fn broken(
        &self,
        key: (usize, u64),
        describe: &mut dyn FnMut() -> Result<Option<Violation>, Error>,
    ) -> Result<(), Error> {
        if !self.is_calling.get() {
            return Ok(());
        }
        let known = self.described.borrow().get(&key).cloned();
        let Some(violation) =
            known.map_or_else(|| describe().map(|new| new.map(Rc::new)), |known| Ok(Some(known)))?
        else {
            return Ok(());
        };
        self.described.borrow_mut().entry(key).or_insert_with(|| violation.clone());
        let mut broken = self.broken.borrow_mut();
        if !broken.iter().any(|earlier| Rc::ptr_eq(earlier, &violation)) {
            broken.push(violation);
            self.broken_at.set(self.steps());
        }
        Ok(())
    }
}
