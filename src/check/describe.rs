//! The type that an author would write for a value.

use magnus::value::ReprValue;
use magnus::{RArray, RClass, RHash, Ruby, Value};

use crate::types::Type;
use crate::vm::collection::{self, Table};
use crate::vm::object;

/// How many elements are looked at, and how many different types they may have before the contents go unsaid.
const SAMPLE: usize = 200;
const VARIETY: usize = 4;
const MAX_DEPTH: usize = 2;

/// The value's type, with the contents of a collection where they are of a few kinds.
pub fn type_of(ruby: &Ruby, value: Value) -> Type {
    describe(ruby, value, 0)
}

fn describe(ruby: &Ruby, value: Value, depth: usize) -> Type {
    let class = object::class_name(value);
    let contents = |array: RArray, first: usize, step: usize| {
        let size = array.len() / step;
        if depth >= MAX_DEPTH || size > SAMPLE {
            return None;
        }
        let elements = (0..size).filter_map(|at| collection::element(array, first + at * step));
        let union = Type::union(elements.map(|element| describe(ruby, element, depth + 1)));
        (size > 0 && union.members().len() <= VARIETY).then(|| Box::new(union))
    };
    let entries = |table: Table| table.snapshot(ruby, SAMPLE + 1);
    let detailed = match class.as_str() {
        "NilClass" => Some(Type::NIL),
        "TrueClass" | "FalseClass" => Some(Type::Boolean),
        "Array" => RArray::from_value(value).and_then(|array| contents(array, 0, 1)).map(Type::List),
        "Set" => Table::of_set(ruby, value).and_then(|set| contents(entries(set), 0, 2)).map(Type::Set),
        "Hash" => RHash::from_value(value).and_then(|hash| {
            let entries = entries(Table::Hash(hash));
            Some(Type::Hash(contents(entries, 0, 2)?, contents(entries, 1, 2)?))
        }),
        "Class" => RClass::from_value(value)
            .and_then(|class| object::name(class.as_value()))
            .map(|name| Type::Class(Box::new(Type::Named(name)))),
        _ => None,
    };
    detailed.unwrap_or(Type::Named(class))
}
