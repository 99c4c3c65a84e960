//! One method's turn: explores it, starting again after each death, and has the best suspects confirmed.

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
const MAX_FINDINGS: usize = 12;
const MAX_NOTES: usize = 2;

/// What came of a method's turn.
#[derive(Default, Serialize, Deserialize)]
pub struct Verdict {
    pub calls: u64,
    pub has_returned: bool,
    /// Why no call returned.
    pub reason: Option<String>,
    /// What every call that returned had to guess at.
    pub guess: Option<String>,
    pub failures: Vec<Failure>,
}

pub struct Suspect {
    pub failure: Failure,
    /// The first case that showed it, and the simplest.
    pub cases: Vec<Choices>,
    /// It costs the worker that runs it.
    pub is_fatal: bool,
    count: u64,
}

pub struct Inquiry<'a> {
    pub foreman: &'a Foreman<'a>,
    /// The method's place in the index.
    pub target: usize,
    pub seed: Seed,
    /// Set by Ctrl-C.
    pub stop: &'a AtomicBool,
}

impl Inquiry<'_> {
    pub fn method(&self) -> TypedMethod {
        match &self.foreman.world.index.methods[self.target] {
            (method, Presence::Public(callable)) => {
                TypedMethod { method: callable.label.clone(), ..method.listed(false) }
            }
            (method, _) => method.listed(false),
        }
    }

    pub fn run(&self, budget: Budget) -> Result<Verdict, Obstacle> {
        let (mut verdict, suspects) = self.explore(budget)?;
        let mut suspects: Vec<_> = suspects.into_values().collect();
        suspects.sort_by_key(|suspect| {
            (suspect.failure.violation.kind != Kind::Blocked, suspect.failure.grade())
        });
        let (mut findings, mut notes) = (0, 0);
        for suspect in suspects.iter().filter(|suspect| !self.is_ignored(&suspect.failure)) {
            // Shrinking often takes away a large number, and with it the doubt.
            let (tried, most) = if suspect.failure.grade() < 3 {
                (&mut findings, MAX_FINDINGS)
            } else {
                (&mut notes, MAX_NOTES)
            };
            let is_known = |known: &Failure| known.repeats(&suspect.failure);
            if *tried < most && !verdict.failures.iter().any(is_known) {
                *tried += 1;
                let mut confirmed = self.confirm(suspect)?.filter(|failure| !self.is_ignored(failure));
                confirmed.iter_mut().for_each(|failure| failure.violation.count = suspect.count);
                verdict.failures.extend(confirmed);
            }
        }
        Ok(verdict)
    }

    fn is_ignored(&self, failure: &Failure) -> bool {
        let (index, found) = (&self.foreman.world.index, &failure.violation);
        index.catalog.config.ignores(found.kind.name(), Some(&found.method), Some(&found.file))
            || (found.tag.is_none() && index.methods[self.target].0.entry().ignores(found.kind.name()))
    }

    fn explore(&self, budget: Budget) -> Result<(Verdict, BTreeMap<(String, u8), Suspect>), Obstacle> {
        let progress = &self.foreman.progress;
        let counters = [&progress.calls, &progress.returned, &progress.returned_unguessed];
        let (mut verdict, mut suspects) = (Verdict::default(), BTreeMap::new());
        let mut add = |failure: Failure, choices, count, is_fatal| {
            let new = Suspect { failure, cases: Vec::new(), is_fatal, count };
            let known = suspects.entry((new.failure.cause.clone(), new.failure.grade())).or_insert(new);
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
        Ok((verdict, suspects))
    }
}
