//! Passes that bring integers and characters closer to their simplest values, alone and together.

use super::{Shrinker, Step, Verdict, with_values};
use crate::quickcheck::choices::{Choice, Number, Role};
use crate::quickcheck::text::LANDMARKS;

/// How many neighbours are tried in place of a value that a filter refuses.
const DETOUR: i128 = 128;
/// Numbers no further apart than this may depend on each other.
const NEAR: i128 = 8;

impl Shrinker<'_> {
    /// Finds the least step in `0..limit` at which `build` still fails, given that `limit` does.
    pub(super) fn descend(&mut self, limit: i128, build: impl Fn(i128) -> Vec<Choice>) -> Step<bool> {
        let (before, mut stride) = (self.best.nodes.clone(), 0);
        // The first valid step from `from`, short of `to`, if it is an improvement.
        let mut probe = |from: i128, to: i128| {
            for step in (from..to).take(DETOUR as usize) {
                match self.judge(build(step))? {
                    Verdict::Better => {
                        stride = common_divisor(stride, limit - step);
                        return Ok(Some(step));
                    }
                    Verdict::NoBetter => break,
                    Verdict::Invalid => {}
                }
            }
            Ok(None)
        };
        let (mut passing, mut failing) = (-1, limit);
        // Most numbers need not be large at all, and of the rest most are already as small as they can be.
        for step in [0, 1, 2, limit / 2, limit - 1, limit - 2] {
            if step > passing.min(2) && step < failing && (failing == limit || step <= 2) {
                match probe(step, failing)? {
                    Some(found) => failing = found,
                    None if step < limit - 2 || step <= 2 => passing = step,
                    None => {}
                }
            }
        }
        while failing < limit && failing - passing > 1 {
            // Halve the number of digits while the two are far apart, and then the difference.
            let middle = match passing.max(1) {
                low if failing / low > 4 => (low.isqrt() * failing.isqrt()).max(low * 2),
                _ => passing + (failing - passing) / 2,
            };
            match probe(middle, failing)? {
                Some(found) => failing = found,
                None => passing = middle,
            }
        }
        if stride == 1 {
            let moved = self.best.nodes.iter().zip(&before).filter(|(now, then)| now != then);
            self.at_an_edge.extend(moved.filter_map(|(now, _)| Some(now.number()?.value)));
        }
        Ok(stride > 0)
    }

    pub(super) fn lower_number(&mut self, at: usize) -> Step {
        let Some(number) = self.value(at).filter(|number| number.value != number.origin()) else {
            return Ok(());
        };
        if number.role == Role::Float {
            return self.lower_float(at);
        }
        self.lower_together(&[(at, number)])?;
        // On the other side of zero, the same distance is simpler if positive and one less is if negative.
        if let Some(number) = self.value(at).filter(|number| number.origin() == 0) {
            let mirrored = if number.value < 0 {
                (-number.value).min(number.high)
            } else {
                (1 - number.value).max(number.low)
            };
            if self.accepts(with_values(&self.best.nodes, [(at, mirrored)]))? {
                return self.lower_number(at);
            }
        }
        Ok(())
    }

    /// Moves the numbers towards their origins by the same amount.
    fn lower_together(&mut self, numbers: &[(usize, Number)]) -> Step<bool> {
        let nodes = self.best.nodes.clone();
        let limit = numbers.iter().map(|(_, number)| number.distance()).min().unwrap_or(0);
        self.descend(limit, |step| {
            with_values(
                &nodes,
                numbers.iter().map(|(at, number)| (*at, number.at(number.distance() - limit + step))),
            )
        })
    }

    /// Lowers equal numbers as one, and then nearly equal ones. Alone, each could only creep.
    pub(super) fn lower_clusters(&mut self) -> Step {
        for gap in [0, NEAR] {
            let mut numbers: Vec<_> =
                self.values(0..self.best.nodes.len()).filter(|(_, number)| number.distance() > gap).collect();
            numbers.sort_by_key(|(_, number)| (number.role, number.value));
            for cluster in numbers.chunk_by(|(_, a), (_, b)| a.role == b.role && b.value - a.value <= gap) {
                if cluster.len() < 2 || cluster.iter().any(|(at, number)| self.value(*at) != Some(*number)) {
                    continue;
                }
                if cluster[0].1.role == Role::Float {
                    self.lower_floats(&cluster.iter().map(|(at, _)| *at).collect::<Vec<_>>())?;
                    continue;
                }
                if cluster.iter().all(|(_, number)| number.value < 0 && number.admits(-number.value)) {
                    let mirrored = cluster.iter().map(|(at, number)| (*at, -number.value));
                    self.accepts(with_values(&self.best.nodes, mirrored))?;
                }
                let now: Vec<_> =
                    cluster.iter().filter_map(|(at, _)| Some((*at, self.value(*at)?))).collect();
                self.lower_together(&now)?;
            }
        }
        Ok(())
    }

    /// Tries what a search by halves cannot see: failures that come only at every so many values.
    pub(super) fn leap(&mut self, at: usize) -> Step {
        let Some(number) =
            self.value(at).filter(|number| number.role != Role::Float && number.distance() > 3)
        else {
            return Ok(());
        };
        let (nodes, distance) = (self.best.nodes.clone(), number.distance());
        let moved = |distance: i128| with_values(&nodes, [(at, number.at(distance))]);
        let landmarks = LANDMARKS.into_iter().filter(|_| number.role == Role::Char);
        let powers =
            [10i128, 2].into_iter().flat_map(|base| (1..).map_while(move |power| base.checked_pow(power)));
        let tails = powers.filter(|power| *power < distance).map(|power| distance % power);
        for lower in landmarks.chain(3..8).chain(tails).filter(|lower| *lower < distance) {
            if self.accepts(moved(lower))? {
                return Ok(());
            }
        }
        let is_open = !self.at_an_edge.contains(&number.value);
        for stride in (2..=16).chain([24, 60, 100, 256, 1000]).filter(|stride| is_open && *stride < distance)
        {
            if self.accepts(moved(distance - stride))? {
                self.descend(distance / stride - 1, |step| moved(distance % stride + step * stride))?;
                break;
            }
        }
        Ok(())
    }
}

fn common_divisor(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
