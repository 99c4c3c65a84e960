//! Finds a property's last failure in the state folder, by a name that survives most edits.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use magnus::value::ReprValue;
use magnus::{Error, Value};

use super::Property;
use crate::config::Root;
use crate::quickcheck::{Failure, Store};
use crate::vm::{Global, reflect};

/// A working directory and its project. Finding that takes longer than a hundred cases do.
static LAST_ROOT: Global<RefCell<Option<(PathBuf, Root)>>> = Global::new();

pub(super) struct Memory<'a> {
    property: &'a Property<'a>,
    /// Found before the block runs, since that may change the working directory.
    root: Option<Root>,
}

impl<'a> Memory<'a> {
    pub fn of(property: &'a Property<'a>) -> Self {
        let root = std::env::current_dir().ok().map(|here| {
            let mut last = LAST_ROOT.get(property.ruby).borrow_mut();
            let known = last.take().filter(|(from, _)| *from == here);
            last.insert(known.unwrap_or_else(|| (here.clone(), Root::above(&here)))).1.clone()
        });
        Self { property, root }
    }

    /// A file that cannot be read costs a warning and the head start, never the run.
    pub fn recall(&self) -> Result<Option<Failure>, Error> {
        let Some(root) = self.root.as_ref().filter(|root| Store::is_in_use(root)) else { return Ok(None) };
        let store = Store::new(root, self.name(root)?);
        store.load().or_else(|why| {
            let warning =
                format!("steelyard: cannot read the stored failure {}: {why}", root.show(store.path()));
            self.property.ruby.module_kernel().funcall::<_, _, Value>("warn", (warning,)).map(|_| None)
        })
    }

    /// Stores `failure`, or gives a sentence on why that could not be done.
    pub fn remember(&self, failure: Failure) -> Result<Option<String>, Error> {
        let Some(root) = &self.root else { return Ok(None) };
        let store = Store::new(root, self.name(root)?);
        Ok(store
            .save(failure)
            .err()
            .map(|why| format!("It could not be stored in {}: {why}", root.show(store.path()))))
    }

    /// The test's name. Outside a test, the file and the text of the block's first line, which unlike its
    /// number stays the same when lines are added above.
    fn name(&self, root: &Root) -> Result<String, Error> {
        let (path, line) = reflect::source_location(self.property.block.as_value())?.unwrap_or_default();
        let file = root.show(Path::new(&path));
        if let Some(test) = &self.property.test {
            return Ok(format!("{file}: {test}"));
        }
        let source = std::fs::read(&path).unwrap_or_default();
        let source = String::from_utf8_lossy(&source);
        let lines: Vec<&str> = source.lines().take(line as usize).map(str::trim).collect();
        Ok(match lines.last() {
            Some(text) => format!("{file}: {text} ({})", lines.iter().filter(|other| *other == text).count()),
            None => format!("{file}:{line}"),
        })
    }
}
