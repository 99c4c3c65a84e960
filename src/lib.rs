//! Steelyard holds a running Ruby program to the types in its YARD comments.
//!
//! Data goes one way: YARD's registry, YAML, a signature, a matcher, a finding, a report.

pub mod arbitrary;
pub mod check;
pub mod config;
pub mod quickcheck;
pub mod resolve;
pub mod types;
pub mod vm;

mod api;
mod error;

pub use error::SetupError;
