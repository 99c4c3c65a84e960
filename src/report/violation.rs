//! One way in which a program broke its tags, however often it did.

use serde::{Deserialize, Serialize};

/// How many callers and tests a violation lists.
const LISTED: usize = 5;

/// What broke a tag.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// An argument.
    #[default]
    Param,
    /// An entry of an options hash.
    Option,
    /// A result.
    Return,
    /// A call that fits no `@overload`.
    Overload,
    /// A value passed to the block.
    YieldParam,
    /// The block's result.
    YieldReturn,
    /// What a stub received or answered.
    Stub,
    /// A programming error that Ruby raised in a fuzzed call.
    Exception,
    /// A fuzzed call that does not end.
    Timeout,
    /// A fuzzed call that ends the process.
    Crash,
    /// A fuzzed call that tried what the sandbox forbids. It is only ever a note.
    Blocked,
}

impl Kind {
    /// Its name in reports and settings.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The line that a broken tag stands on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TagSource {
    /// Its file, which for an inherited tag is not the method's.
    pub file: String,
    /// Its number.
    pub line: u32,
    /// Its text.
    pub source: String,
}

/// The part of a collection that is at fault.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Element {
    /// The way to it, such as `[3][:name]`.
    pub path: String,
    /// Its class.
    pub actual: String,
    /// A picture of it.
    pub value: String,
}

/// A violation. The method, kind, name and actual class tell one from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Violation {
    /// What broke the tag.
    pub kind: Kind,
    /// The method, such as `Shop::Cart#add`.
    pub method: String,
    /// The parameter, option key, block parameter or written attribute.
    pub name: Option<String>,
    /// The type as written.
    pub expected: String,
    /// The class of the value.
    pub actual: String,
    /// A picture of one such value.
    pub value: String,
    /// How often it happened.
    pub count: u64,
    /// The file of the method, or of the stub.
    pub file: String,
    /// The line of the method, or of the stub.
    pub line: u32,
    /// A few of the places that it was called from.
    #[serde(default)]
    pub callers: Vec<String>,
    /// A few of the tests that it happened in.
    #[serde(default)]
    pub tests: Vec<String>,
    /// Where the tag stands, unless a macro made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tag: Option<TagSource>,
    /// The part of `value` at fault, if it is a collection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub element: Option<Element>,
    /// The classes of all its values, for `fix`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<super::Observed>,
    /// A type list that would admit `value` too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
    /// From fuzzing: Ruby source for the shrunk call, which needs the project loaded and no Steelyard.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduce: Option<String>,
    /// What else fuzzing knows about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fuzz: Option<super::Fuzzed>,
}

/// What tells one violation from another.
pub type Identity<'a> = (&'a str, Kind, Option<&'a str>, &'a str);

impl Violation {
    /// What tells it from another.
    pub fn identity(&self) -> Identity<'_> {
        (&self.method, self.kind, self.name.as_deref(), &self.actual)
    }

    /// Whether the fuzzer found it.
    pub fn is_fuzzed(&self) -> bool {
        self.reproduce.is_some() || self.fuzz.is_some()
    }

    /// Whether it is a nil that the tag leaves out.
    pub fn is_nil(&self) -> bool {
        self.actual == "NilClass"
    }

    /// Adds more occurrences. The shortest value stands for all, so the order of merging does not matter.
    pub fn absorb(&mut self, mut other: Self) {
        let count = self.count.saturating_add(other.count);
        let callers = [std::mem::take(&mut self.callers), std::mem::take(&mut other.callers)].concat();
        let tests = [std::mem::take(&mut self.tests), std::mem::take(&mut other.tests)].concat();
        let observed =
            self.observed.take().into_iter().chain(other.observed.take()).reduce(|mut all, more| {
                all.absorb(more);
                all
            });
        (self.count, other.count) = (0, 0);
        // A finding that the fuzzer had a part in stays marked as such.
        if (other.reproduce.is_none(), other.value.len(), &other)
            < (self.reproduce.is_none(), self.value.len(), &*self)
        {
            *self = other;
        }
        self.observed = observed;
        (self.count, self.callers, self.tests) = (count, first_few(callers), first_few(tests));
    }

    /// Lists another test.
    pub fn add_test(&mut self, test: &str) {
        if self.tests.get(LISTED - 1).is_none_or(|last| reading_order(test) < reading_order(last)) {
            self.tests.push(test.to_owned());
            self.tests = first_few(std::mem::take(&mut self.tests));
        }
    }

    /// Merges those of one identity, and sorts all by their place; from fuzzing, the likeliest bugs come first.
    pub fn merge_all(violations: &mut Vec<Self>) {
        violations.sort_by(|a, b| (a.identity(), a.raised_at()).cmp(&(b.identity(), b.raised_at())));
        violations.dedup_by(|later, kept| {
            let same = (later.identity(), later.raised_at()) == (kept.identity(), kept.raised_at());
            if same {
                kept.absorb(std::mem::take(later));
            }
            same
        });
        violations.sort_by(|a, b| (a.rank(), &a.file, a.line).cmp(&(b.rank(), &b.file, b.line)));
    }
}

fn reading_order(place: &str) -> (&str, Option<u32>, &str) {
    place.rsplit_once(':').map_or((place, None, place), |(file, line)| (file, line.parse().ok(), place))
}

/// The first few `file:line` places, in reading order.
fn first_few(mut places: Vec<String>) -> Vec<String> {
    places.sort_by(|a, b| reading_order(a).cmp(&reading_order(b)));
    places.dedup();
    places.truncate(LISTED);
    places
}
