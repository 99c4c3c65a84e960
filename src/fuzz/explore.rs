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
pub const ALLOWANCE: u64 = 20_000;
/// Steps on top of that until a call has returned: for tables that are made on first use, and for slow methods.
pub const RESERVE: u64 = 1_000_000;
/// After so many possible hangs, cases get a tenth of the allowance.
const MAX_OVERRUNS: u64 = 4;
/// What a case that fails costs to look into, in steps.
const SCRUTINY: u64 = 30;
/// Work that is done in C takes no steps, and shows in the objects that it makes.
const OBJECTS_PER_STEP: u64 = 12;
/// A case that reached new code only in building its values is kept if it took fewer steps than this.
const CHEAP: u64 = 100;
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
    /// The steps that the cases have cost, and how many they had when the last reached new code.
    spent: u64,
    spent_at_news: u64,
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
            spent: 0,
            spent_at_news: 0,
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
        let (mut cheapest_return, mut overruns) = (None::<u64>, 0);
        let allocated = || ruby.gc_stat("total_allocated_objects").map(|count| count as u64);
        let allocated_before = allocated()?;
        super::ceiling::apply_ceilings();
        for index in first.. {
            if last.is_none() && (self.is_spent(budget, index) || stop.load(Relaxed)) {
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
            let allowance = match cheapest_return {
                None if index - first < 8 && overruns == 0 => RESERVE,
                _ if overruns < MAX_OVERRUNS => ALLOWANCE.max(cheapest_return.unwrap_or(0) * 3),
                _ => (ALLOWANCE / 10).max(cheapest_return.unwrap_or(0) * 3),
            };
            let before = monitor.steps();
            let trial = self.subject.run(draw, allowance, |_, _| last != Some(index));
            if last == Some(index) {
                (self.tell)(News::Case(draw.source.recording().choices(), self.subject.doubt(draw)));
                return Ok(());
            }
            let cost = monitor.steps() - before;
            if matches!(trial.ending, Ending::Returned) {
                cheapest_return = Some(cheapest_return.map_or(cost, |least| least.min(cost)));
            }
            // First uses and a few possible hangs must not use up a small budget.
            let is_excused = index - first < 8 || (monitor.has_overrun() && overruns < MAX_OVERRUNS);
            let charge = if is_excused { cost.min(ALLOWANCE / 4) } else { cost };
            self.spent += charge + SCRUTINY * u64::from(self.subject.is_suspect(&trial));
            if budget.steps.is_some() && index % 32 == 31 {
                self.spent = self.spent.max((allocated()? - allocated_before) / OBJECTS_PER_STEP);
            }
            overruns += u64::from(monitor.has_overrun());
            self.learn(draw, &trial, cost, overruns <= MAX_OVERRUNS)?;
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

    /// Unless the number of cases was asked for, a method gets longer while it has yet to return or reaches new code.
    #[inline]
    fn is_spent(&self, budget: Budget, index: u64) -> bool {
        let factor =
            if budget.steps.is_some() && self.subject.progress.returned.load(Relaxed) == 0 { 4 } else { 1 };
        index >= budget.cases.saturating_mul(factor)
            || budget
                .steps
                .is_some_and(|usual| self.spent > (self.spent_at_news * 2).clamp(usual * factor, usual * 4))
            || (index % 16 == 15 && budget.deadline.is_some_and(|deadline| Instant::now() > deadline))
    }

    /// Now and then, a case to mutate. The newest have had the least attention.
    #[inline]
    fn parent(&self, random: &mut Random) -> Option<&Choices> {
        let count = self.corpus.len();
        // A mutation costs several random cases, and is not worth that once it has long stopped paying.
        let is_stale = self.spent > self.spent_at_news * 16 + 100_000;
        let is_time = count > 1
            && random.one_in(if is_stale {
                64
            } else if count > 3 {
                2
            } else {
                4
            });
        is_time.then(|| &self.corpus[random.below(count).max(random.below(count))])
    }

    #[inline]
    fn learn(&mut self, draw: &Draw<'_>, trial: &Trial, cost: u64, takes_hangs: bool) -> Result<(), Error> {
        let (monitor, progress) = (self.subject.world.monitor, self.subject.progress);
        let is_built = !matches!(trial.ending, Ending::Unbuilt(_));
        if monitor.has_overrun() {
            self.subject.world.shun_collections();
        }
        if is_built {
            bump(&progress.calls);
        }
        let [in_building, in_call] = monitor.novelty();
        if in_call {
            self.spent_at_news = self.spent;
        }
        let is_kept = in_call || (in_building && is_built && cost < CHEAP);
        if is_kept && cost < ALLOWANCE / 4 && self.corpus.len() < MAX_CORPUS {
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
        match self.subject.guess(draw) {
            Some(what) if progress.returned.load(Relaxed) == 0 => (self.tell)(News::Guess(what.to_string())),
            Some(_) => {}
            None => bump(&progress.returned_unguessed),
        }
    }

    fn note_refusal(&mut self, trial: &Trial) {
        let monitor = self.subject.world.monitor;
        let reason = match &trial.ending {
            Ending::Unbuilt(why) => format!("no call could be built: {why}"),
            Ending::Raised(error) => format!("mostly it {}", monitor.explain(self.subject.ruby, error)),
            _ => "its calls took too long".to_owned(),
        };
        let is_unbuilt = matches!(trial.ending, Ending::Unbuilt(_));
        // Messages quote the arguments, so reasons are counted by what comes before the message.
        let kind = reason.splitn(3, ": ").take(1 + usize::from(is_unbuilt)).collect();
        let (count, example) = self.reasons.entry(kind).or_insert_with(|| (0, reason.clone()));
        // Why calls fail says more than why some could not be built.
        *count += if is_unbuilt { 1 } else { MAX_REASONS };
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
            _ if failure.root.is_some() != known.root.is_some() => failure.root.is_none(),
            _ => choices.is_simpler_than(best),
        };
        if is_better {
            (*known, *best) = (failure, choices);
        }
    }
}
