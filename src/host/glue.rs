//! The Ruby files that the program carries, and the folder that they are unpacked in for Ruby to load.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use magnus::value::ReprValue;
use magnus::{Error, Module, Object, RModule, RString, Ruby, Value, function};
use tempfile::{NamedTempFile, TempDir};

use crate::SetupError;

// `GLUE` and `EXTENSION`, which list names and contents, and a `DIGEST` of both.
include!(concat!(env!("OUT_DIR"), "/carried.rs"));

/// The unpacked files.
pub(super) struct Glue {
    /// The folder that holds `steelyard.rb`.
    pub folder: PathBuf,
    /// What stands in for a cache folder that cannot be written to.
    _temporary: Option<TempDir>,
}

impl Glue {
    /// The Ruby files alone.
    pub fn for_host() -> Result<Self, SetupError> {
        Self::unpack(&format!("{DIGEST:016x}"), |folder| write(folder, GLUE))
    }

    /// Also the extension for other Rubies to load, and `bin/ruby`, a link to `program`.
    pub fn for_binary(program: &Path) -> Result<Self, SetupError> {
        let digest = xxhash_rust::xxh3::xxh3_64_with_seed(program.as_os_str().as_encoded_bytes(), DIGEST);
        Self::unpack(&format!("{digest:016x}"), |folder| {
            write(folder, GLUE)?;
            write(folder, EXTENSION)?;
            fs::create_dir_all(folder.join("bin"))?;
            match std::os::unix::fs::symlink(program, folder.join("bin/ruby")) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
                linked => linked,
            }
        })
    }

    fn unpack(name: &str, fill: impl Fn(&Path) -> io::Result<()>) -> Result<Self, SetupError> {
        if let Some(folder) = cache_folder(name).filter(|folder| fill(folder).is_ok()) {
            return Ok(Self { folder, _temporary: None });
        }
        let temporary = private_folder().and_then(|folder| fill(folder.path()).map(|()| folder));
        let temporary = temporary.map_err(SetupError::on("unpack Ruby files in", &std::env::temp_dir()))?;
        Ok(Self { folder: temporary.path().to_owned(), _temporary: Some(temporary) })
    }
}

/// A temporary folder that no other user can look into.
pub(super) fn private_folder() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("steelyard-").permissions(fs::Permissions::from_mode(0o700)).tempdir()
}

/// A folder in the user's cache. Code is run from there, so another user's will not do, as under `sudo`.
pub(super) fn cache_folder(name: &str) -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let cache = named.or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
    let folder = cache.join("steelyard").join(name);
    let nearest = folder.ancestors().find_map(|folder| folder.metadata().ok())?;
    (folder.is_absolute() && nearest.uid() == rustix::process::geteuid().as_raw()).then_some(())?;
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
    folder.canonicalize().ok()
}

/// Writes the files that are missing or cut short. A process that starts meanwhile never sees half of one.
fn write(folder: &Path, files: &[(&str, &[u8])]) -> io::Result<()> {
    for (name, contents) in files {
        let path = folder.join(name);
        if !path.metadata().is_ok_and(|file| file.len() == contents.len() as u64) {
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            let mut staged = NamedTempFile::new_in(folder)?;
            staged.write_all(contents)?;
            staged.persist(path)?;
        }
    }
    Ok(())
}

/// Defines `Steelyard::Native.link`, which `steelyard/native.rb` calls in place of loading the extension.
pub(super) fn offer_extension(ruby: &Ruby) -> Result<(), Error> {
    ruby.define_module("Steelyard")?
        .define_module("Native")?
        .define_singleton_method("link", function!(link, 1))
}

/// A program that requires the gem as well links a second time.
fn link(ruby: &Ruby, glue: RString) -> Result<(), Error> {
    let steelyard: RModule = ruby.define_module("Steelyard")?;
    if crate::vm::object::constant(ruby, steelyard.as_value(), "Error").is_some() {
        return Ok(());
    }
    // So that `require "steelyard"` works, as it does where the gem is installed.
    ruby.eval::<Value>("$LOAD_PATH")?.funcall::<_, _, Value>("push", (glue,))?;
    crate::api::init(ruby)
}
