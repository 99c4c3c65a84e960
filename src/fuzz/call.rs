//! One call: drawing its arguments, making it, and writing it as source.

use arrayvec::ArrayVec;
use magnus::value::ReprValue;
use magnus::{Error, Integer, RArray, RHash, Ruby, Value};

use super::arguments::{Head, Slot};
use super::block::Block;
use super::callable::Callable;
use super::reach::is_setter;
use super::world::World;
use crate::arbitrary::{Draw, Drawn, Stop};
use crate::quickcheck::{Group, Length};
use crate::signature::ParameterKind;
use crate::trace::word;
use crate::vm;

const OPERATORS: [&str; 20] = [
    "==", "===", "!=", "=~", "<=>", "<", "<=", ">", ">=", "+", "-", "*", "/", "%", "**", "&", "|", "^", "<<",
    ">>",
];

/// Like any Ruby value, it must stay on the stack.
pub struct Call<'a> {
    pub callable: &'a Callable,
    pub receiver: Value,
    arguments: ArrayVec<Value, 40>,
    keywords: Option<RHash>,
    block: Option<Value>,
    /// The largest magnitude among the arguments that are Integers.
    largest: u64,
    ceiling: u64,
}

/// A value that may be left out, as it is when shrunk. At random it is there half of the time, unless `is_left_out`.
#[inline]
pub fn optionally<T>(
    draw: &mut Draw<'_>,
    is_possible: bool,
    is_left_out: bool,
    make: impl FnOnce(&mut Draw<'_>) -> Drawn<T>,
) -> Drawn<Option<T>> {
    let (opened, count) =
        draw.source.open_list(Length { min: 0, max: Some(is_possible.into()) }, is_left_out);
    let value = (count > 0).then(|| make(draw)).transpose();
    draw.source.close(opened);
    value
}

impl<'a> Call<'a> {
    #[inline]
    pub fn new(callable: &'a Callable, receiver: Value) -> Self {
        Self {
            callable,
            receiver,
            arguments: ArrayVec::new(),
            keywords: None,
            block: None,
            largest: 0,
            ceiling: u64::MAX,
        }
    }

    /// Draws the arguments and the block, as one node. `is_target` is false for a call that only builds a value.
    #[inline]
    pub fn fill(&mut self, draw: &mut Draw<'_>, heads: &[Head], is_target: bool) -> Drawn<()> {
        self.ceiling = self.callable.ceiling.next(&mut draw.source, is_target);
        if let [head] = heads {
            return self.fill_head(draw, head, is_target);
        }
        let (opened, at) = draw.source.open_branch(heads.len(), 0, |random| random.below(heads.len()));
        let filled = self.fill_head(draw, &heads[at], is_target);
        draw.source.close(opened);
        filled
    }

    #[inline]
    fn fill_head(&mut self, draw: &mut Draw<'_>, head: &Head, is_target: bool) -> Drawn<()> {
        let opened = draw
            .source
            .open(Group::Tuple(head.slots.len() + usize::from(!matches!(head.block, Block::None))));
        let mut has_gap = false;
        let filled = head.slots.iter().try_for_each(|slot| self.fill_slot(draw, slot, &mut has_gap));
        let filled = filled.and_then(|()| self.fill_block(draw, &head.block, is_target));
        draw.source.close(opened);
        filled
    }

    /// After an optional argument that is left out there is a gap, and no later one can be given.
    #[inline]
    fn fill_slot(&mut self, draw: &mut Draw<'_>, slot: &Slot, has_gap: &mut bool) -> Drawn<()> {
        let is_positional = matches!(slot.kind, ParameterKind::Optional | ParameterKind::Rest);
        let value = if slot.is_required || (slot.kind == ParameterKind::Rest && !*has_gap) {
            Some(self.value(draw, slot)?)
        } else {
            optionally(draw, !(is_positional && *has_gap), false, |draw| self.value(draw, slot))?
        };
        let Some(value) = value else {
            *has_gap |= is_positional;
            return Ok(());
        };
        let mut keywords = || *self.keywords.get_or_insert_with(|| draw.ruby.hash_new());
        match (slot.kind, RArray::from_value(value), RHash::from_value(value)) {
            (ParameterKind::Keyword, ..) => keywords().aset(slot.name.get(), value)?,
            (ParameterKind::KeywordRest, _, Some(more)) if more.is_empty() => {}
            (ParameterKind::KeywordRest, _, Some(more)) => {
                // A key that is drawn by chance must not take the place of a keyword with a type of its own.
                let merged = more.funcall("merge", (keywords(),))?;
                self.keywords = Some(merged);
            }
            (ParameterKind::Rest, Some(all), _) => all.into_iter().for_each(|one| self.push(one)),
            _ => self.push(value),
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, value: Value) {
        // The last place is kept for the keywords.
        if self.arguments.remaining_capacity() > 1 {
            self.arguments.push(value);
        }
    }

    /// An Integer above the method's ceiling is drawn again.
    #[inline]
    fn value(&mut self, draw: &mut Draw<'_>, slot: &Slot) -> Drawn {
        let ceiling = self.ceiling;
        let mut tries = if ceiling < u64::MAX && draw.source.is_random() { 16 } else { 1 };
        loop {
            let (bookmark, value) = (draw.source.bookmark(), slot.values.draw(draw)?);
            let magnitude = Integer::from_value(value).map_or(0, |number| {
                match magnus::Fixnum::from_value(number.as_value()) {
                    Some(small) => small.to_i64().unsigned_abs(),
                    None => u64::MAX,
                }
            });
            tries -= 1;
            if magnitude <= ceiling {
                self.largest = self.largest.max(magnitude);
                return Ok(value);
            }
            if tries == 0 {
                return Err(Stop::Rejected("its numbers were too costly".into()));
            }
            draw.source.forget(bookmark);
        }
    }

    #[inline]
    fn fill_block(&mut self, draw: &mut Draw<'_>, block: &Block, is_target: bool) -> Drawn<()> {
        self.block = match block {
            Block::None => None,
            Block::Documented(function) => Some(function.draw(draw)?),
            Block::Undocumented(function, absence) => {
                let is_left_out = !is_target && draw.source.toss();
                let given = optionally(draw, true, is_left_out, |draw| function.draw(draw))?;
                if given.is_none() && is_target {
                    draw.note_guess(absence);
                }
                given
            }
        };
        Ok(())
    }

    pub fn is_bare(&self) -> bool {
        self.arguments.is_empty() && self.keywords.is_none()
    }

    /// Makes the call.
    #[inline]
    pub fn make(&mut self, ruby: &Ruby, world: &World) -> Result<Value, Error> {
        let (before, has_keywords) = (world.monitor.steps(), self.keywords.is_some());
        self.arguments.extend(self.keywords.take().map(ReprValue::as_value));
        let result = vm::send(self.receiver, self.callable.id, &self.arguments, has_keywords, self.block);
        self.callable.ceiling.learn(ruby, self.largest, world.monitor.steps() - before, &result);
        result
    }

    /// The call as a statement, on the receiver that `receiver` spells. It must be written before it is made.
    pub fn source(&self, draw: &Draw<'_>, receiver: &str, name: &str) -> Result<String, Error> {
        let code = |value| Ok::<_, Error>(draw.code(value)?.text);
        let mut parts = self.arguments.iter().map(|value| code(*value)).collect::<Result<Vec<_>, _>>()?;
        let is_plain = self.keywords.is_none() && self.block.is_none();
        for pair in self
            .keywords
            .map(|hash| hash.funcall::<_, _, RArray>("to_a", ()))
            .transpose()?
            .into_iter()
            .flatten()
        {
            let (key, value): (Value, Value) = magnus::TryConvert::try_convert(pair)?;
            let label = word(key).filter(|name| is_identifier(name)).map(|name| format!("{name}:"));
            parts.push(format!(
                "{} {}",
                label.map_or_else(|| code(key).map(|key| key + " =>"), Ok)?,
                code(value)?
            ));
        }
        let block = self.block.map(code).transpose()?;
        let literal = block.as_deref().and_then(|block| block.strip_prefix("proc")).unwrap_or_default();
        parts.extend(block.iter().filter(|_| literal.is_empty()).map(|block| format!("&{block}")));
        let list = parts.join(", ");
        // A statement that began with a brace would be a block, and `-1.abs` reads badly.
        let receiver =
            if receiver.starts_with(['{', '-']) { format!("({receiver})") } else { receiver.to_owned() };
        Ok(match parts.as_slice() {
            [other] if is_plain && OPERATORS.contains(&name) => format!("{receiver} {name} {other}"),
            [value] if is_plain && is_setter(name) && name != "[]=" => {
                format!("{receiver}.{} = {value}", name.trim_end_matches('='))
            }
            [keys @ .., value] if is_plain && name == "[]=" => {
                format!("{receiver}[{}] = {value}", keys.join(", "))
            }
            _ if is_plain && name == "[]" => format!("{receiver}[{list}]"),
            _ if !is_identifier(name.trim_end_matches(['?', '!'])) => {
                let comma = if parts.is_empty() { "" } else { ", " };
                format!(
                    "{receiver}.public_send({}{comma}{list}){literal}",
                    code(draw.ruby.to_symbol(name).as_value())?
                )
            }
            [] => format!("{receiver}.{name}{literal}"),
            _ => format!("{receiver}.{name}({list}){literal}"),
        })
    }

    /// As [`Self::source`], in a form that may itself be a receiver or an argument.
    pub fn expression(&self, draw: &Draw<'_>) -> Result<String, Error> {
        let (name, receiver) = (&self.callable.name, draw.code(self.receiver)?.text);
        let source = self.source(draw, &receiver, name)?;
        Ok(if OPERATORS.contains(&name.as_str()) { format!("({source})") } else { source })
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
