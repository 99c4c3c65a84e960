//! Finds documented methods in the running program: `def`s when their file is compiled, all others when the
//! body of their class ends.

mod files;
mod modules;
mod names;
mod overrides;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};

use rustc_hash::{FxHashMap, FxHashSet};

use super::binder::Binder;
use crate::signature::model::Form;
use crate::signature::{Catalog, Method, SourceFile};

pub(super) struct Discovery {
    pub binder: Binder,
    this: Weak<Self>,
    /// The real path of each path that Ruby has named, if that file is the project's.
    paths: RefCell<FxHashMap<String, Option<PathBuf>>>,
    names: names::Names,
    /// Methods that are found by their full name, and whether the program has been seen to have them.
    declared: RefCell<FxHashMap<String, (Method, bool)>>,
    /// The modules whose bodies have ended, among those with declared methods.
    visited: RefCell<FxHashSet<String>>,
}

impl Discovery {
    pub fn new(binder: Binder) -> Rc<Self> {
        let discovery = Rc::new_cyclic(|this| Self {
            binder,
            this: this.clone(),
            paths: RefCell::default(),
            names: names::Names::default(),
            declared: RefCell::default(),
            visited: RefCell::default(),
        });
        discovery.binder.recorder.relief.serve(&discovery);
        discovery.catalog().files().iter().for_each(|file| discovery.add_methods_of(file));
        discovery
    }

    fn catalog(&self) -> &Catalog {
        &self.binder.recorder.catalog
    }

    /// Takes up a file that is new or has changed.
    pub fn learn(&self, file: &Rc<SourceFile>) {
        self.declared.borrow_mut().retain(|_, (method, _)| method.file.path != file.path);
        self.add_methods_of(file);
    }

    fn add_methods_of(&self, file: &Rc<SourceFile>) {
        for method in file.methods() {
            self.names.add_documented(method.entry());
            if method.entry().form == Form::Declared {
                self.declared.borrow_mut().insert(method.entry().label.clone(), (method, false));
            }
        }
    }

    /// The real path behind one of Ruby's, if that is a file of the project.
    fn project_path(&self, path: &str, real: Option<&str>) -> Option<PathBuf> {
        if let Some(known) = self.paths.borrow().get(path).filter(|_| real.is_none()) {
            return known.clone();
        }
        let real = real.map(PathBuf::from).or_else(|| Path::new(path).canonicalize().ok());
        let real = real.filter(|real| {
            self.catalog().known(real).is_some() || self.catalog().config.sources.covers(real)
        });
        self.paths.borrow_mut().insert(path.to_owned(), real.clone());
        real
    }

    pub fn is_project(&self, path: &str) -> bool {
        self.project_path(path, None).is_some()
    }

    fn file_at(&self, path: &str) -> Option<Rc<SourceFile>> {
        self.catalog().known(&self.project_path(path, None)?)
    }
}
