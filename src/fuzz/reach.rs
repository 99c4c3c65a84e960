//! What a method and those that it calls mention: the words to try on it, and the state that it touches.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use magnus::{Error, Ruby, Value};

use super::bytecode::Mentions;
use super::callable::{Callable, Side};
use super::surroundings::{Span, Surroundings};
use super::words::{Words, dictionary};
use super::world::World;
use crate::arbitrary::answer_of;
use crate::quickcheck::Dictionary;

/// How many calls away a method may be, and how many methods may count.
const MAX_DISTANCE: usize = 4;
const MAX_METHODS: usize = 32;

/// A method that calls one of these may compare a length with its numbers.
const MEASURING: [&str; 4] = ["size", "length", "bytesize", "count"];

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

/// What a method seems to do to its receiver.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    None,
    /// It sets a variable as `||=` does, which may be no more than a cache.
    Fills,
    Changes,
}

pub struct Reach {
    pub dictionary: Arc<Dictionary>,
    pub own: Rc<Surroundings>,
    /// The names of all that it calls, itself or through others.
    pub calls: BTreeSet<String>,
    /// The guesses at answers that it, and all that it calls, throw away.
    pub idle_guesses: Vec<String>,
    /// Where it, or one that it calls, decodes an argument.
    pub decoders: Vec<Span>,
    pub effect: Effect,
}

/// A method that another may come to call.
struct Stop {
    method: Rc<Surroundings>,
    distance: usize,
    /// It has the same receiver.
    is_own: bool,
}

impl Stop {
    fn effect(&self, takes_arguments: bool) -> Effect {
        let Mentions { calls, assigns, fills, .. } = &*self.method.mentions;
        let mutates = self.distance < 2 && calls.iter().any(|name| is_mutating(name));
        match fills.is_empty() {
            _ if !assigns.is_empty() => Effect::Changes,
            // With nothing to put in, it may change only what it has just made.
            false if !takes_arguments => Effect::Fills,
            false if self.distance == 0 => Effect::Changes,
            _ if mutates => Effect::Changes,
            false => Effect::Fills,
            true => Effect::None,
        }
    }
}

impl World {
    /// The method itself, and then the nearest of those that it may call.
    fn walk(&self, ruby: &Ruby, method: Value, module: Value, side: Side) -> Result<Vec<Stop>, Error> {
        let start =
            Stop { method: self.surroundings(ruby, method, module, side)?, distance: 0, is_own: true };
        let (mut stops, mut at) = (vec![start], 0);
        while let Some(stop) = stops.get(at).filter(|stop| stop.distance < MAX_DISTANCE) {
            let (current, distance, is_own) = (stop.method.clone(), stop.distance + 1, stop.is_own);
            for (method, module, side, is_same) in &current.callees {
                let method = self.surroundings(ruby, method.get(), module.get(), *side)?;
                if stops.len() < MAX_METHODS && !stops.iter().any(|known| Rc::ptr_eq(&known.method, &method))
                {
                    stops.push(Stop { method, distance, is_own: is_own && *is_same });
                }
            }
            at += 1;
        }
        Ok(stops)
    }

    /// The variables of an instance of `class` that `method` reads, itself or through the instance's other methods.
    pub fn reads(&self, ruby: &Ruby, method: Value, class: Value) -> Result<BTreeSet<String>, Error> {
        let mut reads = BTreeSet::new();
        for stop in self.walk(ruby, method, class, Side::Instance)?.iter().filter(|stop| stop.is_own) {
            let mentions = &stop.method.mentions;
            // An attribute has no code in which to see its variable.
            let words = mentions
                .calls
                .iter()
                .filter(|name| name.ends_with(|c: char| c == '_' || c.is_alphanumeric()));
            reads.extend(mentions.reads.iter().cloned().chain(words.map(|name| format!("@{name}"))));
        }
        Ok(reads)
    }

    pub fn reach<'a>(&self, ruby: &Ruby, callable: &'a Callable) -> Result<&'a Reach, Error> {
        if let Some(reach) = callable.reach.get() {
            return Ok(reach);
        }
        let stops = self.walk(ruby, callable.method.get(), callable.owner.get(), callable.side)?;
        let (start, mut further) = (&stops[0].method, Words::default());
        stops[1..].iter().for_each(|stop| further.merge(&stop.method.words));
        let effects =
            stops.iter().filter(|stop| stop.is_own).map(|stop| stop.effect(!callable.parameters.is_empty()));
        let (mut own, mut neighbours) = (start.words.clone(), Words::default());
        callable.signature.examples.iter().for_each(|code| own.gather_example(code));
        let siblings = self.relations.methods.of(callable.owner.get()).iter();
        let examples = siblings.flat_map(|other| &other.signature.examples).take(MAX_METHODS);
        examples.for_each(|code| neighbours.gather_example(code));
        let divides =
            ["%", "modulo", "divmod", "remainder"].iter().any(|name| start.mentions.calls.contains(*name));
        let derived = if divides { start.words.remainders() } else { Words::default() };
        let methods = || stops.iter().map(|stop| &stop.method);
        let calls: BTreeSet<_> = methods().flat_map(|one| one.mentions.calls.iter().cloned()).collect();
        let is_idle = |name: &&String| !methods().any(|one| one.mentions.results.uses(name));
        let measuring =
            methods().filter(|one| MEASURING.iter().any(|name| one.mentions.calls.contains(*name)));
        let reach = Reach {
            dictionary: Arc::new(Dictionary {
                lengths: measuring.flat_map(|one| one.words.lengths()).collect(),
                ..dictionary(&[(3, &own), (2, &further), (1, &neighbours), (1, &derived)])
            }),
            own: start.clone(),
            idle_guesses: calls.iter().filter(is_idle).map(|name| answer_of(name)).collect(),
            calls,
            decoders: stops.iter().filter_map(|stop| stop.method.decoder.clone()).collect(),
            effect: match &callable.name {
                name if is_mutating(name) => Effect::Changes,
                name if name.starts_with("to_") => Effect::None,
                _ => effects.max().unwrap_or(Effect::None),
            },
        };
        Ok(callable.reach.get_or_init(|| reach))
    }
}

pub fn is_setter(name: &str) -> bool {
    name.strip_suffix('=')
        .is_some_and(|stem| stem.ends_with(|c: char| c.is_alphanumeric() || "_]".contains(c)))
}

fn is_mutating(name: &str) -> bool {
    MUTATING.contains(&name) || is_setter(name) || (name.len() > 1 && name.ends_with('!'))
}
