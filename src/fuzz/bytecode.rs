//! What one method's compiled code mentions.

use std::collections::BTreeSet;

use magnus::{Error, RArray, RHash, Ruby, Value};

use super::words::Words;
use crate::trace::{Bytecode, Code, Instruction, word};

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
    /// How many times it yields, and how many of the block's answers it throws away at once.
    pub yields: usize,
    pub unused_answers: usize,
}

impl Mentions {
    pub fn of(ruby: &Ruby, method: Value) -> Result<Self, Error> {
        let mut found = Self::default();
        let Some(sequence) = Code::sequence_of(ruby, method)? else { return Ok(found) };
        let bytecode = Bytecode::of(sequence)?;
        let (mut previous, mut path) = (String::new(), String::new());
        let mut visit = |instruction: &Instruction| {
            found.note(ruby, instruction, &previous, &mut path);
            previous.clone_from(&instruction.name);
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
    fn note(&mut self, ruby: &Ruby, instruction: &Instruction, previous: &str, path: &mut String) {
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
            "invokeblock" => self.yields += 1,
            "pop" => self.unused_answers += usize::from(previous == "invokeblock"),
            _ => {
                let call = operand.and_then(RHash::from_value);
                self.calls.extend(call.and_then(|call| word(call.get(ruby.sym_new("mid"))?)));
            }
        }
    }
}
