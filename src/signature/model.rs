//! The data that the comment reader writes for one file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// One file.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Sheet {
    /// The methods with tags.
    pub definitions: Vec<Definition>,
    /// Tags that belong to no method.
    pub strays: Vec<Tag>,
    /// The classes and modules that the file opens.
    pub namespaces: Vec<Namespace>,
    /// Methods to whose calls the file attaches a macro.
    pub macro_calls: Vec<String>,
    /// The lines of typed tags in heredocs that are evaluated as code.
    pub evaluated: Vec<u32>,
    /// The plug-ins of `.yardopts` that the file was read without.
    pub missing_plugins: Vec<String>,
    /// The folders that change when one of those is installed.
    pub gem_folders: Vec<PathBuf>,
    /// The file has changed since the given registry was made, and was read from source.
    pub stale: bool,
    /// Why YARD could not read the file.
    pub failure: Option<String>,
}

/// A class or module.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Namespace {
    /// Its full name.
    pub path: String,
    /// Its mixins and superclass, as YARD resolved them or as written.
    pub parents: Vec<String>,
}

/// How a documented method is found in the running program.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// A `def`: by its line and name.
    Def,
    /// An `attr_*` call, or a `define_method` in a class that is a block: by its line and name.
    Attribute,
    /// A directive or a DSL call: by its owner and name.
    Declared,
}

/// A documented method.
#[derive(Debug, Deserialize)]
pub struct Definition {
    /// How it is found.
    pub form: Form,
    /// Its name.
    pub name: String,
    /// The line of its `def`, or of the statement that declares it.
    pub line: u32,
    /// The class or module that the source gives it to; empty at the top level.
    pub owner: String,
    /// It is a singleton method.
    pub singleton: bool,
    /// It reads or writes an attribute.
    #[serde(default)]
    pub attribute: bool,
    /// Its name is only the first argument of some call.
    #[serde(default)]
    pub guessed: bool,
    /// The classes and modules around it, as written.
    pub nesting: Vec<String>,
    /// Its head, such as `add(item, count = 1)`.
    pub signature: Option<String>,
    /// The tags that its author wrote.
    pub tags: Vec<Tag>,
}

/// The tags that Steelyard reads.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum TagKind {
    Param,
    Option,
    Return,
    Overload,
    Yield,
    YieldParam,
    YieldReturn,
    Raise,
    Example,
    Note,
    Api,
    Private,
    Abstract,
    /// `(see TARGET)`. The text is the target; the types, if any, name the one kind of tag to take from it.
    Reference,
    /// A tag that YARD does not know. The text is its name.
    Unknown,
    /// A line that was meant as a typed tag, but that YARD does not take for one. The text is the line.
    Overlooked,
}

/// One tag.
#[derive(Debug, Deserialize)]
pub struct Tag {
    /// Which tag it is.
    #[serde(rename = "tag")]
    pub kind: TagKind,
    /// The parameter that it names.
    pub name: Option<String>,
    /// Its type list.
    pub types: Option<String>,
    /// The key of an `@option`.
    pub key: Option<String>,
    /// The default of an `@option`.
    pub default: Option<String>,
    /// Its text, where that matters; the first line of it, in a tag that could have a type and has none.
    pub text: Option<String>,
    /// Its line, unless a macro made it.
    pub line: Option<u32>,
    /// The tags of an `@overload`.
    #[serde(default)]
    pub tags: Vec<Tag>,
    /// Why it belongs to no method, though it stands above something that may define one.
    pub obstacle: Option<Obstacle>,
}

/// What keeps a tag from the method that it may describe.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Obstacle {
    /// The call below it does not spell out a method's name.
    Nameless,
    /// The source does not name the class.
    Ownerless,
    /// The call below it names a method that is written elsewhere in the class.
    Taken,
}

impl TagKind {
    /// The tag's name, if a running program is held to its types.
    pub fn checked_name(self) -> Option<&'static str> {
        Some(match self {
            Self::Param => "param",
            Self::Option => "option",
            Self::Return => "return",
            Self::YieldParam => "yieldparam",
            Self::YieldReturn => "yieldreturn",
            _ => return None,
        })
    }
}

impl Tag {
    /// Whether it gives a type that a running program is held to.
    pub fn is_typed(&self) -> bool {
        self.types.is_some() && self.kind.checked_name().is_some()
    }

    /// Whether it refers to a method's types, rather than to a class or to other tags.
    pub fn refers_to_types(&self) -> bool {
        self.kind == TagKind::Reference
            && self.text.as_ref().is_some_and(|target| !target.rsplit("::").next().is_some_and(is_constant))
            && self
                .types
                .as_deref()
                .is_none_or(|kind| ["param", "option", "return", "yieldparam", "yieldreturn"].contains(&kind))
    }

    /// The name of its parameter, without sigils or punctuation.
    pub fn bare_name(&self) -> &str {
        bare(self.name.as_deref().unwrap_or_default())
    }

    /// The tag, and those inside it.
    pub fn with_nested(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.tags)
    }
}

fn is_constant(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && !name.contains(['#', '.'])
}

/// `*args`, `:key`, `"key"` and `name,` all come down to their word.
pub(super) fn bare(name: &str) -> &str {
    name.trim_start_matches(['*', '&', ':', '"', '\'', '`']).trim_end_matches([':', ',', '.', '"', '\'', '`'])
}
