//! Where a generator's decisions come from: a random stream, or choices to replay. Both are recorded.

use std::sync::Arc;

use super::choices::{Choice, Number, Role, span};
use super::integers::History;
use super::{Choices, Dictionary, Group, Random, Recording, Seed, Table};

/// Answers a generator's questions, and records the answers.
///
/// A generator must leave exactly one node for each value: one number, one constant, or one group.
pub struct Source {
    pub(super) random: Random,
    pub(super) feed: Feed,
    pub(super) size: usize,
    pub(super) dictionary: Option<Arc<Dictionary>>,
    pub(super) history: History,
    /// `None` unless this is a replay.
    pub(super) input: Option<Arc<Choices>>,
    pub(super) position: usize,
    pub(super) output: Recording,
    /// The functions of an earlier draw of the same case, to be shared with it.
    pub(super) earlier: Vec<Arc<Table>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Feed {
    Random,
    Replay,
    /// A replay has run out of choices for the value in hand.
    Simplest,
}

/// An open group. Hand it to [`Source::close`].
#[must_use]
pub struct Opened {
    feed: Feed,
    size: usize,
    entered: bool,
}

/// A point in the recording that [`Source::forget`] can go back to.
#[derive(Clone, Copy)]
pub struct Bookmark {
    nodes: usize,
    tables: usize,
    /// Where a replay stood, if that was at a value to be drawn afresh.
    fresh: Option<usize>,
}

impl Source {
    /// Draws at random. Values grow with `size`, from 1 to [`MAX_SIZE`](super::MAX_SIZE).
    pub fn random(seed: Seed, size: usize) -> Self {
        Self {
            random: Random::new(seed),
            feed: Feed::Random,
            size,
            dictionary: None,
            history: History::default(),
            input: None,
            position: 0,
            output: Recording { size, ..Recording::default() },
            earlier: Vec::new(),
        }
    }

    /// Follows `choices`. Where they do not fit the generator, it takes the nearest that do.
    pub fn replay(choices: impl Into<Arc<Choices>>) -> Self {
        let choices = choices.into();
        Self { feed: Feed::Replay, input: Some(choices.clone()), ..Self::random(choices.seed, choices.size) }
    }

    /// Mixes `dictionary` into random draws.
    #[must_use]
    pub fn with_dictionary(self, dictionary: Arc<Dictionary>) -> Self {
        Self { dictionary: Some(dictionary), ..self }
    }

    /// Starts another random case, with the same dictionary and no new allocation.
    #[inline]
    pub fn restart(&mut self, seed: Seed, size: usize) {
        (self.random, self.feed, self.input) = (Random::new(seed), Feed::Random, None);
        (self.size, self.output.size) = (size, size);
        self.history.clear();
        self.earlier.clear();
        self.output.nodes.clear();
        self.output.tables.clear();
    }

    /// Exchanges its dictionary with `other`, for a part of the case that has words of its own.
    pub fn swap_dictionary(&mut self, other: &mut Option<Arc<Dictionary>>) {
        std::mem::swap(&mut self.dictionary, other);
    }

    /// What has been drawn so far.
    pub fn recording(&self) -> &Recording {
        &self.output
    }

    /// Whether the next value is drawn at random, so that drawing it again could give another.
    #[inline]
    pub fn is_random(&self) -> bool {
        self.feed == Feed::Random || self.peek() == Some(&Choice::Fresh)
    }

    pub(super) fn is_tentative(&self) -> bool {
        self.input.as_ref().is_some_and(|choices| choices.tentative)
    }

    /// Records a value that involved no decision.
    #[inline]
    pub fn constant(&mut self) {
        self.take();
        self.record(Choice::Simplest);
    }

    /// Starts a value made of others.
    #[inline]
    pub fn open(&mut self, group: Group) -> Opened {
        let mut opened = Opened { feed: self.feed, size: self.size, entered: false };
        if self.feed == Feed::Replay {
            opened.entered = matches!(self.peek(), Some(Choice::Open(_)));
            if opened.entered {
                self.position += 1;
            } else {
                self.feed = if self.take() == [Choice::Fresh] { Feed::Random } else { Feed::Simplest };
            }
        }
        self.record(Choice::Open(group));
        opened
    }

