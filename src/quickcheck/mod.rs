//! The property-testing engine, with no Ruby in it.
//!
//! A generator asks a [`Source`] for every decision, and the source records the answers as [`Choices`].
//! A value is never shrunk or mutated: its choices are, and the generator builds it again from them.

mod choices;
mod dictionary;
mod floats;
mod integers;
mod lengths;
mod mutate;
mod recording;
mod schedule;
mod seed;
mod shrink;
mod source;
mod store;
mod table;
#[cfg(test)]
mod tests;
mod text;

pub use choices::{Choices, Group, MAX_INTEGER};
pub use dictionary::Dictionary;
pub use lengths::Length;
pub use mutate::mutate;
pub use recording::Recording;
pub use schedule::{MAX_SIZE, Schedule};
pub use seed::{Random, Seed};
pub use shrink::{Attempt, Outcome, Shrunk, shrink};
pub use source::Source;
pub use store::{Failure, Store};
pub use table::{Key, MAX_ROWS, Table};
pub use text::Alphabet;
