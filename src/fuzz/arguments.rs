//! From a method's parameters and tags to the generators of its arguments.

use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, Ruby};

use super::block::Block;
use super::call::optionally;
use super::callable::{Callable, Side, is_required};
use super::world::World;
use crate::arbitrary::{Compiler, Gen, Unbuildable};
use crate::quickcheck::{Group, Length};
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
                values: self.values(parameter, parameters)?,
            });
        }
        Ok(Head { slots, block: self.block(parameters)? })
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
            _ => self.typed(&tags, &what, Type::clone)?,
        };
        Ok(match parameter.kind {
            ParameterKind::Rest => Gen::array(values, FEW),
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
                && object::descends(self.callable.owner.get(), other.owner.get())
        };
        world
            .index
            .public()
            .find(is_it)
            .map(|reader| reader.signature.contract.returns.iter().collect())
            .unwrap_or_default()
    }

    pub fn compile(&self, ty: &Type) -> Result<Gen, Error> {
        match self.world.compiler(self.ruby, &[], &self.callable.owner).compile(ty) {
            Ok(generator) => Ok(generator),
            Err(Unbuildable::Raised(error)) => Err(error),
            Err(_) => self.compile(&Type::Any),
        }
    }

    /// Values of the union of `tags`, each read through `reading`. What cannot be built is guessed at.
    pub fn typed(&self, tags: &[&TypeTag], what: &str, reading: fn(&Type) -> Type) -> Result<Gen, Error> {
        let ty = Type::union(tags.iter().map(|tag| reading(&tag.ty)));
        let why = match self.world.compiler(self.ruby, &tags[0].nesting, &self.callable.owner).compile(&ty) {
            _ if tags.iter().any(|tag| tag.text.parse::<Type>().is_err()) => {
                "whose type cannot be read".to_owned()
            }
            // Even an empty Hash says something about which keys are there.
            Ok(values) if ty.members().contains(&Type::named("Hash")) => {
                let what: Rc<str> = format!("the contents of {what}, a bare Hash with no @option tag").into();
                return Ok(values.convert("a guess", move |draw, value| {
                    magnus::RHash::from_value(value).inspect(|_| draw.note_guess(&what));
                    Ok(Some(value))
                }));
            }
            Ok(values) if ty != Type::Void => return Ok(values),
            Ok(_) => "whose tag does not say what it holds".to_owned(),
            Err(Unbuildable::Raised(error)) => return Err(error),
            Err(Unbuildable::Unknown(name)) => format!("whose type `{name}` names no class or module"),
            Err(Unbuildable::NoGenerator(name)) => {
                format!("which needs Steelyard.factory({name:?}) {{ ... }}")
            }
        };
        Ok(self.compile(&Type::Any)?.guessed(&format!("{what}, {why}")))
    }

    /// Anything; but more often what the project means by that name elsewhere, or another receiver.
    fn guess(&self, parameter: &Parameter) -> Result<Gen, Error> {
        let mut choices = vec![(3, self.compile(&Type::Any)?)];
        let tagged = self.world.index.public().filter_map(|other| {
            Some((other, other.signature.contract.params.iter().find(|tag| tag.name == parameter.name)?))
        });
        let nearest =
            tagged.min_by_key(|(other, _)| !object::same(other.owner.get(), self.callable.owner.get()));
        if let Some((other, tag)) = nearest
            && let Ok(values) = self.world.compiler(self.ruby, &tag.nesting, &other.owner).compile(&tag.ty)
        {
            choices.push((3, values));
        }
        if self.callable.side == Side::Instance {
            choices.push((
                if parameter.name.starts_with("other") { 9 } else { 1 },
                self.compile(&Type::Receiver)?,
            ));
        }
        choices.push((1, self.compile(&Type::named("Array"))?));
        Ok(Gen::frequency(choices))
    }

    /// Hashes with some of the keys that the tags name.
    fn options(&self, tags: &[&TypeTag]) -> Result<Gen, Error> {
        let mut entries = Vec::new();
        for (at, tag) in tags.iter().enumerate() {
            let Some(key) = tag.key.as_ref().filter(|_| tags[..at].iter().all(|other| other.key != tag.key))
            else {
                continue;
            };
            let alike: Vec<_> = tags.iter().copied().filter(|other| other.key == tag.key).collect();
            let what = format!("the option `{key}` of {}", self.callable.label);
            entries.push((Held::new(self.ruby.to_symbol(key)), self.typed(&alike, &what, Type::clone)?));
        }
        Ok(Gen::from_fn(move |draw| {
            let (hash, opened) = (draw.ruby.hash_new(), draw.source.open(Group::Tuple(entries.len())));
            let filled = entries.iter().try_for_each(|(key, values)| {
                // Many options together nearly always contradict each other.
                let is_left_out = entries.len() > 3 && draw.source.toss();
                let value = optionally(draw, true, is_left_out, |draw| values.draw(draw))?;
                value.map_or(Ok(()), |value| Ok(hash.aset(key.get(), value)?))
            });
            draw.source.close(opened);
            filled.map(|()| hash.as_value())
        }))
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
