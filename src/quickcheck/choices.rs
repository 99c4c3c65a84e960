//! The record of a generator's decisions, and the order that says which of two records is simpler.
//!
//! The record is a tree, written flat. Every draw leaves exactly one node, so an edit inside one value
//! never shifts the choices of the next.

use std::cmp::Ordering;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Seed, floats};

/// The largest magnitude of a single choice. The distance between any two still fits an `i128`.
pub const MAX_INTEGER: i128 = 1 << 125;

/// Everything needed to build a case again. Any choices are valid input for any generator.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Choices {
    pub(super) nodes: Vec<Choice>,
    /// Fills each [`Choice::Fresh`].
    pub(super) seed: Seed,
    pub(super) size: usize,
    /// Set on the shrinker's candidates: functions answer from their tables alone, and a row may
    /// follow an argument that has changed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) tentative: bool,
}

impl Choices {
    /// The choices that make every generator give its simplest value.
    pub fn simplest() -> Self {
        Self::default()
    }

    /// How much there is to read in the case: its numbers, characters, constants and collections.
    pub fn weight(&self) -> usize {
        weight(&self.nodes)
    }

    /// Whether this is a better counterexample than `other`.
    pub fn is_simpler_than(&self, other: &Self) -> bool {
        compare(&self.nodes, &other.nodes).is_lt()
    }

    /// The largest magnitude among the integers and floats. NaN counts as infinite.
    pub fn largest_magnitude(&self) -> f64 {
        self.magnitudes().fold(0.0, f64::max)
    }

    /// The magnitude of each integer and float. NaN counts as infinite.
    pub fn magnitudes(&self) -> impl Iterator<Item = f64> {
        let magnitude = |number: &Number| match number.role {
            Role::Integer => number.value.unsigned_abs() as f64,
            Role::Float => floats::from_rank(number.value).abs().min(f64::INFINITY),
            _ => 0.0,
        };
        self.nodes.iter().filter_map(Choice::number).map(magnitude)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Choice {
    Number(Number),
    Open(Group),
    Close,
    /// A whole value, the simplest that its generator has. A constant records this.
    Simplest,
    /// A whole value, to be drawn at random.
    Fresh,
}

impl Choice {
    pub fn number(&self) -> Option<&Number> {
        match self {
            Self::Number(number) => Some(number),
            _ => None,
        }
    }

    /// One for each thing that a reader of the value sees, so `0`, `nil`, `""` and `[]` weigh the same.
    fn weight(&self) -> usize {
        match self {
            Self::Number(number) => usize::from(!matches!(number.role, Role::Fixed | Role::Branch)),
            Self::Open(group) => {
                usize::from(matches!(group, Group::List(..) | Group::Text(..) | Group::Tuple(0)))
            }
            Self::Simplest | Self::Fresh => 1,
            Self::Close => 0,
        }
    }

    /// A number that belongs to the engine, and that no shrinking or mutation touches.
    pub fn fixed(value: u64) -> Self {
        let value = value.into();
        Self::Number(Number { value, low: value, high: value, role: Role::Fixed })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Number {
    pub value: i128,
    pub low: i128,
    pub high: i128,
    pub role: Role,
}

impl Number {
    /// The simplest value that it may take.
    pub fn origin(&self) -> i128 {
        0.max(self.low).min(self.high)
    }

    pub fn distance(&self) -> i128 {
        (self.value - self.origin()).abs()
    }

    /// The value on the same side of the origin, at another distance.
    pub fn at(&self, distance: i128) -> i128 {
        self.origin() + distance * (self.value - self.origin()).signum()
    }

    pub fn admits(&self, value: i128) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// Lower is simpler. Integers go 0, 1, -1, 2, -2.
    pub fn complexity(&self) -> u128 {
        match self.role {
            Role::Fixed => 0,
            Role::Float => floats::complexity(floats::from_rank(self.value)),
            _ => (self.distance() as u128 * 2) + u128::from(self.value < self.origin()),
        }
    }
}

/// What a number stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    Integer,
    /// A float's rank among all floats.
    Float,
    /// A character's place in its alphabet.
    Char,
    /// Which alternative of a [`Group::Branch`] follows.
    Branch,
    Fixed,
}

/// What a node with children stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    /// This many values, each with its own meaning.
    Tuple(usize),
    /// A pick among this many alternatives, then the value.
    Branch(usize),
    /// A value, then one whose generator depends on it.
    Bind,
    /// Elements, no fewer and no more than these.
    List(usize, usize),
    /// Characters, no fewer and no more than these.
    Text(usize, usize),
    /// A function's seed, its default answer and its list of rows.
    Function,
    /// A row's key, its place in the order of calls, and its answer.
    Row,
}

impl Group {
    /// The limits on the number of children, if that can vary.
    pub(super) fn lengths(self) -> Option<(usize, usize)> {
        match self {
            Self::List(min, max) | Self::Text(min, max) => Some((min, max)),
            _ => None,
        }
    }

    /// Whether the two could come from one generator, so that one may stand in for the other.
    pub(super) fn is_like(self, other: Self) -> bool {
        matches!((self, other), (Self::List(..), Self::List(..)) | (Self::Text(..), Self::Text(..)))
            || self == other
    }
}

/// The choices of the node that starts at `start`.
pub(super) fn span(nodes: &[Choice], start: usize) -> Range<usize> {
    let mut depth = 0;
    for (index, choice) in nodes.iter().enumerate().skip(start) {
        match choice {
            Choice::Open(_) => depth += 1,
            Choice::Close => depth -= 1,
            _ => {}
        }
        if depth <= 0 {
            return start..index + 1;
        }
    }
    start..nodes.len()
}

/// The nodes from `start` to the end of their parent.
pub(super) fn siblings(nodes: &[Choice], mut start: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        nodes.get(start).filter(|choice| **choice != Choice::Close)?;
        let node = span(nodes, start);
        start = node.end;
        Some(node)
    })
}

