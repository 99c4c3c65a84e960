//! One of the project's files, with what `fix` looks up in it.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Text;
use super::spell::Habits;
use crate::SetupError;
use crate::report::{Observations, TagSource};
use crate::signature::model::Tag;
use crate::signature::{Method, SourceFile};

/// One of the project's files.
pub struct Source {
    /// Its content and the edits to it.
    pub text: Text,
    pub(super) file: Rc<SourceFile>,
    /// It is not known to differ from what was checked.
    pub(super) is_current: bool,
    /// How its tags are written, or where it has none, the project's.
    pub(super) habits: Habits,
    /// Its methods by their own names.
    by_name: FxHashMap<String, Vec<Method>>,
    /// The first method of each line with a typed tag.
    by_tag_line: OnceCell<FxHashMap<u32, Method>>,
    /// Its lines, by what stands around their brackets.
    by_frame: OnceCell<FxHashMap<String, FxHashSet<String>>>,
}

impl Source {
    pub(super) fn read(
        file: Rc<SourceFile>,
        shown: &str,
        observations: &Observations,
        project: &Habits,
    ) -> Result<Self, SetupError> {
        let bytes = std::fs::read(&file.path).map_err(SetupError::on("read", &file.path))?;
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        file.methods()
            .for_each(|method| by_name.entry(method.entry().name().to_owned()).or_default().push(method));
        Ok(Self {
            is_current: observations.is_current(shown, &bytes).unwrap_or(true),
            habits: Habits::of(&bytes).or(project),
            text: Text::new(bytes),
            file,
            by_name,
            by_tag_line: OnceCell::new(),
            by_frame: OnceCell::new(),
        })
    }

    /// The methods with the same own name as `label`, such as `Shop::Cart#add`.
    pub(super) fn namesakes(&self, label: &str) -> &[Method] {
        label.split_once(['#', '.']).and_then(|(_, name)| self.by_name.get(name)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn tagged_at(&self, line: u32) -> Option<&Method> {
        let index = || {
            let mut index = FxHashMap::default();
            for method in self.file.methods() {
                let typed =
                    method.definition().tags.iter().flat_map(Tag::with_nested).filter(|tag| tag.is_typed());
                typed
                    .filter_map(|tag| tag.line)
                    .for_each(|line| _ = index.entry(line).or_insert_with(|| method.clone()));
            }
            index
        };
        self.by_tag_line.get_or_init(index).get(&line)
    }

    /// Whether the tag's line, as a report quotes it, now has another type list.
    pub(super) fn has_retyped(&self, tag: &TagSource) -> bool {
        let index = || {
            let mut index = FxHashMap::<_, FxHashSet<_>>::default();
            for line in String::from_utf8_lossy(&self.text.bytes).lines() {
                frame(line)
                    .into_iter()
                    .for_each(|frame| _ = index.entry(frame).or_default().insert(line.trim().to_owned()));
            }
            index
        };
        let Some(around) = frame(&tag.source) else { return false };
        let quoted = tag.source.trim();
        // A line that reads the same may stand elsewhere, so its own place counts first.
        let in_place = self.text.line(tag.line).map(|(_, line)| String::from_utf8_lossy(line));
        !quoted.ends_with(']')
            && in_place.is_some_and(|line| line.trim() != quoted && frame(&line).as_ref() == Some(&around))
            || self.by_frame.get_or_init(index).get(&around).is_some_and(|lines| !lines.contains(quoted))
    }

    /// The edits as a patch that `git apply` takes.
    pub fn diff(&self) -> Vec<u8> {
        let (edited, name, mut patch) = (self.text.edited(), &self.file.shown, Vec::new());
        similar::TextDiff::from_lines(self.text.bytes.as_slice(), edited.as_slice())
            .unified_diff()
            .header(&format!("a/{name}"), &format!("b/{name}"))
            .to_writer(&mut patch)
            .expect("a vector takes any bytes");
        patch
    }

    /// Makes the edits, unless the file has changed since it was read.
    pub fn write(&self) -> Result<(), SetupError> {
        let path = &self.file.path;
        if std::fs::read(path).map_err(SetupError::on("read", path))? != self.text.bytes {
            return Err(SetupError::on("write", path)("it has just been changed by something else"));
        }
        crate::files::replace(path, &self.text.edited()).map_err(SetupError::on("write", path))
    }
}

/// A line without what is in its square brackets.
fn frame(line: &str) -> Option<String> {
    Some(format!("{}[]{}", line.split_once('[')?.0.trim_start(), line.rsplit_once(']')?.1.trim_end()))
}
