//! A method as seen from one module: what its constants hold, and what its calls may mean.

use std::ops::RangeInclusive;
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, RArray, RHash, Ruby, Value};

use super::bytecode::Mentions;
use super::callable::Side;
use super::index::method_of;
use super::words::Words;
use super::world::World;
use crate::resolve::Scope;
use crate::trace::Code;
use crate::vm::collection::Table;
use crate::vm::object::{self, Constant};
use crate::vm::{Held, reflect};

/// Modules that turn text into data of any shape, and the methods that do so.
const DECODERS: [&str; 5] = ["JSON", "Psych", "Marshal", "CSV", "Oj"];
pub const DECODING: [&str; 5] = ["load", "safe_load", "unsafe_load", "parse", "parse_line"];

/// A file as reports name it, and some of its lines.
pub type Span = (Rc<str>, RangeInclusive<u32>);

pub struct Surroundings {
    pub mentions: Rc<Mentions>,
    pub words: Words,
    /// Where the method is, if it takes an argument and decodes text or bytes.
    pub decoder: Option<Span>,
    /// The project's methods that it may call, each with its receiver's module and whether that is its own receiver.
    pub callees: Vec<(Held, Held, Side, bool)>,
    _pinned: [Held; 2],
}

impl World {
    pub fn surroundings(
        &self,
        ruby: &Ruby,
        method: Value,
        module: Value,
        side: Side,
    ) -> Result<Rc<Surroundings>, Error> {
        let code = Code::sequence_of(ruby, method)?.unwrap_or(ruby.qnil().as_value());
        let key = (object::address(code), object::address(module), side == Side::Module);
        if let Some(known) = self.surroundings.borrow().get(&key) {
            return Ok(known.clone());
        }
        let mentions = Rc::new(Mentions::of(ruby, method)?);
        let written_in: Value = method.funcall("owner", ())?;
        let written_in = object::attached(ruby, written_in).unwrap_or(written_in);
        let scope = Scope { nesting: Vec::new(), owner: Some(Held::new(written_in)) };
        let (mut words, mut receivers) = (mentions.literals.clone(), vec![(Held::new(module), side, true)]);
        if side != Side::Module && mentions.calls.contains("class") {
            receivers.push((Held::new(module), Side::Module, false));
        }
        let calls_any = |names: &[&str]| names.iter().any(|name| mentions.calls.contains(*name));
        let mut decodes = calls_any(&["unpack", "unpack1"]);
        for name in &mentions.constants {
            let Some(Constant::Value(value)) = scope.constant(ruby, name)? else { continue };
            decodes |= calls_any(&DECODING) && is_decoder(ruby, value);
            if object::is_module(value) {
                receivers.push((Held::new(value), Side::Module, false));
            } else {
                words.gather_named(ruby, name, value);
            }
        }
        // A module's own variables hold its registries, much as constants do.
        for name in mentions.reads.iter().filter(|_| side == Side::Module) {
            words.gather_named(ruby, name, object::ivar(ruby, module, name));
        }
        let found = Rc::new(Surroundings {
            callees: self.callees(ruby, &mentions, receivers)?,
            decoder: decodes.then(|| self.span_of(method, code)).transpose()?.flatten(),
            mentions,
            words,
            _pinned: [code, module].map(Held::new),
        });
        self.surroundings.borrow_mut().insert(key, found.clone());
        Ok(found)
    }

    fn callees(
        &self,
        ruby: &Ruby,
        mentions: &Mentions,
        receivers: Vec<(Held, Side, bool)>,
    ) -> Result<Vec<(Held, Held, Side, bool)>, Error> {
        let mut callees = Vec::new();
        for (receiver, side, is_same) in receivers {
            let builds = (side == Side::Module && mentions.calls.contains("new"))
                .then_some(("initialize", Side::Instance));
            for (name, side) in mentions.calls.iter().map(|name| (name.as_str(), side)).chain(builds) {
                let table =
                    if side == Side::Module { object::method_table(receiver.get()) } else { receiver.get() };
                let has =
                    |question| reflect::as_module(ruby, table, question, &[ruby.to_symbol(name).as_value()]);
                // Asking for a method that is not there would raise, which is slow.
                if (has("method_defined?")?.to_bool() || has("private_method_defined?")?.to_bool())
                    && let Some(callee) = method_of(ruby, receiver.get(), side, name)?
                    && self.index.holds(callee)?
                {
                    callees.push((
                        Held::new(callee),
                        receiver.clone(),
                        side,
                        is_same && name != "initialize",
                    ));
                }
            }
        }
        Ok(callees)
    }

    /// The lines of a method that takes an argument.
    fn span_of(&self, method: Value, code: Value) -> Result<Option<Span>, Error> {
        let takes_any = method.funcall::<_, _, i64>("arity", ())? != 0;
        let Some((path, first)) = reflect::source_location(method)?.filter(|_| takes_any) else {
            return Ok(None);
        };
        let lines = code.funcall::<_, _, RArray>("trace_points", ())?.into_iter();
        let last = lines.filter_map(|point| RArray::from_value(point)?.entry(0).ok()).max().unwrap_or(first);
        Ok(self.index.show(&path).map(|file| (file, first..=last)))
    }
}

/// Whether a constant is a decoder, or a table that has one.
fn is_decoder(ruby: &Ruby, value: Value) -> bool {
    let is_one = |value| {
        object::is_module(value) && object::name(value).is_some_and(|name| DECODERS.contains(&name.as_str()))
    };
    is_one(value)
        || RHash::from_value(value)
            .is_some_and(|hash| Table::Hash(hash).snapshot(ruby, 16).into_iter().any(is_one))
}
