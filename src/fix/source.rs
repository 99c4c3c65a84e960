//! A file and the edits to it. It is handled as bytes, so that all which is not edited stays as it is.

use std::ops::Range;
use std::rc::Rc;

use super::spell::Habits;
use crate::SetupError;
use crate::report::Observations;
use crate::signature::SourceFile;

/// One of the project's files.
pub struct Source {
    pub(super) file: Rc<SourceFile>,
    pub(super) bytes: Vec<u8>,
    /// It is not known to differ from what was checked.
    pub(super) is_current: bool,
    /// How its tags are written, or where it has none, the project's.
    pub(super) habits: Habits,
    line_starts: Vec<usize>,
    edits: Vec<(Range<usize>, String)>,
}

impl Source {
    pub(super) fn read(
        file: Rc<SourceFile>,
        shown: &str,
        observations: &Observations,
        project: &Habits,
    ) -> Result<Self, SetupError> {
        let bytes = std::fs::read(&file.path).map_err(SetupError::on("read", &file.path))?;
        let first = if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        Ok(Self {
            is_current: observations.is_current(shown, &bytes).unwrap_or(true),
            habits: Habits::of(&bytes).or(project),
            line_starts: [first]
                .into_iter()
                .chain(memchr::memchr_iter(b'\n', &bytes).map(|at| at + 1))
                .collect(),
            edits: Vec::new(),
            file,
            bytes,
        })
    }

    /// Where a line starts, and its bytes with their ending.
    pub(super) fn line(&self, number: u32) -> Option<(usize, &[u8])> {
        let start = *self.line_starts.get(number.checked_sub(1)? as usize)?;
        let end = self.line_starts.get(number as usize).copied().unwrap_or(self.bytes.len());
        Some((start, &self.bytes[start..end]))
    }

    pub(super) fn edit(&mut self, range: Range<usize>, text: String) {
        let at = self.edits.partition_point(|(other, _)| other.start <= range.start);
        self.edits.insert(at, (range, text));
    }

    /// Whether anything in it changes.
    pub fn is_edited(&self) -> bool {
        !self.edits.is_empty()
    }

    fn edited(&self) -> Vec<u8> {
        let (mut result, mut done) = (Vec::new(), 0);
        for (range, text) in &self.edits {
            result.extend(self.bytes[done..range.start].iter().chain(text.as_bytes()));
            done = range.end;
        }
        [&result, &self.bytes[done..]].concat()
    }

    /// The edits as a patch that `git apply` takes.
    pub fn diff(&self) -> Vec<u8> {
        let (edited, name, mut patch) = (self.edited(), &self.file.shown, Vec::new());
        similar::TextDiff::from_lines(self.bytes.as_slice(), edited.as_slice())
            .unified_diff()
            .header(&format!("a/{name}"), &format!("b/{name}"))
            .to_writer(&mut patch)
            .expect("a vector takes any bytes");
        patch
    }

    /// Makes the edits, unless the file has changed since it was read.
    pub fn write(&self) -> Result<(), SetupError> {
        let path = &self.file.path;
        if std::fs::read(path).map_err(SetupError::on("read", path))? != self.bytes {
            return Err(SetupError::on("write", path)("it has just been changed by something else"));
        }
        crate::files::replace(path, &self.edited()).map_err(SetupError::on("write", path))
    }
}
