//! One alternative of a type, ready to be tried on values.

use std::rc::Rc;

use magnus::value::{Id, ReprValue};
use magnus::{Error, Float, IntoValue, RModule, RString, Ruby, Value};

use super::contents::{Contents, first_doubt};
use super::name::Name;
use super::stand_in::StandIn;
use super::window::Window;
use super::{Context, Matcher, Mismatch, Verdict};
use crate::resolve::Scope;
use crate::types::{Literal, Type};
use crate::vm::{Held, object};

pub(super) enum Node {
    Anything,
    /// nil, true or false, each the only instance of its class.
    Only(Value),
    /// A Symbol or a number.
    Equal(Held),
    Text(String),
    Receiver(Rc<Scope>),
    Duck(Id),
    Instance(Name, Option<Box<Contents>>),
    All(Vec<Matcher>),
}

/// What the native test of one alternative found.
pub(super) enum Fit {
    /// Every instance of the value's class fits.
    Always,
    ThisValue(Verdict),
}

impl Fit {
    fn by_class(fits: bool) -> Self {
        if fits { Self::Always } else { Self::ThisValue(Verdict::No) }
    }

    fn by_value(fits: bool) -> Self {
        Self::ThisValue(if fits { Verdict::Yes } else { Verdict::No })
    }
}

impl Node {
    /// Adds the alternatives that `ty` comes to.
    pub fn add_to(nodes: &mut Vec<Self>, ruby: &Ruby, ty: &Type, scope: &Rc<Scope>) -> Result<(), Error> {
        let mut instance = |name: &str, contents: Option<Contents>| {
            let name = Name::new(ruby, name, scope)?;
            let obvious = name.obvious_meaning();
            nodes.push(Self::Instance(name, contents.map(Box::new)));
            match obvious {
                Some(Type::Boolean) => {
                    nodes.extend([true, false].map(|flag| Self::Only(flag.into_value_with(ruby))))
                }
                Some(meaning) => Self::add_to(nodes, ruby, &meaning, &Rc::default())?,
                None => {}
            }
            Ok(())
        };
        let matcher = |ty| Matcher::new(ruby, ty, scope);
        let matchers =
            |types: &[Type]| types.iter().map(|ty| Matcher::new(ruby, ty, scope)).collect::<Result<_, _>>();
        let node = match ty {
            Type::Any | Type::Void => Self::Anything,
            Type::Receiver => Self::Receiver(scope.clone()),
            // A common slip for `#to_s`.
            Type::Literal(literal @ Literal::Symbol(name)) if name.starts_with("to_") => {
                nodes.push(Self::Duck(ruby.intern(name)));
                Self::literal(ruby, literal)
            }
            Type::Literal(literal) => Self::literal(ruby, literal),
            Type::Duck(method) => Self::Duck(ruby.intern(method)),
            Type::Intersection(members) => Self::All(matchers(members)?),
            Type::Union(members) => {
                return members.iter().try_for_each(|member| Self::add_to(nodes, ruby, member, scope));
            }
            // By name, since a project may have a class called `Boolean`.
            Type::Boolean => return instance("Boolean", None),
            Type::Named(name) | Type::Generic(name, _) => return instance(name, None),
            Type::List(element) => return instance("Array", Some(Contents::list(matcher(element)?))),
            Type::Tuple(slots) => return instance("Array", Some(Contents::Tuple(matchers(slots)?))),
            Type::Set(element) => return instance("Set", Some(Contents::set(matcher(element)?))),
            Type::Hash(key, value) => {
                return instance("Hash", Some(Contents::hash(matcher(key)?, matcher(value)?)));
            }
            Type::Class(bound) => return instance("Class", Some(Contents::Descendant(matcher(bound)?))),
            Type::Range(bound) => return instance("Range", Some(Contents::Bounds(matcher(bound)?))),
            Type::Rows(slots) => {
                let row = Type::Tuple(slots.clone());
                return Self::add_to(
                    nodes,
                    ruby,
                    &Type::union([Type::List(Box::new(row.clone())), row]),
                    scope,
                );
            }
        };
        nodes.push(node);
        Ok(())
    }

    fn literal(ruby: &Ruby, literal: &Literal) -> Self {
        match literal {
            Literal::Nil => Self::Only(ruby.qnil().as_value()),
            Literal::Bool(flag) => Self::Only(flag.into_value_with(ruby)),
            Literal::Integer(number) => Self::Equal(Held::new(ruby.integer_from_i64(*number))),
            Literal::Float(number) => Self::Equal(Held::new(ruby.float_from_f64(*number))),
            Literal::Symbol(name) => Self::Equal(Held::new(ruby.to_symbol(name))),
            Literal::String(text) => Self::Text(text.clone()),
        }
    }

