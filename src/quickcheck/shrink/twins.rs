//! Passes that delete in several places at once, where one deletion alone would make the property pass.

use std::ops::Range;

use super::{Shrinker, Step, with_values};
use crate::quickcheck::Group;
use crate::quickcheck::choices::{span, spliced};

/// Passes that try every pair keep to lists no longer than this.
const SHORT: usize = 12;

impl Shrinker<'_> {
    /// Deletes the same runs from a list and from the later ones that are as long.
    pub(super) fn delete_from_twins(&mut self, open: usize) -> Step {
        while let Some(twins) = self.twins(open) {
            let length = twins[0].len();
            let sizes = std::iter::successors(Some(length), |run| (*run > 1).then(|| run.div_ceil(2)));
            let start = self.improvements;
            for (first, run) in
                sizes.flat_map(|run| (0..length).step_by(run).take(SHORT).map(move |first| (first, run)))
            {
                let last = (first + run).min(length) - 1;
                let doomed: Vec<_> =
                    twins.iter().map(|twin| (twin[first].start..twin[last].end, &[][..])).collect();
                if self.accepts(spliced(&self.best.nodes, &doomed))? {
                    break;
                }
            }
            if self.improvements == start {
                break;
            }
        }
        Ok(())
    }

    /// The elements of the list at `open` and of a few later ones like it, if there are any.
    fn twins(&self, open: usize) -> Option<Vec<Vec<Range<usize>>>> {
        let (own, _) = self.elements(open).filter(|(_, spare)| *spare > 0)?;
        let mut twins = vec![own];
        let later = self.alike(open, span(&self.best.nodes, open).end..self.best.nodes.len()).take(SHORT);
        for (elements, _) in later.filter_map(|list| self.elements(list.start)) {
            if elements.len() == twins[0].len() && twins.last()?.last()?.end < elements[0].start {
                twins.push(elements);
            }
        }
        (twins.len() > 1).then_some(twins)
    }

    /// Lowers a number that `bind` made the length of several lists, and deletes the same place in each.
    pub(super) fn shorten_together(&mut self, open: usize) -> Step {
        while self.group(open) == Some(Group::Bind)
            && let Some(count) = self.value(open + 1).filter(|count| count.distance() > 0)
        {
            let nodes = with_values(&self.best.nodes, [(open + 1, count.at(count.distance() - 1))]);
            let lists = span(&nodes, open).filter_map(|at| self.elements(at));
            let lists: Vec<_> = lists
                .filter(|(elements, spare)| *spare == 0 && elements.len() as i128 == count.value)
                .collect();
            let start = self.improvements;
            for index in (0..count.value as usize).take(if lists.len() > 1 { SHORT } else { 0 }) {
                let mut doomed: Vec<_> =
                    lists.iter().map(|(elements, _)| (elements[index].clone(), &[][..])).collect();
                doomed.sort_by_key(|(range, _)| range.start);
                doomed.dedup_by(|(inner, _), (outer, _)| inner.start < outer.end);
                if self.accepts(spliced(&nodes, &doomed))? {
                    break;
                }
            }
            if self.improvements == start {
                break;
            }
        }
        Ok(())
    }

    /// Deletes two elements at once, such as a push and its pop, or the same place in two lists.
    pub(super) fn delete_pairs(&mut self, open: usize) -> Step {
        let Some((elements, spare @ 1..)) =
            self.elements(open).filter(|(elements, _)| elements.len() <= SHORT)
        else {
            return Ok(());
        };
        let later = span(&self.best.nodes, open).end..self.best.nodes.len();
        let twins: Vec<_> =
            later.filter_map(|at| self.elements(at)).filter(|(_, spare)| *spare > 0).take(2).collect();
        for (index, first) in elements.iter().enumerate() {
            let own = elements[index + 1..].iter().filter(|_| spare > 1);
            for second in own.chain(twins.iter().filter_map(|(twin, _)| twin.get(index))) {
                if self.accepts(spliced(&self.best.nodes, &[(first.clone(), &[]), (second.clone(), &[])]))? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
