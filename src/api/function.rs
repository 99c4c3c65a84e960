//! `Steelyard::Function`: a generated function, which is a Proc that shows itself as source code.

use magnus::{Class, Error, Module, Ruby, Value, method};

use crate::arbitrary::{Answers, FUNCTION};

pub(super) fn init(ruby: &Ruby) -> Result<(), Error> {
    let function = ruby.get_inner(&FUNCTION);
    function.define_method("inspect", method!(source, 0))?;
    function.define_method("to_s", method!(source, 0))?;

    let answers = function.define_class("Answers", ruby.class_object())?;
    answers.undef_default_alloc_func();
    answers.define_method("call", method!(Answers::call, -1))
}

fn source(ruby: &Ruby, function: Value) -> Result<String, Error> {
    // Before Ruby 3.3 a Proc's copy loses what was kept on it.
    Answers::of(ruby, function).map_or_else(|| ruby.call_super(()), |answers| answers.code(ruby))
}
