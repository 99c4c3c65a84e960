//! Loads the project as its users would, and says where its code lies.

use std::path::{Path, PathBuf};

use magnus::value::ReprValue;
use magnus::{Error, RArray, RString, Ruby, Value};

use crate::SetupError;
use crate::config::{Root, Settings};
use crate::sandbox::Readable;
use crate::signature::Catalog;
use crate::vm::object;

/// The set-up file, unless the settings name another.
const SETUP: &str = ".steelyard.rb";
const RAILS: &str = "config/environment.rb";
pub const TEST_ENVIRONMENT: &str = r#"ENV["RAILS_ENV"] = "test""#;

/// Where Ruby and its gems are installed. A gem folder's top may hold credentials.
const INSTALLED: &str = r#"
    gems = defined?(Gem) ? Gem.path.product(%w[gems specifications extensions bundler]).map { File.join(_1) } : []
    gems + RbConfig::CONFIG.values_at("libdir", "rubylibprefix", "rubyarchdir", "sitedir", "vendordir").compact"#;
/// Gems from a path or from git keep their data beside their `lib`.
const LOADED: &str = "$LOAD_PATH.map { File.expand_path(_1) } + (defined?(Gem) ? Gem.loaded_specs.values.map(&:full_gem_path) : [])";

/// What to put in front of the load path, one after another.
pub fn folders(settings: &Settings, root: &Path) -> impl Iterator<Item = PathBuf> {
    settings.include.iter().map(PathBuf::from).chain([root.join("lib")]).filter(|path| path.is_dir()).rev()
}

pub fn is_rails(entries: &[PathBuf]) -> bool {
    entries.iter().any(|entry| entry.with_extension("rb").ends_with(RAILS))
}

/// What to require in order to have the project.
pub fn entries(catalog: &Catalog) -> Vec<PathBuf> {
    let (settings, root) = (&catalog.config.settings, catalog.config.root.path());
    if !settings.require.is_empty() {
        return settings.require.iter().map(PathBuf::from).collect();
    }
    let with = |extension: &str, folder: PathBuf| {
        let mut all: Vec<_> =
            std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        all.retain(|path| path.extension().is_some_and(|own| own == extension));
        all.sort();
        all
    };
    let gems = with("gemspec", root.into());
    let names = gems
        .iter()
        .filter_map(|spec| spec.file_stem())
        .chain(root.file_name())
        .map(|name| name.to_string_lossy());
    let spellings = names.flat_map(|name| [name.to_string(), name.replace('-', "/"), name.replace('-', "_")]);
    let candidates = spellings.map(|name| root.join(format!("lib/{name}.rb")));
    let only = || Some(with("rb", root.join("lib"))).filter(|all| all.len() == 1 && !gems.is_empty())?.pop();
    match [root.join(RAILS)].into_iter().chain(candidates).find(|path| path.is_file()).or_else(only) {
        Some(entry) => vec![entry],
        None => catalog.files().iter().map(|file| file.path.to_path_buf()).collect(),
    }
}

/// Loads the project unless it `is_loaded`, and then the set-up file.
pub fn project(ruby: &Ruby, catalog: &Catalog, glue: &Path, is_loaded: bool) -> Result<(), SetupError> {
    let (settings, root) = (&catalog.config.settings, &catalog.config.root);
    let failed = |path: &Path| {
        let path = root.show(path);
        move |error: Error| SetupError(format!("cannot load {path}:\n{}", account(&error)))
    };
    for folder in folders(settings, root.path()) {
        let added =
            ruby.eval::<RArray>("$LOAD_PATH").and_then(|all| all.unshift(folder.to_string_lossy().as_ref()));
        added.map_err(failed(&folder))?;
    }
    let mut waiting = if is_loaded && settings.require.is_empty() { Vec::new() } else { entries(catalog) };
    if is_rails(&waiting) {
        ruby.eval::<Value>(TEST_ENVIRONMENT).map_err(failed(RAILS.as_ref()))?;
    }
    // Files that do not require each other must still be loaded in the order of their constants.
    while !waiting.is_empty() {
        let (before, mut first) = (waiting.len(), None);
        for entry in std::mem::take(&mut waiting) {
            match require(ruby, &entry) {
                Err(error)
                    if error.is_kind_of(ruby.exception_name_error()) && settings.require.is_empty() =>
                {
                    first = first.or(Some(failed(&entry)(error)));
                    waiting.push(entry);
                }
                loaded => loaded.map_err(failed(&entry))?,
            }
        }
        first.filter(|_| waiting.len() == before).map_or(Ok(()), Err)?;
    }
    let setup = settings.setup.clone().or_else(|| Some(root.path().join(SETUP)).filter(|path| path.exists()));
    setup.map_or(Ok(()), |setup| require(ruby, &setup).map_err(failed(&setup)))?;
    super::rails::prepare(ruby, glue).map_err(failed(RAILS.as_ref()))
}

pub fn require(ruby: &Ruby, path: &Path) -> Result<(), Error> {
    // RubyGems and Zeitwerk replace the private method, and not `Kernel.require`.
    ruby.class_object().funcall::<_, _, Value>("require", (path,)).map(drop)
}

/// Ruby source for what to `require` from the project's root, in order to load the file.
pub fn feature(ruby: &Ruby, root: &Root, path: &Path) -> Result<String, Error> {
    let within =
        path.strip_prefix(root.path().join("lib")).map(|rest| rest.with_extension("").display().to_string());
    let shown = root.show(path);
    let feature =
        within.unwrap_or_else(|_| if shown.starts_with('/') { shown } else { format!("./{shown}") });
    ruby.str_new(&feature).dump()?.to_string()
}

/// The error as Ruby would print it, without Steelyard's own frames.
fn account(error: &Error) -> String {
    let Some(exception) = error.value() else { return error.to_string() };
    let message = exception.funcall::<_, _, RString>("message", ()).map(object::text).unwrap_or_default();
    let trace = exception.funcall::<_, _, Vec<String>>("backtrace", ()).unwrap_or_default();
    let is_theirs = |frame: &&String| {
        !["<internal:", "-e:", "/rubygems/core_ext/", "/steelyard/fuzz"]
            .iter()
            .any(|ours| frame.contains(ours))
    };
    let frames: String =
        trace.iter().filter(is_theirs).take(20).map(|frame| format!("\n\tfrom {frame}")).collect();
    format!("{message} ({}){frames}", object::class_name(exception))
}

pub fn readable(ruby: &Ruby, catalog: &Catalog) -> Result<Readable, Error> {
    let sources = catalog.files().into_iter().map(|file| file.path.to_path_buf());
    let own = [catalog.config.root.path().to_owned()]
        .into_iter()
        .chain(ruby.eval::<Vec<PathBuf>>(LOADED)?)
        .chain(sources);
    Ok(Readable { own: own.collect(), installed: ruby.eval(INSTALLED)? })
}
