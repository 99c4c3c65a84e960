//! Names the cause of a failure, so that all the failures of one bug make one finding.

use magnus::value::ReprValue;
use magnus::{Error, RArray, RClass, Value};

use super::exception::{Mistake, is_hole};
use super::failure::Failure;
use super::judge::blamed;
use super::subject::{Subject, Trial};
use crate::report::{Kind, TypedMethod, Violation};
use crate::vm::{collection, object};

/// The class of the value that is at fault, which may be an element.
pub fn culprit(violation: &Violation) -> &str {
    violation.element.as_ref().map_or(&violation.actual, |element| &element.actual)
}

/// What sort of value broke a tag. Classes that one mistake may give by turns are of one sort.
fn sort(violation: &Violation) -> &str {
    match violation.actual.as_str() {
        "TrueClass" | "FalseClass" => "Boolean",
        "Integer" | "Float" | "Rational" | "BigDecimal" => "Numeric",
        class @ ("NilClass" | "String" | "Symbol" | "Array" | "Hash") => class,
        _ => "Object",
    }
}

impl Subject<'_> {
    pub fn breach(
        &self,
        trial: &Trial,
        place: &TypedMethod,
        violation: &Violation,
    ) -> Result<Failure, Error> {
        let Violation { kind, method, name, .. } = violation;
        let own_name = method.split_once(['#', '.']).map_or("", |(_, name)| name);
        // One wrong tag is one finding, for all overrides and for both halves of an accessor. So is one `yield`.
        let tag = match &violation.tag {
            _ if *kind == Kind::YieldParam => format!("yield {method}"),
            Some(tag) => format!("{}:{} {}", tag.file, tag.line, own_name.trim_end_matches('=')),
            None => format!("{} {method} {}", kind.name(), name.as_deref().unwrap_or_default()),
        };
        let callers = violation.callers.iter().filter(|caller| self.is_in_project(caller)).cloned().collect();
        let violation = Violation { callers, ..violation.clone() };
        let is_about_hole = is_hole(culprit(&violation));
        Ok(Failure {
            cause: if *kind == Kind::YieldParam {
                tag.clone()
            } else {
                format!("{tag} {}", sort(&violation))
            },
            family: (!violation.is_nil()).then_some(tag),
            doubt: self.doubt_in_breach(trial, &violation)?,
            distance: usize::from(*method != place.method),
            root: is_about_hole.then(|| self.spoilt_list(trial)).flatten(),
            violation,
        })
    }

    pub fn blunder(&self, trial: &Trial, place: &TypedMethod, mistake: &Mistake) -> Result<Failure, Error> {
        let mut failure = blamed(place, Kind::Exception, &mistake.class, mistake.message.clone());
        // A nil raises one error on the left of an operator, and another on its right.
        let what = if mistake.concerns("NilClass") { "nil" } else { &mistake.class };
        failure.cause = format!("{what} {}", mistake.place.as_ref().unwrap_or(&place.method));
        failure.details().raised_at.clone_from(&mistake.place);
        failure.distance = mistake.frames.len();
        failure.root = mistake.concerns_hole().then(|| self.spoilt_list(trial)).flatten();
        failure.doubt = self.doubt_in_mistake(trial, mistake)?;
        Ok(failure)
    }

    /// The variable in which earlier calls have left the receiver a list of numbers with nil among them. Whatever
    /// trips over those has one cause, which is how they got there.
    fn spoilt_list(&self, trial: &Trial) -> Option<String> {
        let case = self.world.case.borrow();
        let (receiver, _) = trial.receiver.filter(|_| case.has_steps && !case.has_anything)?;
        let is_spoilt = |list: RArray| {
            let fits = |value: Value| value.is_nil() || value.is_kind_of(self.ruby.class_numeric());
            collection::has_nil(list) && list.into_iter().all(fits)
        };
        let list = |name: &String| RArray::from_value(object::ivar(self.ruby, receiver, name));
        let began_whole = |name: &String| !case.sparse.contains(&(object::address(receiver), name.clone()));
        let mut names = object::ivar_names(receiver).into_iter().filter(began_whole);
        let name = names.find(|name| list(name).is_some_and(is_spoilt))?;
        // Subclasses share the variable, and other classes may have one of that name.
        let classes = object::ancestors(object::class(receiver))
            .into_iter()
            .filter(|one| RClass::from_value(*one).is_some());
        let base = classes
            .filter_map(object::name)
            .filter(|class| class != "Object" && self.world.index.namespaces.contains(class))
            .last();
        Some(format!("{name} of {}", base.unwrap_or_default()))
    }
}
