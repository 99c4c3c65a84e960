//! A file's content and the edits to it. It is handled as bytes, so that all which is not edited stays as it is.

use std::ops::Range;

/// The content as it was read, and what is to change.
pub struct Text {
    pub(super) bytes: Vec<u8>,
    line_starts: Vec<usize>,
    edits: Vec<(Range<usize>, String)>,
}

impl Text {
    /// With no edits yet.
    pub fn new(bytes: Vec<u8>) -> Self {
        let first = if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        let line_starts =
            [first].into_iter().chain(memchr::memchr_iter(b'\n', &bytes).map(|at| at + 1)).collect();
        Self { bytes, line_starts, edits: Vec::new() }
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

    /// The content with the edits made.
    pub fn edited(&self) -> Vec<u8> {
        let (mut result, mut done) = (Vec::new(), 0);
        for (range, text) in &self.edits {
            result.extend(self.bytes[done..range.start].iter().chain(text.as_bytes()));
            done = range.end;
        }
        [&result, &self.bytes[done..]].concat()
    }
}
