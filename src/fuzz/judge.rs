//! Which failures a case shows, and how far each is to be believed.

use std::process::ExitStatus;
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, Value};

use super::causes::culprit;
use super::exception::Mistake;
use super::failure::{Doubt, Failure};
use super::objects::Origin;
use super::subject::{Ending, Subject, Trial};
use crate::arbitrary::Draw;
use crate::check::{Context, Matcher};
use crate::report::{Kind, TypedMethod, Violation};
use crate::resolve::Scope;
use crate::signature::model::Form;

/// A failure of the method as a whole, and not of a tag.
pub fn blamed(method: &TypedMethod, kind: Kind, actual: &str, value: String) -> Failure {
    let violation = Violation {
        kind,
        method: method.method.clone(),
        expected: if kind == Kind::Blocked {
            "no effect outside the process"
        } else {
            "a return or a refusal"
        }
        .to_owned(),
        actual: actual.to_owned(),
        value,
        file: method.file.clone(),
        line: method.line,
        ..Violation::default()
    };
    Failure {
        cause: format!("{} {} {actual}", kind.name(), method.method),
        violation,
        doubt: None,
        distance: 0,
        root: None,
        family: None,
    }
}

/// The failure of a call that cost its worker.
pub fn death(method: &TypedMethod, status: ExitStatus) -> Failure {
    match std::os::unix::process::ExitStatusExt::signal(&status) {
        Some(libc::SIGALRM) => timeout(method),
        Some(signal) => {
            let name = signal_hook::low_level::signal_name(signal).unwrap_or("a signal");
            blamed(method, Kind::Crash, name, format!("the process died of {name}"))
        }
        None => blamed(
            method,
            Kind::Crash,
            "exit",
            format!("the process exited with status {}", status.code().unwrap_or(0)),
        ),
    }
}

fn timeout(method: &TypedMethod) -> Failure {
    blamed(method, Kind::Timeout, "timeout", "the call was still running when it was stopped".to_owned())
}

pub fn is_argument(violation: &Violation) -> bool {
    matches!(violation.kind, Kind::Param | Kind::Option | Kind::Overload)
}

