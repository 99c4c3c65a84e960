//! What a method and those that it calls mention: the words to try on it, and the state that it touches.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};

use super::bytecode::Mentions;
use super::callable::{Callable, Side};
use super::index::method_of;
use super::words::{Words, dictionary};
use super::world::World;
use crate::quickcheck::Dictionary;
use crate::resolve::Scope;
use crate::trace::Code;
use crate::vm::Held;
use crate::vm::object::{self, Constant};

/// How many calls away a method may be, and how many methods may count.
const MAX_DISTANCE: usize = 4;
const MAX_METHODS: usize = 32;

/// Methods of the core collections that change them, besides those whose names say so.
const MUTATING: [&str; 17] = [
    "<<",
    "push",
    "pop",
    "shift",
    "unshift",
    "append",
    "prepend",
    "insert",
    "concat",
    "clear",
    "delete",
    "delete_at",
    "delete_if",
    "store",
    "update",
    "replace",
    "add",
];

pub struct Reach {
    pub dictionary: Arc<Dictionary>,
    pub own: Rc<Mentions>,
    /// The receiver's instance variables that it reads, itself or through its receiver's other methods.
    pub reads: BTreeSet<String>,
    /// Whether it seems to change its receiver.
    pub is_mutator: bool,
}

/// A method as seen from one module: its constants, and what its calls may mean.
pub struct Surroundings {
    pub mentions: Rc<Mentions>,
    words: Words,
    /// The project's methods that it may call, each with its receiver's module and whether that is its own receiver.
    callees: Vec<(Held, Held, Side, bool)>,
    _pinned: [Held; 2],
}

impl World {
    pub fn reach<'a>(&self, ruby: &Ruby, callable: &'a Callable) -> Result<&'a Reach, Error> {
        if let Some(reach) = callable.reach.get() {
            return Ok(reach);
        }
        let start = self.surroundings(ruby, callable.method.get(), callable.owner.get(), callable.side)?;
        let (mut further, mut reads, mut changes) = (Words::default(), BTreeSet::new(), false);
        let (mut seen, mut queue) = (vec![start.clone()], VecDeque::from([(start.clone(), 0, true)]));
        while let Some((current, distance, is_own)) = queue.pop_front() {
            if distance > 0 {
                further.merge(&current.words);
            }
            if is_own {
                let Mentions { calls, writes, caches, reads: read, .. } = &*current.mentions;
                // An attribute has no code in which to see its variable.
                reads.extend(read.iter().cloned().chain(calls.iter().map(|name| format!("@{name}"))));
                // A method that fills a cache changes only what it has just made.
                let is_cached = !writes.is_disjoint(caches) && callable.parameters.is_empty();
                changes |= writes.difference(caches).next().is_some()
                    || (distance < 2 && !is_cached && calls.iter().any(|name| is_mutating(name)));
            }
            for (method, module, side, is_same) in current.callees.iter().filter(|_| distance < MAX_DISTANCE)
            {
                let next = self.surroundings(ruby, method.get(), module.get(), *side)?;
                if seen.len() < MAX_METHODS && !seen.iter().any(|known| Rc::ptr_eq(known, &next)) {
                    seen.push(next.clone());
                    queue.push_back((next, distance + 1, is_own && *is_same));
                }
            }
        }
        let (mut own, mut neighbours) = (start.words.clone(), Words::default());
        callable.signature.examples.iter().for_each(|code| own.gather_example(code));
        let siblings =
            self.index.public().filter(|other| object::same(other.owner.get(), callable.owner.get()));
        let examples = siblings.flat_map(|other| &other.signature.examples).take(MAX_METHODS);
        examples.for_each(|code| neighbours.gather_example(code));
        let reach = Reach {
            dictionary: Arc::new(dictionary(&[(3, &own), (2, &further), (1, &neighbours)])),
            own: start.mentions.clone(),
            is_mutator: (changes && !callable.name.starts_with("to_")) || is_mutating(&callable.name),
            reads,
        };
        Ok(callable.reach.get_or_init(|| reach))
    }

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
        for name in &mentions.constants {
            match scope.constant(ruby, name)? {
                Some(Constant::Value(other)) if object::is_module(other) => {
                    receivers.push((Held::new(other), Side::Module, false))
                }
                Some(Constant::Value(value)) => words.gather(ruby, value),
                _ => {}
            }
        }
        // A module's own variables hold its registries, much as constants do.
        for name in mentions.reads.iter().filter(|_| side == Side::Module) {
            words.gather(ruby, object::ivar(ruby, module, name));
        }
        let mut callees = Vec::new();
        for (receiver, side, is_same) in receivers {
            let builds = (side == Side::Module && mentions.calls.contains("new"))
                .then_some(("initialize", Side::Instance));
            for (name, side) in mentions.calls.iter().map(|name| (name.as_str(), side)).chain(builds) {
                let table =
                    if side == Side::Module { object::method_table(receiver.get()) } else { receiver.get() };
                let has = |question| {
                    crate::vm::reflect::as_module(ruby, table, question, &[ruby.to_symbol(name).as_value()])
                };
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
        let found =
            Rc::new(Surroundings { mentions, words, callees, _pinned: [code, module].map(Held::new) });
        self.surroundings.borrow_mut().insert(key, found.clone());
        Ok(found)
    }
}

pub fn is_setter(name: &str) -> bool {
    name.strip_suffix('=')
        .is_some_and(|stem| stem.ends_with(|c: char| c.is_alphanumeric() || "_]".contains(c)))
}

fn is_mutating(name: &str) -> bool {
    MUTATING.contains(&name) || is_setter(name) || (name.len() > 1 && name.ends_with('!'))
}
