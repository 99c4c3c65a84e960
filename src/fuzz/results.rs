//! Which results a method throws away. A failure owes nothing to a guess at one of those.

use std::collections::BTreeMap;

use magnus::Ruby;

use crate::trace::Instruction;

/// Stands for `yield` among the names of calls.
const YIELD: &str = "yield";

/// Whether a method of this name, by Ruby's conventions, ignores what its block answers.
fn is_loop(name: &str) -> bool {
    name.starts_with("each_")
        || ["each", "reverse_each", "times", "upto", "downto", "step", "loop", "tap"].contains(&name)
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
}

impl Results {
    /// Takes each instruction of the method in turn, and then those of its blocks.
    pub(super) fn note(&mut self, ruby: &Ruby, instruction: &Instruction) {
        let (name, called) = (instruction.name.as_str(), callee(ruby, instruction));
        let is_loop = called.as_deref().is_some_and(is_loop);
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
        if let Some(called) = called {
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
