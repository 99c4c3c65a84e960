//! Random integers: small ones, word edges, and echoes of earlier draws, where bugs are likeliest.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::choices::Role;
use super::source::Feed;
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
    #[inline(always)]
    pub fn integer(&mut self, low: i128, high: i128) -> i128 {
        if self.feed == Feed::Random {
            // Spelt out, so that the commonest draw of all is compiled into its caller.
            let value = self.random_integer(low, high);
            return self.record_number(Role::Integer, value, low, high);
        }
        self.replayed_integer(low, high)
    }

    #[inline(never)]
    fn replayed_integer(&mut self, low: i128, high: i128) -> i128 {
        self.number(Role::Integer, low, high, |source| source.random_integer(low, high))
    }

    /// A position among `count` things, each as likely as any other. It shrinks towards the first.
    pub fn index(&mut self, count: usize) -> usize {
        self.number(Role::Integer, 0, count as i128 - 1, |source| source.random.below(count) as i128) as usize
    }

    #[inline(always)]
    fn random_integer(&mut self, low: i128, high: i128) -> i128 {
        // The low bits decide the kind of value, and the high bits pick the commonest kind.
        let (bits, width) = (self.random.bits(), high - low);
        let roll = (bits % 32) as usize;
        let is_ordinary = width < SMALL_RANGE || (roll >= 6 && self.dictionary.is_none());
        let value = match if is_ordinary { None } else { self.special(roll, low, high) } {
            Some(value) if (low..=high).contains(&value) => value,
            _ if width < 1 << 40 => low + ((u128::from(bits) * u128::from(width as u64 + 1)) >> 64) as i128,
            _ if low > -MAX_INTEGER && high < MAX_INTEGER => self.random.between(low, high),
            _ => self.unbounded(low, high),
        };
        if !self.history.integers.is_full() {
            self.history.integers.push(value as i64);
        }
        value
    }

    #[inline(never)]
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
