//! Lets scripts call Rust functions.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use magnus::block::Proc;
use magnus::value::{Id, ReprValue};
use magnus::{ExceptionClass, Module, Ruby, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::call::{Target, each_arity};
use super::from_ruby::from_ruby;
use super::to_ruby::to_ruby;
use super::{Error, Host};
use crate::vm::reflect;

type RubyResult<T> = Result<T, magnus::Error>;

/// What an exposed function returns. An error is raised in the script as `Steelyard::HostError`.
pub type FunctionResult<T> = Result<T, Box<dyn std::error::Error>>;

/// A closure of up to twelve arguments that serde can deserialize, which returns a [`FunctionResult`].
///
/// It is `Send` because a script may call it from a thread of its own. Calls never overlap.
pub trait Function<Arguments>: Send + 'static {
    #[doc(hidden)]
    fn invoke(&self, ruby: &Ruby, name: &str, arguments: &[Value]) -> RubyResult<Value>;
}

macro_rules! function {
    ($($name:ident $at:tt)*) => {
        impl<Closure, T: Serialize, $($name: DeserializeOwned),*> Function<($($name,)*)> for Closure
        where
            Closure: Fn($($name),*) -> FunctionResult<T> + Send + 'static,
        {
            fn invoke(&self, ruby: &Ruby, name: &str, arguments: &[Value]) -> RubyResult<Value> {
                check_count(ruby, name, arguments, &[$($at),*])?;
                let result = self($(argument(ruby, name, arguments, $at)?),*);
                let result = result.map_err(|why| raise(ruby, "HostError", why.to_string()))?;
                to_ruby(ruby, &result)
                    .map_err(|why| raise(ruby, "HostError", format!("cannot convert the result of {name}: {why}")))
            }
        }
    };
}

each_arity!(function);

fn check_count(ruby: &Ruby, name: &str, arguments: &[Value], positions: &[usize]) -> RubyResult<()> {
    let (given, expected) = (arguments.len(), positions.len());
    if given == expected {
        return Ok(());
    }
    let message = format!("wrong number of arguments to {name} (given {given}, expected {expected})");
    Err(magnus::Error::new(ruby.exception_arg_error(), message))
}

fn argument<T: DeserializeOwned>(ruby: &Ruby, name: &str, arguments: &[Value], at: usize) -> RubyResult<T> {
    from_ruby(ruby, arguments[at]).map_err(|why| {
        magnus::Error::new(ruby.exception_type_error(), format!("argument {} of {name}: {why}", at + 1))
    })
}

fn raise(ruby: &Ruby, class: &str, message: String) -> magnus::Error {
    error_class(ruby, class).map_or_else(|error| error, |class| magnus::Error::new(class, message))
}

fn error_class(ruby: &Ruby, name: &str) -> RubyResult<ExceptionClass> {
    ruby.define_module("Steelyard")?.define_error(name, ruby.exception_standard_error())
}

/// Defines the exceptions, so that a script can name them before one is raised.
pub(super) fn init(ruby: &Ruby) -> RubyResult<()> {
    ["HostError", "Panic"].into_iter().try_for_each(|name| error_class(ruby, name).map(drop))
}

impl Host {
    /// Defines a Ruby method, such as `Shop.tax_rate` or a top-level `tax_rate`, that calls `function`.
    ///
    /// A module that does not exist yet is made. A panic is raised in the script as `Steelyard::Panic`.
    pub fn expose<Arguments>(&self, method: &str, function: impl Function<Arguments>) -> Result<(), Error> {
        let (target, name) = (self.targets.get(self.ruby(), method)?, method.to_owned());
        let body = self.ruby().proc_from_fn(move |ruby, arguments, _| {
            // magnus would raise a panic as `fatal`, which no script can rescue.
            catch_unwind(AssertUnwindSafe(|| function.invoke(ruby, &name, arguments))).unwrap_or_else(
                |panic| Err(raise(ruby, "Panic", format!("{name} panicked: {}", reason(&*panic)))),
            )
        });
        self.settle(define(self.ruby(), target, body))
    }
}

fn reason(panic: &dyn Any) -> &str {
    let formatted = || panic.downcast_ref::<String>().map(String::as_str);
    panic.downcast_ref::<&str>().copied().or_else(formatted).unwrap_or("no reason was given")
}

fn define(ruby: &Ruby, target: &Target, body: Proc) -> RubyResult<()> {
    let symbol = |id: Id| magnus::Symbol::from(id).as_value();
    let (mut owner, method) = (ruby.class_object().as_value(), symbol(target.method));
    for name in target.constants.iter().copied().map(symbol) {
        owner = match owner.funcall("const_defined?", (name, false))? {
            true => owner.funcall("const_get", (name, false))?,
            false => owner.funcall("const_set", (name, ruby.module_new()))?,
        };
    }
    if !target.constants.is_empty() {
        return owner.funcall::<_, _, Value>("define_singleton_method", (method, body)).map(drop);
    }
    // A top-level `def` makes a private method of Object.
    reflect::as_module(ruby, owner, "define_method", &[method, body.as_value()])?;
    reflect::as_module(ruby, owner, "private", &[method]).map(drop)
}
