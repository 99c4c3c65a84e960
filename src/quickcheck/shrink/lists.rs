//! Passes that remove and move the elements of lists and the characters of strings.

use std::ops::Range;

use super::{Shrinker, Step, with_values};
use crate::quickcheck::Group;
use crate::quickcheck::choices::{Choice, Number, Role, children, span, spliced};

impl Shrinker<'_> {
    /// The elements of the list at `open`, and how many of them it can spare.
    pub(super) fn elements(&self, open: usize) -> Option<(Vec<Range<usize>>, usize)> {
        let (min, _) = self.group(open)?.lengths()?;
        let elements = children(&self.best.nodes, open);
        let spare = elements.len().saturating_sub(min);
        Some((elements, spare))
    }

    /// Whether the value at `at` is an element of a list that can do without one.
    pub(super) fn is_spare(&self, at: usize) -> bool {
        let mut depth = 0;
        let is_parent = |before: &usize| {
            depth += i32::from(self.best.nodes[*before] == Choice::Close)
                - i32::from(self.group(*before).is_some());
            depth < 0
        };
        (0..at).rev().find(is_parent).and_then(|open| self.elements(open)).is_some_and(|(_, spare)| spare > 0)
    }

    /// Deletes runs of elements: all, then halves, then quarters, down to single ones.
    pub(super) fn delete_elements(&mut self, open: usize) -> Step {
        let Some((mut elements, mut spare)) = self.elements(open) else { return Ok(()) };
        let counts = self.counts_of(open, elements.len());
        let (mut run, mut is_zeroed) = (elements.len(), false);
        while run > 0 {
            let mut end = elements.len();
            while end > 0 {
                let start = end.saturating_sub(run);
                let doomed = elements[start].start..elements[end - 1].end;
                // Deleting a run that is like the one after it would give the same candidate.
                let is_repeat = self.best.nodes[doomed.end..].starts_with(&self.best.nodes[doomed.clone()]);
                if is_repeat && end < elements.len() {
                    end = start;
                    continue;
                }
                if (end - start <= spare && self.replaces(doomed.clone(), &[])?)
                    || self.deletes_with_count(&counts, doomed, end - start)?
                {
                    let Some(now) = self.elements(open) else { return Ok(()) };
                    (elements, spare) = now;
                }
                end = start.min(elements.len());
            }
            if elements.len() > 4 && !std::mem::replace(&mut is_zeroed, true) {
                // If only the length matters, every later deletion of the same size is then one candidate.
                self.zero(span(&self.best.nodes, open))?;
                let Some(now) = self.elements(open) else { return Ok(()) };
                (elements, spare) = now;
            }
            run = if run == 1 { 0 } else { run.min(elements.len()).div_ceil(2) };
        }
        Ok(())
    }

    /// The numbers that may have set the length of the group at `open`, through `bind`.
    fn counts_of(&self, open: usize, length: usize) -> Vec<usize> {
        let nodes = &self.best.nodes;
        if self.group(open).and_then(Group::lengths).is_some_and(|(min, _)| min < length) {
            return Vec::new();
        }
        let binds = (0..open).rev().filter(|at| nodes[*at] == Choice::Open(Group::Bind));
        let inputs = binds.filter(|at| span(nodes, *at).end > open).map(|at| span(nodes, at + 1));
        let numbers = inputs.filter(|input| input.end <= open).flat_map(|input| self.values(input));
        numbers.filter(|(_, number)| number.role == Role::Integer).map(|(at, _)| at).take(4).collect()
    }

    fn deletes_with_count(&mut self, counts: &[usize], doomed: Range<usize>, removed: usize) -> Step<bool> {
        for &at in counts {
            if let Some(count) = self.value(at).filter(|count| count.distance() >= removed as i128) {
                let lowered =
                    with_values(&self.best.nodes, [(at, count.at(count.distance() - removed as i128))]);
                if self.accepts(spliced(&lowered, &[(doomed.clone(), &[])]))? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Deletes a slot of a tuple whose width may have come from an earlier number.
    pub(super) fn delete_slots(&mut self, open: usize) -> Step {
        let slots = children(&self.best.nodes, open);
        let counts = self.counts_of(open, slots.len());
        let is_width = |at: &usize| self.value(*at).is_some_and(|count| count.value == slots.len() as i128);
        let counts: Vec<usize> = counts.into_iter().filter(is_width).collect();
        for slot in slots.into_iter().rev() {
            // Those before it have not moved, unless the generators changed with the number.
            if slot.end < self.best.nodes.len() && span(&self.best.nodes, slot.start) == slot {
                self.deletes_with_count(&counts, slot, 1)?;
            }
        }
        Ok(())
    }

    /// Deletes an element, and lowers the numbers that may be positions in the list or its length.
    pub(super) fn delete_and_renumber(&mut self, open: usize) -> Step {
        let mut index = 0;
        while let Some((elements, spare)) = self.elements(open)
            && (spare > 0 || !self.counts_of(open, elements.len()).is_empty())
            && let Some(doomed) = elements.get(index)
        {
            let points_past = |(_, number): &(usize, Number)| {
                number.role == Role::Integer
                    && (index as i128 + 1..=elements.len() as i128).contains(&number.value)
            };
            let pointers: Vec<(usize, i128)> = self
                .values(0..self.best.nodes.len())
                .filter(points_past)
                .map(|(at, number)| (at, number.value - 1))
                .collect();
            if pointers.is_empty() {
                break;
            }
            let list = span(&self.best.nodes, open);
            let outside: Vec<_> = pointers.iter().copied().filter(|(at, _)| !list.contains(at)).collect();
            let mut deletes = |lowered: Vec<(usize, i128)>| {
                Ok(!lowered.is_empty()
                    && self.accepts(spliced(
                        &with_values(&self.best.nodes, lowered),
                        &[(doomed.clone(), &[])],
                    ))?)
            };
            if !(deletes(pointers)? || deletes(outside)?) {
                index += 1;
            }
        }
        Ok(())
    }

    /// Moves a list's elements to the front of the next list like it: all of them, or else the last.
    pub(super) fn join_lists(&mut self, open: usize) -> Step {
        while let Some((elements, spare @ 1..)) = self.elements(open) {
            let nodes = &self.best.nodes;
            let end = span(nodes, open).end;
            let is_like =
                |at: &usize| self.group(*at).zip(self.group(open)).is_some_and(|(a, b)| a.is_like(b));
            let Some(next) = (end..nodes.len()).find(is_like) else { break };
            let moved = |count: usize| {
                let from = elements[elements.len() - count].start..end - 1;
                spliced(nodes, &[(from.clone(), &[]), (next + 1..next + 1, &nodes[from])])
            };
            let (all, last) = (moved(spare), moved(1));
            // If the two are elements of one list, the emptied one can go as well.
            let joined = (next == end && spare == elements.len() && self.is_spare(open))
                .then(|| spliced(&all, &[(open..open + 2, &[])]));
            if !(joined.map_or(Ok(false), |joined| self.accepts(joined))?
                || self.accepts(all)?
                || self.accepts(last)?)
            {
                break;
            }
        }
        Ok(())
    }
}
