//! Which files' tags count.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use globset::{GlobBuilder, GlobMatcher};
use regex::{RegexSet, RegexSetBuilder};
use serde::{Deserialize, Serialize};

use super::{Root, Settings, Yardopts, expand_braces};
use crate::SetupError;

const DEFAULT: &str = "{lib,app}/**/*.rb";
/// What a pattern that ends in `*` takes for Ruby.
const EXTENSIONS: [&str; 3] = ["rb", "rake", "ru"];

/// A set of files, some of which may not exist yet.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sources {
    written: Vec<String>,
    patterns: Vec<Pattern>,
    /// Each entry of `paths`, with the patterns that it has become.
    asked: Vec<(String, std::ops::Range<usize>)>,
    root: PathBuf,
    exclude: Vec<String>,
    #[serde(skip)]
    excluded: OnceLock<Option<RegexSet>>,
}

/// A file, or a glob below a folder. The folder is no part of the glob, so any character may be in its name.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Pattern {
    start: PathBuf,
    glob: Option<String>,
    #[serde(skip)]
    matcher: OnceLock<Option<GlobMatcher>>,
}

impl Sources {
    /// The first that says anything of: `paths`, which are relative to `base`; the registry; `.yardopts`; the default.
    pub(super) fn choose(
        settings: &Settings,
        base: &Path,
        yardopts: &Yardopts,
        root: &Root,
    ) -> Result<Self, SetupError> {
        let mut sources = Self { root: root.path().to_owned(), ..Self::default() };
        let registered =
            settings.registry.as_deref().map(|registry| registered_files(registry, base)).transpose()?;
        if !settings.paths.is_empty() {
            for glob in &settings.paths {
                let first = sources.patterns.len();
                sources.add_glob(base, glob)?;
                sources.asked.push((glob.clone(), first..sources.patterns.len()));
            }
        } else if let Some((registry, files)) = settings.registry.as_ref().zip(registered) {
            sources.patterns.extend(files.iter().map(|file| Pattern::new(file, None)));
            sources.written.push(format!("the files of {}", root.show(registry)));
        } else {
            let is_source = |glob: &&String| {
                Path::new(glob).extension().is_none() || glob.contains("rb") || glob.ends_with('*')
            };
            yardopts
                .files
                .iter()
                .filter(is_source)
                .filter(|glob| !is_document(&base.join(glob)))
                .try_for_each(|glob| sources.add_glob(base, glob))?;
            if sources.patterns.is_empty() {
                sources.add_glob(base, DEFAULT)?;
            }
            sources.exclude.clone_from(&yardopts.exclude);
            let broken = |error| SetupError(format!("cannot use an `--exclude` of .yardopts: {error}"));
            sources.compile_exclusions().map_err(broken)?;
        }
        Ok(sources)
    }

    /// Adds one file, which counts whatever is excluded.
    pub fn add_file(&mut self, file: &Path) {
        self.written.push(file.display().to_string());
        self.patterns.push(Pattern::new(file, None));
    }

    /// Adds a glob, a file or a folder, which is relative to `base`.
    pub fn add_glob(&mut self, base: &Path, written: &str) -> Result<(), SetupError> {
        self.written.push(written.to_owned());
        let refuse =
            |why: &dyn std::fmt::Display| SetupError(format!("cannot use the path `{written}`: {why}"));
        // A path that exists is not a glob, whatever its characters.
        let globs = if base.join(written).exists() {
            vec![written.to_owned()]
        } else {
            expand_braces(written).map_err(|why| refuse(&why))?
        };
        for glob in globs {
            let whole = base.join(&glob);
            let wild = glob.find(['*', '?', '[']).filter(|_| !whole.exists());
            let Some(at) = wild else {
                self.patterns.push(Pattern::new(&whole, whole.is_dir().then_some("**/*.rb")));
                continue;
            };
            let (folder, rest) = glob.split_at(glob[..at].rfind('/').map_or(0, |slash| slash + 1));
            compile(rest).map_err(|error| refuse(error.kind()))?;
            self.patterns.push(Pattern::new(&base.join(folder), Some(rest)));
            // Such as `engines/*/app`.
            if !rest.ends_with('*') && rest.rsplit('/').next().is_some_and(|name| !name.contains('.')) {
                let below = format!("{}/**/*.rb", rest.trim_end_matches('/'));
                self.patterns.push(Pattern::new(&base.join(folder), Some(&below)));
            }
        }
        Ok(())
    }

    fn compile_exclusions(&self) -> Result<RegexSet, regex::Error> {
        RegexSetBuilder::new(&self.exclude).case_insensitive(true).build()
    }

