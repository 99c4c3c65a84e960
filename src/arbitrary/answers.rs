//! A generated function at work: it builds each answer from its table, and keeps the calls to show them.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use magnus::block::Proc;
use magnus::gc::Marker;
use magnus::value::{Lazy, ReprValue};
use magnus::{DataTypeFunctions, Error, Module, Object, RArray, RClass, Ruby, TryConvert, TypedData, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::construct::lambda;
use super::digest::{digest, digest_all};
use super::draw::Notes;
use super::function::{Promoted, Rule};
use super::shape::{is_literal, is_plain};
use super::table::{self, Pattern};
use super::{Draw, Gen, Generate, Stop};
use crate::api::errors::gave_up;
use crate::quickcheck::{Choices, Key, MAX_ROWS, Seed, Source, Table};
use crate::vm::{Held, Local, object};

/// `Steelyard::Function`, a Proc that can show its table.
pub static FUNCTION: Lazy<RClass> = Lazy::new(|ruby| {
    let steelyard = ruby.define_module("Steelyard");
    steelyard
        .and_then(|module| module.define_class("Function", ruby.class_proc()))
        .expect("the name is Steelyard's own")
});

/// Where a function keeps its [`Answers`]. With no `@`, Ruby code cannot see it.
const ANSWERS: &str = "answers";

/// What stands behind one generated function.
#[derive(TypedData)]
#[magnus(class = "Steelyard::Function::Answers", mark)]
pub struct Answers(Local<State>);

struct State {
    promoted: Promoted,
    table: Arc<Table>,
    context: u64,
    notes: Rc<Notes>,
    is_describing: bool,
    ledger: Value,
    calls: RefCell<Calls>,
}

#[derive(Default)]
struct Calls {
    /// The first answer that equal arguments got.
    answers: FxHashMap<u64, Value>,
    rows: Vec<Row>,
    patterns: FxHashSet<Pattern>,
}

#[derive(Clone)]
struct Row {
    key: Key,
    generator: Gen,
    arguments: RArray,
    /// The arguments as they were at the call, if the case is being described.
    pattern: Option<Pattern>,
}

impl DataTypeFunctions for Answers {
    fn mark(&self, marker: &Marker) {
        self.0.promoted.mark(marker);
        self.0.promoted.parts().iter().for_each(|part| part.mark(marker));
        marker.mark(self.0.ledger);
        let calls = self.0.calls.borrow();
        calls.answers.values().for_each(|answer| marker.mark(*answer));
        for row in &calls.rows {
            marker.mark(row.arguments);
            row.generator.mark(marker);
        }
    }
}

impl Answers {
    /// The Proc that answers from `table`.
    pub(super) fn function(
        draw: &mut Draw<'_>,
        promoted: &Promoted,
        table: Arc<Table>,
    ) -> Result<Value, Error> {
        let state = State {
            promoted: promoted.clone(),
            table,
            context: draw.context,
            notes: draw.notes.clone(),
            is_describing: draw.is_describing,
            ledger: draw.ledger()?.as_value(),
            calls: RefCell::default(),
        };
        let answers = draw.ruby.obj_wrap(Self(Local::new(state)));
        let list = promoted.parameters.list();
        let maker = format!("->(answers) {{ Steelyard::Function.new {{ |{list}| answers.call({list}) }} }}");
        let function: Proc = lambda(draw.ruby, &maker)?.call((answers,))?;
        function.ivar_set(ANSWERS, answers)?;
        Ok(function.as_value())
    }

    /// Those of `value`, if it is a generated function.
    pub fn of<'a>(ruby: &Ruby, value: Value) -> Option<&'a Self> {
        let is_function = object::is_a(value, ruby.get_inner(&FUNCTION).as_value());
        is_function.then(|| <&Self>::try_convert(object::ivar(ruby, value, ANSWERS)))?.ok()
    }

    pub(super) fn identity(&self) -> u64 {
        self.0.table.identity()
    }

    /// The answer to these arguments.
    pub fn call(ruby: &Ruby, this: &Self, arguments: &[Value]) -> Result<Value, Error> {
        let state = &*this.0;
        let variant = digest_all(ruby, arguments)?;
        let place = Seed(state.context).variant(variant).0;
        let first = state.calls.borrow().answers.get(&place).copied();
        let is_describing = state.is_describing;
        if let Some(first) =
            first.filter(|first| !is_describing && is_literal(ruby, *first) && first.is_frozen())
        {
            return Ok(first);
        }
        let list = ruby.ary_new_from_values(arguments);
        let describe = || Pattern::of(&state.scribe(ruby), state.promoted.parameters, list);
        let pattern = is_describing.then(describe).transpose()?;
        let generator = match &state.promoted.rule {
            Rule::Block(block) => Gen::from_ruby(ruby, block.call(arguments)?)?,
            Rule::Coarbitrary([returns]) => returns.clone().variant(variant),
        };
        let key = Key { variant: generator.variants(), arguments: place };
        let answer = state.answer(ruby, key, &generator, is_describing)?;
        state.calls.borrow_mut().note(answer, Row { key, generator, arguments: list, pattern });
        // A fresh answer is safe from what callers did to the last. But an object with no equality of
        // its own is equal only to itself, so it is given again for as long as it is unchanged.
        match first {
            Some(first) if !is_plain(ruby, answer)? && digest(ruby, first)? == digest(ruby, answer)? => {
                Ok(first)
            }
            _ => Ok(answer),
        }
    }

    /// The source of a Proc that answers every call made so far as this function did.
    pub fn code(&self, ruby: &Ruby) -> Result<String, Error> {
        let state = &*self.0;
        let scribe = state.scribe(ruby);
        let known = state.calls.borrow().rows.clone();
        let mut rows = Vec::new();
        for row in &known {
            let pattern = row
                .pattern
                .clone()
                .map_or_else(|| Pattern::of(&scribe, state.promoted.parameters, row.arguments), Ok)?;
            rows.push((pattern, scribe.code(state.answer(ruby, row.key, &row.generator, true)?)?.text));
        }
        let default = match state.promoted.parts().first().or(known.first().map(|row| &row.generator)) {
            Some(generator) => state.default(ruby, generator)?,
            None => "nil".to_owned(),
        };
        Ok(table::function(state.promoted.parameters, &rows, &default))
    }
}

impl Calls {
    fn note(&mut self, answer: Value, row: Row) {
        if self.answers.len() < MAX_ROWS {
            let is_new = !self.answers.contains_key(&row.key.arguments);
            self.answers.entry(row.key.arguments).or_insert(answer);
            // Arguments that a class's own `coarbitrary` takes for equal still need a row each.
            if row.pattern.clone().map_or(is_new, |pattern| self.patterns.insert(pattern)) {
                self.rows.push(row);
            }
        }
    }
}

impl State {
    fn draw<'a>(&self, ruby: &'a Ruby, source: Source, context: u64, is_describing: bool) -> Draw<'a> {
        let (notes, ledger) = (self.notes.clone(), Some(Held::new(self.ledger)));
        Draw { ruby, source, notes, is_describing, ledger, context, depth: 0, fuel: None }
    }

    /// A draw that only writes code.
    fn scribe<'a>(&self, ruby: &'a Ruby) -> Draw<'a> {
        self.draw(ruby, Source::replay(Choices::simplest()), 0, true)
    }

    fn answer(&self, ruby: &Ruby, key: Key, generator: &Gen, is_describing: bool) -> Result<Value, Error> {
        self.build(ruby, key.arguments, generator, is_describing, |build| self.table.answer(key, build))
    }

    /// The source of the default answer. That of a function that returns functions without end is cut short.
    fn default(&self, ruby: &Ruby, generator: &Gen) -> Result<String, Error> {
        let Some(_nested) = self.notes.nest() else { return Ok("nil".to_owned()) };
        let build =
            || self.build(ruby, self.context, generator, true, |build| self.table.default_answer(build));
        let answer = self.notes.aside(build)?;
        Ok(self.scribe(ruby).code(answer)?.text)
    }

    fn build(
        &self,
        ruby: &Ruby,
        context: u64,
        generator: &Gen,
        is_describing: bool,
        ask: impl FnOnce(
            &mut dyn FnMut(Source) -> Result<Option<(Value, Source)>, Error>,
        ) -> Result<Option<Value>, Error>,
    ) -> Result<Value, Error> {
        let mut culprit = None;
        let answer = ask(&mut |source| {
            let mut draw = self.draw(ruby, source, context, is_describing);
            match generator.draw(&mut draw) {
                Ok(answer) => Ok(Some((answer, draw.source))),
                Err(Stop::Raised(error)) => Err(error),
                Err(Stop::Rejected(name)) => {
                    culprit = Some(name);
                    Ok(None)
                }
            }
        })?;
        let blame = || {
            format!(
                "a generated function has no answer: {} rejected every value",
                culprit.unwrap_or_default()
            )
        };
        answer.ok_or_else(|| gave_up(ruby, blame()))
    }
}
