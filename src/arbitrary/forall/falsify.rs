//! From a failing case to `Steelyard::Falsified`: shrinks it, makes sure of it, stores it and shows it.

use std::fmt::Write;
use std::time::{Duration, Instant};

use magnus::value::ReprValue;
use magnus::{Class, Error, Exception, Integer, KwArgs, Object, RArray, RObject, RString, TryConvert, Value};

use super::cause::{Cause, is_verdict};
use super::memory::Memory;
use super::{DEFAULT_CASES, Property, Trial};
use crate::api::errors::{FALSIFIED, FLAKY, GAVE_UP};
use crate::arbitrary::shape::elements;
use crate::arbitrary::{Draw, Stop};
use crate::quickcheck::{Choices, Failure, Outcome, Source, shrink};
use crate::vm::{self, object};

const SHRINK_TIME: Duration = Duration::from_secs(30);
/// The shrunk case is run this many times more, if there is time, to see that it always fails.
const CONFIRMATIONS: usize = 8;
const CONFIRM_TIME: Duration = Duration::from_secs(1);
/// The most characters of one argument that a message shows.
const ROOM: usize = 4000;

/// Where a failing case came from.
pub(super) enum Origin {
    /// The case of this run with that number.
    Case(u64),
    Stored(Failure),
}

struct Counterexample {
    choices: Choices,
    cause: Cause,
    /// How often the block has run since it first failed.
    evaluations: usize,
    is_smallest: bool,
    is_flaky: bool,
}

