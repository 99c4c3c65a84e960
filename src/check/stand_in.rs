//! Values that play the part of another class: doubles, delegators and objects that claim it.

use magnus::value::{Id, LazyId, ReprValue};
use magnus::{Error, RString, Ruby, StaticSymbol, Value};

use crate::resolve::constant_at;
use crate::vm::object::{self, Constant};
use crate::vm::{self, Held, reflect};

/// What a value may stand in for. A double or a proxy is never sent a message to find out.
pub(super) enum StandIn {
    /// Only for itself.
    None,
    /// For whatever the test wants: a plain double, or a value that cannot be judged unasked.
    Anything,
    /// For an instance of this class: a verifying double.
    InstanceOf(Value),
    /// For this object: a Delegator, or a double of one object.
    Wrapper(Value),
    /// For what its own `is_a?` or `respond_to?` says.
    Claimant { has_own_is_a: bool },
}

impl StandIn {
    pub fn of(ruby: &Ruby, value: Value) -> Result<Self, Error> {
        static QUESTIONS: [LazyId; 4] = [
            LazyId::new("method_missing"),
            LazyId::new("is_a?"),
            LazyId::new("respond_to?"),
            LazyId::new("respond_to_missing?"),
        ];
        let own @ [has_own_method_missing, has_own_is_a, ..] =
            QUESTIONS.each_ref().map(|method| object::overrides(value, LazyId::get_inner_with(method, ruby)));
        // Every double and every Delegator has a `method_missing`.
        let is = |name| {
            has_own_method_missing
                && matches!(constant_at(ruby, name), Some(Constant::Value(class)) if object::is_a(value, class))
        };
        Ok(if is("RSpec::Mocks::VerifyingDouble") {
            match doubled(ruby, value) {
                Some(class) if is("RSpec::Mocks::InstanceVerifyingDouble") && object::is_module(class) => {
                    Self::InstanceOf(class)
                }
                Some(target)
                    if !object::same(target, value) && !is("RSpec::Mocks::InstanceVerifyingDouble") =>
                {
                    Self::Wrapper(target)
                }
                _ => Self::Anything,
            }
        } else if is("Mocha::Mock") {
            let responder = object::ivar(ruby, value, "@responder");
            match responder {
                _ if responder.is_nil() => Self::Anything,
                _ if object::is_module(responder) => Self::Wrapper(responder),
                _ => Self::InstanceOf(object::class(responder)),
            }
        } else if is("RSpec::Mocks::TestDouble") || is("Minitest::Mock") {
            Self::Anything
        } else if is("Delegator") {
            Self::delegator(ruby, value)?
        } else if own.contains(&true) {
            Self::Claimant { has_own_is_a }
        } else {
            Self::None
        })
    }

    /// A `__getobj__` of the program's own may load or count, so only the standard ones are seen through.
    fn delegator(ruby: &Ruby, value: Value) -> Result<Self, Error> {
        let getter = reflect::instance_method(ruby, object::class(value), ruby.to_symbol("__getobj__"))?;
        let location = getter.map(reflect::source_location).transpose()?.flatten();
        let target = object::ivar_names(value)
            .into_iter()
            .find(|name| ["@delegate_sd_obj", "@delegate_dc_obj"].contains(&&**name));
        Ok(match (location, target) {
            (Some((path, _)), Some(name)) if path.ends_with("/delegate.rb") => {
                Self::Wrapper(object::ivar(ruby, value, &name))
            }
            _ => Self::Anything,
        })
    }

    /// Whether the value's own `is_a?` says that it is one of `modules`.
    pub fn claims_class(&self, ruby: &Ruby, value: Value, modules: &[Held]) -> Result<bool, Error> {
        if !matches!(self, Self::Claimant { has_own_is_a: true }) {
            return Ok(false);
        }
        for module in modules {
            if says_yes(ruby, value, "is_a?", module.get())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the value may answer to `method`, which its class does not define.
    pub fn claims_method(&self, ruby: &Ruby, value: Value, method: Id) -> Result<bool, Error> {
        let overrides = |name| object::overrides(value, ruby.intern(name));
        match self {
            Self::InstanceOf(class) => Ok(object::has_public_method(*class, method)),
            Self::Claimant { .. }
                if !object::has_public_method(object::method_table(value), ruby.intern("respond_to?")) =>
            {
                Ok(overrides("method_missing"))
            }
            Self::Claimant { .. } if overrides("respond_to?") || overrides("respond_to_missing?") => {
                says_yes(ruby, value, "respond_to?", StaticSymbol::from(method).as_value())
            }
            // A `method_missing` that does not say what it answers to may answer to anything.
            Self::Claimant { .. } => Ok(overrides("method_missing")),
            _ => Ok(false),
        }
    }
}

/// The class that a verifying double plays an instance of.
pub fn doubled_class(ruby: &Ruby, double: Value) -> Option<Value> {
    match StandIn::of(ruby, double).ok()? {
        StandIn::InstanceOf(class) => Some(class),
        StandIn::Wrapper(target) => Some(object::class(target)),
        _ => None,
    }
}

/// What a verifying double doubles, if that exists.
pub(super) fn doubled(ruby: &Ruby, double: Value) -> Option<Value> {
    let reference = object::ivar(ruby, double, "@doubled_module");
    let known = object::ivar(ruby, reference, "@object");
    if !known.is_nil() {
        return Some(known);
    }
    let name = object::text(RString::from_value(object::ivar(ruby, reference, "@const_name"))?);
    match constant_at(ruby, name.trim_start_matches("::"))? {
        Constant::Value(target) => Some(target),
        Constant::Unloaded => None,
    }
}

/// Asks the value, unless the question is stubbed and would count as a received message.
/// One that cannot be asked, or raises, gets the benefit of the doubt.
fn says_yes(ruby: &Ruby, value: Value, question: &str, subject: Value) -> Result<bool, Error> {
    let method = reflect::instance_method(ruby, object::method_table(value), ruby.to_symbol(question))?;
    let location = method.map(reflect::source_location).transpose()?.flatten();
    if location.is_some_and(|(path, _)| {
        ["/rspec/mocks/", "/mocha/", "/minitest/"].iter().any(|part| path.contains(part))
    }) {
        return Ok(true);
    }
    Ok(vm::ask(ruby, || value.funcall::<_, _, bool>(question, (subject,)))?.unwrap_or(true))
}
