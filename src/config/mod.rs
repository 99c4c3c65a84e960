//! Settings: the command line's options, `.steelyard.yml` and `.yardopts`.

mod root;

pub use root::Root;

/// The optional settings file at the project's root.
pub const FILE_NAME: &str = ".steelyard.yml";
