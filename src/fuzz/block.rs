//! From a method's tags and code to the generator of its block.

use std::rc::Rc;

use magnus::Error;

use super::arguments::Builder;
use crate::arbitrary::Gen;
use crate::report::Kind;
use crate::signature::{Parameter, ParameterKind};
use crate::types::Type;

pub enum Block {
    None,
    Documented(Gen),
    /// The code takes one. Whether it needs one is a guess.
    Undocumented(Gen, Rc<str>),
}

impl Builder<'_> {
    pub fn block(&self, parameters: &[Parameter]) -> Result<Block, Error> {
        let code = &self.world.reach(self.ruby, self.callable)?.own.mentions;
        let described = self.contracts.iter().find(|contract| contract.describes_block());
        let named = parameters.iter().find(|one| one.kind == ParameterKind::Block);
        let is_tagged =
            |one: &Parameter| !self.tags(|contract| &contract.params, |tag| tag.name == one.name).is_empty();
        let is_documented = described.is_some() || named.is_some_and(is_tagged);
        // Where some overloads describe a block, the others take none.
        let is_elsewhere =
            self.callable.signature.overloads.iter().any(|other| other.contract.describes_block());
        let takes = named.is_some()
            || code.results.yields()
            || code.calls.contains("block_given?")
            || self.callable.parameters.iter().any(|one| one.kind == ParameterKind::Block);
        if !is_documented && (is_elsewhere || !takes) {
            return Ok(Block::None);
        }
        let what = format!("the answer of the block of {}", self.callable.label);
        let tags = self.tags(|contract| &contract.yield_returns, |_| true);
        let answers = match tags.as_slice() {
            [] if code.results.ignores_block() => self.compile(&Type::NIL)?,
            [] => {
                let (what, monitor) =
                    (format!("{what}, which has no @yieldreturn tag").into(), self.world.monitor);
                self.compile(&Type::Any)?.convert("a guess", move |draw, answer| {
                    // A wrong value that was yielded before any answer owes nothing to the guess.
                    if !monitor.broken.borrow().iter().any(|violation| violation.kind == Kind::YieldParam) {
                        draw.note_guessed(&what, answer);
                    }
                    Ok(Some(answer))
                })
            }
            [tag] if tag.ty == Type::Void => self.compile(&Type::Any)?,
            tags => self.typed(tags, &what, Type::clone)?,
        };
        let function = Gen::function(described.map(|contract| contract.yield_params.len()), answers);
        let absence =
            || format!("the absence of a block for {}, which has no @yieldparam tag", self.callable.label);
        Ok(if is_documented {
            Block::Documented(function)
        } else {
            Block::Undocumented(function, absence().into())
        })
    }
}
