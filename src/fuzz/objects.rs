//! Builds instances of the project's classes and modules, by whichever of their ways has been working.

use std::cell::Cell;
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};

use super::call::Call;
use super::callable::{Callable, Side};
use super::ways::Way;
use super::world::World;
use crate::arbitrary::{Classes, Compiler, Draw, Drawn, Gen, Stop, Unbuildable};
use crate::quickcheck::{Group, Random};
use crate::vm::{Held, object};

/// How many more of the project's objects may go into one, and how deep inside each other they may lie.
const MAX_PARTS: usize = 6;
const MAX_DEPTH: usize = 8;

/// How an object came to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// From `new` with no arguments.
    BareNew,
    New,
    Other,
}

/// How often something has worked.
#[derive(Default)]
pub struct Record {
    tries: Cell<u32>,
    successes: Cell<u32>,
}

impl Record {
    pub fn add(&self, succeeded: bool) {
        self.tries.set(self.tries.get().saturating_add(1));
        self.successes.set(self.successes.get().saturating_add(succeeded.into()));
    }

    pub fn shun(&self) {
        self.tries.set(self.tries.get().saturating_add(10_000));
    }

    /// The root keeps what works only now and then in play.
    pub fn promise(&self) -> f64 {
        ((f64::from(self.successes.get()) + 0.1) / (f64::from(self.tries.get()) + 0.1)).sqrt()
    }
}

/// A position among `weights`, in proportion to them.
pub fn pick(random: &mut Random, weights: impl Iterator<Item = f64> + Clone) -> usize {
    let mut ticket = random.fraction() * weights.clone().sum::<f64>();
    let mut weights = weights;
    let is_drawn = |weight| {
        ticket -= weight;
        ticket < 0.0
    };
    weights.position(is_drawn).unwrap_or(0)
}

/// The ways to get an instance of one module, the plainest first, each with its weight.
pub struct Supply {
    module: Held,
    name: Rc<str>,
    ways: Vec<(Way, f64, Rc<Record>)>,
}

impl Classes for &'static World {
    fn instances(&self, compiler: &Compiler<'_>, module: Value) -> Result<Option<Gen>, Error> {
        let (world, supply): (&'static World, _) = (self, self.supply(compiler.ruby, module)?);
        if supply.ways.is_empty() {
            return Ok(None);
        }
        let generator = Gen::from_fn(move |draw| {
            world.depth.set(world.depth.get() + 1);
            let built = world.build(draw, &supply);
            world.depth.set(world.depth.get() - 1);
            built
        });
        Ok(Some(Gen::deferred(move |_| Ok(generator.clone()))))
    }

    fn can_do_without(&self, _: &Unbuildable) -> bool {
        true
    }
}

impl World {
    pub fn supply(&'static self, ruby: &Ruby, module: Value) -> Result<Rc<Supply>, Error> {
        if let Some(known) = self.supplies.borrow().get(&object::address(module)) {
            return Ok(known.clone());
        }
        let ways = self.ways(ruby, module)?.into_iter().map(|(way, weight)| (way, weight, Rc::default()));
        let name = object::name(module).unwrap_or_default().into();
        let supply = Rc::new(Supply { module: Held::new(module), name, ways: ways.collect() });
        self.supplies.borrow_mut().insert(object::address(module), supply.clone());
        Ok(supply)
    }

    /// Works out beforehand what building an instance of `module` will need.
    pub fn prepare_supply(&'static self, ruby: &Ruby, module: Value) -> Result<(), Error> {
        for (way, ..) in &self.supply(ruby, module)?.ways {
            if let Way::OnModule(_, callable) | Way::OnInstance(callable, _) = way {
                self.heads(ruby, callable)?;
            }
            if let Way::OnModule(class, callable) = way
                && callable.side == Side::Constructor
            {
                self.steps_for(ruby, class.get())?;
            }
        }
        Ok(())
    }

    fn build(&'static self, draw: &mut Draw<'_>, supply: &Supply) -> Drawn {
        let mut tries = match self.depth.get() {
            1 => 12,
            2 => 3,
            MAX_DEPTH.. => {
                return Err(Stop::Rejected(format!("a {} needs ever more objects", supply.name).into()));
            }
            _ => 1,
        };
        draw.limit_recursion(MAX_PARTS);
        loop {
            let (bookmark, is_random) = (draw.source.bookmark(), draw.source.is_random());
            let opened = draw.source.open(Group::Tuple(2));
            let built = self.choose(draw, supply).and_then(|(made, origin)| {
                self.take_steps(draw, made)?;
                self.origin.set(origin);
                Ok(made)
            });
            draw.source.close(opened);
            tries -= 1;
            match built {
                Err(Stop::Rejected(_)) if is_random && tries > 0 && !self.monitor.has_overrun() => {
                    draw.source.forget(bookmark)
                }
                built => return built,
            }
        }
    }

