//! What a value is made of: the one view that digests, source code and patterns share.

use magnus::block::Proc;
use magnus::value::ReprValue;
use magnus::{Error, Float, Integer, RArray, RHash, RString, RStruct, Range, Ruby, Symbol, Value};

use super::Answers;
use super::construct::lambda;
use crate::vm::collection::{self, Table};
use crate::vm::object;

/// What lies deeper in a value than this is not looked at.
pub(super) const MAX_NESTING: usize = 100;
/// Nor is what comes after this many collections and objects.
const MAX_CONTAINERS: usize = 100_000;

/// A core class whose instances keep their state out of sight.
pub(super) struct Kind {
    class: &'static str,
    /// The code that builds one, with `{0}` and so on for the answers of `readers`.
    pub template: &'static str,
    pub readers: &'static [&'static str],
    /// The readers that agree for equal instances.
    pub identity: &'static [&'static str],
}

const fn kind(class: &'static str, template: &'static str, readers: &'static [&'static str]) -> Kind {
    Kind { class, template, readers, identity: readers }
}

const CLOCK: &[&str] = &["year", "month", "day", "hour", "min", "sec"];
const KINDS: [Kind; 14] = [
    kind("Range", "Range.new({0}, {1}, {2})", &["begin", "end", "exclude_end?"]),
    kind("Rational", "Rational({0}, {1})", &["numerator", "denominator"]),
    kind("Complex", "Complex({0}, {1})", &["real", "imaginary"]),
    kind("BigDecimal", "BigDecimal({0})", &["to_s"]),
    kind("Regexp", "Regexp.new({0}, {1})", &["source", "options"]),
    Kind {
        identity: &["regexp", "string", "to_a"],
        ..kind("MatchData", "{0}.match({1})", &["regexp", "string"])
    },
    kind("Pathname", "Pathname.new({0})", &["to_s"]),
    kind("Encoding", "Encoding.find({0})", &["name"]),
    kind("StringIO", "StringIO.new({0})", &["string"]),
    kind("Method", "{0}.method({1})", &["receiver", "name"]),
    kind("UnboundMethod", "{0}.instance_method({1})", &["owner", "name"]),
    kind("Date", "Date.new({0}, {1}, {2})", &["year", "month", "day"]),
    Kind { identity: &["to_r"], ..kind("Time", "Time.utc({0}, {1}, {2}, {3}, {4}, {5})", CLOCK) },
    Kind {
        identity: &["ajd"],
        ..kind(
            "DateTime",
            "DateTime.new({0}, {1}, {2}, {3}, {4}, {5}, {6})",
            &["year", "month", "day", "hour", "min", "sec", "zone"],
        )
    },
];

pub(super) enum Shape<'a> {
    /// nil, true, false, an Integer, a Float, a Symbol or a String.
    Literal,
    Module,
    Array(RArray),
    /// Keys and values, in turn.
    Hash(RArray),
    Set(RArray),
    Core(&'static Kind),
    Function(&'a Answers),
    /// A Struct or a Data: the names of its members, and their values.
    Record(Vec<String>, RArray),
    /// Anything else: the names of its instance variables in order, and their values.
    Object(Vec<String>, RArray),
}

impl Shape<'_> {
    pub fn of(ruby: &Ruby, value: Value) -> Result<Self, Error> {
        if is_literal(ruby, value) {
            return Ok(Self::Literal);
        }
        if let Some(array) = RArray::from_value(value) {
            return Ok(Self::Array(array));
        }
        if let Some(hash) = RHash::from_value(value) {
            return Ok(Self::Hash(Table::Hash(hash).snapshot(ruby, usize::MAX)));
        }
        if object::is_module(value) {
            return Ok(Self::Module);
        }
        if let Some(set) = Table::of_set(ruby, value) {
            return Ok(Self::Set(ruby.ary_from_iter(elements(set.snapshot(ruby, usize::MAX)).step_by(2))));
        }
        if let Some(answers) = Answers::of(ruby, value) {
            return Ok(Self::Function(answers));
        }
        let class = object::class_name(value);
        if let Some(kind) = KINDS.iter().find(|kind| kind.class == class) {
            return Ok(Self::Core(kind));
        }
        if let Some(record) = RStruct::from_value(value).filter(|_| Range::from_value(value).is_none()) {
            let names: Vec<String> = record.members()?.into_iter().map(String::from).collect();
            let members =
                ruby.ary_try_from_iter(names.iter().map(|name| record.getmember::<_, Value>(name.as_str())))?;
            return Ok(Self::Record(names, members));
        }
        let mut names = object::ivar_names(value);
        names.sort();
        let values = ruby.ary_from_iter(names.iter().map(|name| object::ivar(ruby, value, name)));
        Ok(Self::Object(names, values))
    }
}

