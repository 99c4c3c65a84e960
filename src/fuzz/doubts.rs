//! Looks for what excuses a failure: an abstract class, or an object that has not been set up.

use magnus::value::ReprValue;
use magnus::{Error, RArray, Value};

use super::callable::Side;
use super::exception::Mistake;
use super::failure::Doubt;
use super::index::method_of;
use super::objects::Origin;
use super::subject::{Subject, Trial};
use crate::vm::object;

impl Subject<'_> {
    /// For a failure that is about nil: a variable that `new` left without a value, and that is meant to get one.
    pub fn unset(&self, trial: &Trial) -> Result<Option<Doubt>, Error> {
        if self.callable.is_equality() {
            return Ok(None);
        }
        let bare = self.world.bare.borrow().clone();
        let is_receiver = |made| trial.receiver.is_some_and(|(receiver, _)| object::same(receiver, made));
        // What the method reads of an argument cannot be told, so any attribute that waits for a value counts.
        for made in bare.iter().map(|made| made.get()).filter(|&made| !is_receiver(made)) {
            let setters = self.world.instance_methods(self.ruby, object::class(made))?;
            let mut variables = setters.filter_map(|(name, _)| Some(format!("@{}", name.strip_suffix('=')?)));
            let is_unset = |name: &String| {
                name.ends_with(|c: char| c.is_alphanumeric()) && object::ivar(self.ruby, made, name).is_nil()
            };
            if let Some(name) = variables.find(is_unset) {
                return Ok(Some(Doubt::Unset(name)));
            }
        }
        self.unset_in_receiver(trial)
    }

    /// Whether the error is an ordering of nil, such as `<=>` gives, in a method that takes any object.
    pub fn is_incomparable(&self, mistake: &Mistake) -> bool {
        let is_ordering =
            mistake.name.as_ref().is_some_and(|(name, _)| ["<", ">", "<=", ">="].contains(&name.as_str()));
        let signature = &self.callable.signature;
        let contracts =
            signature.overloads.iter().map(|overload| &overload.contract).chain([&signature.contract]);
        is_ordering
            && mistake.concerns("NilClass")
            && contracts.flat_map(|contract| &contract.params).any(|tag| tag.ty.admits_everything())
    }

    /// The variable in which the receiver has a list of numbers with nil, true or false among them. Whatever trips
    /// over those has one cause, which is how they got there.
    pub fn spoilt_list(&self, trial: &Trial) -> Option<String> {
        let (receiver, _) = trial.receiver?;
        let is_hole = |value: Value| !value.to_bool() || object::same(value, self.ruby.qtrue());
        let is_spoilt = |list: RArray| {
            let is_number = |value: Value| value.is_kind_of(self.ruby.class_numeric());
            list.into_iter().any(is_hole) && list.into_iter().any(is_number)
        };
        let list = |name: &String| RArray::from_value(object::ivar(self.ruby, receiver, name));
        object::ivar_names(receiver).into_iter().find(|name| list(name).is_some_and(is_spoilt))
    }

    /// Whether the receiver was asked for a method that only its subclasses have.
    pub fn is_left_to_subclasses(&self, trial: &Trial, mistake: &Mistake, asked: Value, name: &str) -> bool {
        let receiver = trial.receiver.map_or(self.callable.owner.get(), |(receiver, _)| receiver);
        let (class, side) = if object::is_module(asked) {
            (asked, Side::Module)
        } else {
            (object::class(asked), Side::Instance)
        };
        let has_it = |(_, below): &&(String, crate::vm::Held)| {
            !object::same(below.get(), class)
                && method_of(self.ruby, below.get(), side, name).is_ok_and(|found| found.is_some())
        };
        // A NameError comes only of an object's call to itself.
        (object::same(asked, receiver)
            || self.callable.side == Side::Constructor
            || mistake.class == "NameError")
            && self.world.index.descendants(class).iter().any(has_it)
    }

    /// A variable that the method reads, that `new` left without a value, and that another method is there to set.
    fn unset_in_receiver(&self, trial: &Trial) -> Result<Option<Doubt>, Error> {
        let Some((receiver, origin)) = trial.receiver.filter(|(_, origin)| *origin != Origin::Other) else {
            return Ok(None);
        };
        let (ruby, world, class) = (self.ruby, self.world, object::class(receiver));
        let attribute = format!("@{}", self.callable.name);
        let defined = object::ivar_names(receiver);
        let is_unset = |name: &&String| {
            !defined.contains(name)
                || (origin == Origin::BareNew && object::ivar(ruby, receiver, name).is_nil())
        };
        let reach = world.reach(ruby, self.callable)?;
        let is_attribute = self.callable.documentation.iter().any(|one| one.definition().attribute);
        let is_variable = |name: &&String| !name.ends_with(|c: char| c != '_' && !c.is_alphanumeric());
        let read = reach.reads.iter().chain(is_attribute.then_some(&attribute)).filter(is_variable);
        let unset: Vec<_> = read.filter(is_unset).collect();
        if unset.is_empty() {
            return Ok(None);
        }
        for (name, method) in world.instance_methods(ruby, class)? {
            let writes = &world.surroundings(ruby, method, class, Side::Instance)?.mentions.writes;
            let is_set =
                |one: &&&String| writes.contains(**one) || name.strip_suffix('=') == one.strip_prefix('@');
            // What the method sets itself is a cache, and what `initialize` sets to nil is meant to be nil.
            if let Some(one) =
                unset.iter().find(is_set).filter(|_| name != self.callable.name && name != "initialize")
            {
                return Ok(Some(Doubt::Unset((*one).clone())));
            }
        }
        Ok(None)
    }
}
