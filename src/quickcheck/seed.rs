//! Splittable seeds, and the stream of random numbers that a seed starts.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The start of a random stream. Equal seeds give equal streams in every process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Seed(pub u64);

impl Seed {
    /// Splits off the `n`th of many seeds that are independent of this one and of each other.
    #[inline]
    #[must_use]
    pub fn variant(self, n: u64) -> Self {
        self.variant_of(&n.to_le_bytes())
    }

    /// As [`Seed::variant`], for a name or a number of any length.
    #[inline]
    #[must_use]
    pub fn variant_of(self, bytes: &[u8]) -> Self {
        // The hash only XORs its seed into a short input, so nearby seeds must be spread apart first.
        let spread = xxh3_64_with_seed(&self.0.to_le_bytes(), 0);
        Self(xxh3_64_with_seed(bytes, spread))
    }
}

/// A stream of random numbers. Every case and every variant starts one, so it must be cheap to start.
#[derive(Clone, Debug)]
pub struct Random(SplitMix64);

impl Random {
    /// The stream that `seed` starts.
    #[inline]
    pub fn new(seed: Seed) -> Self {
        Self(SplitMix64::seed_from_u64(seed.0))
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number in `0..count`, or 0 if that is empty.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.bits()) * count as u128) >> 64) as usize
    }

    /// A number in `low..=high`, each as likely as any other.
    #[inline]
    pub fn between(&mut self, low: i128, high: i128) -> i128 {
        let width = high.abs_diff(low);
        if width < 1 << 48 {
            return low + self.below(width as usize + 1) as i128;
        }
        loop {
            let offset = (u128::from(self.bits()) << 64 | u128::from(self.bits())) >> width.leading_zeros();
            if offset <= width {
                return low.wrapping_add_unsigned(offset);
            }
        }
    }

    /// A number in `0.0..1.0`.
    pub fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// True once in `count` times.
    #[inline]
    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    /// One of `items`, if there are any.
    #[inline]
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }
}
