//! Generators of Ruby values and functions, and a type as one.
//!
//! A [`Gen`] builds a value from the decisions of a [`Draw`]. To show a case, run it in a draw that is
//! [`Draw::describing`], take [`Draw::again`], build the values anew and ask for their [`Draw::code`]:
//! they are then as they were before the run, and their functions know the calls that were made.

mod answers;
mod code;
mod collections;
mod combinators;
mod compile;
mod construct;
mod copy;
mod core_classes;
mod digest;
mod draw;
mod factories;
pub mod forall;
mod function;
mod generator;
mod named;
mod recursion;
mod scalars;
mod shape;
mod stand_in;
mod table;

pub use answers::{Answers, FUNCTION};
pub use code::Code;
pub use compile::{Classes, Compiler, Unbuildable};
pub use construct::Call;
pub use core_classes::required_features;
pub use digest::digest;
pub use draw::{Draw, Drawn, Stop};
pub use factories::{factory_for, register_factory};
pub use generator::{Gen, GenObject, Generate, Recursion};
pub use stand_in::answer_of;
