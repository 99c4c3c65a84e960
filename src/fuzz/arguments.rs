//! From a method's parameters and tags to the generators of its arguments.

use std::rc::Rc;

use magnus::{Error, RArray, Ruby};

use super::block::Block;
use super::callable::{Callable, Side, is_required};
use super::world::World;
use crate::arbitrary::{Compiler, Gen};
use crate::check::is_secret;
use crate::quickcheck::Length;
use crate::resolve::Scope;
use crate::signature::{Contract, Parameter, ParameterKind, TypeTag};
use crate::types::Type;
use crate::vm::{Held, object};

const FEW: Length = Length { min: 0, max: Some(6) };

/// The ways to call a method: one, or one for each overload.
pub type Heads = Vec<Head>;

pub struct Head {
    pub slots: Vec<Slot>,
    pub block: Block,
}

pub struct Slot {
    pub kind: ParameterKind,
    pub is_required: bool,
    /// The name, as a Symbol.
    pub name: Held,
    /// Of one value; for a splat, of the Array or the Hash.
    pub values: Gen,
}

pub struct Builder<'a> {
    pub ruby: &'a Ruby,
    pub world: &'static World,
    pub callable: &'a Callable,
    /// An overload's tags, and then the method's.
    pub contracts: Vec<&'a Contract>,
}

impl World {
    pub fn heads<'a>(&'static self, ruby: &Ruby, callable: &'a Callable) -> Result<&'a Heads, Error> {
        if let Some(heads) = callable.heads.get() {
            return Ok(heads);
        }
        let signature = &callable.signature;
        let builder = |contracts| Builder { ruby, world: self, callable, contracts };
        let mut heads = Vec::new();
        for overload in &signature.overloads {
            let tagged = |tag: &TypeTag| Parameter {
                name: tag.name.clone(),
                kind: ParameterKind::Required,
                default: None,
            };
            let parameters = match &overload.parameters {
                Some(parameters) => parameters.clone(),
                None => overload.contract.params.iter().map(tagged).collect(),
            };
            heads.push(builder(vec![&overload.contract, &signature.contract]).head(&parameters)?);
        }
        if heads.is_empty() {
            heads.push(builder(vec![&signature.contract]).head(&callable.parameters)?);
        }
        Ok(callable.heads.get_or_init(|| heads))
    }

    pub fn compiler<'a>(
        self: &'a &'static Self,
        ruby: &'a Ruby,
        nesting: &[String],
        owner: &Held,
    ) -> Compiler<'a> {
        Compiler {
            ruby,
            scope: Rc::new(Scope { nesting: nesting.to_vec(), owner: Some(owner.clone()) }),
            classes: self,
        }
    }
}

impl<'a> Builder<'a> {
    fn head(&self, parameters: &[Parameter]) -> Result<Head, Error> {
        let mut slots = Vec::new();
        for parameter in parameters.iter().filter(|one| one.kind != ParameterKind::Block) {
            let (kind, name) = (parameter.kind, Held::new(self.ruby.to_symbol(&parameter.name)));
            slots.push(Slot {
                kind,
                is_required: is_required(parameter),
                name,
                values: self.guarded(&parameter.name, self.values(parameter, parameters)?),
            });
        }
        Ok(Head { slots, block: self.block(parameters)? })
    }

    /// The values for a parameter or an option of that name, which may be secrets.
    pub fn guarded(&self, name: &str, values: Gen) -> Gen {
        if is_secret(name) || is_secret(&self.callable.name) { self.world.as_secrets(values) } else { values }
    }

