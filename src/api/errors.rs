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

/// `Steelyard::ViolationError`: raised at an offending call, if that was asked for.
pub static VIOLATION: Lazy<ExceptionClass> =
    Lazy::new(|ruby| define(ruby, "ViolationError", ruby.exception_type_error()));

pub(super) fn init(ruby: &Ruby) {
    Lazy::force(&ERROR, ruby);
    Lazy::force(&VIOLATION, ruby);
}

/// A `Steelyard::Error` with this message.
pub fn error(ruby: &Ruby, message: impl Into<String>) -> Error {
    Error::new(ruby.get_inner(&ERROR), message.into())
}

impl magnus::error::IntoError for SetupError {
    fn into_error(self, ruby: &Ruby) -> Error {
        error(ruby, self.0)
    }
}
