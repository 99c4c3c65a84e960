//! The method that rules are about, and where the values that they judge come from.

use std::cell::Cell;
use std::hash::BuildHasher;
use std::rc::Rc;

use magnus::{Error, Ruby, Value};

use super::recorder::Recorder;
use super::tally::Tally;
use crate::check;
use crate::report::{Kind, TagSource, Violation};
use crate::resolve::Scope;
use crate::signature::{Method, TypeTag};
use crate::vm::{Held, Stack};

/// The method that a set of rules is about.
pub(super) struct Subject {
    pub recorder: Rc<Recorder>,
    /// Where its tags are.
    pub documentation: Method,
    /// Its full name in the running program.
    pub label: String,
    pub file: String,
    pub line: u32,
    /// The module that names are resolved around.
    pub owner: Option<Held>,
    /// It has had a violation.
    pub is_broken: Cell<bool>,
}

impl Subject {
    pub fn scope(&self, nesting: &[String]) -> Rc<Scope> {
        Rc::new(Scope { nesting: nesting.to_vec(), owner: self.owner.clone() })
    }

    pub fn ignores(&self, kind: &str) -> bool {
        self.documentation.entry().ignores(kind)
            || self.recorder.config().ignores(kind, Some(&self.label), Some(&self.file))
    }

    pub fn tally(&self, kind: Kind, name: Option<&str>, actual: String) -> Rc<Tally> {
        self.is_broken.set(true);
        self.recorder.tallies.of(&self.label, kind, name, actual)
    }

    /// A violation of `tag` by `value`, with what every kind has.
    pub fn violation(
        &self,
        ruby: &Ruby,
        origin: Origin<'_>,
        tag: &TypeTag,
        name: Option<&str>,
        value: Value,
    ) -> Result<Violation, Error> {
        let root = &self.recorder.config().root;
        let show = |path: &str| root.show(path.as_ref());
        let is_glue = |path: &str| {
            ["/steelyard/stubs", "/rspec/mocks/", "/mocha/", "/minitest/mock"]
                .iter()
                .any(|part| path.contains(part))
        };
        let caller = Stack::find(ruby, usize::from(!matches!(origin, Origin::Block)), |path| !is_glue(path));
        let caller = caller.map(|(path, line)| format!("{}:{line}", show(&path)));
        let (file, line, stub) = match origin {
            Origin::Stub(stub) => {
                (show(&stub.file), stub.line, Some(format!("{}:{}", show(&stub.file), stub.line)))
            }
            _ => (self.file.clone(), self.line, None),
        };
        let source = tag.line.and_then(|line| {
            Some(TagSource {
                file: root.show(&tag.file),
                line,
                source: self.recorder.catalog.known(&tag.file)?.line(line)?,
            })
        });
        let is_secret = check::is_secret(name.unwrap_or_else(|| self.documentation.entry().name()));
        Ok(Violation {
            method: self.label.clone(),
            name: name.map(str::to_owned),
            value: if is_secret && !magnus::value::ReprValue::is_nil(value) {
                check::HIDDEN.to_owned()
            } else {
                check::render(ruby, value)?
            },
            file,
            line,
            callers: stub
                .clone()
                .into_iter()
                .chain(caller.filter(|caller| Some(caller) != stub.as_ref()))
                .collect(),
            tag: source,
            ..Violation::default()
        })
    }
}

/// The line that made a stub.
#[derive(Hash)]
pub struct Stub {
    file: String,
    line: u32,
}

impl Stub {
    /// From a line of a backtrace.
    pub fn made_at(frame: &str) -> Self {
        let place = frame.rsplit_once(":in ").map_or(frame, |(place, _)| place);
        let (file, line) = place.rsplit_once(':').unwrap_or((place, ""));
        Self { file: file.to_owned(), line: line.parse().unwrap_or(0) }
    }
}

/// Where a value comes from.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    /// The running method or block got it from its caller, or gives it to its caller.
    Call,
    /// The running block made it.
    Block,
    Stub(&'a Stub),
}

impl Origin<'_> {
    /// Equal keys mean the same place.
    pub fn key(self, ruby: &Ruby) -> u64 {
        match self {
            Self::Stub(stub) => rustc_hash::FxBuildHasher.hash_one(stub),
            _ => rustc_hash::FxBuildHasher.hash_one(Stack::caller_key(ruby)),
        }
    }
}
