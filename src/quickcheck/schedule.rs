//! Which seed and size each case of a run gets.

use super::Seed;

/// The size of the largest cases.
pub const MAX_SIZE: usize = 100;

/// The cases of one run. Any case can be made without those before it.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    seed: Seed,
    step: usize,
}

impl Schedule {
    /// A run whose sizes climb to [`MAX_SIZE`] within `cases` cases, and then start over.
    pub fn new(seed: Seed, cases: u64) -> Self {
        Self { seed, step: MAX_SIZE / cases.clamp(1, MAX_SIZE as u64) as usize }
    }

    /// The seed and size of the case at `index`.
    #[inline]
    pub fn case(&self, index: u64) -> (Seed, usize) {
        let size = ((index % MAX_SIZE as u64) as usize * self.step + self.step / 2) % MAX_SIZE + 1;
        (self.seed.variant(index), size)
    }
}
