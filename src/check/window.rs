//! Keeps the cost of checking huge collections in proportion to the number of calls.

use std::cell::Cell;
use std::ops::Range;

/// The elements that each call may check for nothing. A collection this small is always checked whole.
const SIZE: usize = 64;
/// The elements beyond that which one tag may check before it drops to a window.
const BUDGET: i64 = 1 << 22;

/// Chooses the elements to check. Once the budget is spent, that is a window which moves on with each call.
#[derive(Default)]
pub(super) struct Window {
    spent: Cell<i64>,
    start: Cell<usize>,
    used: Cell<bool>,
}

impl Window {
    /// The part to check of a collection of `size` elements.
    #[inline]
    pub fn choose(&self, size: usize) -> Range<usize> {
        if size <= SIZE || self.spent.get() < BUDGET {
            return 0..size;
        }
        self.used.set(true);
        let start = if self.start.get() < size { self.start.get() } else { 0 };
        start..size.min(start + SIZE)
    }

    /// Pays for a part that has been judged. Each window earns a little towards another whole check.
    #[inline]
    pub fn pay(&self, part: &Range<usize>, size: usize) {
        if size > SIZE {
            let earned = if part.len() < size { 2 * SIZE } else { SIZE };
            self.spent.set(self.spent.get() + part.len() as i64 - earned as i64);
        }
    }

    /// Moves past a part that fitted. After one that did not, the careful test must see the same part.
    #[inline]
    pub fn pass(&self, part: &Range<usize>, size: usize) {
        if size > SIZE {
            self.pay(part, size);
            self.start.set(part.end);
        }
    }

    /// Gives a budget that never runs out.
    pub fn lift(&self) {
        self.spent.set(i64::MIN / 2);
    }

    pub fn was_used(&self) -> bool {
        self.used.get()
    }
}
