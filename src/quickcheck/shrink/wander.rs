//! The last pass: rearranges a recursive value at random, to leave a shape that no single edit improves.

use std::ops::Range;

use super::trees::swapped;
use super::{Shrinker, Step, digest};
use crate::quickcheck::choices::{Choice, Role, compare, span, spliced};
use crate::quickcheck::{Group, Random, Seed};

/// Only small cases have few enough arrangements for chance to find a better one.
const MAX_NODES: usize = 400;
/// Most arrangements are no simpler, or have been seen, and cost no run.
const TRIES_PER_CANDIDATE: usize = 30;

impl Shrinker<'_> {
    pub(super) fn wander(&mut self) -> Step {
        let nodes = &self.best.nodes;
        if nodes.len() > MAX_NODES {
            return Ok(());
        }
        let holds_its_like = |at: &usize| {
            fork(nodes, *at).is_some()
                && (at + 1..span(nodes, *at).end).any(|inner| fork(nodes, inner) == fork(nodes, *at))
        };
        let recursive: Vec<Fork> =
            (0..nodes.len()).filter(holds_its_like).filter_map(|at| fork(nodes, at)).collect();
        // Where a generator forks twice for each part, the outer fork holds the other.
        let Some(&kind) = recursive.first() else { return Ok(()) };
        let forks = recursive.iter().filter(|other| **other == kind).count();
        let mut random = Random::new(Seed(digest(nodes)));
        // The same parts in another order, and then with one left out.
        if !self.wanders(kind, forks * forks * 4, false, &mut random)? {
            self.wanders(kind, forks * forks * 2, true, &mut random)?;
        }
        Ok(())
    }

    fn wanders(
        &mut self,
        kind: Fork,
        candidates: usize,
        drops_a_part: bool,
        random: &mut Random,
    ) -> Step<bool> {
        let mut budget = candidates.min(200);
        for _ in 0..budget * TRIES_PER_CANDIDATE {
            let mut nodes = self.best.nodes.clone();
            for _ in 0..2 + random.below(8) {
                if let Some((first, second)) =
                    two_of_a_kind(&nodes, kind, random).filter(|(a, b)| a.end <= b.start)
                {
                    nodes = swapped(&nodes, first, second);
                }
            }
            if drops_a_part {
                let is_one_part =
                    |(a, b): &(Range<usize>, Range<usize>)| b.end < a.end && b.len() * 3 > a.len() / 2;
                let Some((outer, inner)) = two_of_a_kind(&nodes, kind, random).filter(is_one_part) else {
                    continue;
                };
                nodes = spliced(&nodes, &[(outer, &nodes[inner])]);
            }
            if compare(&nodes, &self.best.nodes).is_lt() && !self.tried.contains(&digest(&nodes)) {
                budget -= 1;
                if self.accepts(nodes)? {
                    return Ok(true);
                }
            }
            if budget == 0 {
                break;
            }
        }
        Ok(false)
    }
}

/// What tells one point where a generator forks from another: its kind, and the limit of its first number.
type Fork = (Group, i128);

fn fork(nodes: &[Choice], at: usize) -> Option<Fork> {
    match nodes[at..] {
        [Choice::Open(group @ (Group::Branch(_) | Group::Bind)), Choice::Number(first), ..] => {
            Some((group, first.high))
        }
        _ => None,
    }
}

/// Two forks of that kind or two integers, in the order that they start.
fn two_of_a_kind(nodes: &[Choice], kind: Fork, random: &mut Random) -> Option<(Range<usize>, Range<usize>)> {
    let mut places: Vec<usize> = (0..nodes.len()).filter(|at| fork(nodes, *at) == Some(kind)).collect();
    if random.one_in(4) {
        let is_payload = |at: &usize| {
            nodes[*at].number().is_some_and(|number| number.role == Role::Integer)
                && !places.contains(&(at - 1))
        };
        places = (places.first()? + 1..nodes.len()).filter(is_payload).collect();
    }
    let (one, other) = (*random.pick(&places)?, *random.pick(&places)?);
    Some((span(nodes, one.min(other)), span(nodes, one.max(other))))
}