#[inline]
pub(super) fn is_literal(ruby: &Ruby, value: Value) -> bool {
    Integer::from_value(value).is_some()
        || RString::from_value(value).is_some()
        || Symbol::from_value(value).is_some()
        || Float::from_value(value).is_some()
        || !value.to_bool()
        || object::same(value, ruby.qtrue())
}

/// The elements of an Array, each read when it is wanted.
pub(super) fn elements(array: RArray) -> impl Iterator<Item = Value> {
    (0..).map_while(move |index| collection::element(array, index))
}

/// What tells the Proc at `{0}` from others in every process: the Symbol that it was made of, or where its block is.
pub(super) const PROC_IDENTITY: &str = "{0}.then { |f| f.inspect[/\\(&:.*/] || RubyVM::InstructionSequence.of(f)&.to_a&.dig(4, :code_location) }";

/// The value of [`PROC_IDENTITY`], if `value` is a Proc.
pub(super) fn proc_identity(ruby: &Ruby, value: Value) -> Result<Option<Value>, Error> {
    let identify =
        |_| lambda(ruby, &format!("->(x) {{ {} }}", PROC_IDENTITY.replace("{0}", "x")))?.call((value,));
    Proc::from_value(value).map(identify).transpose()
}

/// The answers of `readers`.
pub(super) fn read(ruby: &Ruby, value: Value, readers: &[&str]) -> Result<RArray, Error> {
    ruby.ary_try_from_iter(readers.iter().map(|reader| value.funcall::<_, _, Value>(*reader, ())))
}

/// The containers around the value in hand. It ends a walk that goes in circles, or too far.
#[derive(Default)]
pub(super) struct Trail {
    /// Each is also on the stack, in the call that is walking it.
    around: Vec<Value>,
    visited: usize,
}

impl Trail {
    /// Steps into `container`, unless the walk must stop short of it.
    pub fn enter(&mut self, container: Value) -> bool {
        self.visited += 1;
        let may = self.visited <= MAX_CONTAINERS
            && self.around.len() < MAX_NESTING
            && !self.around.iter().any(|outer| object::same(*outer, container));
        self.around.extend(may.then_some(container));
        may
    }

    pub fn leave(&mut self) {
        self.around.pop();
    }
}

/// Whether `value` is data that its source code builds an `eql?` copy of.
pub(super) fn is_plain(ruby: &Ruby, value: Value) -> Result<bool, Error> {
    fn walk(ruby: &Ruby, value: Value, trail: &mut Trail) -> Result<bool, Error> {
        let class = || object::name(object::class(value));
        let is_core = || {
            !object::is_singleton(object::method_table(value))
                && class().is_some_and(|name| ["Array", "Hash", "Set", "String"].contains(&name.as_str()))
        };
        let parts = match Shape::of(ruby, value)? {
            Shape::Literal if RString::from_value(value).is_some() => return Ok(is_core()),
            Shape::Literal => {
                return Ok(!Float::from_value(value).is_some_and(|float| float.to_f64().is_nan()));
            }
            Shape::Module => return Ok(object::name(value).is_some()),
            Shape::Array(parts) | Shape::Hash(parts) | Shape::Set(parts) if is_core() => parts,
            Shape::Core(kind) if !["StringIO", "Method", "UnboundMethod"].contains(&kind.class) => {
                read(ruby, value, kind.identity)?
            }
            _ => return Ok(false),
        };
        if !trail.enter(value) {
            return Ok(false);
        }
        for part in elements(parts) {
            if !walk(ruby, part, trail)? {
                return Ok(false);
            }
        }
        trail.leave();
        Ok(true)
    }
    walk(ruby, value, &mut Trail::default())
}
