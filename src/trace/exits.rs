//! Tells a return from an unwinding. Ruby fires the same event for both, for an unwinding usually with nil.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use magnus::value::ReprValue;
use magnus::{Error, Ruby};
use rustc_hash::FxHashMap;

use super::bytecode::{Bytecode, Instruction};
use super::code::Code;
use crate::vm::{self, Event, Events};

/// The state that a `throw` instruction has for `return`.
const THROW_RETURN: i64 = 1;
const THROW_STATE: i64 = 0xff;

/// Instructions that neither raise nor let an interrupt in.
const HARMLESS: [&str; 16] = [
    "leave",
    "nop",
    "pop",
    "dup",
    "swap",
    "topn",
    "setn",
    "adjuststack",
    "putnil",
    "putself",
    "putobject",
    "putstring",
    "putchilledstring",
    "getlocal",
    "setlocal",
    "getinstancevariable",
];
/// Instructions that only let an interrupt in.
const BRANCHES: [&str; 4] = ["branchif", "branchunless", "branchnil", "jump"];

/// A second thread or a signal has been seen, so a frame may be unwound from any branch.
static INTERRUPTIBLE: AtomicBool = AtomicBool::new(false);

/// Notes that interrupts can happen in this process.
pub(super) fn expect_interrupts() {
    INTERRUPTIBLE.store(true, Relaxed);
}

thread_local! {
    /// The code whose frame may be unwound from where a return would stand: its return event has just fired, or
    /// its hook has just raised.
    static SHAKEN: Cell<usize> = const { Cell::new(0) };
}

/// Notes whether the next return event of `code` on this thread is to be distrusted, and gives the last such note.
pub(super) fn shake(code: &Code, shaken: bool) -> bool {
    let address = vm::object::address(code.sequence());
    SHAKEN.replace(if shaken { address } else { 0 }) == address
}

#[derive(Clone, Copy, Default)]
struct Line {
    leaves: bool,
    may_raise: bool,
    branches: bool,
    /// A `rescue` or `ensure` goes on right after a `leave` here, so an unwinding looks just like that `leave`.
    is_ambiguous: bool,
}

/// How one method or block can end.
pub(super) struct Exits {
    lines: FxHashMap<u32, Line>,
    has_ambiguous_line: bool,
    /// A block or a clause inside has a `return`, which ends the frame away from any `leave`.
    returns_from_inside: bool,
    /// It has a `break` or a `return` that would pass through the frame with a value.
    throws: bool,
}

impl Exits {
    pub fn of(bytecode: Bytecode) -> Self {
        let state = |instruction: &Instruction| {
            let flags = if instruction.name == "throw" { instruction.operand::<i64>(0) } else { None };
            flags.map_or(0, |flags| flags & THROW_STATE)
        };
        let (mut lines, mut throws, mut returns_from_inside) =
            (FxHashMap::<u32, Line>::default(), false, false);
        let continuations = bytecode.continuations();
        let mut previous = None;
        for instruction in bytecode.instructions() {
            let continues = instruction.labels.iter().any(|label| continuations.contains(label));
            // While a clause runs, the frame stands at the instruction before its continuation.
            if let Some((line, was_leave)) = previous.filter(|_| continues) {
                let line: &mut Line = lines.entry(line).or_default();
                line.may_raise = true;
                line.is_ambiguous |= was_leave;
            }
            let family = instruction.name.split('_').next().unwrap_or_default();
            let line = lines.entry(instruction.line).or_default();
            line.leaves |= family == "leave";
            line.branches |= BRANCHES.contains(&family);
            line.may_raise |= !HARMLESS.contains(&family) && !BRANCHES.contains(&family);
            previous = Some((instruction.line, family == "leave"));
            throws |= state(&instruction) != 0;
        }
        bytecode.each_inner(&mut |instruction| {
            throws |= state(instruction) != 0;
            returns_from_inside |= state(instruction) == THROW_RETURN;
        });
        Self {
            has_ambiguous_line: lines.values().any(|line| line.is_ambiguous),
            lines,
            returns_from_inside,
            throws,
        }
    }

    /// Whether the event is certainly a return.
    pub fn is_return(&self, ruby: &Ruby, event: Event<'_>) -> Result<bool, Error> {
        let result = event.return_value();
        let line = || self.lines.get(&event.line()).copied().unwrap_or_default();
        let at_leave = match event.frame() {
            Some(frame) => {
                frame.is_leaving_with(result)
                    && !(self.has_ambiguous_line && result.is_nil() && line().is_ambiguous)
            }
            None => {
                let Line { leaves, may_raise, branches, .. } = line();
                let may_unwind = may_raise || (branches && INTERRUPTIBLE.load(Relaxed));
                leaves && !may_unwind
            }
        };
        if at_leave || result.is_nil() {
            return Ok(at_leave);
        }
        // Only a `break` unwinds with a value: one in the block itself, or one in a C function's block.
        let unseen_leave = event.frame().is_none() && line().leaves;
        if event.kind() == Events::BLOCK_RETURN {
            return Ok(unseen_leave && !self.throws);
        }
        Ok((self.returns_from_inside || unseen_leave) && !may_have_c_block(ruby)?)
    }
}

fn may_have_c_block(ruby: &Ruby) -> Result<bool, Error> {
    Ok(ruby.block_given()
        && ruby.block_proc()?.funcall::<_, _, magnus::Value>("source_location", ())?.is_nil())
}