/// The children of the group that opens at `open`.
pub(super) fn children(nodes: &[Choice], open: usize) -> Vec<Range<usize>> {
    siblings(nodes, open + 1).collect()
}

/// `nodes` with each range replaced. The ranges are in order and do not overlap.
pub(super) fn spliced(nodes: &[Choice], edits: &[(Range<usize>, &[Choice])]) -> Vec<Choice> {
    let mut result = Vec::with_capacity(nodes.len());
    let mut done = 0;
    for (range, replacement) in edits {
        result.extend_from_slice(&nodes[done..range.start]);
        result.extend_from_slice(replacement);
        done = range.end;
    }
    result.extend_from_slice(&nodes[done..]);
    result
}

fn weight(nodes: &[Choice]) -> usize {
    nodes.iter().map(Choice::weight).sum()
}

/// How simple each choice is. A group ranks by its whole weight, so that small values come first.
fn ranks(nodes: &[Choice]) -> Vec<(u8, u128)> {
    let (mut ranks, mut parents, mut total) = (Vec::with_capacity(nodes.len()), Vec::new(), 0);
    for choice in nodes {
        let rank = match choice {
            Choice::Close => {
                if let Some((open, before)) = parents.pop() {
                    ranks[open] = (3, (total - before) as u128);
                }
                (0, 0)
            }
            Choice::Simplest => (1, 0),
            Choice::Number(number) => (2, number.complexity()),
            Choice::Open(_) => {
                parents.push((ranks.len(), total));
                (3, 0)
            }
            Choice::Fresh => (4, 0),
        };
        ranks.push(rank);
        total += choice.weight();
    }
    ranks
}

/// Orders by weight, and then by the first choice that differs.
pub(super) fn compare(left: &[Choice], right: &[Choice]) -> Ordering {
    weight(left).cmp(&weight(right)).then_with(|| ranks(left).cmp(&ranks(right)))
}
