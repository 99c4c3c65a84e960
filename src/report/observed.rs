//! What a run saw besides its findings: the evidence from which `fix` writes types.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::types::Step;

/// A class and its superclasses below `Object`, nearest first, without those that documentation cannot name:
/// anonymous ones, and those of tests.
pub type Lineage = Vec<String>;

/// A part of a value that has a type of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    /// The elements of an Array.
    Elements,
    /// The members of a Set.
    Members,
    /// The keys of a Hash.
    Keys,
    /// The values of a Hash.
    Values,
    /// The instances of a Class.
    Instances,
}

/// The classes of all the values that passed one place, and of their contents.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Shape {
    /// The classes.
    pub classes: BTreeSet<Lineage>,
    /// The contents, as far as they were looked at.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub parts: BTreeMap<Part, Shape>,
    /// The lengths of the Arrays; all beyond [`Shape::MAX_TUPLE`] count as one more than that.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub lengths: BTreeSet<usize>,
    /// Each position of the Arrays that were short enough to be tuples.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub slots: Vec<Shape>,
}

impl Shape {
    /// The longest Array that may be a tuple.
    pub const MAX_TUPLE: usize = 4;

    /// Adds the values of `other`.
    pub fn absorb(&mut self, other: Self) {
        self.classes.extend(other.classes);
        self.lengths.extend(other.lengths);
        other.parts.into_iter().for_each(|(part, shape)| self.parts.entry(part).or_default().absorb(shape));
        self.slots.resize_with(self.slots.len().max(other.slots.len()), Self::default);
        self.slots.iter_mut().zip(other.slots).for_each(|(slot, shape)| slot.absorb(shape));
    }
}

/// A class that a type has no room for at one place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Misfit {
    /// The way to the place, innermost step first; empty for the whole value.
    pub route: Vec<Step>,
    /// The class.
    pub class: Lineage,
}

/// What is known of all the bad values of one violation.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Observed {
    /// The values.
    pub shape: Shape,
    /// What is wrong with them.
    pub misfits: BTreeSet<Misfit>,
    /// The callers whose call with such an argument raised.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub raised: BTreeSet<String>,
    /// Each time, a test had replaced some method of the receiver.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub patched: bool,
}

impl Observed {
    /// Adds the values of `other`.
    pub fn absorb(&mut self, other: Self) {
        self.shape.absorb(other.shape);
        self.misfits.extend(other.misfits);
        self.raised.extend(other.raised);
        self.patched &= other.patched;
    }
}

/// What went in and out of a method that has no types.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inferred {
    /// Its file.
    pub file: String,
    /// The line of its `def` or `attr_*`.
    pub line: u32,
    /// Its full name.
    pub method: String,
    /// Its parameters in order, with `*` or `**` before the name of a splat.
    pub params: Vec<(String, Shape)>,
    /// Its results; for an attribute's writer, the values written.
    pub result: Shape,
    /// Some result was not the receiver.
    pub returns_other: bool,
}

impl Inferred {
    /// Its name without its owner's.
    pub fn name(&self) -> &str {
        self.method.split_once(['#', '.']).map_or(&self.method, |(_, name)| name)
    }

    /// Its owner's name.
    pub fn owner(&self) -> &str {
        self.method.split_once(['#', '.']).map_or("", |(owner, _)| owner)
    }

    /// One `def` may serve several owners, as with `module_function`.
    fn identity(&self) -> (&str, u32, &str, Vec<&str>) {
        (&self.file, self.line, self.name(), self.params.iter().map(|(name, _)| name.as_str()).collect())
    }

    fn absorb(&mut self, other: Self) {
        self.method = other.method.min(std::mem::take(&mut self.method));
        self.params.iter_mut().zip(other.params).for_each(|((_, shape), (_, more))| shape.absorb(more));
        self.result.absorb(other.result);
        self.returns_other |= other.returns_other;
    }
}

/// What a run saw that belongs to no violation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observations {
    /// The [`digest`] of each checked file. Merged reports of different versions have several.
    pub files: BTreeMap<String, BTreeSet<String>>,
    /// The `file:line` of each `@return` that some result fitted.
    pub confirmed: BTreeSet<String>,
    /// Under `--infer`, the methods without types that were called.
    pub inferred: Vec<Inferred>,
}

/// How reports identify the content of a file.
pub fn digest(bytes: &[u8]) -> String {
    written_digest(xxhash_rust::xxh3::xxh3_128(bytes))
}

/// A [`digest`] from the hash that it spells.
pub fn written_digest(hash: u128) -> String {
    format!("{hash:032x}")
}

impl Observations {
    /// Whether nothing was seen.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether `bytes` are the one version of `file` that was checked, if the report knows the file.
    pub fn is_current(&self, file: &str, bytes: &[u8]) -> Option<bool> {
        self.files.get(file).map(|digests| digests.iter().eq([&digest(bytes)]))
    }

    /// Adds what `other` saw. Methods stay apart until [`Self::settle`].
    pub fn extend(&mut self, other: Self) {
        other.files.into_iter().for_each(|(file, more)| self.files.entry(file).or_default().extend(more));
        self.confirmed.extend(other.confirmed);
        self.inferred.extend(other.inferred);
    }

    /// Leaves one entry for each method, in the order of their places.
    pub fn settle(&mut self) {
        self.inferred.sort_by(|a, b| a.identity().cmp(&b.identity()));
        self.inferred.dedup_by(|later, kept| {
            let same = later.identity() == kept.identity();
            if same {
                kept.absorb(std::mem::take(later));
            }
            same
        });
    }
}
