//! Passes that replace, reorder and exchange whole values.

use std::ops::Range;

use super::{Shrinker, Step, with_values};
use crate::quickcheck::Group;
use crate::quickcheck::choices::{Choice, Role, children, compare, span, spliced};

/// How many later values one value is tried against, so that a large case costs no more than its size.
pub(super) const REACH: usize = 24;

impl Shrinker<'_> {
    /// Makes the value at `open` as small as one step of its own can.
    pub(super) fn prune(&mut self, open: usize) -> Step {
        let Some(group) = self.group(open) else { return Ok(()) };
        if group == Group::Row || self.replaces(span(&self.best.nodes, open), &[Choice::Simplest])? {
            return Ok(());
        }
        while self.hoists(open)? {}
        match self.group(open) {
            Some(Group::Function) => self.promote_row(open),
            Some(Group::Tuple(_)) => self.delete_slots(open),
            _ => self.delete_elements(open),
        }
    }

    /// Sets every number in `range` to its simplest, and keeps the shape.
    pub(super) fn zero(&mut self, range: Range<usize>) -> Step<bool> {
        let origins = self.values(range).map(|(at, number)| (at, number.origin()));
        self.accepts(with_values(&self.best.nodes, origins))
    }

    /// The values in `range` that could stand where the one at `at` does.
    pub(super) fn alike(&self, at: usize, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let is_alike = move |other: &usize| match (self.group(at), self.group(*other)) {
            (Some(ours), Some(theirs)) => ours.is_like(theirs) && ours != Group::Row,
            _ => {
                self.value(at).zip(self.value(*other)).is_some_and(|(ours, theirs)| ours.role == theirs.role)
            }
        };
        range.filter(is_alike).map(|other| span(&self.best.nodes, other))
    }

    /// Replaces a recursive value with one of its own parts.
    fn hoists(&mut self, open: usize) -> Step<bool> {
        let whole = span(&self.best.nodes, open);
        let mut parts: Vec<_> = self.alike(open, open + 1..whole.end).collect();
        // The nearest parts come first: one of them holds whatever a deeper one does.
        let mut end = 0;
        let (nearest, deeper): (Vec<_>, Vec<_>) = parts.drain(..).partition(|part| {
            let is_nearest = part.start >= end;
            end = end.max(part.end);
            is_nearest
        });
        let is_recursive = !matches!(self.group(open), Some(Group::List(..))) || !deeper.is_empty();
        for part in nearest.into_iter().filter(|_| is_recursive).chain(deeper.into_iter().take(4)) {
            let part = self.best.nodes[part].to_vec();
            if self.replaces(whole.clone(), &part)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Makes one row's answer the default of a function, in place of every row or of that one.
    fn promote_row(&mut self, open: usize) -> Step {
        let nodes = self.best.nodes.clone();
        let [.., default, list] = &children(&nodes, open)[..] else { return Ok(()) };
        let rows = children(&nodes, list.start);
        for row in rows.iter().take(REACH) {
            let Some(answer) = children(&nodes, row.start).pop() else { continue };
            for doomed in [list.start + 1..list.end - 1, row.clone()] {
                if self
                    .accepts(spliced(&nodes, &[(default.clone(), &nodes[answer.clone()]), (doomed, &[])]))?
                {
                    return Ok(());
                }
            }
            // With two kinds of answer, the default may be either.
            if let [only] = &rows[..] {
                let swapped = [
                    (default.clone(), &nodes[answer.clone()]),
                    (answer.start..only.end - 1, &nodes[default.clone()]),
                ];
                self.accepts_if_simpler(spliced(&nodes, &swapped))?;
            }
        }
        Ok(())
    }

    /// Picks an earlier alternative: with the same contents, with the simplest, or with random ones.
    pub(super) fn lower_branch(&mut self, open: usize) -> Step {
        let Some(Choice::Number(pick)) = self.best.nodes.get(open + 1).copied() else { return Ok(()) };
        if pick.role != Role::Branch {
            return Ok(());
        }
        let contents = open + 2..span(&self.best.nodes, open).end - 1;
        for alternative in 0..pick.high.min(REACH as i128) + 1 {
            let picked = with_values(&self.best.nodes, [(open + 1, alternative)]);
            let simplest = spliced(&picked, &[(contents.clone(), &[Choice::Simplest])]);
            if self.accepts(simplest)? || (alternative < pick.value && self.accepts(picked)?) {
                break;
            }
        }
        Ok(())
    }

    /// Puts the children of a list or tuple in order, the simplest first.
    pub(super) fn sort_children(&mut self, open: usize) -> Step {
        let Some(Group::List(..) | Group::Text(..) | Group::Tuple(_)) = self.group(open) else {
            return Ok(());
        };
        let nodes = &self.best.nodes;
        let mut parts: Vec<&[Choice]> =
            children(nodes, open).into_iter().map(|child| &nodes[child]).collect();
        let is_alike = |part: &&[Choice]| match (part[0], parts[0][0]) {
            (Choice::Open(ours), Choice::Open(theirs)) => ours.is_like(theirs) && ours != Group::Row,
            (Choice::Number(ours), Choice::Number(theirs)) => ours.role == theirs.role,
            _ => false,
        };
        if parts.iter().all(is_alike) {
            parts.sort_by(|left, right| compare(left, right));
            let sorted = spliced(nodes, &[(open + 1..span(nodes, open).end - 1, &parts.concat())]);
            self.accepts_if_simpler(sorted)?;
        }
        Ok(())
    }

    /// Exchanges a value with a later, simpler one from anywhere in the case.
    pub(super) fn swap_with_later(&mut self, at: usize) -> Step {
        let first = span(&self.best.nodes, at);
        let later: Vec<_> = self.alike(at, first.end..self.best.nodes.len()).take(REACH).collect();
        for second in later {
            let nodes = &self.best.nodes;
            if nodes[first.clone()] != nodes[second.clone()]
                && self.accepts_if_simpler(swapped(nodes, first.clone(), second))?
            {
                break;
            }
        }
        Ok(())
    }
}

/// `nodes` with two values exchanged. `first` ends before `second` starts.
pub(super) fn swapped(nodes: &[Choice], first: Range<usize>, second: Range<usize>) -> Vec<Choice> {
    spliced(nodes, &[(first.clone(), &nodes[second.clone()]), (second, &nodes[first])])
}
