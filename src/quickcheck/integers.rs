//! Random integers: small ones, word edges, and echoes of earlier draws, where bugs are likeliest.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::choices::Role;
use super::{MAX_INTEGER, Source};

/// A range with no more values than this is drawn evenly, since a run will see most of it.
const SMALL_RANGE: i128 = 256;
/// The widths at which machine words, Ruby's Fixnums and exact floats end.
const WORD_EDGES: [u32; 12] = [7, 8, 8, 10, 15, 16, 16, 31, 32, 53, 62, 63];

/// Earlier draws of the case. Equal and nearly equal values are too rare by chance alone.
#[derive(Default)]
pub struct History {
    integers: ArrayVec<i64, 16>,
    /// Where strings lie in the recording.
    pub(super) texts: ArrayVec<Range<usize>, 8>,
}

impl History {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.integers.clear();
        self.texts.clear();
    }
}

impl Source {
    /// An integer in `low..=high`, which shrinks towards zero. A limit of [`MAX_INTEGER`], of either
    /// sign, means that there is none, and magnitudes then grow with the size of the case.
    #[inline]
    pub fn integer(&mut self, low: i128, high: i128) -> i128 {
        self.number(Role::Integer, low, high, |source| source.random_integer(low, high))
    }

    /// A position among `count` things, each as likely as any other. It shrinks towards the first.
    pub fn index(&mut self, count: usize) -> usize {
        self.number(Role::Integer, 0, count as i128 - 1, |source| source.random.below(count) as i128) as usize
    }

    #[inline]
    pub(super) fn random_integer(&mut self, low: i128, high: i128) -> i128 {
        let is_small = high - low < SMALL_RANGE;
        let roll = self.random.below(32);
        let special = if is_small || (roll >= 6 && self.dictionary.is_none()) {
            None
        } else {
            self.special(roll, low, high)
        };
        let value = match special {
            Some(value) if (low..=high).contains(&value) => value,
            _ if low > -MAX_INTEGER && high < MAX_INTEGER => self.random.between(low, high),
            _ => self.unbounded(low, high),
        };
        let _ = self.history.integers.try_push(value as i64);
        value
    }

    fn special(&mut self, roll: usize, low: i128, high: i128) -> Option<i128> {
        let random = &mut self.random;
        let origin = 0.clamp(low, high);
        match roll {
            0 | 1 => random.pick(&self.history.integers).map(|earlier| i128::from(*earlier)),
            2 => random.pick(&self.history.integers).map(|earlier| i128::from(*earlier)).map(|earlier| {
                let reach = if random.one_in(2) { 1 } else { 4 };
                earlier + random.between(1, reach) * sign(random.bits())
            }),
            3 => random.pick(&[origin, origin, low, high]).copied().filter(|edge| edge.abs() < MAX_INTEGER),
            4 => Some(origin + random.between(-3, 3)),
            5 if self.size > 4 => {
                let bits = if random.one_in(8) {
                    64 + random.below(3) as u32 * 16
                } else {
                    *random.pick(&WORD_EDGES)?
                };
                Some(((1 << bits) + random.between(-1, 1)) * sign(random.bits()))
            }
            6..14 => {
                let word = *random.pick(&self.dictionary.as_ref()?.integers)?;
                Some(if random.one_in(3) { word.saturating_add(sign(random.bits())) } else { word })
            }
            _ => None,
        }
    }

    #[inline]
    fn unbounded(&mut self, low: i128, high: i128) -> i128 {
        let roll = self.random.bits();
        let magnitude = match roll >> 1 & 7 {
            0..4 => self.random.below(self.size + 3) as u64,
            4..7 => self.random.below(self.size * self.size + 10) as u64,
            _ => self.random.bits() >> (63 - self.random.below(self.size * 9 / 20 + 16).min(61)),
        };
        let (origin, offset) = (0.clamp(low, high), i128::from(magnitude) * sign(roll));
        if (low..=high).contains(&(origin + offset)) {
            origin + offset
        } else {
            (origin - offset).clamp(low, high)
        }
    }
}

#[inline]
fn sign(bits: u64) -> i128 {
    1 - i128::from(bits & 1) * 2
}
