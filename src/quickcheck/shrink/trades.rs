//! Passes that make one number simpler at the cost of others, and so keep something about them the same.

use super::{Shrinker, Step, with_values};
use crate::quickcheck::Group;
use crate::quickcheck::choices::{Choice, MAX_INTEGER, Number, Role, span, spliced};
use crate::quickcheck::floats::{from_rank, rank};

/// How many later numbers one number is paired with.
const PARTNERS: usize = 6;

impl Shrinker<'_> {
    /// Puts the sum of a list of numbers into as few of them as can hold it.
    pub(super) fn pack(&mut self, open: usize) -> Step {
        let Some(Group::List(min, _)) = self.group(open) else { return Ok(()) };
        let inside = open + 1..span(&self.best.nodes, open).end - 1;
        let numbers: Vec<Number> = inside.clone().map_while(|at| self.value(at)).collect();
        let Some(&model) = numbers.first().filter(|_| numbers.len() == inside.len() && numbers.len() > 1)
        else {
            return Ok(());
        };
        let mut values = Vec::new();
        if model.role == Role::Float {
            values.push(rank(numbers.iter().map(|number| from_rank(number.value)).sum()));
        } else {
            let mut rest = numbers.iter().fold(0i128, |sum, number| sum.saturating_add(number.value));
            while rest != 0 && values.len() < numbers.len() {
                values.push(rest.clamp(model.low, model.high));
                rest -= values[values.len() - 1];
            }
        }
        values.resize(values.len().max(min), model.origin());
        let packed: Vec<_> =
            values.into_iter().rev().map(|value| Choice::Number(Number { value, ..model })).collect();
        self.accepts_if_simpler(spliced(&self.best.nodes, &[(inside, &packed)])).map(drop)
    }

    /// Lowers a number while a later one keeps their sum, or their difference.
    pub(super) fn shift_between_numbers(&mut self, at: usize) -> Step {
        let partners: Vec<usize> =
            self.values(at + 1..self.best.nodes.len()).map(|(at, _)| at).take(PARTNERS).collect();
        for other in partners {
            let (Some(first), Some(second)) = (self.value(at), self.value(other)) else { break };
            if first.role != Role::Integer || second.role != Role::Integer || first.distance() == 0 {
                continue;
            }
            let nodes = self.best.nodes.clone();
            let is_word = second.low > -MAX_INTEGER && second.high < MAX_INTEGER;
            let shifted = |step: i128, sign: i128| {
                let moved = second.value + (first.value - first.at(step)) * sign;
                // Past its limit it wraps around, as a machine word would.
                let wrapped = second.low + (moved - second.low).rem_euclid(second.high - second.low + 1);
                with_values(&nodes, [(at, first.at(step)), (other, if is_word { wrapped } else { moved })])
            };
            if other == at + 1
                && self.is_spare(at)
                && self.accepts(spliced(&shifted(0, 1), &[(at..other, &[])]))?
            {
                return self.shift_between_numbers(at);
            }
            let is_same_side =
                (first.value - first.origin()).signum() == (second.value - second.origin()).signum();
            let is_last_pair = other == at + 1 && second.distance() == 0 && self.value(other + 1).is_none();
            for sign in [1, -1].into_iter().take(1 + usize::from(is_same_side || is_last_pair)) {
                // Few pairs are related, so the two ends are tried before any search.
                let last = first.distance() - 1;
                if self.accepts(shifted(0, sign))? {
                    break;
                }
                if self.accepts(shifted(last, sign))? {
                    self.descend(last, |step| shifted(step, sign))?;
                    break;
                }
            }
        }
        Ok(())
    }

    /// Moves all the integers of a value by the same amount, so that the first comes to zero.
    pub(super) fn translate(&mut self, open: usize) -> Step {
        let numbers: Vec<_> = self
            .values(span(&self.best.nodes, open))
            .filter(|(_, number)| number.role == Role::Integer)
            .collect();
        if let [(_, first), _, _, ..] = numbers[..] {
            let moved = numbers.iter().map(|(at, number)| (*at, number.value - first.value));
            self.accepts(with_values(&self.best.nodes, moved))?;
        }
        Ok(())
    }

    /// Lowers a number and raises the next: to its limit, as when 1:00 becomes 0:59, or to their product.
    pub(super) fn borrow(&mut self, at: usize) -> Step {
        if let (Some(first), Some(second)) = (self.value(at), self.value(at + 1))
            && (first.role, second.role) == (Role::Integer, Role::Integer)
            && first.distance() > 0
            && !self.is_spare(at)
        {
            let limit = if first.value > first.origin() { second.high } else { second.low };
            let borrowed = (limit.abs() < MAX_INTEGER).then_some([first.at(first.distance() - 1), limit]);
            let product = first
                .value
                .checked_mul(second.value)
                .filter(|product| second.admits(*product) && second.distance() > 0);
            for values in borrowed.into_iter().chain(product.map(|product| [1, product])) {
                if self
                    .accepts_if_simpler(with_values(&self.best.nodes, [at, at + 1].into_iter().zip(values)))?
                {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Drops the last character of a short string and raises the one before, as when `aa` becomes `c`.
    pub(super) fn carry(&mut self, open: usize) -> Step {
        let end = span(&self.best.nodes, open).end;
        if let (Some(Group::Text(min, _)), 4..=6) = (self.group(open), end - open)
            && end - open - 2 > min
            && let Some(kept) = self.value(end - 3)
        {
            for raised in kept.value + 1..kept.value + 4 {
                if self.replaces(end - 3..end - 1, &[Choice::Number(Number { value: raised, ..kept })])? {
                    break;
                }
            }
        }
        Ok(())
    }
}
