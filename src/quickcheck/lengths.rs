//! How long lists and strings are, in a replay and at random.

use super::choices::siblings;
use super::source::{Feed, Opened};
use super::{Group, Source};

/// How many elements a collection may have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Length {
    /// The fewest.
    pub min: usize,
    /// The most. Without a limit, lengths grow with the size of the case.
    pub max: Option<usize>,
}

impl Length {
    /// Any length.
    pub const ANY: Self = Self { min: 0, max: None };

    pub(super) fn limit(self) -> usize {
        self.max.unwrap_or(u32::MAX as usize)
    }
}

impl Source {
    /// Starts a collection, and says how many elements to draw. A random one that `must_end` a recursion
    /// is as short as it may be.
    #[inline]
    pub fn open_list(&mut self, length: Length, must_end: bool) -> (Opened, usize) {
        let opened = self.open(Group::List(length.min, length.limit()));
        let count = if must_end && self.feed == Feed::Random { length.min } else { self.count(length) };
        if self.feed == Feed::Random && count > 3 {
            // The more elements, the smaller each, so that nesting does not multiply without end.
            self.size = (self.size * 2 / count.isqrt().max(3)).max(1);
        }
        (opened, count)
    }

    /// How many children the group just opened has.
    #[inline]
    pub(super) fn count(&mut self, length: Length) -> usize {
        match (self.feed, &self.input) {
            (Feed::Random, _) => self.random_length(length),
            (Feed::Replay, Some(input)) => {
                siblings(&input.nodes, self.position).count().clamp(length.min, length.limit())
            }
            _ => length.min,
        }
    }

    #[inline]
    fn random_length(&mut self, length: Length) -> usize {
        if let Some(known) = self.known_length().filter(|known| length.max.is_none() && *known >= length.min)
        {
            return known;
        }
        let room = length.limit() - length.min;
        let most = match length.max {
            Some(_) if room <= 32 => room,
            Some(_) => room.min(room * self.size / 64 + 1),
            None if self.random.one_in(8) => self.size + 1,
            None => self.size / 8 + 3,
        };
        length.min + self.random.below(most + 1)
    }

    /// Now and then, a length from the dictionary. Only early in a case, so that nested ones do not multiply.
    #[inline]
    fn known_length(&mut self) -> Option<usize> {
        let lengths = &self.dictionary.as_ref()?.lengths;
        let is_time = !lengths.is_empty() && self.output.nodes.len() < 16 && self.random.one_in(48);
        let known = *is_time.then(|| self.random.pick(lengths))??;
        Some((known + self.random.below(3)).saturating_sub(1))
    }
}
