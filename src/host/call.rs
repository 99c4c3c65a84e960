//! Calls Ruby methods with Rust values.

use std::cell::RefCell;

use magnus::value::{Id, ReprValue};
use magnus::{RHash, RString, Ruby, Value};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::Misfit;
use super::from_ruby::from_ruby;
use super::to_ruby::to_ruby;
use super::{Error, Host};
use crate::SetupError;
use crate::vm::embed::Message;
use crate::vm::{Held, collection, object};

/// A name such as `Shop::Pricing.total`, in parts.
pub(super) struct Target {
    pub constants: Vec<Id>,
    pub method: Id,
}

/// The names that have been parsed. Their constants are looked up at each call, so a reload is followed.
#[derive(Default)]
pub(super) struct Targets(RefCell<FxHashMap<Box<str>, &'static Target>>);

impl Targets {
    #[inline]
    pub fn get(&self, ruby: &Ruby, name: &str) -> Result<&'static Target, SetupError> {
        let known = self.0.borrow().get(name).copied();
        known.map_or_else(|| self.add(ruby, name), Ok)
    }

    #[cold]
    fn add(&self, ruby: &Ruby, name: &str) -> Result<&'static Target, SetupError> {
        let (constants, method) = match name.split_once('.') {
            Some((owner, method)) => (owner.trim_start_matches("::").split("::").collect(), method),
            None => (Vec::new(), name),
        };
        let is_constant = |word: &&str| {
            word.starts_with(char::is_uppercase) && word.chars().all(|c| c.is_alphanumeric() || c == '_')
        };
        if method.is_empty() || method.contains(['.', '#', ':', ' ']) || !constants.iter().all(is_constant) {
            return Err(SetupError(format!(
                "{name:?} does not name a method: write `name` or `Module.name`. \
                 For an instance method, call `Class.new` for an Object, and call that"
            )));
        }
        let constants = constants.iter().map(|word| ruby.intern(word)).collect();
        // It lasts as long as the symbols in it.
        let target = &*Box::leak(Box::new(Target { constants, method: ruby.intern(method) }));
        self.0.borrow_mut().insert(name.into(), target);
        Ok(target)
    }
}

impl Host {
    /// Calls a top-level method such as `total`, or a public one such as `Shop::Pricing.total`.
    ///
    /// `arguments` is a tuple. The result is any type that serde can deserialize, or an [`Object`].
    #[inline]
    pub fn call<'host, T: Answer<'host>>(
        &'host self,
        method: &str,
        arguments: impl Arguments,
    ) -> Result<T, Error> {
        self.send(None, method, arguments)
    }

    #[inline]
    fn send<'host, T: Answer<'host>, A: Arguments>(
        &'host self,
        receiver: Option<Value>,
        name: &str,
        arguments: A,
    ) -> Result<T, Error> {
        let ruby = self.ruby();
        let target = self.targets.get(ruby, name)?;
        let is_top_level = receiver.is_none() && target.constants.is_empty();
        let start = receiver
            .unwrap_or_else(|| if is_top_level { self.main.get() } else { ruby.class_object().as_value() });
        let message = Message {
            path: &target.constants,
            method: target.method,
            may_be_private: is_top_level,
            has_keywords: A::HAS_KEYWORDS,
        };
        let arguments = arguments.convert(ruby).map_err(|why| misfit("an argument", name, &why))?;
        let result = self.settle(message.send(start, arguments.as_ref()))?;
        T::convert(self, result).map_err(|why| misfit("the result", name, &why))
    }
}

#[cold]
fn misfit(what: &str, method: &str, why: &Misfit) -> Error {
    Error::Conversion(format!("cannot convert {what} of {method}: {why}"))
}

/// A Ruby object that stays in Ruby, and alive while this does. Pass it to a call as `&object`.
#[derive(Clone)]
pub struct Object<'host> {
    host: &'host Host,
    held: Held,
}

