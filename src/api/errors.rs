//! Steelyard's exception classes.

use magnus::value::Lazy;
use magnus::{Error, ExceptionClass, Module, Ruby};

use crate::SetupError;

fn define(ruby: &Ruby, name: &str, superclass: ExceptionClass) -> ExceptionClass {
    ruby.define_module("Steelyard")
        .and_then(|module| module.define_error(name, superclass))
        .expect("the name is Steelyard's own")
}

/// `Steelyard::Error`: a usage or set-up error.
pub static ERROR: Lazy<ExceptionClass> =
    Lazy::new(|ruby| define(ruby, "Error", ruby.exception_standard_error()));

/// `Steelyard::NoSignatures`: the project has nothing to check.
pub static NO_SIGNATURES: Lazy<ExceptionClass> =
    Lazy::new(|ruby| define(ruby, "NoSignatures", ruby.get_inner(&ERROR)));

/// `Steelyard::ViolationError`: raised at an offending call, if that was asked for.
pub static VIOLATION: Lazy<ExceptionClass> =
    Lazy::new(|ruby| define(ruby, "ViolationError", ruby.exception_type_error()));

/// `Steelyard::Falsified`: a property does not hold.
pub static FALSIFIED: Lazy<ExceptionClass> =
    Lazy::new(|ruby| define(ruby, "Falsified", ruby.get_inner(&ERROR)));

/// `Steelyard::Flaky`: a property both failed and passed on the same arguments.
pub static FLAKY: Lazy<ExceptionClass> = Lazy::new(|ruby| define(ruby, "Flaky", ruby.get_inner(&FALSIFIED)));

/// `Steelyard::GaveUp`: too few generated values were of any use.
pub static GAVE_UP: Lazy<ExceptionClass> = Lazy::new(|ruby| define(ruby, "GaveUp", ruby.get_inner(&ERROR)));

/// `Steelyard::Discarded`: how `assume` leaves a case. It is no StandardError, so that a plain `rescue` lets it by.
pub static DISCARDED: Lazy<ExceptionClass> =
    Lazy::new(|ruby| define(ruby, "Discarded", ruby.exception_exception()));

pub(super) fn init(ruby: &Ruby) {
    Lazy::force(&ERROR, ruby);
    Lazy::force(&VIOLATION, ruby);
    [&NO_SIGNATURES, &FLAKY, &GAVE_UP, &DISCARDED].into_iter().for_each(|class| Lazy::force(class, ruby));
}

/// A `Steelyard::Error` with this message.
pub fn error(ruby: &Ruby, message: impl Into<String>) -> Error {
    Error::new(ruby.get_inner(&ERROR), message.into())
}

/// A `Steelyard::GaveUp` with this message.
pub fn gave_up(ruby: &Ruby, message: String) -> Error {
    Error::new(ruby.get_inner(&GAVE_UP), message)
}

impl magnus::error::IntoError for SetupError {
    fn into_error(self, ruby: &Ruby) -> Error {
        error(ruby, self.0)
    }
}

/// A `Steelyard::ViolationError` for this violation.
pub fn violation(ruby: &Ruby, violation: &crate::report::Violation) -> Error {
    let build = || {
        let exception =
            magnus::Class::new_instance(ruby.get_inner(&VIOLATION), (crate::report::one_line(violation),))?;
        magnus::value::ReprValue::funcall::<_, _, magnus::Value>(
            exception,
            "instance_variable_set",
            ("@violation", super::finding::violation(ruby, violation)?),
        )
        .map(|_| exception)
    };
    build().map_or_else(|error| error, Error::from)
}
