//! Generators that hold themselves, and the budget that keeps their values finite.

use std::cell::Cell;
use std::rc::Rc;

use magnus::block::Proc;
use magnus::gc::Marker;
use magnus::{Error, Ruby, Value};

use super::{Draw, Drawn, Gen, Generate, Recursion};
use crate::api::errors::error;

impl Gen {
    /// The generator that `block` makes, given a stand-in for that very generator.
    pub fn recursive(ruby: &Ruby, block: Proc) -> Result<Self, Error> {
        let target = Rc::new(Cell::new(None));
        let itself = Self::new(Itself(target.clone())).to_ruby(ruby)?;
        let body = Self::from_ruby(ruby, block.call((itself,))?)?.to_ruby(ruby)?;
        target.set(Some(body));
        Ok(Self::new(Outermost([Self::from_ruby(ruby, body)?])))
    }

    /// A generator that is looked for only when a value is wanted, as that of a class whose constructor
    /// takes its own instances. It counts as recursive, so choices and collections around it come to an end.
    pub fn deferred(find: impl Fn(&Ruby) -> Drawn<Self> + 'static) -> Self {
        Self::new(Deferred(find))
    }
}

/// Draws on a share of the budget: given all of it, the first branch of a tree would leave the others none.
fn enter(draw: &mut Draw<'_>, generator: &Gen) -> Drawn {
    let outer = draw.fuel;
    let budget = outer.map_or(draw.source.size() + 2, |fuel| fuel.saturating_sub(1));
    let share = if outer.is_some() && draw.source.toss() { budget / 2 } else { budget };
    draw.fuel = Some(share);
    let value = generator.draw(draw);
    draw.fuel = outer.and(draw.fuel.map(|left| budget - share + left));
    value
}

/// It holds the body by its Ruby object, so that the cycle is the collector's to free.
struct Itself(Rc<Cell<Option<Value>>>);

impl Generate for Itself {
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn {
        let unfinished = || error(draw.ruby, "a recursive generator was used before its block returned");
        let body = Gen::from_ruby(draw.ruby, self.0.get().ok_or_else(unfinished)?)?;
        enter(draw, &body)
    }

    fn mark(&self, marker: &Marker) {
        self.0.get().into_iter().for_each(|body| marker.mark(body));
    }

    fn recursion(&self) -> Recursion {
        Recursion::Always
    }
}

struct Outermost([Gen; 1]);

impl Generate for Outermost {
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn {
        enter(draw, &self.0[0])
    }

    fn parts(&self) -> &[Gen] {
        &self.0
    }
}

struct Deferred<F>(F);

impl<F: Fn(&Ruby) -> Drawn<Gen>> Generate for Deferred<F> {
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn {
        let generator = self.0(draw.ruby)?;
        enter(draw, &generator)
    }

    fn recursion(&self) -> Recursion {
        Recursion::Always
    }
}
