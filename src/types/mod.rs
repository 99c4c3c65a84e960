//! YARD's type language. One tree serves checking, generating, linting and fixing.

mod parse;
mod print;
mod widen;
mod words;

pub use parse::{MAX_DEPTH, MAX_LENGTH, Unreadable};
pub use widen::Step;
pub use words::obvious_meaning;

/// What stands between the square brackets of a tag.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// `Object`, `untyped`, `mixed`: every value.
    Any,
    /// `void`, `undefined`: a value that nobody should look at.
    Void,
    /// `Boolean`: true or false.
    Boolean,
    /// `self`: the receiver, or another instance of its class.
    Receiver,
    /// One particular value.
    Literal(Literal),
    /// A class or module, as the author wrote its name.
    Named(String),
    /// `#name`: whatever responds to the method.
    Duck(String),
    /// `Array<T>`.
    List(Box<Type>),
    /// `Array(A, B)`: exactly these elements, in this order.
    Tuple(Vec<Type>),
    /// `Array<(A, B)>`: a list of tuples. Older YARD manuals spelt one tuple so, and the checker takes both.
    Rows(Vec<Type>),
    /// `Set<T>`.
    Set(Box<Type>),
    /// `Hash{K => V}`.
    Hash(Box<Type>, Box<Type>),
    /// `Class<T>`: that class or a descendant.
    Class(Box<Type>),
    /// `Range<T>`.
    Range(Box<Type>),
    /// Any other `Name<A, B>`. Only the outer class can be checked.
    Generic(String, Vec<Type>),
    /// `A, B`: at least two members, none of them a union.
    Union(Vec<Type>),
    /// `#a & #b`: at least two members.
    Intersection(Vec<Type>),
}

/// A type with one value.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// `nil`.
    Nil,
    /// `true` or `false`.
    Bool(bool),
    /// `0`, `-1`.
    Integer(i64),
    /// `0.5`.
    Float(f64),
    /// `:name`.
    Symbol(String),
    /// `"text"`.
    String(String),
}

impl Type {
    /// The type of `nil`.
    pub const NIL: Self = Self::Literal(Literal::Nil);

    /// A class or module by name.
    pub fn named(name: &str) -> Self {
        Self::Named(name.to_owned())
    }

    /// The union of `members`, flat and without repeats. With no members it says nothing, so it is [`Type::Any`].
    pub fn union(members: impl IntoIterator<Item = Self>) -> Self {
        let mut flat = Vec::new();
        for member in members {
            for part in member.members() {
                if !flat.contains(part) {
                    flat.push(part.clone());
                }
            }
        }
        match flat.len() {
            0 => Self::Any,
            1 => flat.remove(0),
            _ => Self::Union(flat),
        }
    }

    /// The alternatives of a union. Any other type is its own only member.
    pub fn members(&self) -> &[Self] {
        match self {
            Self::Union(members) => members,
            other => std::slice::from_ref(other),
        }
    }

    /// Whether no value can break this type.
    pub fn admits_everything(&self) -> bool {
        self.members().iter().any(|member| matches!(member, Self::Any | Self::Void))
    }
}
