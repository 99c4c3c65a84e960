//! Which methods to hook, and what a call or a return checks.
//!
//! A [`Session`] has a binder, which finds each documented method in the running program and makes it a site.
//! At a site's first call its signature becomes a plan of rules. A broken rule goes to the recorder.

mod arguments;
mod attributes;
mod binder;
mod blocks;
mod bytecode;
mod checks;
mod code;
mod defaults;
mod discovery;
mod everywhere;
mod evidence;
mod exits;
mod file_sites;
mod inference;
mod ledger;
mod locals;
mod negative;
mod overloads;
mod plan;
mod plans;
mod probe;
mod recorder;
mod relief;
mod rule;
mod session;
mod shapes;
mod site;
mod subject;
mod tally;

pub(crate) use bytecode::{Bytecode, Instruction, word};
pub(crate) use code::Code;
pub use ledger::Role;
pub use recorder::Observer;
pub use session::Session;
pub use subject::Stub;
