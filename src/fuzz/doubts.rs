//! Looks for what excuses a failure, and makes it only a note.

use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, Value};

use super::callable::Side;
use super::causes::culprit;
use super::exception::{Mistake, is_hole};
use super::failure::Doubt;
use super::index::method_of;
use super::judge::is_argument;
use super::objects::Origin;
use super::rails::invalid_attributes;
use super::subject::{Subject, Trial};
use super::surroundings::DECODING;
use crate::arbitrary::Draw;
use crate::report::Violation;
use crate::vm::object;

/// A failure that needs a number beyond this is a note.
const LARGEST: f64 = 65_536.0;
const DIVISIONS: [&str; 9] = ["/", "%", "div", "divmod", "modulo", "remainder", "quo", "fdiv", "ceildiv"];

impl Subject<'_> {
    /// What there is to doubt in a hang or a crash of the case, which any large number may explain.
    pub fn doubt(&self, draw: &Draw<'_>) -> Option<Doubt> {
        self.doubt_beside(draw, &[])
    }

    /// What there is to doubt in any other failure. A number that the code names is one that it is meant to take.
    pub fn doubt_in_case(&self, draw: &Draw<'_>) -> Option<Doubt> {
        self.doubt_beside(draw, &self.dictionary.floats)
    }

    /// The last guess that the case may rest on.
    pub fn guess(&self, draw: &Draw<'_>) -> Option<Rc<str>> {
        let idle = self.callable.reach.get().map_or(&[][..], |reach| &reach.idle_guesses);
        let is_idle =
            |at, what: &str| at >= self.early_guesses.get() && idle.iter().any(|other| other == what);
        draw.guesses().into_iter().enumerate().rfind(|(at, what)| !is_idle(*at, what)).map(|(_, what)| what)
    }

    fn doubt_beside(&self, draw: &Draw<'_>, literals: &[f64]) -> Option<Doubt> {
        let signature = &self.callable.signature;
        let is_large =
            |size: f64| size > LARGEST && !literals.iter().any(|it| (it.abs() - size).abs() <= 1.0);
        let out_of_range = self.world.case.borrow().out_of_range.clone();
        match self.guess(draw) {
            Some(what) => Some(Doubt::Guess(what.to_string())),
            None if out_of_range.is_some() => out_of_range.map(|what| Doubt::OutOfRange(what.to_string())),
            None if draw.source.recording().choices().magnitudes().any(is_large) => Some(Doubt::Large),
            None if signature.is_private || self.callable.is_unchecked => Some(Doubt::Private),
            None if signature.is_abstract => Some(Doubt::Abstract),
            None => self.invalid_attribute().map(Doubt::Invalid),
        }
    }

    pub fn doubt_in_breach(&self, trial: &Trial, violation: &Violation) -> Result<Option<Doubt>, Error> {
        if let Some(doubt) = self.missing_key().filter(|_| is_hole(culprit(violation))) {
            return Ok(Some(doubt));
        }
        Ok(match self.world.index.excused(&violation.method) {
            Some(method) if method.signature.is_abstract => Some(Doubt::Abstract),
            Some(_) if !is_argument(violation) => Some(Doubt::Private),
            _ if is_argument(violation) && self.is_in_decoder(violation.callers.iter())? => {
                Some(Doubt::Decoded)
            }
            _ if self.world.case.borrow().has_decoded && is_hole(culprit(violation)) => Some(Doubt::Decoded),
            _ if violation.is_nil() => self.unset(trial)?,
            _ => None,
        })
    }

    pub fn doubt_in_mistake(&self, trial: &Trial, mistake: &Mistake) -> Result<Option<Doubt>, Error> {
        // What `unpack` gives has the classes that its format names, unless it is nil.
        let calls = &self.world.reach(self.ruby, self.callable)?.calls;
        let is_about_shape = ["NoMethodError", "TypeError"].contains(&mistake.class.as_str())
            && DECODING.iter().any(|name| calls.contains(*name));
        // What the method cannot compute with was then put in by an earlier call.
        let is_indirect =
            !self.callable.signature.contract.params.iter().any(|tag| tag.ty.admits_everything());
        let (has_anything, has_decoded) = {
            let case = self.world.case.borrow();
            (case.has_anything, case.has_decoded)
        };
        Ok(match &mistake.name {
            _ if mistake.class == "ZeroDivisionError" && DIVISIONS.contains(&self.callable.name.as_str()) => {
                Some(Doubt::Division)
            }
            Some((name, Some(asked))) if self.is_left_to_subclasses(trial, mistake, *asked, name) => {
                Some(Doubt::Abstract)
            }
            Some((name, _)) if !self.preamble.is_empty() && name.starts_with(char::is_uppercase) => {
                Some(Doubt::Unloaded(name.clone()))
            }
            _ if mistake.concerns_hole() && self.missing_key().is_some() => self.missing_key(),
            // Such a nil is what `<=>` answers.
            Some((name, Some(asked)))
                if has_anything && asked.is_nil() && ["<", ">", "<=", ">="].contains(&name.as_str()) =>
            {
                Some(Doubt::Incomparable)
            }
            None if has_anything && is_indirect && mistake.message.contains("can't be coerced") => {
                Some(Doubt::Incomparable)
            }
            _ if self.callable.is_equality() => None,
            _ if is_about_shape && self.is_in_decoder(mistake.place.iter())? => Some(Doubt::Decoded),
            _ if mistake.concerns_hole() && (has_decoded || self.is_in_decoder(mistake.frames.iter())?) => {
                Some(Doubt::Decoded)
            }
            _ if mistake.concerns("NilClass") => self.unset(trial)?,
            _ => None,
        })
    }

    /// For a failure that is about nil: even an empty Hash is a guess at which keys are there.
    fn missing_key(&self) -> Option<Doubt> {
        self.world.case.borrow().empty_hash.as_ref().map(|what| Doubt::Guess(what.to_string()))
    }

    /// Whether the variable is nil, and not because a call took away what `new` gave it.
    fn is_left_nil(&self, made: Value, name: &str) -> bool {
        let is_it = |(owner, set): &(usize, String)| *owner == object::address(made) && set == name;
        object::ivar(self.ruby, made, name).is_nil()
            && !self.world.case.borrow().initialized.iter().any(is_it)
    }

    /// Whether any `file:line` lies in a method that decodes its argument.
    fn is_in_decoder<'p>(&self, places: impl Iterator<Item = &'p String>) -> Result<bool, Error> {
        let decoders = &self.world.reach(self.ruby, self.callable)?.decoders;
        Ok(places.filter_map(|place| place.rsplit_once(':')).any(|(file, line)| {
            line.parse()
                .is_ok_and(|line| decoders.iter().any(|(own, lines)| **own == *file && lines.contains(&line)))
        }))
    }

    /// An attribute that the method uses, and that a record of the case has no valid value for.
    fn invalid_attribute(&self) -> Option<String> {
        let (records, calls) = (self.world.case.borrow().records.clone(), &self.callable.reach.get()?.calls);
        records
            .iter()
            .flat_map(|record| invalid_attributes(self.ruby, record.get()))
            .find(|name| calls.contains(name))
    }

    /// For a failure that is about nil: a variable that `new` left without a value, and that is meant to get one.
    fn unset(&self, trial: &Trial) -> Result<Option<Doubt>, Error> {
        if self.callable.is_equality() {
            return Ok(None);
        }
        let bare = self.world.case.borrow().bare.clone();
        let is_receiver = |made| trial.receiver.is_some_and(|(receiver, _)| object::same(receiver, made));
        // What the method reads of an argument cannot be told, so any attribute that waits for a value counts.
        for made in bare.iter().map(|made| made.get()).filter(|&made| !is_receiver(made)) {
            let setters = self.world.instance_methods(self.ruby, object::class(made))?;
            let mut variables = setters.filter_map(|(name, _)| Some(format!("@{}", name.strip_suffix('=')?)));
            let is_unset =
                |name: &String| name.ends_with(|c: char| c.is_alphanumeric()) && self.is_left_nil(made, name);
            if let Some(name) = variables.find(is_unset) {
                return Ok(Some(Doubt::Unset(name)));
            }
        }
        self.unset_in_receiver(trial)
    }

    /// Whether the receiver was asked for a method that only its subclasses have.
    fn is_left_to_subclasses(&self, trial: &Trial, mistake: &Mistake, asked: Value, name: &str) -> bool {
        let receiver = trial.receiver.map_or(self.callable.owner.get(), |(receiver, _)| receiver);
        let (class, side) = if object::is_module(asked) {
            (asked, Side::Module)
        } else {
            (object::class(asked), Side::Instance)
        };
        let has_it = |(_, below): &(String, crate::vm::Held)| {
            !object::same(below.get(), class)
                && method_of(self.ruby, below.get(), side, name).is_ok_and(|found| found.is_some())
        };
        // A NameError comes only of an object's call to itself.
        (object::same(asked, receiver)
            || self.callable.side == Side::Constructor
            || mistake.class == "NameError"
            || self.world.index.is_abstract(self.ruby, class))
            && self.world.relations.classes.of(class).iter().any(has_it)
    }

    fn unset_in_receiver(&self, trial: &Trial) -> Result<Option<Doubt>, Error> {
        let Some((receiver, origin)) = trial.receiver.filter(|(_, origin)| *origin != Origin::Other) else {
            return Ok(None);
        };
        let defined = object::ivar_names(receiver);
        let is_unset = |name: &&String| {
            (origin == Origin::BareNew || !defined.contains(name)) && self.is_left_nil(receiver, name)
        };
        Ok(self.awaited(object::class(receiver))?.iter().find(is_unset).cloned().map(Doubt::Unset))
    }

    /// The variables that the call reads in an instance of `class`, and that another method is there to set.
    fn awaited(&self, class: Value) -> Result<Rc<[String]>, Error> {
        if let Some(known) = self.awaited.borrow().get(&object::address(class)) {
            return Ok(known.clone());
        }
        let (ruby, world, callable) = (self.ruby, self.world, self.callable);
        let mut reads = world.reads(ruby, callable.method.get(), class)?;
        let is_attribute = callable.documentation.iter().any(|one| one.definition().attribute);
        reads.extend(is_attribute.then(|| format!("@{}", callable.name)));
        let mut awaited = Vec::new();
        // What the method sets itself is a cache, and what `initialize` sets to nil is meant to be nil.
        let is_other = |(name, _): &(String, Value)| *name != callable.name && name != "initialize";
        for (name, method) in world.instance_methods(ruby, class)?.filter(is_other) {
            let mentions = &world.surroundings(ruby, method, class, Side::Instance)?.mentions;
            let is_set = |one: &&String| {
                mentions.assigns.contains(*one)
                    || mentions.fills.contains(*one)
                    || name.strip_suffix('=') == one.strip_prefix('@')
            };
            awaited.extend(reads.iter().filter(is_set).cloned());
        }
        Ok(self.awaited.borrow_mut().entry(object::address(class)).or_insert(awaited.into()).clone())
    }
}
