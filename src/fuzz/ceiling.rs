//! Keeps random Integers small for a method that turns them into work, as a canvas does its width and height.
//! It goes by steps and sizes, which unlike time are the same in every run.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use magnus::{Error, RArray, RObject, RString, Ruby, Value};

use crate::quickcheck::Source;
use crate::vm::object;

/// A call is costly if it takes this many steps, or makes a String or an Array this long.
const COSTLY: u64 = 1000;
/// No ceiling is lower.
const MODEST: u64 = 16;

/// Only a worker that explores has ceilings. One that replays a case must build it as it was.
static APPLY: AtomicBool = AtomicBool::new(false);

pub fn apply_ceilings() {
    APPLY.store(true, Relaxed);
}

#[derive(Default)]
pub struct Ceiling {
    /// Set by the first costly call, and lowered by each later one.
    lowered: Cell<Option<u64>>,
    /// Some call's cost lay in memory, which the allowance of steps does not bound.
    is_firm: Cell<bool>,
    calls: Cell<u64>,
}

impl Ceiling {
    /// The largest magnitude for the next call. One that only builds a value works its way up, since a single huge
    /// object costs more than all other cases together. The target now and then gets any number.
    #[inline]
    pub fn next(&self, source: &mut Source, is_target: bool) -> u64 {
        match self.lowered.get() {
            None if is_target => u64::MAX,
            _ if !APPLY.load(Relaxed) => u64::MAX,
            Some(_) if is_target && !self.is_firm.get() && (0..5).all(|_| source.toss()) => u64::MAX,
            Some(lowered) => lowered,
            None => {
                let calls = self.calls.replace(self.calls.get() + 1);
                64_u64.saturating_mul(1 << (calls / 24).min(63))
            }
        }
    }

    /// Learns from a call whose largest Integer had that magnitude.
    #[inline]
    pub fn learn(&self, ruby: &Ruby, largest: u64, steps: u64, result: &Result<Value, Error>) {
        if largest <= MODEST {
            return;
        }
        let is_bulky = match result {
            Ok(value) => is_bulky(ruby, *value),
            Err(error) => error.is_kind_of(ruby.exception_no_mem_error()),
        };
        if is_bulky || steps > COSTLY {
            self.lowered.set(Some((largest / 4).min(self.lowered.get().unwrap_or(128)).max(MODEST)));
            self.is_firm.set(self.is_firm.get() || is_bulky);
        }
    }
}

/// Whether the value is, or directly holds, a long String or Array.
#[inline]
fn is_bulky(ruby: &Ruby, value: Value) -> bool {
    let length =
        |value| RString::from_value(value).map(RString::len).or(RArray::from_value(value).map(RArray::len));
    let is_long = |value| length(value).is_some_and(|length| length as u64 > COSTLY);
    is_long(value)
        || (RObject::from_value(value).is_some()
            && object::ivar_names(value).iter().any(|name| is_long(object::ivar(ruby, value, name))))
}
