//! The count and the description of each violation.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::Evidence;
use super::negative::Test;
use crate::report::{Kind, Violation};

/// How many occurrences of a violation get a closer look in each test, and outside any. The rest are only counted.
const SAMPLES_IN_TEST: u32 = 16;
const SAMPLES_OUTSIDE: u32 = 4096;
/// How many different callers of a violation are described.
const MAX_CALLERS: usize = 16;

/// One violation.
#[derive(Default)]
pub(super) struct Tally {
    /// An argument, which a test may have got wrong on purpose.
    pub is_argument: bool,
    count: Cell<u64>,
    /// The test that it last happened in, and how often it has there.
    recent: Cell<(u64, u32)>,
    /// The test that it was last listed for.
    listed: Cell<u64>,
    callers: RefCell<FxHashSet<u64>>,
    violation: RefCell<Option<Violation>>,
    pub evidence: Evidence,
}

impl Tally {
    /// Whether one more occurrence in `test` is among the few that get a closer look.
    #[inline]
    pub fn take_sample(&self, test: Option<&Test>) -> bool {
        let (serial, limit) = test.map_or((0, SAMPLES_OUTSIDE), |test| (test.serial, SAMPLES_IN_TEST));
        let seen = Some(self.recent.get()).filter(|(last, _)| *last == serial).map_or(0, |(_, seen)| seen);
        self.recent.set((serial, seen.saturating_add(1)));
        seen < limit
    }

    /// Whether a description of a call from `caller` would add anything.
    pub fn wants(&self, caller: u64) -> bool {
        let callers = self.callers.borrow();
        callers.len() < MAX_CALLERS && !callers.contains(&caller)
    }

    /// Counts occurrences that had no closer look.
    #[inline]
    pub fn add(&self, count: u64) {
        self.count.set(self.count.get() + count);
    }

    /// Counts a sampled occurrence, and gives the violation if this is its first description.
    pub fn add_sample(
        &self,
        caller: u64,
        description: Option<Violation>,
        test: Option<&Test>,
    ) -> Option<Violation> {
        self.add(1);
        let mut known = self.violation.borrow_mut();
        let is_new = known.is_none();
        if let Some(description) = description {
            self.callers.borrow_mut().insert(caller);
            match &mut *known {
                Some(known) => known.absorb(description),
                None => *known = Some(description),
            }
        }
        let known = known.as_mut()?;
        if let Some(test) = test.filter(|test| self.listed.replace(test.serial) != test.serial) {
            known.add_test(&test.id);
        }
        is_new.then(|| Violation { count: 1, ..known.clone() })
    }
}

type Identity = (String, Kind, Option<String>, String);

/// All violations of a session.
#[derive(Default)]
pub(super) struct Tallies(RefCell<FxHashMap<Identity, Rc<Tally>>>);

impl Tallies {
    pub fn of(&self, method: &str, kind: Kind, name: Option<&str>, actual: String) -> Rc<Tally> {
        let is_argument =
            matches!((kind, name), (Kind::Param | Kind::Option | Kind::Overload, _) | (Kind::Stub, Some(_)));
        self.0
            .borrow_mut()
            .entry((method.to_owned(), kind, name.map(str::to_owned), actual))
            .or_insert_with(|| Rc::new(Tally { is_argument, ..Tally::default() }))
            .clone()
    }

    /// Starts every count afresh.
    pub fn forget(&self) {
        for tally in self.0.borrow().values() {
            tally.count.take();
            tally.recent.take();
            tally.listed.take();
            tally.callers.take();
            tally.violation.take();
        }
    }

    pub fn violations(&self) -> Vec<Violation> {
        let counted = |tally: &Rc<Tally>| {
            let violation = tally.violation.borrow().clone()?;
            Some(Violation { count: tally.count.get(), observed: tally.evidence.observed(), ..violation })
        };
        self.0.borrow().values().filter_map(counted).collect()
    }
}
