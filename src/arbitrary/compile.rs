//! From a type to the generator of its values.

use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};

use super::Gen;
use super::core_classes::{self, anything};
use crate::api::errors::error;
use crate::check::{Context, Matcher};
use crate::quickcheck::Length;
use crate::resolve::Scope;
use crate::types::{Literal, Type};

/// Why a type has no generator.
pub enum Unbuildable {
    /// This name means no class or module.
    Unknown(String),
    /// Nothing knows how to build this type.
    NoGenerator(String),
    /// Ruby raised.
    Raised(Error),
}

impl From<Error> for Unbuildable {
    fn from(error: Error) -> Self {
        Self::Raised(error)
    }
}

/// What a user of the compiler knows about the project's own classes.
pub trait Classes {
    /// The generator for instances of `module`, which has no factory and is not a core class.
    /// [`Gen::deferred`] serves for one whose generator is still being made.
    fn instances(&self, compiler: &Compiler<'_>, module: Value) -> Result<Option<Gen>, Error>;

    /// Whether to do without a part of a type that has no generator: a member of a union is then left
    /// out, and a collection is always empty.
    fn can_do_without(&self, _: &Unbuildable) -> bool {
        false
    }
}

struct NoClasses;

impl Classes for NoClasses {
    fn instances(&self, _: &Compiler<'_>, _: Value) -> Result<Option<Gen>, Error> {
        Ok(None)
    }
}

/// Makes generators, which are safe to keep in Rust, for the types written in one scope.
pub struct Compiler<'a> {
    /// The VM.
    pub ruby: &'a Ruby,
    /// Where names are looked up. `self` means an instance of its owner.
    pub scope: Rc<Scope>,
    /// Asked about the classes that are not known here.
    pub classes: &'a dyn Classes,
}

impl<'a> Compiler<'a> {
    /// For types written outside any class, knowing only core classes and factories.
    pub fn top_level(ruby: &'a Ruby) -> Self {
        Self { ruby, scope: Rc::default(), classes: &NoClasses }
    }

    /// The type that `text` spells.
    pub fn parse(&self, text: &str) -> Result<Type, Error> {
        text.parse().map_err(|why| error(self.ruby, format!("cannot read the type {text:?}: {why}")))
    }

    /// The generator for a type as a user wrote it. If it has none, the error says what would give it one.
    pub fn compile_text(&self, text: &str) -> Result<Gen, Error> {
        self.compile(&self.parse(text)?).map_err(|why| {
            let message = match why {
                Unbuildable::Raised(error) => return error,
                Unbuildable::Unknown(name) => format!("`{name}` names no class or module"),
                Unbuildable::NoGenerator(name) => {
                    format!("nothing says how to build `{name}`. Pass a Gen, or give one with Steelyard.factory({name:?}) {{ ... }}")
                }
            };
            error(self.ruby, format!("no generator for the type {text:?}: {message}"))
        })
    }

    /// The generator of values that `ty` accepts.
    pub fn compile(&self, ty: &Type) -> Result<Gen, Unbuildable> {
        let ruby = self.ruby;
        let tuple = |slots: &[Type]| {
            slots.iter().map(|slot| self.compile(slot)).collect::<Result<_, _>>().map(Gen::tuple)
        };
        match ty {
            Type::Any | Type::Void => Ok(anything(ruby)),
            Type::Boolean => Ok(Gen::boolean()),
            Type::Receiver => match &self.scope.owner {
                Some(owner) => self.instances(owner.get()),
                None => Err(Unbuildable::Unknown("self".to_owned())),
            },
            Type::Literal(literal) => Ok(Gen::among(ruby.ary_new_from_values(&[self.literal(literal)]))),
            Type::Named(name) => self.named(name, None),
            Type::Generic(name, arguments) => self.named(name, Some(&Type::union(arguments.iter().cloned()))),
            Type::Duck(method) => self.duck(&[method]),
            Type::List(element) => {
                self.collection(self.compile(element), |element, length| Ok(Gen::array(element, length)))
            }
            Type::Rows(slots) => self.collection(tuple(slots), |row, length| Ok(Gen::array(row, length))),
            Type::Set(element) => {
                self.collection(self.compile(element), |element, length| Gen::set(ruby, element, length))
            }
            Type::Hash(key, value) => match self.compile(key).and_then(|key| Ok((key, self.compile(value)?)))
            {
                Ok((key, value)) => Ok(Gen::hash(key, value, Length::ANY)),
                Err(why) => {
                    self.collection(Err(why), |never, length| Ok(Gen::hash(never.clone(), never, length)))
                }
            },
            Type::Tuple(slots) => tuple(slots),
            Type::Class(bound) => self.descendants(bound),
            Type::Range(bound) => Ok(core_classes::range(self.compile(bound)?)),
            Type::Union(members) => self.union(members),
            Type::Intersection(members) => self.intersection(ty, members),
        }
    }

    /// The generator for a type of Steelyard's own writing, which no class of the project can shadow.
    pub(super) fn core(&self, text: &str) -> Result<Gen, Unbuildable> {
        Self::top_level(self.ruby).compile(&self.parse(text)?)
    }

    fn literal(&self, literal: &Literal) -> Value {
        let ruby = self.ruby;
        match literal {
            Literal::Nil => ruby.qnil().as_value(),
            Literal::Bool(flag) => ruby.into_value(*flag),
            Literal::Integer(number) => ruby.into_value(*number),
            Literal::Float(number) => ruby.into_value(*number),
            Literal::Symbol(name) => ruby.to_symbol(name).as_value(),
            Literal::String(text) => ruby.str_new(text).as_value(),
        }
    }

    fn is_dispensable(&self, why: &Unbuildable) -> bool {
        !matches!(why, Unbuildable::Raised(_)) && self.classes.can_do_without(why)
    }

    fn collection(
        &self,
        element: Result<Gen, Unbuildable>,
        collect: impl FnOnce(Gen, Length) -> Result<Gen, Error>,
    ) -> Result<Gen, Unbuildable> {
        Ok(match element {
            Err(why) if self.is_dispensable(&why) => {
                collect(Gen::boolean(), Length { min: 0, max: Some(0) })?
            }
            element => collect(element?, Length::ANY)?,
        })
    }

    fn union(&self, members: &[Type]) -> Result<Gen, Unbuildable> {
        let (mut alternatives, mut missing) = (Vec::new(), None);
        for member in members {
            match self.compile(member) {
                Err(why) if self.is_dispensable(&why) => missing = missing.or(Some(why)),
                // One value needs fewer cases than a whole class does.
                generator => {
                    alternatives.push((if matches!(member, Type::Literal(_)) { 1 } else { 3 }, generator?))
                }
            }
        }
        missing.filter(|_| alternatives.is_empty()).map_or_else(|| Ok(Gen::frequency(alternatives)), Err)
    }

    fn intersection(&self, ty: &Type, members: &[Type]) -> Result<Gen, Unbuildable> {
        let (mut methods, mut bases) = (Vec::new(), Vec::new());
        for member in members {
            match member {
                Type::Duck(method) => methods.push(method.as_str()),
                other => bases.push(other.clone()),
            }
        }
        if bases.is_empty() {
            return self.duck(&methods);
        }
        let candidates = self.with_methods(self.compile(&Type::union(bases))?, &methods)?;
        let matcher = Matcher::new(self.ruby, ty, &self.scope)?;
        Ok(candidates.convert(&format!("the type `{ty}`"), move |draw, value| {
            Ok(matcher.accepts(Context::detached(draw.ruby), value)?.then_some(value))
        }))
    }
}
