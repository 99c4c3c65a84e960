//! Which failures a case shows, and how far each is to be believed.

use std::process::ExitStatus;
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, Value};

use super::exception::Mistake;
use super::failure::{Doubt, Failure};
use super::objects::Origin;
use super::subject::{Ending, Subject, Trial};
use crate::arbitrary::Draw;
use crate::check::{Context, Matcher};
use crate::report::{Kind, TypedMethod, Violation};
use crate::resolve::Scope;
use crate::signature::model::Form;

/// A failure that needs a number beyond this is a note.
const LARGEST: f64 = 65_536.0;
const DIVISIONS: [&str; 9] = ["/", "%", "div", "divmod", "modulo", "remainder", "quo", "fdiv", "ceildiv"];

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

fn is_argument(violation: &Violation) -> bool {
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
        let mut broken: Vec<Rc<Violation>> = Vec::new();
        if found.is_empty() && (mistake.is_some() || matches!(trial.ending, Ending::Returned)) {
            for violation in monitor.broken.take().into_iter().filter(|one| self.is_projects_doing(one)) {
                let leads_to_it = |earlier: &Rc<Violation>| {
                    earlier.actual == violation.actual
                        || (is_argument(earlier) && earlier.method == violation.method)
                };
                broken.extend((draw.is_none() || !broken.iter().any(leads_to_it)).then(|| violation.clone()));
            }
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
        found.extend(mistake.map(|mistake| self.blunder(trial, &place, &mistake)).transpose()?);
        found.extend(denied.clone().map(|what| blamed(&place, Kind::Blocked, "blocked", what)));
        let doubt = if denied.is_some() {
            Some(Doubt::Denied)
        } else {
            draw.filter(|_| !found.is_empty()).and_then(|draw| self.doubt(draw))
        };
        found.iter_mut().for_each(|failure| failure.doubt = failure.doubt.take().max(doubt.clone()));
        Ok(found)
    }

    /// What there is to doubt in any failure of the case.
    pub fn doubt(&self, draw: &Draw<'_>) -> Option<Doubt> {
        let signature = &self.callable.signature;
        match draw.guesses().last() {
            Some(what) => Some(Doubt::Guess(what.to_string())),
            None if draw.source.recording().choices().largest_magnitude() > LARGEST => Some(Doubt::Large),
            None if signature.is_private || self.callable.is_unsafe() => Some(Doubt::Private),
            None => signature.is_abstract.then_some(Doubt::Abstract),
        }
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

    fn is_in_project(&self, place: &str) -> bool {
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
        if is_meant || (mistake.is_wrong_arguments && mistake.depth <= 1 && has_own_head) {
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

    fn breach(&self, trial: &Trial, place: &TypedMethod, violation: &Violation) -> Result<Failure, Error> {
        let Violation { kind, method, name, .. } = violation;
        // Overrides share a tag, and one wrong tag is one finding.
        let own_name = method.split_once(['#', '.']).map_or("", |(_, name)| name);
        let subject = violation
            .tag
            .as_ref()
            .map_or(method.clone(), |tag| format!("{}:{} {own_name}", tag.file, tag.line));
        let callers = violation.callers.iter().filter(|caller| self.is_in_project(caller)).cloned().collect();
        let is_abstract =
            |other: &&Rc<super::callable::Callable>| other.signature.is_abstract && other.label == *method;
        let doubt = match self.world.index.public().find(is_abstract) {
            Some(_) => Some(Doubt::Abstract),
            None if violation.is_nil() => self.unset(trial)?,
            None => None,
        };
        Ok(Failure {
            // A nil is so common that it must not stand for a method's other wrong values.
            cause: format!(
                "{} {subject} {} {}",
                kind.name(),
                name.as_deref().unwrap_or_default(),
                violation.is_nil()
            ),
            violation: Violation { callers, ..violation.clone() },
            doubt,
            distance: usize::from(*method != place.method),
            root: None,
        })
    }

    fn blunder(&self, trial: &Trial, place: &TypedMethod, mistake: &Mistake) -> Result<Failure, Error> {
        let mut failure = blamed(place, Kind::Exception, &mistake.class, mistake.message.clone());
        failure.cause = format!("{} {}", mistake.class, mistake.place.as_ref().unwrap_or(&place.method));
        failure.details().raised_at.clone_from(&mistake.place);
        failure.distance = mistake.depth;
        let is_about_hole =
            ["NilClass", "TrueClass", "FalseClass", "true", "false"].iter().any(|one| mistake.concerns(one));
        failure.root = is_about_hole.then(|| self.spoilt_list(trial)).flatten();
        failure.doubt = match &mistake.name {
            _ if mistake.class == "ZeroDivisionError" && DIVISIONS.contains(&self.callable.name.as_str()) => {
                Some(Doubt::Division)
            }
            Some((name, Some(asked))) if self.is_left_to_subclasses(trial, mistake, *asked, name) => {
                Some(Doubt::Abstract)
            }
            _ if self.is_incomparable(mistake) => Some(Doubt::Incomparable),
            _ if mistake.concerns("NilClass") => self.unset(trial)?,
            _ => None,
        };
        Ok(failure)
    }
}
