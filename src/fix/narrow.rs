//! The narrowest type that a reader would want for the classes that were seen.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Source;
use super::names::Names;
use crate::report::{Lineage, Part, Shape};
use crate::types::{Literal, Type};

/// This many classes with a common superclass are written as that.
const SIBLINGS: usize = 3;
/// With more unrelated classes than this, a value may as well be anything.
const VARIETY: usize = 5;
const VARIETY_INSIDE: usize = 3;
/// Superclasses that say nothing about their instances.
const VAGUE: [&str; 4] = ["Struct", "Data", "Delegator", "SimpleDelegator"];

/// Writes types for the comments of one class or module.
pub(super) struct Narrower<'a> {
    names: &'a Names,
    owner: &'a str,
    /// How often the file's tags use each name.
    mentions: Rc<BTreeMap<String, usize>>,
}

/// One alternative of a type.
struct Member {
    ty: Type,
    lineage: Lineage,
    is_new: bool,
}

impl<'a> Narrower<'a> {
    pub fn new(names: &'a Names, owner: &'a str, source: &Source) -> Self {
        Self { names, owner, mentions: source.habits.mentions.clone() }
    }

    /// The `written` alternatives, with room for the values of `shape`.
    pub fn with(&self, written: &[Type], shape: &Shape) -> Type {
        self.union(written, shape, VARIETY)
    }

    fn union(&self, written: &[Type], shape: &Shape, variety: usize) -> Type {
        if shape.classes.iter().any(Vec::is_empty) {
            return Type::Any;
        }
        let old = written.iter().map(|ty| {
            let lineage =
                if let Type::Named(name) = ty { self.names.lineage(name, self.owner) } else { Vec::new() };
            Member { ty: ty.clone(), lineage, is_new: false }
        });
        let new = shape.classes.iter().map(|lineage| Member {
            ty: self.describe(&lineage[0], shape),
            lineage: lineage.clone(),
            is_new: true,
        });
        let mut members: Vec<_> = old.chain(new).collect();
        while self.generalise(&mut members) {}
        let is_class = |member: &&Member| member.is_new && member.ty != Type::NIL;
        join_booleans(&mut members);
        if Type::union(members.iter().filter(is_class).map(|member| member.ty.clone())).members().len()
            > variety
        {
            return Type::Any;
        }
        // Nil goes last, unless the author has put it first.
        let is_first = written.len() > 1 && is_nil(&written[0]);
        members.sort_by_key(|member| is_nil(&member.ty) && !is_first);
        Type::union(members.into_iter().map(|member| member.ty))
    }

    /// Puts one superclass in place of the members that descend from it, and says whether there was one.
    fn generalise(&self, members: &mut Vec<Member>) -> bool {
        let family = |name: &String| members.iter().filter(|member| member.lineage.contains(name)).count();
        let is_member = |name: &String| members.iter().any(|member| member.lineage.first() == Some(name));
        let ancestors = members
            .iter()
            .filter(|member| member.is_new)
            .flat_map(|member| (0..member.lineage.len()).map(|at| &member.lineage[at..]));
        let best = ancestors
            .filter(|lineage| family(&lineage[0]) >= if is_member(&lineage[0]) { 2 } else { SIBLINGS })
            .filter(|lineage| !VAGUE.contains(&lineage[0].as_str()))
            .max_by_key(|lineage| (family(&lineage[0]), lineage.len()));
        let Some(lineage) = best.map(<[_]>::to_vec) else { return false };
        let at = members.iter().position(|member| member.lineage.contains(&lineage[0])).unwrap_or(0);
        members.retain(|member| !member.lineage.contains(&lineage[0]));
        members.insert(at, Member { ty: self.name(&lineage[0]), lineage, is_new: true });
        true
    }

    fn describe(&self, class: &str, shape: &Shape) -> Type {
        let inside = |shape: &Shape| self.union(&[], shape, VARIETY_INSIDE);
        let part = |part| Box::new(shape.parts.get(&part).map_or(Type::Any, inside));
        let detailed = match class {
            "NilClass" => return Type::NIL,
            "TrueClass" | "FalseClass" => return Type::Literal(Literal::Bool(class == "TrueClass")),
            "Array" => {
                let slots: Vec<_> = shape.slots.iter().map(inside).collect();
                let is_tuple = shape.lengths.iter().eq([&slots.len()])
                    && slots.iter().all(|slot| slot.members().len() == 1 && *slot != Type::NIL)
                    && slots.iter().any(|slot| *slot != slots[0]);
                if is_tuple { Type::Tuple(slots) } else { Type::List(part(Part::Elements)) }
            }
            "Set" => Type::Set(part(Part::Members)),
            "Hash" => Type::Hash(part(Part::Keys), part(Part::Values)),
            "Class" => Type::Class(part(Part::Instances)),
            _ => return self.name(class),
        };
        match detailed {
            Type::List(part) | Type::Set(part) | Type::Class(part) if *part == Type::Any => self.name(class),
            Type::Hash(key, value) if (&*key, &*value) == (&Type::Any, &Type::Any) => self.name(class),
            detailed => detailed,
        }
    }

    /// The spelling that the file uses most; else the longest if it spells other names out, or the shortest.
    fn name(&self, class: &str) -> Type {
        let mut spellings = self.names.spellings(class, self.owner);
        let top = class.split_inclusive("::").next().unwrap_or(class);
        if !self.mentions.range(top.to_owned()..).next().is_some_and(|(name, _)| name.starts_with(top)) {
            spellings.reverse();
        }
        Type::Named(spellings.into_iter().max_by_key(|name| self.mentions.get(name)).unwrap_or_default())
    }
}

pub(super) fn is_nil(ty: &Type) -> bool {
    *ty == Type::NIL || *ty == Type::named("NilClass")
}

/// True and false make `Boolean`. So does either alone, but false beside a class stands for itself: `String, false`.
fn join_booleans(members: &mut [Member]) {
    let truth = |member: &Member| match &member.ty {
        Type::Literal(Literal::Bool(value)) => Some(*value),
        Type::Named(name) if name == "TrueClass" || name == "FalseClass" => Some(name == "TrueClass"),
        _ => None,
    };
    let has = |value| members.iter().any(|member| truth(member) == Some(value));
    let is_alone = members.iter().all(|member| truth(member).is_some() || is_nil(&member.ty));
    if members.iter().any(|member| member.is_new && truth(member).is_some()) && (is_alone || has(true)) {
        members
            .iter_mut()
            .filter(|member| truth(member).is_some())
            .for_each(|member| member.ty = Type::Boolean);
    }
}
