//! Runs a property: a block that must hold for all the values of some generators.

mod cause;
mod falsify;
mod memory;
mod tally;

use std::rc::Rc;

use arrayvec::ArrayVec;
use magnus::block::Proc;
use magnus::value::ReprValue;
use magnus::{Error, Integer, Ruby, Value};

use super::collections::draw_each;
use super::shape::elements;
use super::{Draw, Drawn, Gen, Stop, digest};
use crate::api::errors::{DISCARDED, gave_up};
use crate::quickcheck::{Group, Schedule, Seed, Source};
use crate::vm::object;
use cause::{Cause, is_verdict};
use memory::Memory;
pub use tally::{Tally, assume, classify};

/// How many cases a run tries unless it is told.
pub const DEFAULT_CASES: u64 = 100;
/// A run gives up when its waste passes this, plus [`WASTE_PER_CASE`] for each case that has passed.
const WASTE_ALLOWED: u64 = 1000;
const WASTE_PER_CASE: u64 = 20;
/// An `assume` wastes one. A generator that gives up has already tried many values.
const WASTE_OF_REJECTION: u64 = 5;
/// The size of a sample: that of a case well into a run.
const SAMPLE_SIZE: usize = 40;

/// A property, to be run inside the method that was given its block.
pub struct Property<'a> {
    /// The VM.
    pub ruby: &'a Ruby,
    /// One for each argument of the block.
    pub generators: Vec<Gen>,
    /// The block of the running method.
    pub block: Proc,
    /// The seed of the run.
    pub seed: Integer,
    /// Whether the user gave the seed, to replay a run exactly. No past failure is then tried first.
    pub is_replay: bool,
    /// How many cases must pass.
    pub cases: u64,
    /// The name of the test that it runs in. There, nil is an ordinary answer and only false fails.
    pub test: Option<String>,
}

/// What came of one case.
enum Trial {
    Held,
    Failed(Cause),
    /// By `assume`, at this place.
    Discarded(Rc<str>),
    /// By a generator, so that the block never ran.
    Rejected(Rc<str>),
}

impl Property<'_> {
    /// Runs the cases. A failure is shrunk, and raised as `Steelyard::Falsified`.
    pub fn check(&self) -> Result<Tally, Error> {
        let running = tally::Running::start();
        let memory = Memory::of(self);
        if !self.is_replay
            && let Some(past) = memory.recall()?
        {
            let mut draw = Draw::new(self.ruby, Source::replay(past.choices.clone()));
            if let Trial::Failed(cause) = self.attempt(&mut draw)? {
                return Err(self.falsify(&memory, &draw, cause, falsify::Origin::Stored(past))?);
            }
            running.end_case(false);
        }
        let schedule = Schedule::new(seed_of(self.ruby, self.seed)?, self.cases);
        let mut draw = Draw::new(self.ruby, Source::random(Seed(0), 0));
        let (mut tally, mut waste) = (Tally::default(), 0);
        while tally.cases < self.cases {
            let (seed, size) = schedule.case(tally.cases + tally.discarded);
            draw.restart(seed, size);
            let trial = self.attempt(&mut draw)?;
            running.end_case(matches!(trial, Trial::Held));
            let (culprit, cost) = match trial {
                Trial::Held => {
                    tally.cases += 1;
                    continue;
                }
                Trial::Failed(cause) => {
                    return Err(self.falsify(
                        &memory,
                        &draw,
                        cause,
                        falsify::Origin::Case(tally.cases + 1),
                    )?);
                }
                Trial::Discarded(culprit) => (culprit, 1),
                Trial::Rejected(culprit) => (culprit, WASTE_OF_REJECTION),
            };
            self.ruby.thread_check_ints()?;
            tally.discard(culprit);
            waste += cost;
            if waste > WASTE_ALLOWED + WASTE_PER_CASE * tally.cases {
                return Err(gave_up(self.ruby, tally.why_given_up(self.cases, &self.seed.to_string())));
            }
        }
        tally.labels = running.labels();
        Ok(tally)
    }

    #[inline]
    fn attempt(&self, draw: &mut Draw<'_>) -> Result<Trial, Error> {
        self.attempt_if(draw, |_| true)
    }

    /// Builds the arguments, and runs the block on them if it `is_wanted`. An error is one that is no
    /// verdict on the property: an interrupt, say, or a fault in a generator.
    #[inline]
    fn attempt_if(
        &self,
        draw: &mut Draw<'_>,
        is_wanted: impl FnOnce(&Draw<'_>) -> bool,
    ) -> Result<Trial, Error> {
        let mut few = ArrayVec::<Value, 8>::new();
        let opened = draw.source.open(Group::Tuple(self.generators.len()));
        let many = match &self.generators {
            generators if generators.len() > few.capacity() => draw_each(draw, generators).map(Some),
            generators => generators
                .iter()
                .try_for_each(|generator| generator.draw(draw).map(|value| few.push(value)))
                .map(|()| None),
        };
        draw.source.close(opened);
        let answer: Result<Value, Error> = match rejecting_discards(self.ruby, many) {
            Err(Stop::Rejected(culprit)) => return Ok(Trial::Rejected(culprit)),
            Err(Stop::Raised(error)) => return Err(error),
            Ok(_) if !is_wanted(draw) => return Ok(Trial::Held),
            Ok(Some(many)) => self.ruby.yield_splat(many),
            Ok(None) => self.ruby.yield_values(few.as_slice()),
        };
        match answer {
            Ok(answer) if answer.to_bool() || (self.test.is_some() && answer.is_nil()) => Ok(Trial::Held),
            Ok(answer) => Ok(Trial::Failed(Cause::answer(answer))),
            Err(error) => match discarder(self.ruby, &error) {
                Some(place) => Ok(Trial::Discarded(place)),
                None if is_verdict(self.ruby, &error) => Ok(Trial::Failed(Cause::raised(self, error)?)),
                None => Err(error),
            },
        }
    }

    /// The arguments that `draw` builds.
    fn arguments(&self, draw: &mut Draw<'_>) -> Drawn {
        Gen::tuple(self.generators.clone()).draw(draw)
    }
}