    /// Ends a value made of others.
    #[inline]
    pub fn close(&mut self, opened: Opened) {
        if opened.entered {
            self.feed = Feed::Replay;
            while !self.take().is_empty() {}
            self.position += 1;
        }
        (self.feed, self.size) = (opened.feed, opened.size);
        self.record(Choice::Close);
    }

    /// Starts one of several alternatives, and says which. `pick` makes a random choice; `ending` is
    /// the alternative to take when there is nothing to replay.
    pub fn open_branch(
        &mut self,
        count: usize,
        ending: usize,
        pick: impl FnOnce(&mut Random) -> usize,
    ) -> (Opened, usize) {
        let opened = self.open(Group::Branch(count));
        let index = if self.feed == Feed::Simplest {
            self.record_number(Role::Branch, ending as i128, 0, count as i128 - 1)
        } else {
            self.number(Role::Branch, 0, count as i128 - 1, |source| pick(&mut source.random) as i128)
        };
        (opened, index as usize)
    }

    /// Perturbs the random stream by `n`, until [`Source::end_variant`]. A replay is not perturbed.
    pub fn begin_variant(&mut self, n: u64) -> (Random, History) {
        let inner = match self.input {
            None => Random::new(Seed(self.random.bits()).variant(n)),
            Some(_) => Random::new(Seed(self.random.bits())),
        };
        // A repeat of an earlier draw would be the same under every variant.
        (std::mem::replace(&mut self.random, inner), std::mem::take(&mut self.history))
    }

    /// Goes back to the stream as it was.
    pub fn end_variant(&mut self, outer: (Random, History)) {
        (self.random, self.history) = outer;
    }

    /// How large the next value should be, if it is drawn at random.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Tosses a coin that is not recorded. It may only steer how later choices are drawn at random.
    pub fn toss(&mut self) -> bool {
        self.random.one_in(2)
    }

    /// Marks the place before a value that may be thrown away.
    pub fn bookmark(&self) -> Bookmark {
        let fresh = self.is_random().then_some(self.position);
        Bookmark { nodes: self.output.nodes.len(), tables: self.output.tables.len(), fresh }
    }

    /// Throws away the whole values drawn since `bookmark`. Later ones are drawn larger, since a
    /// small size may have nothing else to offer.
    pub fn forget(&mut self, bookmark: Bookmark) {
        self.output.nodes.truncate(bookmark.nodes);
        self.output.tables.truncate(bookmark.tables);
        self.position = bookmark.fresh.unwrap_or(self.position);
        self.size = (self.size + 1).min(super::MAX_SIZE);
    }

    /// Draws and records one number. `fresh` makes a random one, within the limits.
    #[inline(always)]
    pub(super) fn number(
        &mut self,
        role: Role,
        low: i128,
        high: i128,
        fresh: impl FnOnce(&mut Self) -> i128,
    ) -> i128 {
        let given = if self.feed == Feed::Random { None } else { self.replayed(role) };
        let value = match given {
            Some(value) => value.clamp(low, high),
            None => fresh(self),
        };
        self.record_number(role, value, low, high)
    }

    /// The next number of a replay, or `None` if it is to be fresh.
    fn replayed(&mut self, role: Role) -> Option<i128> {
        let node = self.take();
        let fitting = node.iter().filter_map(Choice::number).find(|number| number.role == role);
        (node != [Choice::Fresh]).then(|| fitting.map_or(0, |number| number.value))
    }

    #[inline(always)]
    pub(super) fn record_number(&mut self, role: Role, value: i128, low: i128, high: i128) -> i128 {
        self.record(Choice::Number(Number { value, low, high, role }));
        value
    }

    #[inline(always)]
    pub(super) fn record(&mut self, choice: Choice) {
        self.output.nodes.push(choice);
    }

    fn peek(&self) -> Option<&Choice> {
        let input = self.input.as_ref().filter(|_| self.feed == Feed::Replay)?;
        input.nodes.get(self.position).filter(|choice| **choice != Choice::Close)
    }

    /// Consumes the next node of a replay. Empty if its parent has no more.
    pub(super) fn take(&mut self) -> &[Choice] {
        match &self.input {
            Some(input) if self.peek().is_some() => {
                let node = span(&input.nodes, self.position);
                self.position = node.end;
                &input.nodes[node]
            }
            _ => &[],
        }
    }
}
