//! The method that a worker fuzzes: builds and runs one case of it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};
use rustc_hash::FxHashMap;

use super::arguments::Heads;
use super::call::Call;
use super::callable::{Callable, Side, parameters_of};
use super::failure::Reproduce;
use super::index::{is_public, method_of};
use super::objects::Origin;
use super::worker::Progress;
use super::world::World;
use crate::arbitrary::{Draw, Drawn, Gen, Stop, required_features};
use crate::quickcheck::{Choices, Dictionary, Group, Source};
use crate::signature::Parameter;
use crate::vm::{Held, object, reflect};

pub struct Subject<'a> {
    pub ruby: &'a Ruby,
    pub world: &'static World,
    pub callable: &'a Callable,
    pub progress: &'a Progress,
    pub dictionary: Arc<Dictionary>,
    /// The `require` of a file that the project does not load by itself.
    pub preamble: String,
    /// By the address of a receiver's class, the variables that the call reads and that wait for a value.
    pub awaited: RefCell<FxHashMap<usize, Rc<[String]>>>,
    /// By a method's name, whether nothing in the process has it.
    pub unknown: RefCell<FxHashMap<String, bool>>,
    /// How many guesses the case had made before its call.
    pub early_guesses: Cell<usize>,
    heads: &'a Heads,
    receivers: Option<Gen>,
    /// By the address of a receiver's class.
    dispatch: RefCell<FxHashMap<usize, Dispatch>>,
}

/// The name of the method that a call runs, if that is held to the target's tags, and the receiver's class.
type Dispatch = (Option<Rc<str>>, Held);

/// What came of a case.
pub enum Ending {
    Returned,
    Raised(Error),
    /// No call could be built, for this reason.
    Unbuilt(Rc<str>),
    /// It was built, and not wanted.
    Skipped,
}

/// A case that has run. The monitor knows the rest until the next one begins.
pub struct Trial {
    pub ending: Ending,
    pub receiver: Option<(Value, Origin)>,
}

impl<'a> Subject<'a> {
    pub fn new(
        ruby: &'a Ruby,
        world: &'static World,
        callable: &'a Callable,
        progress: &'a Progress,
    ) -> Result<Self, Error> {
        Ok(Self {
            ruby,
            world,
            callable,
            progress,
            dictionary: world.reach(ruby, callable)?.dictionary.clone(),
            preamble: String::new(),
            heads: world.heads(ruby, callable)?,
            receivers: (callable.side == Side::Instance)
                .then(|| world.receivers(ruby, callable))
                .transpose()?,
            dispatch: RefCell::default(),
            awaited: RefCell::default(),
            unknown: RefCell::default(),
            early_guesses: Cell::new(0),
        })
    }