/// `count` values of a generator, as an Array.
pub fn samples(ruby: &Ruby, generator: &Gen, seed: Integer, count: usize) -> Result<magnus::RArray, Error> {
    let (start, values, mut tally) = (seed_of(ruby, seed)?, ruby.ary_new(), Tally::default());
    while values.len() < count {
        let source = Source::random(start.variant(tally.cases + tally.discarded), SAMPLE_SIZE);
        match rejecting_discards(ruby, generator.draw(&mut Draw::new(ruby, source))) {
            Ok(value) => {
                values.push(value)?;
                tally.cases += 1;
            }
            Err(Stop::Raised(error)) => return Err(error),
            Err(Stop::Rejected(culprit)) => tally.discard(culprit),
        }
        ruby.thread_check_ints()?;
        if tally.discarded * WASTE_OF_REJECTION > WASTE_ALLOWED + WASTE_PER_CASE * tally.cases {
            return Err(gave_up(ruby, tally.why_given_up(count as u64, &seed.to_string())));
        }
    }
    Ok(values)
}

fn seed_of(ruby: &Ruby, seed: Integer) -> Result<Seed, Error> {
    digest(ruby, seed.as_value()).map(Seed)
}

/// An `assume` in a generator's block rejects the value, as a filter would.
#[inline]
fn rejecting_discards<T>(ruby: &Ruby, drawn: Drawn<T>) -> Drawn<T> {
    drawn.map_err(|stop| match &stop {
        Stop::Raised(error) => discarder(ruby, error).map_or(stop, Stop::Rejected),
        Stop::Rejected(_) => stop,
    })
}

/// The `assume` that raised `error`, if one did.
fn discarder(ruby: &Ruby, error: &Error) -> Option<Rc<str>> {
    let exception =
        error.value().filter(|exception| object::is_a(*exception, ruby.get_inner(&DISCARDED).as_value()))?;
    Some(object::text(exception.to_r_string().ok()?).into())
}

/// The lines of an Array of Strings.
fn lines(array: magnus::RArray) -> Vec<String> {
    elements(array).filter_map(magnus::RString::from_value).map(object::text).collect()
}
