//! An instruction sequence in the form that its `to_a` gives.

use magnus::value::ReprValue;
use magnus::{Error, RArray, RHash, Ruby, Symbol, TryConvert, Value};

use crate::vm::collection::element;
use crate::vm::object;

const MISC: usize = 4;
const KIND: usize = 9;
const LOCALS: usize = 10;
const PARAMETERS: usize = 11;
const CATCH_TABLE: usize = 12;
const BODY: usize = 13;

/// The array. Like any Ruby value it must stay on the stack.
#[derive(Clone, Copy)]
pub(crate) struct Bytecode(RArray);

/// One instruction.
pub(crate) struct Instruction {
    pub name: String,
    pub line: u32,
    /// The labels that stand directly before it.
    pub labels: Vec<String>,
    /// The method's defaults are being worked out: its call event has not fired yet.
    pub is_prologue: bool,
    parts: RArray,
}

/// The name of a Symbol; nothing for another value.
pub(crate) fn word(value: Value) -> Option<String> {
    Symbol::from_value(value).map(object::symbol_text)
}

impl Instruction {
    /// Asking for the wrong type raises inside Ruby, which is slow: look at the name first.
    pub fn operand<T: TryConvert>(&self, index: usize) -> Option<T> {
        T::try_convert(element(self.parts, index + 1)?).ok()
    }

    /// The name of the method that it calls.
    pub fn message(&self, ruby: &Ruby) -> Option<String> {
        word(RHash::from_value(element(self.parts, 1)?)?.get(ruby.sym_new("mid"))?)
    }

    /// The block that is written at the call.
    pub fn block(&self) -> Option<Bytecode> {
        self.parts.into_iter().filter_map(Bytecode::nested).find(|inner| inner.kind() == "block")
    }
}

impl Bytecode {
    pub fn of(sequence: Value) -> Result<Self, Error> {
        sequence.funcall("to_a", ()).map(Self)
    }

    fn nested(value: Value) -> Option<Self> {
        let array = RArray::from_value(value).filter(|array| array.len() == BODY + 1)?;
        (RHash::from_value(element(array, MISC)?).is_some() && word(element(array, KIND)?).is_some())
            .then_some(Self(array))
    }

    fn list(self, index: usize) -> impl Iterator<Item = Value> {
        element(self.0, index).and_then(RArray::from_value).into_iter().flatten()
    }

    fn field<T: TryConvert>(self, ruby: &Ruby, index: usize, key: &str) -> Option<T> {
        T::try_convert(RHash::from_value(element(self.0, index)?)?.get(ruby.sym_new(key))?).ok()
    }

    /// `method`, `block`, `rescue` and so on.
    pub fn kind(self) -> String {
        element(self.0, KIND).and_then(word).unwrap_or_default()
    }

    /// The size of the local table.
    pub fn local_count(self, ruby: &Ruby) -> usize {
        self.field(ruby, MISC, "local_size").unwrap_or(0)
    }

    /// The line on which the code ends.
    pub fn last_line(self, ruby: &Ruby) -> Option<u32> {
        self.field::<RArray>(ruby, MISC, "code_location")?.entry(2).ok()
    }

    /// The locals' names, where they have one.
    pub fn local_names(self) -> Vec<Option<String>> {
        self.list(LOCALS).map(word).collect()
    }

    /// A fact about the parameters, such as `lead_num`.
    pub fn parameter_info<T: TryConvert>(self, ruby: &Ruby, key: &str) -> Option<T> {
        self.field(ruby, PARAMETERS, key)
    }

    /// The labels at which the code goes on after a `rescue` or an `ensure` clause.
    pub fn continuations(self) -> Vec<String> {
        let is_clause = |entry: &RArray| {
            element(*entry, 0).and_then(word).is_some_and(|kind| kind == "rescue" || kind == "ensure")
        };
        self.list(CATCH_TABLE)
            .filter_map(RArray::from_value)
            .filter(is_clause)
            .filter_map(|entry| word(element(entry, 4)?))
            .collect()
    }

    /// The instructions, in order. Each is valid while this array is.
    pub fn instructions(self) -> impl Iterator<Item = Instruction> {
        let (mut line, mut labels, mut is_prologue) = (0, Vec::new(), true);
        self.list(BODY).filter_map(move |item| {
            if let Some(parts) = RArray::from_value(item) {
                let name = word(element(parts, 0)?)?;
                return Some(Instruction {
                    name,
                    line,
                    labels: std::mem::take(&mut labels),
                    is_prologue,
                    parts,
                });
            }
            match word(item) {
                Some(event) if event.starts_with("RUBY_EVENT") => is_prologue &= !event.ends_with("CALL"),
                Some(label) => labels.push(label),
                None => line = u32::try_convert(item).unwrap_or(line),
            }
            None
        })
    }

    /// Calls `visit` with the instructions of the blocks and clauses inside, at any depth, but not of other methods.
    pub fn each_inner(self, visit: &mut dyn FnMut(&Instruction)) {
        let is_clause = |inner: &Self| ["rescue", "ensure"].contains(&inner.kind().as_str());
        let clauses = self
            .list(CATCH_TABLE)
            .filter_map(|entry| Self::nested(element(RArray::from_value(entry)?, 1)?))
            .filter(is_clause);
        for inner in clauses.chain(self.instructions().filter_map(|instruction| instruction.block())) {
            inner.instructions().for_each(|instruction| visit(&instruction));
            inner.each_inner(visit);
        }
    }
}
