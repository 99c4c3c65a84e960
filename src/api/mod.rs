//! The Ruby interface: a file for each Ruby class or module that the extension defines.

pub mod errors;
mod valid;

use magnus::{Error, Ruby};

#[magnus::init(name = "steelyard")]
fn init(ruby: &Ruby) -> Result<(), Error> {
    crate::vm::init(ruby)?;
    errors::init(ruby);
    let steelyard = ruby.define_module("Steelyard")?;
    valid::init(steelyard)?;
    Ok(())
}
