//! `promote`: from a rule that gives a generator for any arguments, to a generator of functions.

use std::sync::Arc;

use magnus::block::Proc;
use magnus::gc::Marker;

use super::table::Parameters;
use super::{Answers, Draw, Drawn, Gen, Generate, Recursion};
use crate::quickcheck::Seed;

impl Gen {
    /// Functions that answer with a value of the generator that `block` gives for their arguments.
    pub fn promote(block: Proc) -> Self {
        let arity = usize::try_from(block.arity()).ok().filter(|arity| *arity > 0);
        Self::new(Promoted { rule: Rule::Block(block), parameters: Parameters(arity) })
    }

    /// `promote { |*arguments| returns.coarbitrary(arguments) }`. The functions take their arguments
    /// as a block with `arity` parameters does; with none, they take any number.
    pub fn function(arity: Option<usize>, returns: Self) -> Self {
        Self::new(Promoted {
            rule: Rule::Coarbitrary([returns]),
            parameters: Parameters(arity.filter(|arity| *arity > 0)),
        })
    }
}

/// From arguments to the generator of their answer.
#[derive(Clone)]
pub(super) enum Rule {
    Block(Proc),
    Coarbitrary([Gen; 1]),
}

#[derive(Clone)]
pub(super) struct Promoted {
    pub rule: Rule,
    pub parameters: Parameters,
}

impl Generate for Promoted {
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn {
        let (table, ledger) = (draw.source.function(), draw.ledger()?);
        let place = (Seed(Arc::as_ptr(&table) as u64).variant(draw.context).0 >> 2) as i64;
        if let Some(function) = ledger.get(place) {
            return Ok(function);
        }
        let function = Answers::function(draw, self, table)?;
        ledger.aset(place, function)?;
        Ok(function)
    }

    fn parts(&self) -> &[Gen] {
        match &self.rule {
            Rule::Block(_) => &[],
            Rule::Coarbitrary(returns) => returns,
        }
    }

    fn mark(&self, marker: &Marker) {
        if let Rule::Block(block) = self.rule {
            marker.mark(block);
        }
    }

    fn recursion(&self) -> Recursion {
        Recursion::Never
    }
}
