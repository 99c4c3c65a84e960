//! The counts of a run: cases passed, cases that `assume` and filters threw away, and `classify`'s labels.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Class, Error, Ruby, Value};

use crate::api::errors::{DISCARDED, error};
use crate::vm::Stack;

/// What a run came to.
#[derive(Default)]
pub struct Tally {
    /// How many cases passed.
    pub cases: u64,
    /// How many were thrown away.
    pub discarded: u64,
    /// How many passing cases had each label, the commonest first.
    pub labels: Vec<(String, u64)>,
    culprits: BTreeMap<String, u64>,
}

impl Tally {
    pub(super) fn discard(&mut self, culprit: Rc<str>) {
        self.discarded += 1;
        *self.culprits.entry(culprit.to_string()).or_default() += 1;
    }

    pub(super) fn why_given_up(&self, wanted: u64, seed: &str) -> String {
        let (culprit, count) = self
            .culprits
            .iter()
            .max_by_key(|(_, count)| **count)
            .map_or(("", 0), |(name, count)| (name, *count));
        format!(
            "Gave up after {} of {wanted} cases (seed {seed}): {culprit} rejected {count} others. \
             Build the values that you want, with a narrower generator, `map` or `bind`.",
            self.cases
        )
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} passed", self.cases, if self.cases == 1 { "case" } else { "cases" })?;
        if self.discarded > 0 {
            write!(f, ", {} discarded", self.discarded)?;
        }
        let share = |count: &u64| *count as f64 * 100.0 / self.cases as f64;
        self.labels.iter().try_for_each(|(label, count)| write!(f, "\n{:>6.1}% {label}", share(count)))
    }
}

#[derive(Default)]
struct Labels {
    has_current: Cell<bool>,
    /// Those of the running case, and whether each applies to it.
    current: RefCell<BTreeSet<(String, bool)>>,
    counts: RefCell<BTreeMap<String, u64>>,
}

thread_local! {
    /// The runs of this thread, the innermost last.
    static RUNNING: RefCell<Vec<Rc<Labels>>> = const { RefCell::new(Vec::new()) };
}

/// A run that `assume` and `classify` can see, until this is dropped.
pub(super) struct Running(Rc<Labels>);

impl Running {
    pub fn start() -> Self {
        let labels = Rc::<Labels>::default();
        RUNNING.with_borrow_mut(|runs| runs.push(labels.clone()));
        Self(labels)
    }

    #[inline]
    pub fn end_case(&self, counts: bool) {
        if self.0.has_current.take() {
            // A label that never applies is listed too: that is what its author most needs to know.
            for (label, applies) in self.0.current.take() {
                *self.0.counts.borrow_mut().entry(label).or_default() += u64::from(applies && counts);
            }
        }
    }

    pub fn labels(&self) -> Vec<(String, u64)> {
        let mut labels: Vec<_> = self.0.counts.take().into_iter().collect();
        labels.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        labels
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.with_borrow_mut(|runs| runs.retain(|run| !Rc::ptr_eq(run, &self.0)));
    }
}

/// Gives the running case a label, if that `applies`.
pub fn classify(ruby: &Ruby, label: String, applies: bool) -> Result<(), Error> {
    let labels = RUNNING.with_borrow(|runs| runs.last().cloned());
    let labels = labels
        .ok_or_else(|| error(ruby, "`classify` works only in the block of a `forall`, on its thread"))?;
    labels.current.borrow_mut().insert((label, applies));
    labels.has_current.set(true);
    Ok(())
}

/// Leaves the running case, which then counts neither way, unless `condition` holds.
pub fn assume(ruby: &Ruby, condition: bool) -> Result<(), Error> {
    if condition {
        return Ok(());
    }
    let place = Stack::find(ruby, 0, |path| !path.ends_with("steelyard/forall_helper.rb"));
    let name =
        format!("`assume`{}", place.map(|(path, line)| format!(" at {path}:{line}")).unwrap_or_default());
    let discarded = ruby.get_inner(&DISCARDED).new_instance((name,))?;
    if RUNNING.with_borrow(|runs| !runs.is_empty()) {
        // Nobody will read its backtrace, and taking one costs more than most cases do.
        discarded.funcall::<_, _, Value>("set_backtrace", (ruby.ary_new(),))?;
    }
    Err(discarded.into())
}
