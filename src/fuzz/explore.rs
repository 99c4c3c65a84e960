//! The search for failures in one method: random cases, and mutations of those that reached new code.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use magnus::Error;
use serde::{Deserialize, Serialize};

use super::failure::Failure;
use super::subject::{Ending, Subject, Trial};
use super::worker::bump;
use crate::arbitrary::Draw;
use crate::quickcheck::{Choices, Random, Schedule, Seed, Source, mutate};
use crate::report::Kind;

/// How many steps a case may take before it counts as a possible hang.
pub const ALLOWANCE: u64 = 60_000;
/// Steps that the cases share on top of that, for tables that are made on first use.
pub const RESERVE: u64 = 1_000_000;
/// After so many possible hangs, cases get a tenth of the allowance.
const MAX_OVERRUNS: u64 = 8;
const MAX_CORPUS: usize = 512;
/// How many reasons for refusals are put into words.
const MAX_REASONS: u64 = 200;

/// When to stop.
#[derive(Clone, Copy)]
pub struct Budget {
    pub cases: u64,
    /// How many steps all cases may take, if the number of cases was not asked for.
    pub steps: Option<u64>,
    pub deadline: Option<Instant>,
}

#[derive(Serialize, Deserialize)]
pub enum News {
    /// The first or the simplest case so far for a failure, and how many have shown it.
    Suspect(Box<Failure>, Choices, u64),
    /// The commonest reason why cases did not return.
    Reason(String),
    /// What a call that returned had to guess at.
    Guess(String),
    /// The case that was asked for, built and not run.
    Case(Choices, Option<super::failure::Doubt>),
}

pub struct Explorer<'a> {
    subject: &'a Subject<'a>,
    tell: &'a dyn Fn(News),
    corpus: Vec<Choices>,
    suspects: BTreeMap<(String, u8), (Failure, Choices, u64)>,
    reasons: BTreeMap<String, (u64, String)>,
    refusals: u64,
}

impl<'a> Explorer<'a> {
    pub fn new(subject: &'a Subject<'a>, tell: &'a dyn Fn(News)) -> Self {
        Self {
            subject,
            tell,
            corpus: Vec::new(),
            suspects: BTreeMap::new(),
            reasons: BTreeMap::new(),
            refusals: 0,
        }
    }

    /// Runs the cases from `first` on. The same arguments give the same cases, so a case that killed its worker
    /// is found again by naming it as the `last`, which is built and not run.
    pub fn run(
        mut self,
        seed: Seed,
        first: u64,
        last: Option<u64>,
        budget: Budget,
        stop: &AtomicBool,
    ) -> Result<(), Error> {
        let Subject { ruby, world, progress, dictionary, .. } = self.subject;
        let (monitor, schedule, mut random) =
            (world.monitor, Schedule::new(seed, budget.cases), Random::new(seed.variant(first)));
        let mut fresh = Draw::new(ruby, Source::random(seed, 1).with_dictionary(dictionary.clone()));
        let (start, mut reserve, mut overruns) = (monitor.steps(), RESERVE, 0);
        for index in first.. {
            if last.is_none() && (self.is_spent(budget, index, monitor.steps() - start) || stop.load(Relaxed))
            {
                break;
            }
            progress.case.store(index, Relaxed);
            let mut mutant = self
                .parent(&mut random)
                .map(|parent| self.subject.replay(mutate(parent, dictionary, &mut random)));
            let draw = mutant.as_mut().unwrap_or_else(|| {
                // Most bugs need only small values, and small values are more often valid together.
                let (seed, size) = schedule.case(index);
                fresh.restart(seed, if index % 3 == 0 { size } else { size / 8 + 1 });
                &mut fresh
            });
            let allowance = if overruns < MAX_OVERRUNS { ALLOWANCE } else { ALLOWANCE / 10 };
            let before = monitor.steps();
            let trial = self.subject.run(draw, allowance + reserve, |_, _| last != Some(index));
            if last == Some(index) {
                (self.tell)(News::Case(draw.source.recording().choices(), self.subject.doubt(draw)));
                return Ok(());
            }
            reserve = reserve.saturating_sub((monitor.steps() - before).saturating_sub(allowance));
            overruns += u64::from(monitor.has_overrun());
            self.learn(draw, &trial, overruns <= MAX_OVERRUNS)?;
        }
        for (failure, choices, count) in self.suspects.into_values() {
            (self.tell)(News::Suspect(failure.into(), choices, count));
        }
        self.reasons
            .into_values()
            .max()
            .into_iter()
            .for_each(|(_, reason)| (self.tell)(News::Reason(reason)));
        Ok(())
    }

