//! The last pass: a few random edits at once, to leave a case that no single edit improves.

use super::trees::swapped;
use super::{Shrinker, Step, digest};
use crate::quickcheck::choices::{Choice, Role, compare, span, spliced};
use crate::quickcheck::{Group, Random, Seed};

/// Only small cases have few enough neighbours for chance to find a better one.
const MAX_NODES: usize = 300;
const CANDIDATES_PER_BRANCH: usize = 12;

impl Shrinker<'_> {
    pub(super) fn wander(&mut self) -> Step {
        let is_branch = |choice: &&Choice| matches!(choice, Choice::Open(Group::Branch(_)));
        let mut budget = self.best.nodes.iter().filter(is_branch).count() * CANDIDATES_PER_BRANCH;
        if self.best.nodes.len() > MAX_NODES {
            return Ok(());
        }
        let mut random = Random::new(Seed(digest(&self.best.nodes)));
        for _ in 0..budget * 20 {
            let mut nodes = self.best.nodes.clone();
            for _ in 0..2 + random.below(3) {
                nodes = edited(nodes, &mut random);
            }
            if budget > 0
                && compare(&nodes, &self.best.nodes).is_lt()
                && !self.tried.contains(&digest(&nodes))
            {
                budget -= 1;
                if self.accepts(nodes)? {
                    break;
                }
            }
        }
        Ok(())
    }
}

/// Exchanges two values of a kind, or puts one in the place of another that holds it.
fn edited(nodes: Vec<Choice>, random: &mut Random) -> Vec<Choice> {
    let is_movable = |at: &usize| match nodes[*at] {
        Choice::Open(group) => matches!(group, Group::Branch(_)),
        Choice::Number(number) => number.role == Role::Integer,
        _ => false,
    };
    let places: Vec<usize> = (0..nodes.len()).filter(is_movable).collect();
    let Some(&one) = random.pick(&places) else { return nodes };
    let is_alike =
        |at: &&usize| **at != one && nodes[**at].number().is_some() == nodes[one].number().is_some();
    let Some(&&other) = random.pick(&places.iter().filter(is_alike).collect::<Vec<_>>()) else {
        return nodes;
    };
    let (first, second) = (span(&nodes, one.min(other)), span(&nodes, one.max(other)));
    if first.end <= second.start {
        swapped(&nodes, first, second)
    } else {
        spliced(&nodes, &[(first, &nodes[second])])
    }
}
