//! What one method's compiled code mentions.

use std::collections::BTreeSet;

use magnus::value::ReprValue;
use magnus::{Error, Fixnum, RArray, Ruby, Value};

use super::results::Results;
use super::words::Words;
use crate::trace::{Bytecode, Code, Instruction, word};
use crate::vm::object;

#[derive(Default)]
pub struct Mentions {
    pub literals: Words,
    /// Constants, as written.
    pub constants: BTreeSet<String>,
    /// The names of the methods that it calls.
    pub calls: BTreeSet<String>,
    pub reads: BTreeSet<String>,
    /// The variables that it sets as `@name ||=` does, and those that it sets otherwise.
    pub fills: BTreeSet<String>,
    pub assigns: BTreeSet<String>,
    /// The variable whose value is on top of the stack, and those that have been tested and not yet set.
    on_top: Option<String>,
    tested: BTreeSet<String>,
    /// The literal numbers on top of the stack, of which a product such as `10 * 1024` is made.
    factors: Vec<i128>,
    pub results: Results,
}

impl Mentions {
    pub fn of(ruby: &Ruby, method: Value) -> Result<Self, Error> {
        let mut found = Self::default();
        let Some(sequence) = Code::sequence_of(ruby, method)? else { return Ok(found) };
        let bytecode = Bytecode::of(sequence)?;
        let mut path = String::new();
        let mut visit = |instruction: &Instruction| {
            found.note(ruby, instruction, &mut path);
            found.multiply(ruby, instruction);
            found.results.note(ruby, instruction);
        };
        bytecode.instructions().for_each(|instruction| visit(&instruction));
        bytecode.each_inner(&mut visit);
        let defaults = bytecode.parameter_info::<RArray>(ruby, "keyword").into_iter().flatten();
        for default in defaults.filter_map(|keyword| RArray::from_value(keyword)?.entry(1).ok()) {
            found.literals.gather(ruby, default);
        }
        Ok(found)
    }

    /// Before Ruby 3.2 a constant's `path` is spread over several instructions.
    fn note(&mut self, ruby: &Ruby, instruction: &Instruction, path: &mut String) {
        let operand = instruction.operand::<Value>(0);
        let name = operand.and_then(word).unwrap_or_default();
        let items = || operand.and_then(RArray::from_value).into_iter().flatten();
        let on_top = self.on_top.take();
        match instruction.name.as_str() {
            "putobject" | "putstring" | "putchilledstring" | "duparray" | "duphash" | "opt_str_freeze"
            | "opt_str_uminus" | "opt_aref_with" | "opt_aset_with" | "opt_ary_freeze" | "opt_hash_freeze"
            | "opt_duparray_send" => operand.into_iter().for_each(|value| self.literals.gather(ruby, value)),
            "getconstant" => {
                *path = if path.is_empty() { name } else { format!("{path}::{name}") };
                self.constants.insert(path.clone());
            }
            "opt_getinlinecache" => path.clear(),
            "opt_getconstant_path" => {
                self.constants.insert(items().filter_map(word).collect::<Vec<_>>().join("::"));
            }
            "getinstancevariable" => {
                self.on_top = Some(name.clone());
                self.reads.insert(name);
            }
            "dup" => self.on_top = on_top,
            "branchif" => self.tested.extend(on_top),
            "setinstancevariable" if self.tested.remove(&name) => drop(self.fills.insert(name)),
            "setinstancevariable" => drop(self.assigns.insert(name)),
            _ => self.calls.extend(instruction.message(ruby)),
        }
    }

    fn multiply(&mut self, ruby: &Ruby, instruction: &Instruction) {
        let number = match (instruction.name.as_str(), self.factors.as_slice()) {
            ("putobject", _) => {
                instruction.operand(0).and_then(Fixnum::from_value).map(|number| number.to_i64().into())
            }
            ("opt_mult", &[.., left, right]) => {
                self.factors.truncate(self.factors.len() - 2);
                let product = left.checked_mul(right);
                product.inspect(|&it| self.literals.gather(ruby, object::integer(ruby, it).as_value()))
            }
            _ => None,
        };
        match number {
            Some(number) => self.factors.push(number),
            None => self.factors.clear(),
        }
    }
}
