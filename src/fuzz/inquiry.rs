//! One method's turn: explores it, and starts again after each death.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::explore::{Budget, Explorer, News};
use super::failure::Failure;
use super::index::Presence;
use super::judge::death;
use super::worker::{Foreman, Obstacle};
use crate::quickcheck::{Choices, Seed};
use crate::report::{Kind, TypedMethod};

/// How long a call may run or sleep without taking its steps, as it does inside C, before it is a possible hang.
pub const PATIENCE: Duration = Duration::from_millis(750);
/// How many workers a method may cost. One that hung counts for several.
const MAX_DEATHS: u32 = 12;
const HANG: u32 = 4;
/// How many causes in one method are followed up, as findings and as notes.
const MAX_FINDINGS: usize = 24;
const MAX_NOTES: usize = 3;

/// What came of a method's turn.
#[derive(Default, Serialize, Deserialize)]
pub struct Verdict {
    pub calls: u64,
    pub has_returned: bool,
    /// Why no call returned.
    pub reason: Option<String>,
    /// What every call that returned had to guess at.
    pub guess: Option<String>,
    pub suspects: Vec<Suspect>,
}

/// A failure that has yet to recur.
#[derive(Serialize, Deserialize)]
pub struct Suspect {
    pub failure: Failure,
    /// The first case that showed it, and the simplest.
    pub cases: Vec<Choices>,
    /// It costs the worker that runs it.
    pub is_fatal: bool,
    pub count: u64,
}

impl Suspect {
    /// The smaller, the better a start for shrinking. A hang on small numbers is the least likely to be mere slowness.
    pub fn size(&self) -> u64 {
        let size = |case: &Choices| match self.failure.violation.kind {
            Kind::Timeout => case.largest_magnitude() as u64,
            _ => case.weight() as u64,
        };
        self.cases.last().map_or(0, size)
    }
}

pub struct Inquiry<'a> {
    pub foreman: &'a Foreman<'a>,
    /// The method's place in the index.
    pub target: usize,
    pub seed: Seed,
    /// Set by Ctrl-C.
    pub stop: &'a AtomicBool,
}

impl<'a> Inquiry<'a> {
    /// A method's cases follow from the seed and its name, and not from what else is fuzzed.
    pub fn new(foreman: &'a Foreman<'a>, target: usize, seed: u64, stop: &'a AtomicBool) -> Self {
        let name = &foreman.world.index.methods[target].0.entry().label;
        Self { foreman, target, seed: Seed(seed).variant_of(name.as_bytes()), stop }
    }

    pub fn method(&self) -> TypedMethod {
        match &self.foreman.world.index.methods[self.target] {
            (method, Presence::Public(callable)) => {
                TypedMethod { method: callable.label.clone(), ..method.listed(false) }
            }
            (method, _) => method.listed(false),
        }
    }

    /// Those that are worth following up.
    fn shortlist(&self, suspects: impl Iterator<Item = Suspect>) -> Vec<Suspect> {
        let mut all: Vec<_> = suspects.filter(|suspect| !self.is_ignored(&suspect.failure)).collect();
        all.sort_by_key(|suspect| (suspect.failure.violation.kind != Kind::Blocked, suspect.failure.grade()));
        // Shrinking often takes away a large number, and with it the doubt.
        let (likely, notes): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|suspect| suspect.failure.grade() < 3);
        let is_strict = self.foreman.world.index.catalog.config.settings.strict == Some(true);
        let notes = notes.into_iter().take(if is_strict { MAX_FINDINGS } else { MAX_NOTES });
        likely.into_iter().take(MAX_FINDINGS).chain(notes).collect()
    }

    pub fn is_ignored(&self, failure: &Failure) -> bool {
        let (index, found) = (&self.foreman.world.index, &failure.violation);
        index.catalog.config.ignores(found.kind.name(), Some(&found.method), Some(&found.file))
            || (found.tag.is_none() && index.methods[self.target].0.entry().ignores(found.kind.name()))
    }

    pub fn explore(&self, budget: Budget) -> Result<Verdict, Obstacle> {
        let progress = &self.foreman.progress;
        let counters = [&progress.calls, &progress.returned, &progress.returned_unguessed];
        let (mut verdict, mut suspects) = (Verdict::default(), BTreeMap::new());
        let mut add = |failure: Failure, choices, count, is_fatal| {
            let new = Suspect { failure, cases: Vec::new(), is_fatal, count };
            let root = new.failure.root.clone();
            let known = suspects.entry((new.failure.cause.clone(), new.failure.grade())).or_insert(new);
            known.failure.root.take_if(|_| root.is_none());
            known.count = known.count.max(count);
            if known.is_fatal == is_fatal && !known.cases.contains(&choices) {
                known.cases.truncate(1);
                known.cases.push(choices);
            }
        };
        let shift = |first, last| {
            counters.iter().for_each(|counter| counter.store(0, Relaxed));
            progress.case.store(first, Relaxed);
            self.foreman.run(self.target, (PATIENCE, self.seed.0), |subject, tell| {
                Explorer::new(subject, tell).run(self.seed, first, last, budget, self.stop)
            })
        };
        let (mut first, mut deaths, mut is_unguessed) = (0, 0, false);
        while deaths < MAX_DEATHS {
            let ended = shift(first, None)?;
            let [calls, returned, unguessed] = counters.map(|counter| counter.load(Relaxed));
            (verdict.calls, verdict.has_returned) =
                (verdict.calls + calls, verdict.has_returned || returned > 0);
            is_unguessed |= unguessed > 0;
            for news in ended.messages {
                match news {
                    News::Suspect(failure, choices, count) => add(*failure, choices, count, false),
                    News::Reason(reason) => verdict.reason = Some(reason),
                    News::Guess(what) => verdict.guess = Some(what),
                    News::Case(..) => {}
                }
            }
            let Some(status) = ended.death else { break };
            let (failure, case) = (death(&self.method(), status), progress.case.load(Relaxed));
            let (is_calling, is_hang) =
                (progress.is_calling.load(Relaxed), failure.violation.kind == Kind::Timeout);
            let what = if is_calling { "it" } else { "building its receiver or an argument" };
            verdict.reason =
                Some(format!("{what} {}", if is_hang { "took too long" } else { "ended the process" }));
            if is_calling && let Some(News::Case(choices, doubt)) = shift(first, Some(case))?.messages.pop() {
                verdict.calls += 1;
                add(Failure { doubt, ..failure }, choices, 1, true);
            }
            (first, deaths) = (case + 1, deaths + if is_hang { HANG } else { 1 });
        }
        verdict.guess.take_if(|_| is_unguessed);
        Ok(Verdict { suspects: self.shortlist(suspects.into_values()), ..verdict })
    }
}
