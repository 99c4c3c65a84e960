//! Shrinking: edits a failing case's choices, and keeps each edit that is simpler and fails the same way.
//!
//! The passes know only the shape of the choices. They are run from the cheapest to the dearest, until
//! none of them helps.

mod floats;
mod lists;
mod numbers;
mod trades;
mod trees;
mod twins;
mod wander;

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::Xxh3Default;

use super::choices::{Choice, Number, Role, compare, spliced};
use super::{Choices, Group, Recording};

/// What came of running a candidate.
#[derive(Debug)]
pub enum Outcome {
    /// It failed in the same way as the original. These are the choices that the run recorded.
    Fails(Choices),
    /// It passed, was discarded, failed in another way, or was not worth running.
    Passes,
    /// A generator refused the choices, so the property never ran. The shrinker tries their neighbours.
    Invalid,
    /// Time is up, or the user interrupted: shrinking ends with the best case so far.
    Stop,
}

/// A candidate to run.
pub struct Attempt<'a> {
    /// Replay these.
    pub choices: &'a Choices,
    best: &'a Choices,
    built: &'a RefCell<FxHashSet<u64>>,
}

impl Attempt<'_> {
    /// Whether a failure with these recorded choices becomes the best case.
    pub fn improves(&self, recorded: &Choices) -> bool {
        recorded.is_simpler_than(self.best)
    }

    /// Whether the values built from this candidate could be an improvement, and are new. Asking is
    /// optional: it spares runs of the property where building and running are separate steps.
    pub fn is_worth_running(&self, built: &Recording) -> bool {
        built.has_functions()
            || (compare(&built.nodes, &self.best.nodes).is_lt()
                && self.built.borrow_mut().insert(digest(&built.nodes)))
    }
}

/// The end of shrinking.
#[derive(Debug)]
pub struct Shrunk {
    /// The simplest failing case found.
    pub choices: Choices,
    /// False if it ended by [`Outcome::Stop`].
    pub is_finished: bool,
}

/// Shrinks the recorded choices of a failing case. `run` replays a candidate, anywhere it likes, and
/// says what happened. The same outcomes always lead to the same candidates.
pub fn shrink(failing: Choices, mut run: impl FnMut(&Attempt<'_>) -> Outcome) -> Shrunk {
    let mut shrinker = Shrinker {
        best: failing,
        run: &mut run,
        tried: FxHashSet::default(),
        invalid: FxHashSet::default(),
        built: RefCell::default(),
        at_an_edge: FxHashSet::default(),
        improvements: 0,
        idle_work: 0,
        is_tentative: true,
    };
    let is_finished = shrinker.shrink().is_ok();
    Shrunk { choices: shrinker.best, is_finished }
}

/// How many choices the shrinker may copy and compare between two runs.
const MAX_IDLE_WORK: usize = 10_000_000;

struct Stopped;

type Step<T = ()> = Result<T, Stopped>;

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Better,
    NoBetter,
    Invalid,
}

struct Shrinker<'a> {
    best: Choices,
    run: &'a mut dyn FnMut(&Attempt<'_>) -> Outcome,
    tried: FxHashSet<u64>,
    invalid: FxHashSet<u64>,
    built: RefCell<FxHashSet<u64>>,
    /// Values that a search came to through failures with no common stride.
    at_an_edge: FxHashSet<i128>,
    improvements: usize,
    idle_work: usize,
    is_tentative: bool,
}

