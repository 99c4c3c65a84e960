//! The project's files, each with what its comments say.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::model::Definition;
use super::{Entry, Outline};
use crate::SetupError;
use crate::config::Config;
use crate::report::{Observations, Report, TypedMethod, Warning, WarningKind, written_digest};
use crate::yard::{Reader, Reading, Runtime};

/// One version of one of the project's files.
pub struct SourceFile {
    /// Its real path.
    pub path: Rc<Path>,
    /// Its path in reports.
    pub shown: String,
    reading: Reading,
    definitions: OnceCell<Vec<Definition>>,
    lines: OnceCell<Vec<Box<str>>>,
    by_line: OnceCell<FxHashMap<u32, Vec<usize>>>,
}

impl SourceFile {
    /// Its summary.
    pub fn outline(&self) -> &Outline {
        &self.reading.outline
    }

    /// The text of one of its lines, to quote.
    pub fn line(&self, number: u32) -> Option<String> {
        let read = || crate::files::lines(&self.path);
        self.lines.get_or_init(read).get(number.checked_sub(1)? as usize).map(ToString::to_string)
    }

    /// Its methods that promise a type, or turn checks off.
    pub fn methods(self: &Rc<Self>) -> impl Iterator<Item = Method> + use<> {
        self.clone().methods_among(0..self.outline().entries.len())
    }

    /// Those of its [`Self::methods`] that stand on this line.
    pub fn methods_at(self: &Rc<Self>, line: u32) -> impl Iterator<Item = Method> {
        let index = || {
            let mut lines = FxHashMap::<_, Vec<_>>::default();
            self.outline()
                .entries
                .iter()
                .enumerate()
                .for_each(|(at, entry)| lines.entry(entry.line).or_default().push(at));
            lines
        };
        self.clone().methods_among(self.by_line.get_or_init(index).get(&line).into_iter().flatten().copied())
    }

    fn methods_among(self: Rc<Self>, indices: impl Iterator<Item = usize>) -> impl Iterator<Item = Method> {
        let all = indices.map(move |index| Method { file: self.clone(), index });
        all.filter(|method| method.entry().is_typed() || method.entry().ignores.is_some())
    }
}

/// A documented method.
#[derive(Clone)]
pub struct Method {
    /// The file that documents it.
    pub file: Rc<SourceFile>,
    index: usize,
}

impl Method {
    /// Its summary.
    pub fn entry(&self) -> &Entry {
        &self.file.outline().entries[self.index]
    }

    /// Its tags. The file's sheet is parsed when the first of them is wanted.
    pub fn definition(&self) -> &Definition {
        &self.file.definitions.get_or_init(|| self.file.reading.definitions())[self.index]
    }

    /// The method in a report's list of typed methods.
    pub fn listed(&self, called: bool) -> TypedMethod {
        TypedMethod {
            file: self.file.shown.clone(),
            line: self.entry().line,
            method: self.entry().label.clone(),
            called,
        }
    }
}

/// Look-ups across files, built when first needed.
#[derive(Default)]
struct Index {
    by_label: FxHashMap<String, Method>,
    parents: FxHashMap<String, Vec<String>>,
}

/// All that the project's comments say.
pub struct Catalog {
    /// The settings that it was read with.
    pub config: Config,
    reader: Reader,
    files: RefCell<BTreeMap<Box<std::ffi::OsStr>, Rc<SourceFile>>>,
    index: RefCell<OnceCell<Rc<Index>>>,
}

impl Catalog {
    /// Reads the files that `config` names, from the cache where it can.
    pub fn load(config: Config, runtime: Runtime) -> Result<Self, SetupError> {
        let paths = config.sources.files()?;
        let (reader, readings) = Reader::start(&config, runtime, &paths)?;
        let catalog = Self { config, reader, files: RefCell::default(), index: RefCell::default() };
        for (path, reading) in paths.iter().zip(readings) {
            catalog.insert(path, reading);
        }
        Ok(catalog)
    }

    /// Like [`Self::load`], but finding no type at all is an error.
    pub fn load_typed(config: Config, runtime: Runtime) -> Result<Self, SetupError> {
        Self::load(config, runtime).and_then(|catalog| catalog.require_types().map(|()| catalog))
    }

