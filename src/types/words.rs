//! Words that people write as types although they name no class.

use super::{Literal, Type};

/// What a word such as `Fixnum`, `Bool` or `string` obviously means.
///
/// A capitalised one may also be a project's own class, so the parser leaves it a [`Type::Named`] and
/// both meanings count when the name is resolved.
pub fn obvious_meaning(word: &str) -> Option<Type> {
    Some(match word.to_ascii_lowercase().as_str() {
        "any" | "anything" | "mixed" | "object" | "untyped" => Type::Any,
        "void" | "undefined" | "nothing" | "noreturn" => Type::Void,
        "bool" | "boolean" | "booleans" => Type::Boolean,
        "self" | "itself" => Type::Receiver,
        "nil" | "null" | "none" => Type::NIL,
        "true" => Type::Literal(Literal::Bool(true)),
        "false" => Type::Literal(Literal::Bool(false)),
        "fixnum" | "bignum" | "int" | "integer" | "integers" => Type::named("Integer"),
        "num" | "number" | "numbers" | "numeric" => Type::named("Numeric"),
        "float" | "floats" => Type::named("Float"),
        "str" | "string" | "strings" => Type::named("String"),
        "sym" | "symbol" | "symbols" => Type::named("Symbol"),
        "array" => Type::named("Array"),
        "hash" => Type::named("Hash"),
        "regex" | "regexp" => Type::named("Regexp"),
        "block" | "lambda" | "proc" => Type::named("Proc"),
        "callable" => Type::Duck("call".to_owned()),
        _ => return None,
    })
}
