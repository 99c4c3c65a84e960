//! The Ruby interface: a file for each Ruby class or module that the extension defines.

mod child;
pub mod data;
pub mod errors;
pub mod finding;
mod forall;
mod function;
pub mod fuzz;
mod gen_arguments;
mod generator;
pub mod native;
pub mod report;
mod valid;

use magnus::{Error, Ruby};

#[magnus::init(name = "steelyard")]
pub(crate) fn init(ruby: &Ruby) -> Result<(), Error> {
    crate::vm::init(ruby)?;
    errors::init(ruby);
    let steelyard = ruby.define_module("Steelyard")?;
    native::init(steelyard)?;
    report::init(ruby, steelyard)?;
    valid::init(steelyard)?;
    generator::init(ruby, steelyard)?;
    function::init(ruby)?;
    forall::init(ruby, steelyard)?;
    fuzz::init(steelyard)?;
    Ok(())
}