    /// Fails, and says why, if no method has a type.
    pub fn require_types(&self) -> Result<(), SetupError> {
        let files = self.files();
        if files
            .iter()
            .any(|file| self.config.settings.infer || file.outline().entries.iter().any(Entry::is_typed))
        {
            return Ok(());
        }
        let (sources, root) = (&self.config.sources, self.config.root.path().display());
        let other_files = format!("with `--path`, or `paths:` in {}", crate::config::FILE_NAME);
        let why = match files.iter().flat_map(|file| &file.outline().warnings).min() {
            Some(warning) => format!("{}: {}", warning.place(), warning.message),
            None if files.is_empty() => {
                format!("no file matches {sources} in {root}. Name the source {other_files}")
            }
            None => format!(
                "no method in {sources} has a tag such as `@param name [String]` or `@return [Integer]`. \
                 Add one, or name other files {other_files}"
            ),
        };
        Err(SetupError(format!("found no signatures: {why}")))
    }

    fn insert(&self, path: &Path, reading: Reading) -> Rc<SourceFile> {
        let file = Rc::new(SourceFile {
            path: path.into(),
            shown: self.config.root.show(path),
            reading,
            definitions: OnceCell::new(),
            lines: OnceCell::new(),
            by_line: OnceCell::new(),
        });
        self.files.borrow_mut().insert(path.as_os_str().into(), file.clone());
        self.index.take();
        file
    }

    /// Every file, in the order of their paths.
    pub fn files(&self) -> Vec<Rc<SourceFile>> {
        self.files.borrow().values().cloned().collect()
    }

    /// The file at this real path, as last read.
    pub fn known(&self, path: &Path) -> Option<Rc<SourceFile>> {
        self.files.borrow().get(path.as_os_str()).cloned()
    }

    /// The file at this real path as it is now, if it is the project's. A new or changed one is read.
    pub fn current(&self, path: &Path) -> Result<Option<Rc<SourceFile>>, SetupError> {
        match self.known(path) {
            Some(file) if file.reading.is_current(path) => Ok(Some(file)),
            None if !self.config.sources.covers(path) => Ok(None),
            _ => self.add(path).map(Some),
        }
    }

    /// Reads the file at this real path, and makes it one of the project's.
    pub fn add(&self, path: &Path) -> Result<Rc<SourceFile>, SetupError> {
        Ok(self.insert(path, self.reader.read_one(path)?))
    }

    /// A report of every typed method, none called, and of all that is wrong with the tags.
    pub fn blank_report(&self) -> Report {
        let files = self.files();
        let methods = files.iter().flat_map(|file| file.methods()).filter(|method| method.entry().is_typed());
        let warnings = files.iter().flat_map(|file| &file.outline().warnings);
        let unmatched =
            self.config.sources.unmatched(files.iter().map(|file| &*file.path)).filter(|_| !files.is_empty());
        let unmatched = unmatched.map(|path| {
            Warning::new(WarningKind::UnusedSetting, format!("the path `{path}` matches no Ruby file"))
        });
        let warnings =
            warnings.cloned().chain(unmatched).filter(|warning| !self.config.ignores_warning(warning));
        let digests =
            files.iter().map(|file| (file.shown.clone(), [written_digest(file.reading.hash)].into()));
        Report {
            observations: Observations { files: digests.collect(), ..Observations::default() },
            methods: methods.map(|method| method.listed(false)).collect(),
            warnings: warnings.collect(),
            ..Report::default()
        }
    }

    fn index(&self) -> Rc<Index> {
        let build = || {
            let mut index = Index::default();
            for file in self.files() {
                index.by_label.extend(file.methods().map(|method| (method.entry().label.clone(), method)));
                for namespace in &file.outline().namespaces {
                    index
                        .parents
                        .entry(namespace.path.clone())
                        .or_default()
                        .extend(namespace.parents.iter().cloned());
                }
            }
            Rc::new(index)
        };
        self.index.borrow().get_or_init(build).clone()
    }

    pub(super) fn named(&self, label: &str) -> Option<Method> {
        self.index().by_label.get(label).cloned()
    }

    pub(super) fn parents(&self, namespace: &str) -> Vec<String> {
        self.index().parents.get(namespace).cloned().unwrap_or_default()
    }

    pub(super) fn has_namespace(&self, path: &str) -> bool {
        self.index().parents.contains_key(path)
    }
}
