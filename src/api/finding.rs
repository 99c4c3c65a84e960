//! `Steelyard::Violation` and `Steelyard::Warning`: Structs with the fields of the JSON report.

use magnus::value::{Lazy, ReprValue};
use magnus::{Error, Module, RClass, RHash, RModule, Ruby, TryConvert, Value};

use super::data::to_ruby;
use crate::report::{self, Violation, Warning};

fn class(ruby: &Ruby, name: &str) -> RClass {
    ruby.define_module("Steelyard")
        .and_then(|module: RModule| module.const_get(name))
        .expect("the gem's Ruby files define it")
}

static VIOLATION: Lazy<RClass> = Lazy::new(|ruby| class(ruby, "Violation"));
static WARNING: Lazy<RClass> = Lazy::new(|ruby| class(ruby, "Warning"));

fn record(class: RClass, fields: RHash) -> Result<Value, Error> {
    class.funcall("new", (magnus::KwArgs(fields),))
}

/// A violation for Ruby.
pub fn violation(ruby: &Ruby, violation: &Violation) -> Result<Value, Error> {
    let fields = RHash::try_convert(to_ruby(ruby, violation)?)?;
    fields.aset(ruby.sym_new("message"), report::one_line(violation))?;
    record(ruby.get_inner(&VIOLATION), fields)
}

/// A warning for Ruby.
pub fn warning(ruby: &Ruby, warning: &Warning) -> Result<Value, Error> {
    record(ruby.get_inner(&WARNING), RHash::try_convert(to_ruby(ruby, warning)?)?)
}