    pub fn native(&self, cx: Context<'_>, value: Value) -> Fit {
        match self {
            Self::Anything => Fit::Always,
            Self::Only(only) => Fit::by_class(object::same(*only, value)),
            Self::Equal(literal) => {
                Fit::by_value(object::same(literal.get(), value) || same_number(literal.get(), value))
            }
            Self::Text(text) => Fit::by_value(
                RString::from_value(value).is_some_and(|string| object::has_bytes(string, text.as_bytes())),
            ),
            Self::Receiver(scope) => Fit::by_value(
                object::same(value, cx.receiver)
                    || receiver_classes(cx, scope).any(|class| object::is_a(value, class)),
            ),
            Self::Duck(method) => {
                Fit::by_class(object::has_public_method(object::method_table(value), *method))
            }
            Self::Instance(name, None) => Fit::by_class(name.has_instance(value)),
            Self::Instance(name, Some(contents)) => match contents.native(cx, value) {
                Some(verdict) => Fit::ThisValue(verdict),
                None => Fit::by_value(name.has_instance(value)),
            },
            Self::All(members) => {
                let doubt = first_doubt(members.iter().map(|member| member.native(cx, value)));
                Fit::ThisValue(doubt.unwrap_or(Verdict::Yes))
            }
        }
    }

    pub fn examine(
        &self,
        cx: Context<'_>,
        value: Value,
        stand_in: &StandIn,
    ) -> Result<Option<Mismatch>, Error> {
        let fits = match (self, stand_in) {
            (_, StandIn::Anything) => true,
            (Self::All(members), _) => {
                return members
                    .iter()
                    .map(|member| member.mismatch(cx, value))
                    .find_map(Result::transpose)
                    .transpose();
            }
            (Self::Instance(_, Some(contents)), _) if contents.apply_to(cx, value) => {
                return contents.examine(cx, value);
            }
            (Self::Receiver(scope), StandIn::InstanceOf(class)) => {
                receiver_classes(cx, scope).any(|module| object::descends(*class, module))
            }
            _ if matches!(self.native(cx, value), Fit::Always | Fit::ThisValue(Verdict::Yes)) => true,
            (Self::Instance(name, _), StandIn::InstanceOf(class)) => {
                name.has_descendant(*class) || name.has_namesake(*class)
            }
            (Self::Instance(name, _), _) => {
                name.is_module_itself(value)
                    || name.has_namesake_instance(value)
                    || stand_in.claims_class(cx.ruby, value, &name.modules())?
            }
            (Self::Text(text), _) => RString::from_value(value)
                .is_some_and(|string| string.to_string().is_ok_and(|it| it == *text)),
            (Self::Duck(method), _) => stand_in.claims_method(cx.ruby, value, *method)?,
            _ => false,
        };
        Ok((!fits).then(|| Mismatch::whole(value)))
    }

    pub fn refresh(&self, cx: Context<'_>) -> Result<bool, Error> {
        self.name().map_or(Ok(true), |name| name.refresh(cx))
    }

    /// Whether it asks what a value responds to.
    pub fn has_duck(&self) -> bool {
        matches!(self, Self::Duck(_) | Self::All(_))
    }

    /// Whether `module` may stand in `Class<this>`. Only a name can rule a class out.
    pub fn covers(&self, module: Value) -> bool {
        match self {
            Self::Instance(name, _) => {
                name.has_descendant(module) || name.has_instance(module) || name.has_namesake(module)
            }
            Self::Only(_) | Self::Equal(_) | Self::Text(_) => false,
            _ => true,
        }
    }

    pub fn name(&self) -> Option<&Name> {
        match self {
            Self::Instance(name, _) => Some(name),
            _ => None,
        }
    }

    pub fn window(&self) -> Option<&Window> {
        match self {
            Self::Instance(_, Some(contents)) => contents.window(),
            _ => None,
        }
    }

    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        let inner = match self {
            Self::Instance(_, Some(contents)) => contents.matchers(),
            Self::All(members) => members,
            _ => &[],
        };
        inner.iter().for_each(|matcher| matcher.walk(visit));
    }
}

/// The classes whose instances count as `self`: the receiver's, the method's owner, and a class receiver itself.
fn receiver_classes(cx: Context<'_>, scope: &Scope) -> impl Iterator<Item = Value> {
    let owner = scope.owner.as_ref().map(Held::get);
    // With no receiver to go by, a singleton method's `self` is a module, and a top-level method's anything.
    let is_unknown = cx.receiver.is_nil() && owner.is_some();
    // So is that of a refinement, or of a method of one object.
    let is_unnamed = |owner| RModule::from_value(owner).is_some() && object::name(owner).is_none();
    let anything = (cx.receiver.is_nil() && owner.is_none_or(is_unnamed))
        .then(|| cx.ruby.class_basic_object().as_value());
    let owner =
        owner.filter(|&owner| is_unknown || !object::descends(cx.ruby.class_object().as_value(), owner));
    let any_module = is_unknown.then(|| cx.ruby.class_module().as_value());
    [object::class(cx.receiver), cx.receiver].into_iter().chain(owner).chain(any_module).chain(anything)
}

/// Numbers that Ruby keeps on the heap are not identical to their equals.
fn same_number(literal: Value, value: Value) -> bool {
    let floats = Float::from_value(literal).zip(Float::from_value(value));
    let integers = magnus::Integer::from_value(literal).zip(magnus::Integer::from_value(value));
    floats.is_some_and(|(a, b)| a.to_f64() == b.to_f64()) || integers.is_some_and(|(a, b)| a == b)
}