    fn choose(&'static self, draw: &mut Draw<'_>, supply: &Supply) -> Drawn<(Value, Origin)> {
        let must_end = draw.must_end() || self.depth.get() > 2;
        let weights = supply.ways.iter().map(|(way, weight, record)| {
            weight
                * record.promise()
                * if must_end && matches!(way, Way::OnInstance(..)) { 1e-6 } else { 1.0 }
        });
        let (opened, at) = draw.source.open_branch(supply.ways.len(), 0, |random| pick(random, weights));
        let (way, _, record) = &supply.ways[at];
        let made =
            self.follow(draw, way).and_then(|(made, origin)| match object::is_a(made, supply.module.get()) {
                true => Ok((made, origin)),
                false => Err(Stop::Rejected(
                    format!("what should be a {} was a {}", supply.name, object::class_name(made)).into(),
                )),
            });
        draw.source.close(opened);
        record.add(made.is_ok());
        let is_collection = |&(made, origin): &(Value, Origin)| {
            origin == Origin::Other
                && !matches!(way, Way::Given(_))
                && made.is_kind_of(draw.ruby.module_enumerable())
        };
        let endless = made.as_ref().is_ok_and(is_collection).then(|| record.clone());
        self.case.borrow_mut().collections.extend(endless);
        made
    }

    fn follow(&'static self, draw: &mut Draw<'_>, way: &Way) -> Drawn<(Value, Origin)> {
        match way {
            Way::Given(generator) => Ok((generator.draw(draw)?, Origin::Other)),
            Way::OnModule(module, callable) => self.produce(draw, callable, module.get()),
            Way::OnInstance(callable, receivers) => {
                let receivers = match receivers.get() {
                    Some(known) => known,
                    None => {
                        let found = self.receivers(draw.ruby, callable)?;
                        receivers.get_or_init(|| found)
                    }
                };
                let opened = draw.source.open(Group::Tuple(2));
                let made = receivers.draw(draw).and_then(|receiver| self.produce(draw, callable, receiver));
                draw.source.close(opened);
                made
            }
        }
    }

    /// The generator of the objects that an instance method is called on.
    pub fn receivers(&'static self, ruby: &Ruby, callable: &Callable) -> Result<Gen, Error> {
        match self.compiler(ruby, &[], &callable.owner).instances(callable.owner.get()) {
            Ok(generator) => Ok(generator),
            Err(Unbuildable::Raised(error)) => Err(error),
            Err(_) => {
                let name = object::name(callable.owner.get()).unwrap_or_default();
                let why: Rc<str> = format!("nothing public makes a {name}").into();
                Ok(Gen::from_fn(move |_| Err(Stop::Rejected(why.clone()))))
            }
        }
    }

    fn produce(
        &'static self,
        draw: &mut Draw<'_>,
        callable: &Callable,
        receiver: Value,
    ) -> Drawn<(Value, Origin)> {
        let mut call = Call::new(callable, receiver);
        self.fill_aside(draw, &mut call)?;
        let recipe = draw.is_describing().then(|| call.expression(draw)).transpose()?;
        let origin = match callable.side {
            Side::Constructor if call.is_bare() => Origin::BareNew,
            Side::Constructor => Origin::New,
            _ => Origin::Other,
        };
        let made = call.make(draw.ruby, self).map_err(|error| self.refusal(draw.ruby, callable, &error))?;
        recipe.map(|recipe| draw.note_recipe(made, &recipe)).transpose()?;
        let decodes = self.reach(draw.ruby, callable)?.own.decoder.is_some();
        let mut case = self.case.borrow_mut();
        case.bare.extend((origin == Origin::BareNew).then(|| Held::new(made)));
        case.records.extend(callable.makes_record.then(|| Held::new(made)));
        case.has_decoded |= decodes;
        Ok((made, origin))
    }

    /// Fills a call that is not the target's. It mostly has its own words, and else those of the call around it.
    pub fn fill_aside(&'static self, draw: &mut Draw<'_>, call: &mut Call<'_>) -> Drawn<()> {
        let heads = self.heads(draw.ruby, call.callable)?;
        let own = &self.reach(draw.ruby, call.callable)?.dictionary;
        if draw.source.toss() && draw.source.toss()
            || own.strings.len() + own.symbols.len() + own.integers.len() == 0
        {
            return call.fill(draw, heads, false);
        }
        let mut other = Some(own.clone());
        draw.source.swap_dictionary(&mut other);
        let filled = call.fill(draw, heads, false);
        draw.source.swap_dictionary(&mut other);
        filled
    }

    /// Whatever goes wrong in building a value is found when that method has its own turn.
    fn refusal(&self, ruby: &Ruby, callable: &Callable, error: &Error) -> Stop {
        Stop::Rejected(match self.monitor.wants_reasons.get() {
            true => format!("{} {}", callable.label, self.monitor.explain(ruby, error)).into(),
            false => Rc::default(),
        })
    }
}

/// Always `value` itself, which `code` spells. One that can change is shared by all cases, as it is by all its users.
pub fn named(value: &Held, code: &str) -> Gen {
    let (value, code) = (value.clone(), code.to_owned());
    Gen::from_fn(move |draw| {
        draw.source.constant();
        if draw.is_describing() {
            draw.note_recipe(value.get(), &code)?;
        }
        Ok(value.get().as_value())
    })
}
