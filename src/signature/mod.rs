//! What the comments promise: the data that YARD's reader writes, and signatures linked from it.

mod catalog;
mod link;
pub mod model;
mod outline;
mod parameters;
mod problems;
mod slips;

pub use catalog::{Catalog, Method, SourceFile};
pub use outline::{Entry, Outline};
pub use parameters::{Parameter, ParameterKind};

use std::path::Path;
use std::rc::Rc;

use crate::types::Type;

/// Everything that is promised about one method, with references followed.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// The parameters as the documentation knows them, if it does.
    pub parameters: Option<Vec<Parameter>>,
    /// The tags outside any `@overload`.
    pub contract: Contract,
    /// The ways to call it.
    pub overloads: Vec<Overload>,
    /// The types of its `@raise` tags.
    pub raises: Vec<TypeTag>,
    /// The code of its `@example` tags.
    pub examples: Vec<String>,
    /// It is tagged `@abstract`.
    pub is_abstract: bool,
    /// It is tagged `@private` or `@api private`.
    pub is_private: bool,
}

/// The types of one way to call a method. Several tags for one subject are a union.
#[derive(Clone, Debug, Default)]
pub struct Contract {
    /// `@param`.
    pub params: Vec<TypeTag>,
    /// `@option`.
    pub options: Vec<TypeTag>,
    /// `@return`; none where the value is not checked.
    pub returns: Vec<TypeTag>,
    /// `@yieldparam`, by position.
    pub yield_params: Vec<Option<TypeTag>>,
    /// `@yieldreturn`.
    pub yield_returns: Vec<TypeTag>,
}

/// An `@overload`.
#[derive(Clone, Debug)]
pub struct Overload {
    /// The tag itself; its text is the head, such as `find(id)`.
    pub tag: TypeTag,
    /// Its parameters, if the head is Ruby.
    pub parameters: Option<Vec<Parameter>>,
    /// Its tags.
    pub contract: Contract,
}

/// A tag with a type.
#[derive(Clone, Debug)]
pub struct TypeTag {
    /// The parameter that it is about, without sigils, or empty.
    pub name: String,
    /// The key of an `@option`.
    pub key: Option<String>,
    /// The type; one that cannot be read admits everything.
    pub ty: Type,
    /// The type as written.
    pub text: String,
    /// The file that holds it.
    pub file: Rc<Path>,
    /// Its line, unless a macro made it.
    pub line: Option<u32>,
    /// The classes and modules around it, as written.
    pub nesting: Rc<[String]>,
}

impl Contract {
    /// Whether anything is said about a block.
    pub fn describes_block(&self) -> bool {
        self.yield_params.iter().any(Option::is_some) || !self.yield_returns.is_empty()
    }
}
