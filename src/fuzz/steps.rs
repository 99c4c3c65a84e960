//! Gives a new object state, by calling a few of its methods that change it.

use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, RArray, Ruby, Value};

use super::call::Call;
use super::callable::{Callable, Side};
use super::index::{is_public, method_of};
use super::objects::{Record, pick};
use super::reach::Effect;
use super::world::World;
use crate::arbitrary::{Draw, Drawn, Stop};
use crate::quickcheck::Length;
use crate::trace::word;
use crate::vm::{Held, collection, object, reflect};

/// The methods of one class that seem to change their receiver.
pub struct Steps {
    /// Each with its weight.
    methods: Vec<(Rc<Callable>, f64, Record)>,
    _class: Held,
}

impl World {
    pub fn steps_for(&'static self, ruby: &Ruby, class: Value) -> Result<Rc<Steps>, Error> {
        if let Some(known) = self.steps.borrow().get(&object::address(class)) {
            return Ok(known.clone());
        }
        let mut methods = Vec::new();
        for (name, method) in self.instance_methods(ruby, class)? {
            if !is_public(ruby, class, Side::Instance, &name)? {
                continue;
            }
            let callable = match self.index.typed(method)? {
                Some(typed) if typed.name == name && typed.side == Side::Instance => typed.clone(),
                Some(_) => continue,
                None => Rc::new(Callable::new(ruby, (class, Side::Instance, &name), method, None)?),
            };
            // A guess on the way would make a note of whatever was found.
            let is_known = callable.documentation.is_some() || callable.parameters.is_empty();
            if !is_known || !callable.is_ordinary() {
                continue;
            }
            let weight = match self.reach(ruby, &callable)?.effect {
                Effect::None => continue,
                Effect::Fills => 0.1,
                Effect::Changes => 1.0,
            };
            self.heads(ruby, &callable)?;
            methods.push((callable, weight, Record::default()));
        }
        let steps = Rc::new(Steps { methods, _class: Held::new(class) });
        self.steps.borrow_mut().insert(object::address(class), steps.clone());
        Ok(steps)
    }

    /// The methods that the project gives to instances of `class`, by name.
    pub fn instance_methods(
        &self,
        ruby: &Ruby,
        class: Value,
    ) -> Result<impl Iterator<Item = (String, Value)>, Error> {
        let mut names = Vec::new();
        for ancestor in object::ancestors(class) {
            if object::name(ancestor).is_some_and(|name| self.index.namespaces.contains(&name)) {
                names.extend(reflect::own_method_names(ancestor)?.into_iter().filter_map(word));
            }
        }
        names.sort();
        names.dedup();
        let mut found = Vec::new();
        for name in names {
            if let Some(method) = method_of(ruby, class, Side::Instance, &name)?
                && self.index.holds(method)?
            {
                found.push((name, Held::new(method)));
            }
        }
        Ok(found.into_iter().map(|(name, method)| (name, method.get())))
    }

    /// Draws a list of calls, and makes them on `object`. One that raises is left out of the record.
    pub fn take_steps(&'static self, draw: &mut Draw<'_>, object: Value) -> Drawn<()> {
        let can_change = self.depth.get() == 1 && !object.is_frozen() && !object::is_module(object);
        let steps = can_change.then(|| self.steps_for(draw.ruby, object::class(object))).transpose()?;
        let methods = steps.as_ref().map_or(&[][..], |steps| &steps.methods);
        let is_left_alone = draw.source.toss();
        let length = if methods.is_empty() { Length { min: 0, max: Some(0) } } else { Length::ANY };
        let start = (draw.is_describing() && !methods.is_empty()).then(|| draw.code(object)).transpose()?;
        let (opened, count) = draw.source.open_list(length, is_left_alone);
        if count > 0 {
            self.note_start(draw.ruby, object);
        }
        let (mut sources, mut last, began) = (Vec::new(), None, self.monitor.steps());
        let taken = (0..count).try_for_each(|_| {
            // Costly steps would leave no time for the call that they lead up to.
            if draw.source.is_random() && self.monitor.steps() - began > 200 {
                return Ok(());
            }
            let bookmark = draw.source.bookmark();
            let (opened, at) = draw.source.open_branch(methods.len(), 0, |random| {
                let again = last.filter(|_| random.one_in(2));
                again.unwrap_or_else(|| {
                    pick(random, methods.iter().map(|(_, weight, record)| weight * record.promise()))
                })
            });
            let (callable, _, record) = &methods[at];
            let step = self.step(draw, callable, object);
            draw.source.close(opened);
            record.add(step.is_ok());
            last = step.is_ok().then_some(at);
            match step {
                Ok(source) => sources.extend(source),
                Err(Stop::Rejected(_)) if !self.monitor.has_overrun() => draw.source.forget(bookmark),
                Err(stop) => return Err(stop),
            }
            Ok(())
        });
        draw.source.close(opened);
        if let Some(start) = start.filter(|_| !sources.is_empty()) {
            draw.note_recipe(object, &format!("{}.tap {{ |o| {} }}", start.text, sources.join("; ")))?;
        }
        taken
    }

    /// Notes what an object holds before its first step, so that a nil can be traced to `new` or to a step.
    fn note_start(&self, ruby: &Ruby, made: Value) {
        let mut case = self.case.borrow_mut();
        // Only of an object that a bare `new` made is a nil ever taken for unset.
        let is_bare = case.bare.iter().any(|bare| object::same(bare.get(), made));
        for name in object::ivar_names(made) {
            let value = object::ivar(ruby, made, &name);
            if RArray::from_value(value).is_some_and(collection::has_nil) {
                case.sparse.push((object::address(made), name.clone()));
            }
            if is_bare && !value.is_nil() {
                case.initialized.push((object::address(made), name));
            }
        }
    }

    fn step(&'static self, draw: &mut Draw<'_>, callable: &Callable, object: Value) -> Drawn<Option<String>> {
        self.case.borrow_mut().has_steps = true;
        let mut call = Call::new(callable, object);
        self.fill_aside(draw, &mut call)?;
        let source = draw.is_describing().then(|| call.source(draw, "o", &callable.name)).transpose()?;
        call.make(draw.ruby, self).map(|_| source).map_err(|_| Stop::Rejected(Rc::default()))
    }
}
