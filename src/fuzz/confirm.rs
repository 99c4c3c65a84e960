//! From a suspect to a finding: shrinks it, writes it as source, and runs that source in a fresh fork.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use magnus::Error;

use super::explore::{ALLOWANCE, RESERVE};
use super::failure::{Doubt, Failure, Reproduce};
use super::inquiry::{Inquiry, PATIENCE, Suspect};
use super::judge::death;
use super::subject::{Ending, Subject};
use super::worker::{Obstacle, bump};
use crate::arbitrary::Draw;
use crate::quickcheck::{Choices, Outcome, Source, shrink};
use crate::report::Kind;

/// A call hangs if it takes more than these.
const HANG_STEPS: u64 = 10_000_000;
const HANG_TIME: Duration = Duration::from_secs(2);
/// How much shrinking one failure may cost. Steps and runs, unlike time, give the same result on a busy machine.
const SHRINK_STEPS: u64 = 800_000;
const SHRINK_RUNS: u64 = 5000;
/// For a failure that costs a worker each time: how many workers, and how many of them may hang.
const SHRINK_FORKS: u32 = 200;
const SHRINK_HANGS: u32 = 5;

type Described = Option<(Failure, Reproduce)>;

impl Inquiry<'_> {
    /// The finding, if the suspect recurs.
    pub fn confirm(&self, suspect: &Suspect) -> Result<Option<Failure>, Obstacle> {
        for (attempt, case) in suspect.cases.iter().rev().enumerate() {
            let shrunk = if suspect.is_fatal {
                self.shrink_fatal(suspect, case)?
            } else {
                self.shrink(suspect, case)?
            };
            // The calls of shrinking may have changed what the project keeps, so that only the case as found recurs.
            let is_slow = suspect.failure.violation.kind == Kind::Timeout;
            let whole = (shrunk.as_ref() != Some(case) && (suspect.is_fatal || !is_slow)).then_some(case);
            for case in shrunk.iter().chain(whole) {
                if let Some((failure, line)) = self.describe(suspect, case)?
                    && let Some(confirmed) = self.verify(failure, line)?
                {
                    return Ok(Some(confirmed).filter(|failure| !self.is_ignored(failure)));
                }
            }
            if is_slow && attempt == 0 && shrunk.is_some() {
                break;
            }
        }
        Ok(None)
    }

    fn shrink(&self, suspect: &Suspect, case: &Choices) -> Result<Option<Choices>, Obstacle> {
        let shift = self.foreman.run(self.target, (PATIENCE, self.seed.0), |subject, tell| {
            let (monitor, mut runs) = (subject.world.monitor, 0);
            monitor.wants_reasons.set(false);
            let is_hang = suspect.failure.violation.kind == Kind::Timeout;
            let (mut draw, start) = (subject.replay(case.clone()), monitor.steps());
            let Some(mut best) = recurrence(subject, &mut draw, &suspect.failure)? else { return Ok(()) };
            let cost = monitor.steps() - start;
            let allowance = if is_hang { ALLOWANCE } else { ALLOWANCE.max(cost * 2) };
            tell(case.clone());
            let share = if suspect.failure.grade() < 3 && !self.stop.load(Relaxed) { 1 } else { 16 };
            let last_step = monitor.steps() + SHRINK_STEPS.max(cost.min(ALLOWANCE) * 60) / share;
            shrink(draw.source.recording().choices(), |attempt| {
                runs += 1;
                bump(&subject.progress.case);
                if runs > SHRINK_RUNS / share || monitor.steps() > last_step {
                    return Outcome::Stop;
                }
                let mut draw = subject.replay(attempt.choices.clone());
                let trial = subject
                    .run(&mut draw, allowance, |draw, _| attempt.is_worth_running(draw.source.recording()));
                let failures = subject.failures(&trial, Some(&draw)).unwrap_or_default();
                match failures.into_iter().find(|failure| failure.repeats(&best)) {
                    Some(failure) => {
                        let choices = draw.source.recording().choices();
                        if attempt.improves(&choices) {
                            best = failure;
                            // A later candidate may yet kill this worker.
                            tell(choices.clone());
                        }
                        Outcome::Fails(choices)
                    }
                    None if matches!(trial.ending, Ending::Unbuilt(_)) => Outcome::Invalid,
                    None => Outcome::Passes,
                }
            });
            Ok(())
        })?;
        Ok(shift.messages.into_iter().last())
    }

    fn shrink_fatal(&self, suspect: &Suspect, case: &Choices) -> Result<Option<Choices>, Obstacle> {
        let (mut forks, mut hangs) = (0, 0);
        let shrunk = shrink(case.clone(), |attempt| {
            forks += 1;
            if forks > SHRINK_FORKS || hangs >= SHRINK_HANGS || self.stop.load(Relaxed) {
                return Outcome::Stop;
            }
            let shift = self.foreman.run(self.target, (PATIENCE / 3, self.seed.0), |subject, tell| {
                subject.run(&mut subject.replay(attempt.choices.clone()), ALLOWANCE + RESERVE, |draw, _| {
                    let failure = Failure { doubt: subject.doubt(draw), ..suspect.failure.clone() };
                    let is_wanted = failure.repeats(&suspect.failure)
                        && attempt.is_worth_running(draw.source.recording());
                    tell(draw.source.recording().choices());
                    is_wanted
                });
                Ok(())
            });
            let Ok(mut shift) = shift else { return Outcome::Stop };
            let ending = shift.death.map(|status| death(&self.method(), status));
            hangs += u32::from(ending.as_ref().is_some_and(|ending| ending.violation.kind == Kind::Timeout));
            match (shift.messages.pop(), ending) {
                (Some(choices), Some(ending)) if ending.cause == suspect.failure.cause => {
                    Outcome::Fails(choices)
                }
                (Some(_), _) => Outcome::Passes,
                (None, _) => Outcome::Invalid,
            }
        });
        Ok(Some(shrunk.choices))
    }

    /// The failure as `case` has it, and the source of its call.
    fn describe(&self, suspect: &Suspect, case: &Choices) -> Result<Described, Obstacle> {
        let shift = self.foreman.run(self.target, (PATIENCE * 2, self.seed.0), |subject, tell| {
            let mut draw = Draw::describing(subject.ruby, Source::replay(case.clone()));
            let mut failure = Some(suspect.failure.clone());
            // A generated function can be written down only when it knows its calls.
            if !suspect.is_fatal {
                failure = recurrence(subject, &mut draw, &suspect.failure)?;
                draw = draw.again();
            }
            subject.run(&mut draw, ALLOWANCE + RESERVE, |draw, call| {
                failure
                    .iter_mut()
                    .filter(|_| suspect.is_fatal)
                    .for_each(|failure| failure.doubt = subject.doubt(draw));
                tell(failure.take().zip(subject.reproduce(draw, call).ok()));
                false
            });
            Ok(())
        })?;
        Ok(shift.messages.into_iter().next().flatten())
    }

    /// Runs `source` with other random numbers. What was only slow ends now, or shows what it really does.
    fn verify(&self, expected: Failure, line: Reproduce) -> Result<Option<Failure>, Obstacle> {
        let is_hang = expected.violation.kind == Kind::Timeout;
        // A note is not worth the wait.
        let share = if expected.doubt.is_some() { 8 } else { 1 };
        let steps = if is_hang { HANG_STEPS / u64::from(share) } else { ALLOWANCE + RESERVE };
        let shift = self.foreman.run(self.target, (HANG_TIME / share.min(2), !self.seed.0), |subject, tell| {
            let trial = subject.evaluate(&line.source, steps);
            subject.failures(&trial, None).map(|failures| failures.into_iter().for_each(tell))?;
            // A loop that fills the memory would not have ended either.
            if is_hang && matches!(&trial.ending, Ending::Raised(error) if error.is_kind_of(subject.ruby.exception_no_mem_error())) {
                tell(expected.clone());
            }
            Ok(())
        })?;
        let seen = shift.messages.into_iter().chain(shift.death.map(|status| death(&self.method(), status)));
        let seen: Vec<_> = seen.collect();
        let is_same = |failure: &&Failure| failure.cause == expected.cause;
        let is_sequel = |failure: &&Failure| {
            is_hang
                && (failure.violation.kind == Kind::Timeout || failure.violation.actual == "SystemStackError")
        };
        let Some(found) = seen.iter().find(is_same).or_else(|| seen.iter().find(is_sequel)) else {
            return Ok(None);
        };
        let doubt = expected.doubt.clone().max(found.doubt.clone().filter(|doubt| *doubt == Doubt::Denied));
        let failure = if found.cause == expected.cause { expected } else { found.clone() };
        Ok(Some(Failure { doubt, ..failure }.confirmed(line, shift.has_written)))
    }
}

/// Runs the case in `draw`, and gives its failure if that is `expected` again.
fn recurrence(
    subject: &Subject<'_>,
    draw: &mut Draw<'_>,
    expected: &Failure,
) -> Result<Option<Failure>, Error> {
    let allowance = if expected.violation.kind == Kind::Timeout { ALLOWANCE } else { ALLOWANCE + RESERVE };
    let trial = subject.run(draw, allowance, |_, _| true);
    Ok(subject.failures(&trial, Some(draw))?.into_iter().find(|failure| failure.is_like(expected)))
}
