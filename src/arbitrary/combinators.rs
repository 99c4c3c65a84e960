//! Generators made from others: `map`, `bind`, `filter`, a choice among several, and `variant`.

use std::rc::Rc;

use magnus::block::Proc;
use magnus::gc::Marker;
use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};

use super::{Draw, Drawn, Gen, Generate, Recursion, Stop, digest};
use crate::quickcheck::{Group, Seed};
use crate::vm::reflect;

/// How many values a filter may refuse before it gives the case up.
const MAX_REFUSALS: usize = 100;

impl Gen {
    /// What `block` makes of each value.
    pub fn map(self, block: Proc) -> Self {
        Self::new(Blocked { inner: [self], block, kind: Kind::Map })
    }

    /// A value of the generator that `block` gives for each value.
    pub fn bind(self, block: Proc) -> Self {
        Self::new(Blocked { inner: [self], block, kind: Kind::Bind })
    }

    /// The values that `block` accepts.
    pub fn filter(self, block: Proc) -> Self {
        Self::new(Blocked { inner: [self], block, kind: Kind::Filter })
    }

    /// What `convert` makes of each value. If it gives nothing another value is tried, and `name` is
    /// blamed when that goes on too long. It holds Ruby values only in a [`Held`](crate::vm::Held).
    pub fn convert(
        self,
        name: &str,
        convert: impl Fn(&mut Draw<'_>, Value) -> Drawn<Option<Value>> + 'static,
    ) -> Self {
        Self::new(Converted { inner: [self], name: name.into(), convert })
    }

    /// The same values, each noted in [`Draw::guesses`] as a guess at `what`.
    pub fn guessed(self, what: &str) -> Self {
        let what: Rc<str> = what.into();
        self.convert("a guess", move |draw, value| {
            draw.note_guessed(&what, value);
            Ok(Some(value))
        })
    }

    /// A value of one of the generators, of which there is at least one. It shrinks towards the first.
    pub fn one_of(alternatives: Vec<Self>) -> Self {
        Self::frequency(alternatives.into_iter().map(|alternative| (1, alternative)).collect())
    }

    /// As [`Gen::one_of`], in proportion to weights above zero.
    pub fn frequency(mut alternatives: Vec<(usize, Self)>) -> Self {
        if alternatives.len() == 1 {
            return alternatives.remove(0).1;
        }
        // Shrinking must lead out of a recursion, whatever order the alternatives were written in.
        alternatives.sort_by_key(|(_, alternative)| alternative.recursion() == Recursion::Always);
        let (weights, alternatives) = alternatives.into_iter().unzip();
        Self::new(OneOf { weights, alternatives })
    }

    /// The same generator on a stream that is independent for each `n`.
    pub fn variant(self, n: u64) -> Self {
        Self::new(Variant { inner: [self], n })
    }

    /// The variant that belongs to `value`, and to every value equal to it.
    pub fn coarbitrary(self, ruby: &Ruby, value: Value) -> Result<Self, Error> {
        Ok(self.variant(digest(ruby, value)?))
    }
}

/// Draws until `keep` gives a value. Only the choices of that one are recorded.
fn draw_until(
    draw: &mut Draw<'_>,
    generator: &Gen,
    mut keep: impl FnMut(&mut Draw<'_>, Value) -> Drawn<Option<Value>>,
) -> Drawn<Option<Value>> {
    let fuel = draw.fuel;
    for _ in 0..MAX_REFUSALS {
        let (bookmark, can_retry) = (draw.source.bookmark(), draw.source.is_random());
        let value = generator.draw(draw)?;
        let kept = keep(draw, value)?;
        if kept.is_some() || !can_retry {
            return Ok(kept);
        }
        draw.source.forget(bookmark);
        draw.fuel = fuel;
    }
    Ok(None)
}

enum Kind {
    Map,
    Bind,
    Filter,
}

struct Blocked {
    inner: [Gen; 1],
    block: Proc,
    kind: Kind,
}

impl Blocked {
    fn map(&self, draw: &mut Draw<'_>) -> Drawn {
        let value = self.inner[0].draw(draw)?;
        Ok(draw.lend(value, self.block)?)
    }

    fn bind(&self, draw: &mut Draw<'_>) -> Drawn {
        let next = self.map(draw)?;
        Gen::from_ruby(draw.ruby, next)?.draw(draw)
    }

    fn refusal(&self) -> Result<Stop, Error> {
        let place =
            reflect::source_location(self.block.as_value())?.map(|(path, line)| format!(" at {path}:{line}"));
        Ok(Stop::Rejected(format!("the filter{}", place.unwrap_or_default()).into()))
    }
}

impl Generate for Blocked {
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn {
        match self.kind {
            Kind::Map => self.map(draw),
            Kind::Bind => {
                let opened = draw.source.open(Group::Bind);
                let value = self.bind(draw);
                draw.source.close(opened);
                value
            }
            Kind::Filter => match draw_until(draw, &self.inner[0], |draw, value| {
                Ok(draw.lend(value, self.block)?.to_bool().then_some(value))
            })? {
                Some(value) => Ok(value),
                None => Err(self.refusal()?),
            },
        }
    }

    fn parts(&self) -> &[Gen] {
        &self.inner
    }

    fn mark(&self, marker: &Marker) {
        marker.mark(self.block);
    }

    fn recursion(&self) -> Recursion {
        let own = if matches!(self.kind, Kind::Bind) { Recursion::Unknown } else { Recursion::Never };
        own.max(self.inner[0].recursion())
    }

    fn variants(&self) -> u64 {
        self.inner[0].variants()
    }
}

struct Converted<F> {
    inner: [Gen; 1],
    name: Rc<str>,
    convert: F,
}

impl<F: Fn(&mut Draw<'_>, Value) -> Drawn<Option<Value>>> Generate for Converted<F> {
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn {
        draw_until(draw, &self.inner[0], &self.convert)?.ok_or_else(|| Stop::Rejected(self.name.clone()))
    }

    fn parts(&self) -> &[Gen] {
        &self.inner
    }
}

struct OneOf {
    weights: Vec<usize>,
    alternatives: Vec<Gen>,
}

impl Generate for OneOf {
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn {
        let ranks =
            || self.alternatives.iter().map(|alternative| alternative.recursion().max(Recursion::Optional));
        let best = ranks().min().unwrap_or(Recursion::Always);
        let worst = if draw.must_end() { best } else { Recursion::Always };
        let weights =
            || ranks().zip(&self.weights).map(|(rank, weight)| if rank <= worst { *weight } else { 0 });
        let ending = ranks().position(|rank| rank == best).unwrap_or(0);
        let (opened, index) = draw.source.open_branch(self.alternatives.len(), ending, |random| {
            let ticket = random.below(weights().sum());
            let mut passed = 0;
            weights()
                .take_while(|weight| {
                    passed += weight;
                    passed <= ticket
                })
                .count()
        });
        let value = self.alternatives[index].draw(draw);
        draw.source.close(opened);
        value
    }

    fn parts(&self) -> &[Gen] {
        &self.alternatives
    }

    fn recursion(&self) -> Recursion {
        let ranks = || self.alternatives.iter().map(Gen::recursion);
        ranks().min().max(ranks().max().min(Some(Recursion::Optional))).unwrap_or(Recursion::Never)
    }
}

struct Variant {
    inner: [Gen; 1],
    n: u64,
}

impl Generate for Variant {
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn {
        let outer = draw.source.begin_variant(self.n);
        let value = self.inner[0].draw(draw);
        draw.source.end_variant(outer);
        value
    }

    fn parts(&self) -> &[Gen] {
        &self.inner
    }

    fn variants(&self) -> u64 {
        Seed(self.inner[0].variants()).variant(self.n).0
    }
}
