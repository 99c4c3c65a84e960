//! Which results a method throws away. A failure owes nothing to a guess at one of those.

use std::collections::BTreeMap;

use magnus::Ruby;

use crate::trace::{Instruction, word};

/// Stands for `yield` among the names of calls.
const YIELD: &str = "yield";

/// The core methods that ignore what their block answers.
const LOOPS: &str = "each each_with_index each_with_object each_index each_pair each_key each_value each_entry each_slice \
                     each_cons each_char each_byte each_line reverse_each times upto downto loop tap";
/// Without a block, these give an Enumerator whose loops do use the answers.
const GATHERING: &str = "map map! collect flat_map filter_map select filter reject find detect find_index sort_by min_by \
                         max_by group_by partition take_while drop_while chunk transform_values transform_keys gsub";

fn is_among(names: &str, name: Option<&str>) -> bool {
    name.is_some_and(|name| names.split(' ').any(|known| known == name))
}

fn callee(ruby: &Ruby, instruction: &Instruction) -> Option<String> {
    if instruction.name == "invokeblock" { Some(YIELD.to_owned()) } else { instruction.message(ruby) }
}

#[derive(Clone, Copy, Default)]
struct Calls {
    made: usize,
    thrown_away: usize,
}

#[derive(Default)]
pub struct Results {
    by_name: BTreeMap<String, Calls>,
    /// The last instruction, and what it called.
    previous: (String, Option<String>),
    /// How often the `&block` is read with no telling yet what for.
    block_reads: usize,
    /// The block goes to code that may use its answer.
    is_block_passed: bool,
    is_block_looped: bool,
    has_enumerator: bool,
}

impl Results {
    /// Takes each instruction of the method in turn, and then those of its blocks.
    pub(super) fn note(&mut self, ruby: &Ruby, instruction: &Instruction) {
        let (name, called) = (instruction.name.as_str(), callee(ruby, instruction));
        self.has_enumerator |= name == "opt_send_without_block" && is_among(GATHERING, called.as_deref());
        let is_loop = is_among(LOOPS, called.as_deref()) && !self.has_enumerator;
        let (before, result) = std::mem::replace(&mut self.previous, (name.to_owned(), called.clone()));
        match (before.as_str(), name) {
            (_, "pop") => self.throw_away(result),
            (_, "invokesuper" | "invokesuperforward" | "getblockparam") => self.is_block_passed = true,
            ("getblockparamproxy", "send") if is_loop => self.is_block_looped = true,
            ("getblockparamproxy", "send") => self.is_block_passed = true,
            ("getblockparamproxy", "branchif" | "branchunless") => {}
            ("getblockparamproxy", _) => self.block_reads += 1,
            _ => {}
        }
        // A Symbol may be a call too, as in `sum(&:price)`.
        let symbol = (name == "putobject").then(|| word(instruction.operand(0)?)).flatten();
        if let Some(called) = called.or(symbol) {
            self.by_name.entry(called).or_default().made += 1;
        }
        let mut last = None;
        for inner in instruction.block().filter(|_| is_loop).iter().flat_map(|block| block.instructions()) {
            if inner.name == "leave" {
                self.throw_away(last.take());
            } else if inner.name != "nop" {
                last = callee(ruby, &inner);
            }
        }
    }

    fn throw_away(&mut self, name: Option<String>) {
        name.into_iter().for_each(|name| self.by_name.entry(name).or_default().thrown_away += 1);
    }

    fn calls(&self, name: &str) -> Calls {
        self.by_name.get(name).copied().unwrap_or_default()
    }

    /// Whether the result of some call of that name may be used.
    pub fn uses(&self, name: &str) -> bool {
        self.calls(name).made > self.calls(name).thrown_away
    }

    pub fn yields(&self) -> bool {
        self.calls(YIELD).made > 0
    }

    /// Whether it runs its block, and never looks at the answer.
    pub fn ignores_block(&self) -> bool {
        let is_only_called = !self.uses("call") && self.block_reads == self.calls("call").made;
        (self.yields() || self.is_block_looped || self.block_reads > 0)
            && (self.block_reads == 0 || is_only_called)
            && !self.uses(YIELD)
            && !self.is_block_passed
    }
}
