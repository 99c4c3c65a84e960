//! Finds the ways to get an instance of a class or a module.

use std::cell::OnceCell;
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, RArray, RClass, Ruby, Value};

use super::callable::{Callable, Side, parameters_of};
use super::index::{is_public, method_of};
use super::objects::named;
use super::world::World;
use crate::arbitrary::{Gen, factory_for};
use crate::signature::{Parameter, ParameterKind};
use crate::trace::word;
use crate::vm::{Held, object, reflect};

/// How many ways of one sort are kept.
const MAX_WAYS: usize = 32;
/// Class methods that give an instance by convention, with or without tags.
const CONVENTIONAL: [&str; 4] = ["instance", "empty", "default", "[]"];

pub enum Way {
    /// A constructor or a class method.
    OnModule(Held, Rc<Callable>),
    /// The result of an instance method, with the generator of its receivers.
    OnInstance(Rc<Callable>, OnceCell<Gen>),
    /// A factory, a constant, or a module that extends the one that is wanted.
    Given(Gen),
}

impl World {
    /// Each with its weight. Of a class that is not the project's, only what the project itself gives is taken.
    pub fn ways(&'static self, ruby: &Ruby, module: Value) -> Result<Vec<(Way, f64)>, Error> {
        let name = object::name(module).unwrap_or_default();
        let is_ours = self.index.defines(ruby, &name);
        let (mut built, mut on_module, mut on_instance) = (Vec::new(), Vec::new(), Vec::new());
        let mut classes: Vec<_> = self.relations.classes.of(module).iter().collect();
        classes.sort_by_key(|(_, class)| !object::same(class.get(), module));
        for (name, class) in classes {
            if let Some(generator) = factory_for(ruby, name)? {
                built.push(Way::Given(generator));
            } else if is_ours || self.index.namespaces.contains(name) {
                built.extend(
                    self.constructor(ruby, class.get())?.map(|new| Way::OnModule(class.clone(), new)),
                );
                on_module.extend(self.conventional(ruby, class)?);
            }
        }
        for callable in self.relations.makers.of(module).iter().filter(|callable| callable.is_ordinary()) {
            match callable.side {
                Side::Module => on_module.push(Way::OnModule(callable.owner.clone(), callable.clone())),
                Side::Instance => on_instance.push(Way::OnInstance(callable.clone(), OnceCell::new())),
                Side::Constructor => {}
            }
        }
        // What another class makes comes first: a class's own methods need an instance to begin with.
        on_instance.sort_by_key(
            |way| matches!(way, Way::OnInstance(one, _) if object::descends(module, one.owner.get())),
        );
        let constants = match self.constants.get() {
            Some(known) => known,
            None => self.index.constants(ruby).map(|all| self.constants.get_or_init(|| all))?,
        };
        let extenders = self.index.modules.iter().filter(|_| is_ours && RClass::from_value(module).is_none());
        let held = extenders.chain(constants.iter().filter(|(_, value)| !object::is_module(value.get())));
        let held = held.filter(|(_, value)| object::is_a(value.get(), module));
        let mut given: Vec<_> = held.map(|(code, value)| Way::Given(named(value, code))).collect();
        if is_ours && RClass::from_value(module).is_none() && built.len() + given.len() == 0 {
            given.push(Way::Given(extended(module, &name)));
        }
        let weighed = |(ways, share): (Vec<Way>, f64)| {
            let weight = share / ways.len().min(MAX_WAYS) as f64;
            ways.into_iter().take(MAX_WAYS).map(move |way| (way, weight))
        };
        Ok([(built, 8.0), (on_module, 5.0), (given, 1.0), (on_instance, 2.0)]
            .into_iter()
            .flat_map(weighed)
            .collect())
    }

    /// `new`, with the tags of whichever `initialize` it runs.
    pub fn constructor(&self, ruby: &Ruby, class: Value) -> Result<Option<Rc<Callable>>, Error> {
        let initialize = method_of(ruby, class, Side::Instance, "initialize")?;
        let (Some(initialize), Some(new)) = (initialize, method_of(ruby, class, Side::Module, "new")?) else {
            return Ok(None);
        };
        if !is_public(ruby, class, Side::Constructor, "new")? {
            return Ok(None);
        }
        if let Some(typed) = self.index.typed(initialize)?.or(self.index.typed(new)?) {
            return Ok(Some(typed.clone()));
        }
        let mut callable = Callable::new(ruby, (class, Side::Constructor, "new"), initialize, None)?;
        let own = parameters_of(new)?;
        if own.iter().any(|one| matches!(one.kind, ParameterKind::Required | ParameterKind::Optional)) {
            callable.parameters = own;
        } else if reflect::source_location(initialize)?.is_none() {
            callable.parameters = members(class)?;
        }
        super::rails::take_attributes(ruby, &mut callable)?;
        Ok(Some(Rc::new(callable)))
    }

    fn conventional(&self, ruby: &Ruby, class: &Held) -> Result<Vec<Way>, Error> {
        let mut ways = Vec::new();
        for name in CONVENTIONAL {
            if is_public(ruby, class.get(), Side::Module, name)?
                && let Some(method) = method_of(ruby, class.get(), Side::Module, name)?
                && reflect::source_location(method)?.is_some()
                && self.index.typed(method)?.is_none()
            {
                let callable = Callable::new(ruby, (class.get(), Side::Module, name), method, None)?;
                ways.push(Way::OnModule(class.clone(), Rc::new(callable)));
            }
        }
        Ok(ways)
    }
}

/// The parameters of a Struct's or a Data's constructor. Any other that is written in C gets no arguments.
fn members(class: Value) -> Result<Vec<Parameter>, Error> {
    let Some(members) = class.check_funcall::<_, _, RArray>("members", ()).transpose()? else {
        return Ok(Vec::new());
    };
    let by_keyword =
        class.check_funcall::<_, _, Value>("keyword_init?", ()).transpose()?.is_none_or(ReprValue::to_bool);
    let kind = if by_keyword { ParameterKind::Keyword } else { ParameterKind::Required };
    Ok(members.into_iter().filter_map(word).map(|name| Parameter { name, kind, default: None }).collect())
}

/// A plain object with the methods of a module that nothing includes.
fn extended(module: Value, name: &str) -> Gen {
    let (module, code) = (Held::new(module), format!("Object.new.extend({name})"));
    let generator = Gen::from_fn(move |draw| {
        draw.source.constant();
        let blank: Value = draw.ruby.class_object().funcall("new", ())?;
        blank.funcall::<_, _, Value>("extend", (module.get(),))?;
        if draw.is_describing() {
            draw.note_recipe(blank, &code)?;
        }
        Ok(blank)
    });
    generator.guessed(&format!("the receiver, since no class includes {name} and it has no factory"))
}
