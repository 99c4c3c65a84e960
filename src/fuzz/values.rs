//! The generator for one parameter or option: by its tags and their words, or else by a guess.

use std::rc::Rc;

use magnus::Error;
use magnus::value::ReprValue;

use super::arguments::Builder;
use super::call::optionally;
use super::callable::Side;
use super::limits::Limits;
use super::prose;
use crate::arbitrary::{Gen, Unbuildable};
use crate::quickcheck::Group;
use crate::signature::{Parameter, TypeTag};
use crate::types::Type;
use crate::vm::Held;

impl Builder<'_> {
    pub fn compile(&self, ty: &Type) -> Result<Gen, Error> {
        match self.world.compiler(self.ruby, &[], &self.callable.owner).compile(ty) {
            Ok(generator) => Ok(generator),
            Err(Unbuildable::Raised(error)) => Err(error),
            Err(_) => self.compile(&Type::Any),
        }
    }

    /// As [`Self::typed`], heeding what the first tag says in words.
    pub fn described(&self, tags: &[&TypeTag], what: &str) -> Result<Gen, Error> {
        let (world, tag) = (self.world, tags[0]);
        let description = world.index.comments.description(tag);
        let values = match tag.ty.admits_everything().then(|| prose::alternatives(&description)) {
            Some(Some(ty)) => self.typed(&[&TypeTag { ty, ..tag.clone() }], what, Type::clone)?,
            Some(None) => self.typed(tags, what, Type::clone)?.convert("any object", move |_, value| {
                world.case.borrow_mut().has_anything = true;
                Ok(Some(value))
            }),
            None => self.typed(tags, what, Type::clone)?,
        };
        Ok(self.limited(values, tag, what))
    }

    /// `values` and those that the tag's description lists. One that it rules out is noted.
    pub fn limited(&self, values: Gen, tag: &TypeTag, what: &str) -> Gen {
        let (ruby, world) = (self.ruby, self.world);
        let Some(limits) = Limits::of(&world.index.comments.description(tag)) else { return values };
        let takes = |class| tag.ty.members().contains(&Type::named(class));
        let symbols =
            limits.symbols.iter().filter(|_| takes("Symbol")).map(|it| ruby.to_symbol(it).as_value());
        let strings = limits.strings.iter().filter(|_| takes("String")).map(|it| ruby.str_new(it).as_value());
        let listed = ruby.ary_from_iter(symbols.chain(strings));
        let values = if listed.is_empty() { values } else { Gen::one_of(vec![Gen::among(listed), values]) };
        let what: Rc<str> = what.into();
        values.convert("a guess", move |draw, value| {
            if !limits.admit(draw.ruby, value) {
                world.case.borrow_mut().out_of_range = Some(what.clone());
            }
            Ok(Some(value))
        })
    }

    /// Values of the union of `tags`, each read through `reading`. What cannot be built is guessed at.
    pub fn typed(&self, tags: &[&TypeTag], what: &str, reading: fn(&Type) -> Type) -> Result<Gen, Error> {
        let ty = Type::union(tags.iter().map(|tag| reading(&tag.ty)));
        let why = match self.world.compiler(self.ruby, &tags[0].nesting, &self.callable.owner).compile(&ty) {
            _ if tags.iter().any(|tag| tag.text.parse::<Type>().is_err()) => {
                "whose type cannot be read".to_owned()
            }
            Ok(values) if ty.members().contains(&Type::named("Hash")) => {
                let what: Rc<str> = format!("the contents of {what}, a bare Hash with no @option tag").into();
                let world = self.world;
                return Ok(values.convert("a guess", move |draw, value| {
                    match magnus::RHash::from_value(value).map(magnus::RHash::is_empty) {
                        Some(true) => world.case.borrow_mut().empty_hash = Some(what.clone()),
                        Some(false) => draw.note_guess(&what),
                        None => {}
                    }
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
    pub fn guess(&self, parameter: &Parameter) -> Result<Gen, Error> {
        let mut choices = vec![(3, self.compile(&Type::Any)?)];
        let relations = &self.world.relations;
        let nearby = relations.methods.of(self.callable.owner.get()).iter();
        let nearest = nearby.chain(relations.first_with.get(&parameter.name)).find_map(|other| {
            Some((other, other.signature.contract.params.iter().find(|tag| tag.name == parameter.name)?))
        });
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
    pub fn options(&self, tags: &[&TypeTag]) -> Result<Gen, Error> {
        let mut entries = Vec::new();
        for (at, tag) in tags.iter().enumerate() {
            let Some(key) = tag.key.as_ref().filter(|_| tags[..at].iter().all(|other| other.key != tag.key))
            else {
                continue;
            };
            let alike: Vec<_> = tags.iter().copied().filter(|other| other.key == tag.key).collect();
            let what = format!("the option `{key}` of {}", self.callable.label);
            entries.push((
                Held::new(self.ruby.to_symbol(key)),
                self.guarded(key, self.described(&alike, &what)?),
            ));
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