impl Subject<'_> {
    /// Whether [`Self::failures`] could find any.
    #[inline]
    pub fn is_suspect(&self, trial: &Trial) -> bool {
        let monitor = self.world.monitor;
        !matches!(trial.ending, Ending::Returned)
            || monitor.has_overrun()
            || !monitor.broken.borrow().is_empty()
            || monitor.denied.borrow().is_some()
    }

    /// The failures of the case that has just run. Those that only follow from another are left out, unless there
    /// is no `draw`: a `reproduce` line also builds the values, so its first failure need not be the call's.
    pub fn failures(&self, trial: &Trial, draw: Option<&Draw<'_>>) -> Result<Vec<Failure>, Error> {
        let (monitor, place) = (self.world.monitor, self.place(trial)?);
        let denied = monitor.denied.borrow().clone();
        let (mut found, mut mistake) = (Vec::new(), None);
        match &trial.ending {
            Ending::Unbuilt(_) | Ending::Skipped => return Ok(found),
            _ if monitor.has_overrun() && draw.is_some() && self.world.may_be_endless() => return Ok(found),
            _ if monitor.has_overrun() => {
                let cause = monitor.stuck_in().map(|method| format!("timeout {method}"));
                let hang = timeout(&place);
                found.push(Failure { cause: cause.unwrap_or(hang.cause.clone()), ..hang });
            }
            Ending::Raised(error) => mistake = self.mistake(trial, error)?,
            Ending::Returned => {}
        }
        let mut broken = Vec::new();
        if found.is_empty() && (mistake.is_some() || matches!(trial.ending, Ending::Returned)) {
            broken = self.broken_tags(mistake.is_some(), draw.is_none());
        }
        if let Some(known) = mistake.as_ref().filter(|_| draw.is_some()) {
            // Of a bad argument and the error that it leads to, the error says more. Of a bad result, the result does.
            broken.retain(|violation| !is_argument(violation));
            mistake.take_if({
                let follows = broken.iter().any(|violation| known.concerns(&violation.actual));
                move |_| follows
            });
        }
        for violation in broken {
            found.push(self.breach(trial, &place, &violation)?);
        }
        if let Some(draw) = draw {
            for failure in &mut found {
                let is_hang = failure.violation.kind == Kind::Timeout;
                let doubt = if is_hang { self.doubt(draw) } else { self.doubt_in_case(draw) };
                failure.doubt = failure.doubt.take().max(doubt);
            }
        }
        if let Some(mistake) = mistake {
            let mut failure = self.blunder(trial, &place, &mistake)?;
            if let Some(draw) = draw {
                // These two say why the name itself is missing.
                let is_explained = matches!(failure.doubt, Some(Doubt::Abstract | Doubt::Unloaded(_)))
                    || self.callable.signature.is_abstract;
                failure.doubt = failure.doubt.take().max(self.doubt_in_case(draw));
                if failure.doubt.is_some() && !is_explained && self.is_slip(&mistake, draw)? {
                    failure.doubt = None;
                }
            }
            found.push(failure);
        }
        if let Some(what) = denied {
            found.push(blamed(&place, Kind::Blocked, "blocked", what));
            found.iter_mut().for_each(|failure| failure.doubt = Some(Doubt::Denied));
        }
        Ok(found)
    }

    /// Unless `all` are wanted, without those that an earlier one led to.
    fn broken_tags(&self, has_mistake: bool, all: bool) -> Vec<Rc<Violation>> {
        let (monitor, mut broken) = (self.world.monitor, Vec::<Rc<Violation>>::new());
        // To try a value, and to rescue its refusal, is a way to ask what it is.
        let is_probe = |one: &Rc<Violation>| {
            !has_mistake && is_argument(one) && monitor.refused.borrow().iter().any(|it| Rc::ptr_eq(it, one))
        };
        for violation in
            monitor.broken.take().into_iter().filter(|one| self.is_projects_doing(one) && !is_probe(one))
        {
            // The result of a method that trusts its caller is the caller's fault, and an error shows that best.
            let is_misuse = !all
                && violation.kind == Kind::Return
                && violation.method != self.callable.label
                && self.world.index.excused(&violation.method).is_some_and(|method| method.is_unchecked);
            if is_misuse && has_mistake {
                break;
            }
            let leads_to_it = |earlier: &Rc<Violation>| {
                [violation.actual.as_str(), culprit(&violation)].contains(&earlier.actual.as_str())
                    || (is_argument(earlier) && earlier.method == violation.method)
            };
            if all || !(is_misuse || broken.iter().any(leads_to_it)) {
                broken.push(violation);
            }
        }
        broken
    }

    fn place(&self, trial: &Trial) -> Result<TypedMethod, Error> {
        let listed =
            self.callable.documentation.as_ref().expect("only typed methods are fuzzed").listed(false);
        let running = trial.receiver.map(|(receiver, _)| self.method_for(receiver)).transpose()?.flatten();
        Ok(TypedMethod {
            method: running.map_or_else(|| self.callable.label.clone(), |name| name.to_string()),
            ..listed
        })
    }

    /// The fuzzer's own guesses break tags too.
    fn is_projects_doing(&self, violation: &Violation) -> bool {
        !is_argument(violation) || violation.callers.iter().any(|caller| self.is_in_project(caller))
    }

    pub fn is_in_project(&self, place: &str) -> bool {
        place.rsplit_once(':').is_some_and(|(file, _)| self.world.index.show(file).is_some())
    }

    fn mistake(&self, trial: &Trial, error: &Error) -> Result<Option<Mistake>, Error> {
        let (Some(mistake), Some(exception)) =
            (Mistake::of(self.ruby, &self.world.index, error)?, error.value())
        else {
            return Ok(None);
        };
        let (signature, documentation) = (&self.callable.signature, &self.callable.documentation);
        let has_own_head = !signature.overloads.is_empty()
            || documentation.iter().any(|one| one.entry().form == Form::Declared);
        // Whoever hands out a frozen object means it to refuse changes.
        let is_handed_out =
            |(receiver, origin): (Value, Origin)| origin == Origin::Other && receiver.is_frozen();
        let is_meant =
            error.is_kind_of(self.ruby.exception_frozen_error()) && trial.receiver.is_some_and(is_handed_out);
        if is_meant || (mistake.is_wrong_arguments && mistake.frames.len() <= 1 && has_own_head) {
            return Ok(None);
        }
        for tag in &signature.raises {
            let scope =
                Rc::new(Scope { nesting: tag.nesting.to_vec(), owner: Some(self.callable.owner.clone()) });
            if Matcher::new(self.ruby, &tag.ty, &scope)?.accepts(Context::detached(self.ruby), exception)? {
                return Ok(None);
            }
        }
        Ok(Some(mistake))
    }
}