    /// A method that has yet to return gets longer, unless the number of cases was asked for.
    #[inline]
    fn is_spent(&self, budget: Budget, index: u64, steps: u64) -> bool {
        let factor =
            if budget.steps.is_some() && self.subject.progress.returned.load(Relaxed) == 0 { 3 } else { 1 };
        index / factor >= budget.cases
            || budget.steps.is_some_and(|most| steps / factor > most + RESERVE * u64::from(index < 64))
            || (index % 16 == 15 && budget.deadline.is_some_and(|deadline| Instant::now() > deadline))
    }

    /// Half of the time, a case to mutate. The newest have had the least attention.
    #[inline]
    fn parent(&self, random: &mut Random) -> Option<&Choices> {
        let count = self.corpus.len();
        let is_time = count > 1 && random.one_in(if count > 3 { 2 } else { 8 });
        is_time.then(|| &self.corpus[random.below(count).max(random.below(count))])
    }

    #[inline]
    fn learn(&mut self, draw: &Draw<'_>, trial: &Trial, takes_hangs: bool) -> Result<(), Error> {
        let (monitor, progress) = (self.subject.world.monitor, self.subject.progress);
        let is_built = !matches!(trial.ending, Ending::Unbuilt(_));
        if is_built {
            bump(&progress.calls);
        }
        if is_built && monitor.is_novel.get() && !monitor.has_overrun() && self.corpus.len() < MAX_CORPUS {
            self.corpus.push(draw.source.recording().choices());
        }
        if matches!(trial.ending, Ending::Returned) && !monitor.has_overrun() {
            if progress.returned_unguessed.load(Relaxed) == 0 {
                self.note_return(draw);
            }
            bump(&progress.returned);
        } else if monitor.wants_reasons.get() {
            self.note_refusal(trial);
        }
        if self.subject.is_suspect(trial) {
            let failures = self.subject.failures(trial, Some(draw))?;
            for failure in
                failures.into_iter().filter(|one| takes_hangs || one.violation.kind != Kind::Timeout)
            {
                self.suspect(failure, draw.source.recording().choices());
            }
        }
        Ok(())
    }

    fn note_return(&self, draw: &Draw<'_>) {
        let progress = self.subject.progress;
        self.subject.world.monitor.wants_reasons.set(false);
        match draw.guesses().last() {
            Some(what) if progress.returned.load(Relaxed) == 0 => (self.tell)(News::Guess(what.to_string())),
            Some(_) => {}
            None => bump(&progress.returned_unguessed),
        }
    }

    fn note_refusal(&mut self, trial: &Trial) {
        let monitor = self.subject.world.monitor;
        let reason = match &trial.ending {
            Ending::Unbuilt(why) => format!("no call could be built: {why}"),
            Ending::Raised(error) => format!("it {}", monitor.explain(self.subject.ruby, error)),
            _ => "it took too long".to_owned(),
        };
        // Messages quote the arguments, so reasons are counted by what comes before the message.
        let kind = reason.splitn(3, ": ").take(1 + usize::from(reason.starts_with("no call"))).collect();
        let (count, example) = self.reasons.entry(kind).or_insert_with(|| (0, reason.clone()));
        // Why calls fail says more than why some could not be built.
        *count += if reason.starts_with("no call") { 1 } else { MAX_REASONS };
        if reason.len() < example.len() {
            *example = reason;
        }
        self.refusals += 1;
        monitor.wants_reasons.set(self.refusals < MAX_REASONS);
    }

    fn suspect(&mut self, failure: Failure, choices: Choices) {
        let key = (failure.cause.clone(), failure.grade());
        let Some((known, best, count)) = self.suspects.get_mut(&key) else {
            (self.tell)(News::Suspect(failure.clone().into(), choices.clone(), 1));
            self.suspects.insert(key, (failure, choices, 1));
            return;
        };
        *count += 1;
        // A hang on small numbers is the least likely to be mere slowness.
        let is_better = match failure.violation.kind {
            Kind::Timeout => choices.largest_magnitude() < best.largest_magnitude(),
            _ => choices.is_simpler_than(best),
        };
        if is_better {
            (*known, *best) = (failure, choices);
        }
    }
}
