//! The Ruby interface: a file for each Ruby class or module that the extension defines.

use magnus::{Error, Ruby};

#[magnus::init(name = "steelyard")]
fn init(ruby: &Ruby) -> Result<(), Error> {
    ruby.define_module("Steelyard")?;
    Ok(())
}
