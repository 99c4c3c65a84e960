//! The arguments of a call, to be matched against another parameter list than the one that received them.

use arrayvec::ArrayVec;
use magnus::value::ReprValue;
use magnus::{Error, RArray, RHash, Ruby, Value};

use super::defaults::DefaultValue;
use super::locals::{Local, Locals};
use crate::signature::ParameterKind::{self, Keyword, KeywordRest, Optional, Required, Rest};
use crate::vm::{collection, object};

/// A call with more arguments is not judged. They live on the stack, where the collector sees them.
const MAX: usize = 24;

/// For each parameter of a list, its value, if it got one that is known.
pub(super) type Bound = ArrayVec<Option<Value>, MAX>;

#[derive(Clone, Default)]
pub(super) struct Arguments {
    /// `None` is an argument whose value is unknown.
    positional: Bound,
    /// The positions that may hold a default instead of an argument; the last is the first to doubt.
    doubtful: std::ops::Range<usize>,
    /// The array that the positional arguments end with, which spares making another.
    tail: Option<RArray>,
    named: ArrayVec<(Value, Value), MAX>,
    keywords: Option<RHash>,
}

impl Arguments {
    /// What a stub received. Keywords are a trailing Hash.
    pub fn listed(list: RArray) -> Option<Self> {
        let mut arguments = Self::default();
        arguments.append(list).then_some(arguments)
    }

    fn append(&mut self, list: RArray) -> bool {
        self.tail = Some(list);
        (0..list.len()).all(|at| self.positional.try_push(collection::element(list, at)).is_ok())
    }

    /// What the running method must have been called with, judging by its parameters.
    pub fn received(ruby: &Ruby, parameters: &[Local], locals: Locals<'_>) -> Result<Option<Self>, Error> {
        let mut arguments = Self::default();
        for local in parameters {
            let value = locals.get(local)?;
            let is_default = match (&local.default, value) {
                (Some(DefaultValue::Computed), _) | (Some(_), None) => true,
                (Some(default), Some(value)) => default.is(ruby, value, false)?,
                (None, _) => false,
            };
            let at = arguments.positional.len();
            let fits = match (local.kind(), value) {
                (Required | Optional, _) => {
                    if local.kind() == Optional {
                        let start = if arguments.doubtful.end == at { arguments.doubtful.start } else { at };
                        arguments.doubtful = if is_default { start..at + 1 } else { at + 1..at + 1 };
                    }
                    arguments.tail = None;
                    arguments.positional.try_push(value).is_ok()
                }
                (Rest, Some(rest)) => RArray::from_value(rest).is_some_and(|rest| {
                    arguments.doubtful = if rest.is_empty() { arguments.doubtful.clone() } else { 0..0 };
                    arguments.append(rest)
                }),
                (Keyword, Some(value)) => {
                    is_default
                        || local
                            .symbol
                            .as_ref()
                            .is_some_and(|name| arguments.named.try_push((name.get(), value)).is_ok())
                }
                (KeywordRest, Some(rest)) => {
                    arguments.keywords = RHash::from_value(rest).filter(|rest| !rest.is_empty());
                    true
                }
                _ => false,
            };
            if !fits {
                return Ok(None);
            }
        }
        Ok(Some(arguments))
    }

    /// Each way in which the arguments can be given to `parameters`, likeliest first.
    pub fn readings<'a>(
        &'a self,
        ruby: &'a Ruby,
        parameters: &'a [Local],
    ) -> impl Iterator<Item = Bound> + 'a {
        let takes_keywords = parameters.iter().any(|local| matches!(local.kind(), Keyword | KeywordRest));
        let has_keywords = self.keywords.is_some() || !self.named.is_empty();
        let variants =
            (0..=self.doubtful.len()).rev().flat_map(|dropped| [(dropped, true), (dropped, false)]);
        variants.filter(move |&(_, converts)| !converts || takes_keywords != has_keywords).filter_map(
            move |(dropped, converts)| {
                let (mut positional, mut keywords) = (self.positional.clone(), self.keywords);
                positional.drain(self.doubtful.end - dropped..self.doubtful.end);
                if converts && takes_keywords {
                    keywords = Some(RHash::from_value(positional.pop()??)?);
                } else if converts {
                    positional
                        .try_push(keywords.filter(|_| self.named.is_empty()).map(ReprValue::as_value))
                        .ok()?;
                }
                self.bind(ruby, parameters, &positional, keywords, !converts)
            },
        )
    }

    fn bind(
        &self,
        ruby: &Ruby,
        parameters: &[Local],
        positional: &[Option<Value>],
        keywords: Option<RHash>,
        keeps_tail: bool,
    ) -> Option<Bound> {
        let count = |kind: ParameterKind| parameters.iter().filter(|local| local.kind() == kind).count();
        let mut spare = positional.len().checked_sub(count(Required))?;
        if spare > count(Optional) && count(Rest) == 0 {
            return None;
        }
        let (mut bound, mut next) = (Bound::new(), 0);
        for (index, local) in parameters.iter().enumerate() {
            let taken = match local.kind() {
                Required => 1,
                Optional => spare.min(1),
                // Documentation writes `(*items, options = {})` for a splat that may end in a Hash.
                Rest if parameters[index..].iter().any(|later| later.kind() == Optional) => spare
                    .saturating_sub(usize::from(
                        positional.last().copied().flatten().and_then(RHash::from_value).is_some(),
                    )),
                Rest => spare,
                _ => 0,
            };
            let values = &positional[next..next + taken];
            next += taken;
            spare -= if local.kind() == Required { 0 } else { taken };
            let value = match local.kind() {
                Rest => match self
                    .tail
                    .filter(|tail| keeps_tail && next == positional.len() && tail.len() == taken)
                {
                    Some(tail) => Some(tail.as_value()),
                    None => {
                        (taken > 0).then(|| ruby.ary_from_iter(values.iter().flatten().copied()).as_value())
                    }
                },
                Keyword => local.symbol.as_ref().and_then(|name| {
                    let named = self.named.iter().find(|(key, _)| object::same(*key, name.get()));
                    named.map(|&(_, value)| value).or_else(|| collection::lookup(keywords?, name.get()))
                }),
                // Beside named keywords the hash would hold those too.
                KeywordRest => keywords
                    .filter(|_| !parameters[..index].iter().any(|other| other.kind() == Keyword))
                    .map(ReprValue::as_value),
                _ => values.first().copied().flatten(),
            };
            bound.try_push(value).ok()?;
        }
        Some(bound)
    }

    /// The known positional arguments that were certainly passed, then the keywords.
    pub fn to_array(&self, ruby: &Ruby) -> Result<RArray, Error> {
        let passed = self.positional.iter().enumerate().filter(|(at, _)| !self.doubtful.contains(at));
        let array = ruby.ary_from_iter(passed.filter_map(|(_, value)| *value));
        let keywords = ruby.hash_from_iter(self.named.iter().copied());
        self.keywords.map(|rest| keywords.update(rest)).transpose()?;
        if !keywords.is_empty() {
            array.push(keywords)?;
        }
        Ok(array)
    }
}
