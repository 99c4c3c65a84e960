//! A type as a matcher of Ruby values.
//!
//! A value goes through up to three steps, each dearer and rarer than the last: a cache of classes that
//! always pass; a native test that never runs Ruby code; and a careful one that resolves names again and
//! allows for stand-ins. Only the last can find a new kind of mismatch.

mod contents;
mod describe;
mod matcher;
mod name;
mod node;
mod render;
mod stand_in;
mod window;

pub use describe::type_of;
pub use matcher::{Context, Matcher, Mismatch, Verdict};
pub use render::{HIDDEN, is_double, is_secret, render};
pub use stand_in::doubled_class;