    fn excludes(&self, path: &Path) -> bool {
        let relative = || path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy();
        !self.exclude.is_empty()
            && self
                .excluded
                .get_or_init(|| self.compile_exclusions().ok())
                .as_ref()
                .is_some_and(|set| set.is_match(&relative()))
    }

    /// The real paths of the files that exist, in order.
    pub fn files(&self) -> Result<Vec<PathBuf>, SetupError> {
        let mut files = BTreeSet::new();
        for pattern in self.patterns.iter().filter(|pattern| pattern.start.exists()) {
            let depth = pattern
                .glob
                .as_ref()
                .map_or(0, |glob| if glob.contains("**") { usize::MAX } else { glob.split('/').count() });
            let is_visible = |entry: &walkdir::DirEntry| {
                entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
            };
            let mut links = Vec::new();
            for entry in walkdir::WalkDir::new(&pattern.start)
                .follow_links(true)
                .max_depth(depth)
                .into_iter()
                .filter_entry(is_visible)
            {
                let entry = match entry {
                    Err(error)
                        if error
                            .io_error()
                            .is_some_and(|cause| cause.kind() == std::io::ErrorKind::PermissionDenied) =>
                    {
                        return Err(SetupError::on("list", &pattern.start)(error));
                    }
                    // A link that leads nowhere, or in a circle.
                    Err(_) => continue,
                    Ok(entry) => entry,
                };
                let path = entry.path();
                if entry.path_is_symlink() {
                    links.push(path.to_owned());
                }
                if entry.file_type().is_file() && self.takes(pattern, path) {
                    let is_linked = links.iter().any(|link| path.starts_with(link));
                    files.insert(if is_linked { real(path) } else { entry.into_path() });
                }
            }
        }
        Ok(files.into_iter().collect())
    }

    /// The entries of `paths` that match no file, when all the sources have been `found`.
    pub fn unmatched<'a>(&self, found: impl Iterator<Item = &'a Path> + Clone) -> impl Iterator<Item = &str> {
        let is_idle = move |patterns: &[Pattern]| {
            let own = Self { patterns: patterns.to_vec(), ..Self::default() };
            // A linked file is found under its real path, which only another walk ties to the pattern.
            !found.clone().any(|path| patterns.iter().any(|pattern| self.takes(pattern, path)))
                && own.files().is_ok_and(|files| files.is_empty())
        };
        self.asked
            .iter()
            .filter(move |(_, range)| is_idle(&self.patterns[range.clone()]))
            .map(|(written, _)| written.as_str())
    }

    /// Whether a file at this real path would be among them.
    pub fn covers(&self, path: &Path) -> bool {
        self.patterns.iter().any(|pattern| self.takes(pattern, path))
    }

    fn takes(&self, pattern: &Pattern, path: &Path) -> bool {
        let Some(glob) = &pattern.glob else { return pattern.start == path };
        let is_ruby = || {
            !glob.ends_with('*')
                || path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found == *known))
        };
        let matcher = || pattern.matcher.get_or_init(|| compile(glob).ok());
        path.strip_prefix(&pattern.start)
            .is_ok_and(|rest| matcher().as_ref().is_some_and(|matcher| matcher.is_match(rest)))
            && is_ruby()
            && !self.excludes(path)
    }
}

impl std::fmt::Display for Sources {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.written.join(" or "))
    }
}

impl Pattern {
    fn new(start: &Path, glob: Option<&str>) -> Self {
        Self { start: real(start), glob: glob.map(str::to_owned), matcher: OnceLock::new() }
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Such as a `LICENSE` that `.yardopts` lists among the source.
fn is_document(path: &Path) -> bool {
    path.is_file() && path.extension().is_none()
}

fn compile(glob: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(GlobBuilder::new(glob).literal_separator(true).build()?.compile_matcher())
}

/// The Ruby files that a `.yardoc` was made from. Their paths are relative to where `yard` ran.
fn registered_files(registry: &Path, here: &Path) -> Result<Vec<PathBuf>, SetupError> {
    let checksums = std::fs::read_to_string(registry.join("checksums")).map_err(|error| {
        SetupError(format!(
            "{} is not a YARD registry ({error}). Run `yard doc --no-output`, or leave out `registry`",
            registry.display()
        ))
    })?;
    let files = checksums
        .lines()
        .filter_map(|line| Some(line.rsplit_once(' ')?.0))
        .filter(|file| file.ends_with(".rb"));
    let found = |file| {
        registry.parent().into_iter().chain([here]).map(|folder| folder.join(file)).find(|path| path.exists())
    };
    Ok(files.filter_map(found).collect())
}