impl Property<'_> {
    /// The exception to raise for the case that `draw` has just failed.
    #[cold]
    pub(super) fn falsify(
        &self,
        memory: &Memory<'_>,
        draw: &Draw<'_>,
        cause: Cause,
        origin: Origin,
    ) -> Result<Error, Error> {
        let choices = draw.source.recording().choices();
        let mut found = Counterexample { choices, cause, evaluations: 0, is_smallest: true, is_flaky: false };
        let interruption = self.shrink(&mut found);
        let (seed, cases) = match &origin {
            Origin::Case(_) => (self.seed.to_string(), self.cases),
            Origin::Stored(past) => (past.seed.clone(), past.cases),
        };
        let failure = Failure { seed, cases, choices: found.choices.clone() };
        // Even after Ctrl-C, so that the next run goes on from here.
        let trouble = memory.remember(failure.clone());
        interruption?;
        let mut draw = self.confirm(&mut found)?.again();
        let arguments = match self.arguments(&mut draw) {
            Ok(arguments) => RArray::try_convert(arguments)?,
            Err(Stop::Raised(error)) => return Err(error),
            Err(Stop::Rejected(_)) => self.ruby.ary_new(),
        };
        let mut message = format!("{}\n\n", headline(&found, &origin));
        let sources = self.show(&draw, arguments, &mut message)?;
        let (seed, cases) = (&failure.seed, failure.cases);
        let count = if cases == DEFAULT_CASES { String::new() } else { format!(", cases: {cases}") };
        let _ = write!(
            message,
            "\n{}\n\nTo replay it, pass `seed: {seed}{count}` to forall.",
            found.cause.describe()?
        );
        message.extend(trouble?.map(|trouble| format!("\n{trouble}")));

        let class = self.ruby.get_inner(if found.is_flaky { &FLAKY } else { &FALSIFIED });
        let exception = RObject::try_convert(class.new_instance((message,))?.as_value())?;
        exception.ivar_set("@arguments", arguments)?;
        exception.ivar_set("@sources", sources)?;
        exception.ivar_set("@seed", self.ruby.str_new(seed).funcall::<_, _, Integer>("to_i", ())?)?;
        exception.ivar_set("@shrink_evaluations", found.evaluations)?;
        let Some(original) = found.cause.exception() else {
            return Ok(Exception::try_convert(exception.as_value())?.into());
        };
        // A test framework then points at the line that failed, and not at the `forall`.
        exception
            .funcall::<_, _, Value>("set_backtrace", (original.funcall::<_, _, Value>("backtrace", ())?,))?;
        let cause = self.ruby.hash_from_iter([(self.ruby.sym_new("cause"), original)]);
        Ok(self
            .ruby
            .module_kernel()
            .funcall::<_, _, Value>("raise", (exception, KwArgs(cause)))
            .expect_err("`raise` raises"))
    }

    /// An error is an interruption, after which `found` is the best case so far.
    fn shrink(&self, found: &mut Counterexample) -> Result<(), Error> {
        let (started, mut interruption) = (Instant::now(), Ok(()));
        let shrunk = shrink(found.choices.clone(), |attempt| {
            if started.elapsed() > SHRINK_TIME {
                return Outcome::Stop;
            }
            if let Err(error) = self.ruby.thread_check_ints() {
                interruption = Err(error);
                return Outcome::Stop;
            }
            let mut draw = Draw::new(self.ruby, Source::replay(attempt.choices.clone()));
            let trial = self.attempt_if(&mut draw, |draw| {
                let is_wanted = attempt.is_worth_running(draw.source.recording());
                found.evaluations += usize::from(is_wanted);
                is_wanted
            });
            match trial {
                Ok(Trial::Failed(cause)) if cause.is_same_as(&found.cause) => {
                    Outcome::Fails(draw.source.recording().choices())
                }
                Ok(Trial::Failed(_) | Trial::Held | Trial::Discarded(_)) => Outcome::Passes,
                Ok(Trial::Rejected(_)) => Outcome::Invalid,
                // A generator's block may fail on values that only shrinking comes to.
                Err(error)
                    if is_verdict(self.ruby, &error) || error.is_kind_of(self.ruby.get_inner(&GAVE_UP)) =>
                {
                    Outcome::Invalid
                }
                Err(error) => {
                    interruption = Err(error);
                    Outcome::Stop
                }
            }
        });
        (found.choices, found.is_smallest) = (shrunk.choices, shrunk.is_finished);
        interruption
    }

    /// Runs the shrunk case again, and gives a draw that can describe it.
    fn confirm(&self, found: &mut Counterexample) -> Result<Draw<'_>, Error> {
        let (started, mut failed) = (Instant::now(), None);
        for round in 1.. {
            let mut draw = Draw::describing(self.ruby, Source::replay(found.choices.clone()));
            found.evaluations += 1;
            match self.attempt(&mut draw)? {
                Trial::Failed(cause) if cause.is_same_as(&found.cause) => {
                    (found.cause, failed) = (cause, Some(draw))
                }
                _ => {
                    found.is_flaky = true;
                    failed = failed.or(Some(draw));
                }
            }
            if round == CONFIRMATIONS || started.elapsed() > CONFIRM_TIME {
                break;
            }
        }
        Ok(failed.expect("there was a round"))
    }

    /// Adds a line to `message` for each argument, and gives the source code of each.
    fn show(&self, draw: &Draw<'_>, arguments: RArray, message: &mut String) -> Result<Vec<String>, Error> {
        let names = self.parameter_names()?.filter(|names| names.len() == arguments.len());
        let mut sources = Vec::new();
        for (index, argument) in elements(arguments).enumerate() {
            let code = draw.code(argument)?;
            let inspected = match code.has_recipe {
                true => None,
                false => {
                    vm::ask(self.ruby, || argument.funcall::<_, _, RString>("inspect", ()))?.map(object::text)
                }
            };
            let shown = inspected.as_ref().unwrap_or(&code.text);
            let name = names
                .as_ref()
                .map_or_else(|| format!("argument {}", index + 1), |names| names[index].clone());
            let (head, rest) =
                shown.split_at(shown.char_indices().nth(ROOM).map_or(shown.len(), |(at, _)| at));
            let _ = writeln!(message, "  {name} = {head}{}", if rest.is_empty() { "" } else { "..." });
            sources.push(code.text);
        }
        Ok(sources)
    }

    /// The names of the block's parameters, if each is a plain one.
    fn parameter_names(&self) -> Result<Option<Vec<String>>, Error> {
        let parameters: RArray = self.block.funcall("parameters", ())?;
        let name = |parameter| match &RArray::from_value(parameter)
            .map(|parts| elements(parts).map(|part| part.to_string()).collect::<Vec<_>>())?[..]
        {
            [kind, name] if (kind == "opt" || kind == "req") && !name.is_empty() => Some(name.clone()),
            _ => None,
        };
        Ok(elements(parameters).map(name).collect())
    }
}

fn headline(found: &Counterexample, origin: &Origin) -> String {
    let case = match origin {
        Origin::Case(number) => format!("case {number}"),
        Origin::Stored(_) => "the stored case that failed before".to_owned(),
    };
    if found.is_flaky {
        return format!(
            "The property is flaky: it fails only sometimes. It failed on {case}, but running these same \
             arguments again did not always fail in that way:"
        );
    }
    let limit = if found.is_smallest {
        String::new()
    } else {
        format!(" until the limit of {} seconds", SHRINK_TIME.as_secs())
    };
    format!("Falsified by {case}, and shrunk in {} evaluations{limit}:", found.evaluations)
}
