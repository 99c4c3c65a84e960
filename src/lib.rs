//! Steelyard holds a running Ruby program to the types in its YARD comments.
//!
//! Data goes one way: comments, a sheet, a signature, a matcher, a finding, a report.

pub mod arbitrary;
pub mod check;
pub mod cli;
pub mod config;
pub mod fix;
pub mod fuzz;
#[cfg(feature = "embed")]
pub mod host;
pub mod lint;
pub mod quickcheck;
pub mod report;
pub mod resolve;
pub mod sandbox;
pub mod signature;
pub mod trace;
pub mod types;
pub mod vm;
pub mod yard;

mod api;
mod error;
mod files;
mod yaml;

pub use error::SetupError;
#[cfg(feature = "embed")]
pub use host::Host;

/// A regular expression of our own, for text or for bytes.
fn pattern<R: std::str::FromStr<Err = regex::Error>>(source: &str) -> R {
    source.parse().expect("a valid pattern")
}