impl<'host> Object<'host> {
    /// Calls one of its public methods, as [`Host::call`] does.
    #[inline]
    pub fn call<T: Answer<'host>>(&self, method: &str, arguments: impl Arguments) -> Result<T, Error> {
        self.host.send(Some(self.held.get()), method, arguments)
    }

    /// The name of its class.
    pub fn class(&self) -> String {
        object::class_name(self.held.get())
    }
}

impl std::fmt::Debug for Object<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "#<{}>", self.class())
    }
}

/// What a call can return: a type that serde can deserialize, or an [`Object`].
pub trait Answer<'host>: Sized {
    #[doc(hidden)]
    fn convert(host: &'host Host, value: Value) -> Result<Self, Misfit>;
}

impl<T: DeserializeOwned> Answer<'_> for T {
    #[inline]
    fn convert(host: &Host, value: Value) -> Result<Self, Misfit> {
        from_ruby(host.ruby(), value)
    }
}

impl<'host> Answer<'host> for Object<'host> {
    fn convert(host: &'host Host, value: Value) -> Result<Self, Misfit> {
        Ok(Self { host, held: Held::new(value) })
    }
}

/// As the last argument, passes the fields of a struct or the entries of a map as keyword arguments.
#[derive(Clone, Copy, Debug)]
pub struct Keywords<T>(pub T);

/// What a call can pass: a value that serde can serialize, an [`&Object`](Object), or [`Keywords`].
pub trait Argument {
    #[doc(hidden)]
    const IS_KEYWORDS: bool = false;

    #[doc(hidden)]
    fn convert(&self, ruby: &Ruby) -> Result<Value, Misfit>;
}

impl<T: Serialize> Argument for T {
    #[inline]
    fn convert(&self, ruby: &Ruby) -> Result<Value, Misfit> {
        to_ruby(ruby, self)
    }
}

impl Argument for &Object<'_> {
    fn convert(&self, _: &Ruby) -> Result<Value, Misfit> {
        Ok(self.held.get())
    }
}

impl<T: Serialize> Argument for Keywords<T> {
    const IS_KEYWORDS: bool = true;

    fn convert(&self, ruby: &Ruby) -> Result<Value, Misfit> {
        let given = RHash::from_value(to_ruby(ruby, &self.0)?)
            .ok_or_else(|| Misfit::new("keywords need a struct or a map"))?;
        let mut has_strings = false;
        collection::each_pair(given, |key, _| {
            has_strings = RString::from_value(key).is_some();
            !has_strings
        });
        if !has_strings {
            return Ok(given.as_value());
        }
        let symbols = ruby.sym_new("to_sym").as_value().funcall("to_proc", ());
        symbols.and_then(|block| given.funcall_with_block("transform_keys", (), block)).map_err(Misfit::new)
    }
}

/// A tuple of up to twelve [`Argument`]s: `()`, `(a,)`, `(a, b)` and so on.
pub trait Arguments {
    #[doc(hidden)]
    const HAS_KEYWORDS: bool;

    /// The values stay on the stack, where the collector sees them.
    #[doc(hidden)]
    fn convert(&self, ruby: &Ruby) -> Result<impl AsRef<[Value]>, Misfit>;
}

macro_rules! arguments {
    ($($name:ident $at:tt)*) => {
        impl<$($name: Argument),*> Arguments for ($($name,)*) {
            const HAS_KEYWORDS: bool = matches!([false, $($name::IS_KEYWORDS),*], [.., true]);

            #[inline]
            fn convert(&self, _ruby: &Ruby) -> Result<impl AsRef<[Value]>, Misfit> {
                Ok([$(self.$at.convert(_ruby)?),*])
            }
        }
    };
}

/// Calls a macro once for each number of arguments, with a type's name and a position for each.
macro_rules! each_arity {
    ($implement:ident) => {
        each_arity!($implement [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($implement:ident [$($done:tt)*] $name:ident $at:tt $($rest:tt)*) => {
        $implement!($($done)*);
        each_arity!($implement [$($done)* $name $at] $($rest)*);
    };
    ($implement:ident [$($done:tt)*]) => {
        $implement!($($done)*);
    };
}
pub(super) use each_arity;

each_arity!(arguments);