impl Shrinker<'_> {
    fn shrink(&mut self) -> Step {
        self.tabulate_functions()?;
        loop {
            let start = self.improvements;
            self.each(Self::prune)?;
            self.each(Self::join_lists)?;
            self.lower_clusters()?;
            self.each(Self::lower_number)?;
            self.each(Self::sort_children)?;
            self.each(Self::lower_branch)?;
            self.each(Self::delete_and_renumber)?;
            self.each(Self::delete_from_twins)?;
            self.each(Self::shorten_together)?;
            self.each(Self::pack)?;
            self.each(Self::shift_between_numbers)?;
            let last_resorts: [fn(&mut Self) -> Step; 7] = [
                |this| this.each(Self::carry),
                |this| this.each(Self::translate),
                |this| this.each(Self::borrow),
                |this| this.each(Self::swap_with_later),
                |this| this.each(Self::delete_pairs),
                |this| this.each(Self::leap),
                Self::wander,
            ];
            for pass in last_resorts {
                if self.improvements == start {
                    pass(self)?;
                }
            }
            if self.improvements == start {
                return Ok(());
            }
        }
    }

    /// Takes the seeds away from functions, if the failure survives on their tables alone.
    fn tabulate_functions(&mut self) -> Step {
        if self.best.nodes.contains(&Choice::Open(Group::Function)) {
            let candidate = Choices { tentative: true, ..self.best.clone() };
            match (self.run)(&Attempt { choices: &candidate, best: &self.best, built: &self.built }) {
                Outcome::Fails(recorded) => self.best = recorded,
                Outcome::Stop => return Err(Stopped),
                Outcome::Passes | Outcome::Invalid => self.is_tentative = false,
            }
        }
        Ok(())
    }

    /// Runs `pass` at every position, parents before their children.
    fn each(&mut self, pass: fn(&mut Self, usize) -> Step) -> Step {
        let mut at = 0;
        while at < self.best.nodes.len() {
            pass(self, at)?;
            at += 1;
        }
        Ok(())
    }

    fn judge(&mut self, nodes: Vec<Choice>) -> Step<Verdict> {
        let key = digest(&nodes);
        if nodes == self.best.nodes || !self.tried.insert(key) {
            self.note_idle_work()?;
            return Ok(if self.invalid.contains(&key) { Verdict::Invalid } else { Verdict::NoBetter });
        }
        let candidate =
            Choices { nodes, seed: super::Seed(key), size: self.best.size, tentative: self.is_tentative };
        match (self.run)(&Attempt { choices: &candidate, best: &self.best, built: &self.built }) {
            Outcome::Fails(recorded) if recorded.is_simpler_than(&self.best) => {
                self.best = recorded;
                self.improvements += 1;
                Ok(Verdict::Better)
            }
            Outcome::Fails(_) | Outcome::Passes => Ok(Verdict::NoBetter),
            Outcome::Invalid => {
                self.invalid.insert(key);
                Ok(Verdict::Invalid)
            }
            Outcome::Stop => Err(Stopped),
        }
    }

    fn accepts(&mut self, nodes: Vec<Choice>) -> Step<bool> {
        Ok(self.judge(nodes)? == Verdict::Better)
    }

    /// As [`Shrinker::accepts`], for an edit that only rearranges, so that its worth is plain beforehand.
    fn accepts_if_simpler(&mut self, nodes: Vec<Choice>) -> Step<bool> {
        if compare(&nodes, &self.best.nodes).is_lt() {
            self.accepts(nodes)
        } else {
            self.note_idle_work().map(|()| false)
        }
    }

    /// Counts a candidate that needed no run. After many, the best case is run again, so that even a huge
    /// one leaves its runner a chance to stop.
    fn note_idle_work(&mut self) -> Step {
        self.idle_work += self.best.nodes.len();
        if self.idle_work < MAX_IDLE_WORK {
            return Ok(());
        }
        self.idle_work = 0;
        match (self.run)(&Attempt { choices: &self.best, best: &self.best, built: &self.built }) {
            Outcome::Stop => Err(Stopped),
            _ => Ok(()),
        }
    }

    fn replaces(&mut self, range: Range<usize>, replacement: &[Choice]) -> Step<bool> {
        self.accepts(spliced(&self.best.nodes, &[(range, replacement)]))
    }

    fn group(&self, at: usize) -> Option<Group> {
        match self.best.nodes.get(at)? {
            Choice::Open(group) => Some(*group),
            _ => None,
        }
    }

    /// The number at `at`, if it is part of a value and not of the structure.
    fn value(&self, at: usize) -> Option<Number> {
        self.best
            .nodes
            .get(at)?
            .number()
            .filter(|number| !matches!(number.role, Role::Fixed | Role::Branch))
            .copied()
    }

    fn values(&self, range: Range<usize>) -> impl Iterator<Item = (usize, Number)> {
        range.filter_map(|at| Some((at, self.value(at)?)))
    }
}

/// `nodes` with new values for some of its numbers.
fn with_values(nodes: &[Choice], values: impl IntoIterator<Item = (usize, i128)>) -> Vec<Choice> {
    let mut nodes = nodes.to_vec();
    for (at, value) in values {
        if let Some(Choice::Number(number)) = nodes.get_mut(at) {
            number.value = value;
        }
    }
    nodes
}

/// Limits are left out: they follow from the values before them.
fn digest(nodes: &[Choice]) -> u64 {
    let mut hasher = Xxh3Default::new();
    for choice in nodes {
        match choice {
            Choice::Number(number) => (number.value << 1 | 1).hash(&mut hasher),
            other => std::mem::discriminant(other).hash(&mut hasher),
        }
    }
    hasher.finish()
}