    /// The tags of the first contract that has any.
    pub fn tags(
        &self,
        of: fn(&Contract) -> &Vec<TypeTag>,
        keep: impl Fn(&TypeTag) -> bool,
    ) -> Vec<&'a TypeTag> {
        let kept = |contract: &&'a Contract| of(contract).iter().filter(|tag| keep(tag)).collect::<Vec<_>>();
        self.contracts.iter().map(kept).find(|tags| !tags.is_empty()).unwrap_or_default()
    }

    fn values(&self, parameter: &Parameter, all: &[Parameter]) -> Result<Gen, Error> {
        let name = &parameter.name;
        let mut tags = self.tags(|contract| &contract.params, |tag| tag.name == *name);
        if tags.is_empty() && parameter.kind == ParameterKind::Keyword {
            tags = self.tags(|contract| &contract.options, |tag| tag.key.as_ref() == Some(name));
        }
        if tags.is_empty() && self.callable.side == Side::Constructor {
            tags = self.attribute(name);
        }
        let is_named = |wanted: &str, kind: Option<ParameterKind>| {
            all.iter().any(|one| one.name == wanted && kind.is_none_or(|kind| one.kind == kind))
        };
        let is_keywords = parameter.kind == ParameterKind::KeywordRest;
        let options = self.tags(
            |contract| &contract.options,
            |tag| {
                (tag.name == *name || (is_keywords && !is_named(&tag.name, None)))
                    && tag.key.as_ref().is_some_and(|key| !is_named(key, Some(ParameterKind::Keyword)))
            },
        );
        let what = format!("`{name}` of {}", self.callable.label);
        if !options.is_empty() {
            let options = self.options(&options)?;
            let one = Length { min: 0, max: Some(1) };
            return Ok(if parameter.kind == ParameterKind::Rest {
                Gen::array(options, one)
            } else {
                options
            });
        }
        let values = match parameter.kind {
            _ if self.callable.is_equality() => {
                let own = if tags.is_empty() {
                    self.compile(&Type::Receiver)?
                } else {
                    self.typed(&tags, &what, Type::clone)?
                };
                Gen::one_of(vec![self.compile(&Type::Any)?, own])
            }
            _ if tags.is_empty() => {
                self.guess(parameter)?.guessed(&format!("{what}, which has no @param tag"))
            }
            ParameterKind::Rest => self.typed(&tags, &what, element_of_splat)?,
            ParameterKind::KeywordRest => self.typed(&tags, &what, value_of_keywords)?,
            _ => self.described(&tags, &what)?,
        };
        Ok(match parameter.kind {
            // Such a tag mostly stands for one Hash of options.
            ParameterKind::Rest if tags.iter().any(|tag| tag.ty == Type::named("Hash")) => {
                let what: Rc<str> = format!("how many Hashes go into {what}").into();
                Gen::array(values, FEW).convert("a guess", move |draw, all| {
                    RArray::from_value(all).filter(|all| all.len() > 1).inspect(|_| draw.note_guess(&what));
                    Ok(Some(all))
                })
            }
            ParameterKind::Rest => match tags.first().filter(|tag| matches!(tag.ty, Type::List(_))) {
                Some(tag) => self.limited(Gen::array(values, FEW), tag, &what),
                None => Gen::array(values, FEW),
            },
            ParameterKind::KeywordRest => {
                let key = Gen::symbol().guessed(&format!("the keys of {what}, which has no @option tag"));
                Gen::hash(key, values, Length { min: 0, max: Some(2) })
            }
            _ => values,
        })
    }

    /// The type of the attribute that a constructor's parameter is named after.
    fn attribute(&self, name: &str) -> Vec<&'a TypeTag> {
        let world: &'static World = self.world;
        let is_it = |other: &&Rc<Callable>| {
            other.name == name
                && other.side == Side::Instance
                && other.documentation.as_ref().is_some_and(|method| method.definition().attribute)
        };
        let owners = object::ancestors(self.callable.owner.get()).into_iter();
        owners
            .flat_map(|owner| world.relations.methods.of(owner))
            .find(is_it)
            .map(|reader| reader.signature.contract.returns.iter().collect())
            .unwrap_or_default()
    }
}

/// A splat's tag describes the whole or each element. `Void` stands for a tag that describes no element.
fn element_of_splat(ty: &Type) -> Type {
    Type::union(ty.members().iter().filter_map(|member| match member {
        Type::List(element) => Some(Type::clone(element)),
        Type::Rows(slots) => Some(Type::Tuple(slots.clone())),
        Type::Tuple(_) => Some(Type::Void).filter(|_| ty.members().len() == 1),
        Type::Named(name) if name == "Array" => Some(Type::Void).filter(|_| ty.members().len() == 1),
        other => Some(other.clone()),
    }))
}

fn value_of_keywords(ty: &Type) -> Type {
    match ty {
        Type::Hash(_, value) => Type::clone(value),
        Type::Named(name) if name == "Hash" => Type::Void,
        other => other.clone(),
    }
}
