//! The Ruby interface: a file for each Ruby class or module that the extension defines.

pub mod errors;
mod forall;
mod function;
mod generator;
mod valid;

use magnus::{Error, Ruby};

#[magnus::init(name = "steelyard")]
fn init(ruby: &Ruby) -> Result<(), Error> {
    crate::vm::init(ruby)?;
    errors::init(ruby);
    let steelyard = ruby.define_module("Steelyard")?;
    valid::init(steelyard)?;
    generator::init(ruby, steelyard)?;
    function::init(ruby)?;
    forall::init(ruby, steelyard)?;
    Ok(())
}
