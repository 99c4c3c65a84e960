//! Writes a type in YARD's standard spelling, which reads back as the same tree.

use std::fmt::{Display, Formatter, Result};

use super::{Literal, Type};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Any => f.write_str("Object"),
            Self::Void => f.write_str("void"),
            Self::Boolean => f.write_str("Boolean"),
            Self::Receiver => f.write_str("self"),
            Self::Literal(literal) => literal.fmt(f),
            Self::Named(name) => f.write_str(name),
            Self::Duck(method) => write!(f, "#{method}"),
            Self::List(element) => write!(f, "Array<{element}>"),
            Self::Tuple(slots) => write!(f, "Array({})", positions(slots)),
            Self::Rows(slots) => write!(f, "Array<({})>", positions(slots)),
            Self::Set(element) => write!(f, "Set<{element}>"),
            Self::Hash(key, value) => write!(f, "Hash{{{key} => {value}}}"),
            Self::Class(bound) => write!(f, "Class<{bound}>"),
            Self::Range(bound) => write!(f, "Range<{bound}>"),
            Self::Generic(name, arguments) => write!(f, "{name}<{}>", positions(arguments)),
            Self::Union(members) => f.write_str(&joined(members, ", ")),
            Self::Intersection(members) => f.write_str(&joined(members, " & ")),
        }
    }
}

impl Display for Literal {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let quoted =
            |text: &str| if text.contains('"') { format!("'{text}'") } else { format!("\"{text}\"") };
        match self {
            Self::Nil => f.write_str("nil"),
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Symbol(name) if is_word(name) => write!(f, ":{name}"),
            Self::Symbol(name) => write!(f, ":{}", quoted(name)),
            Self::String(text) => f.write_str(&quoted(text)),
        }
    }
}

fn is_word(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_') && name.chars().all(super::parse::is_word_char)
}

fn joined(types: &[Type], separator: &str) -> String {
    types.iter().map(Type::to_string).collect::<Vec<_>>().join(separator)
}

/// Where commas separate positions, a union takes bars.
fn positions(slots: &[Type]) -> String {
    slots.iter().map(|slot| joined(slot.members(), " | ")).collect::<Vec<_>>().join(", ")
}