    pub fn replay(&self, choices: Choices) -> Draw<'a> {
        Draw::new(self.ruby, Source::replay(choices).with_dictionary(self.dictionary.clone()))
    }

    /// Builds a case and, if it is `wanted`, makes its call. Together they may take `allowance` steps.
    #[inline]
    pub fn run(
        &self,
        draw: &mut Draw<'_>,
        allowance: u64,
        wanted: impl FnOnce(&Draw<'_>, &Call<'_>) -> bool,
    ) -> Trial {
        let monitor = self.world.monitor;
        crate::sandbox::beat();
        monitor.begin(allowance);
        self.world.begin();
        let (mut call, mut receiver) = (Call::new(self.callable, self.callable.owner.get()), None);
        let built = match &self.receivers {
            None => call.fill(draw, self.heads, true),
            Some(receivers) => {
                let opened = draw.source.open(Group::Tuple(2));
                let built = self.receiver(draw, receivers).and_then(|made| {
                    (call.receiver, receiver) = (made, Some((made, self.world.origin.get())));
                    call.fill(draw, self.heads, true)
                });
                draw.source.close(opened);
                built
            }
        };
        self.early_guesses.set(draw.guess_count());
        let ending = match built {
            _ if monitor.has_overrun() => {
                Ending::Unbuilt("building its receiver or an argument took too long".into())
            }
            Err(Stop::Rejected(why)) => Ending::Unbuilt(why),
            Err(Stop::Raised(error)) => {
                Ending::Unbuilt(format!("a generator {}", monitor.explain(self.ruby, &error)).into())
            }
            Ok(()) if !wanted(draw, &call) => Ending::Skipped,
            Ok(()) => self.watch(|| call.make(self.ruby, self.world)),
        };
        monitor.end();
        Trial { ending, receiver }
    }

    /// Runs a `reproduce` line.
    pub fn evaluate(&self, source: &str, allowance: u64) -> Trial {
        self.world.monitor.begin(allowance);
        let top = || self.ruby.class_object().funcall::<_, _, Value>("const_get", ("TOPLEVEL_BINDING",));
        let ending = self.watch(|| top()?.funcall("eval", (source, "(reproduce)")));
        self.world.monitor.end();
        Trial { ending, receiver: None }
    }

    #[inline]
    fn watch(&self, call: impl FnOnce() -> Result<Value, Error>) -> Ending {
        self.world.monitor.call();
        self.progress.is_calling.store(true, Relaxed);
        let result = call();
        self.progress.is_calling.store(false, Relaxed);
        result.map_or_else(Ending::Raised, |_| Ending::Returned)
    }

    fn receiver(&self, draw: &mut Draw<'_>, receivers: &Gen) -> Drawn {
        self.world.origin.set(Origin::Other);
        let receiver = receivers.draw(draw)?;
        match self.method_for(receiver)? {
            Some(_) => Ok(receiver),
            None => Err(Stop::Rejected(format!("{} overrides it", object::class_name(receiver)).into())),
        }
    }

    /// The full name of what the call runs: the method itself, or an override that takes its tags.
    pub fn method_for(&self, receiver: Value) -> Result<Option<Rc<str>>, Error> {
        let (ruby, callable) = (self.ruby, self.callable);
        let class = if object::is_module(receiver) { receiver } else { object::class(receiver) };
        if let Some((known, _)) = self.dispatch.borrow().get(&object::address(class)) {
            return Ok(known.clone());
        }
        let side = if object::is_module(receiver) { Side::Module } else { Side::Instance };
        let label = match method_of(ruby, class, side, &callable.name)? {
            Some(_) if !is_public(ruby, class, side, &callable.name)? => None,
            Some(found)
                if reflect::source_location(found)? != reflect::source_location(callable.method.get())? =>
            {
                let inherits = self.world.index.typed(found)?.is_none()
                    && Parameter::same_shape(&parameters_of(found)?, &parameters_of(callable.method.get())?);
                let owner = object::name(found.funcall("owner", ())?);
                inherits.then(|| {
                    owner.map_or(callable.label.clone(), |owner| format!("{owner}#{}", callable.name))
                })
            }
            _ => Some(callable.label.clone()),
        };
        let label = label.map(Rc::from);
        self.dispatch.borrow_mut().insert(object::address(class), (label.clone(), Held::new(class)));
        Ok(label)
    }

    /// The `reproduce` line of a call that a describing draw has built.
    pub fn reproduce(&self, draw: &Draw<'_>, call: &Call<'_>) -> Result<Reproduce, Error> {
        let twin = self
            .callable
            .is_equality()
            .then(|| method_of(self.ruby, self.callable.owner.get(), Side::Instance, "=="));
        let is_alias = match twin.transpose()?.flatten() {
            Some(twin) => twin.funcall::<_, _, Value>("original_name", ())?.to_string() == self.callable.name,
            None => false,
        };
        let source = call.source(
            draw,
            &draw.code(call.receiver)?.text,
            if is_alias { "==" } else { &self.callable.name },
        )?;
        let lowercase = source.to_lowercase().replace("openstruct", "ostruct");
        let needed = required_features(self.ruby).into_iter().filter(|feature| lowercase.contains(feature));
        let requires: String = needed.map(|feature| format!("require {feature:?}; ")).collect();
        let source = format!("{}{requires}{source}", self.preamble);
        Ok(Reproduce { shown: self.world.conceal(self.ruby, &source)?, source })
    }
}
