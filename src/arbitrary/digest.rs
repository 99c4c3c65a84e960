//! `coarbitrary`: a chain of variants over a value's structure, the same in every process.

use magnus::value::{LazyId, ReprValue};
use magnus::{Error, Exception, Fixnum, Float, RArray, RString, Ruby, Symbol, Value};

use super::Gen;
use super::shape::{Shape, Trail, elements, is_literal, proc_identity, read};
use crate::api::errors::error;
use crate::quickcheck::Seed;
use crate::vm::object;

static COARBITRARY: LazyId = LazyId::new("coarbitrary");

/// A number that is the same for values that are `eql?`, or alike in class and instance variables, and
/// otherwise all but surely differs.
pub fn digest(ruby: &Ruby, value: Value) -> Result<u64, Error> {
    Ok(Chain { ruby, trail: Trail::default() }.extend(Seed(0), value)?.0)
}

/// The digest of a call's arguments. That of a single one is its own.
pub(super) fn digest_all(ruby: &Ruby, values: &[Value]) -> Result<u64, Error> {
    let mut chain = Chain { ruby, trail: Trail::default() };
    Ok(values.iter().try_fold(Seed(0), |seed, value| chain.extend(seed, *value))?.0)
}

struct Chain<'a> {
    ruby: &'a Ruby,
    trail: Trail,
}

impl Chain<'_> {
    fn extend(&mut self, seed: Seed, value: Value) -> Result<Seed, Error> {
        if is_literal(self.ruby, value) {
            return Ok(literal(seed, value));
        }
        if !self.trail.enter(value) {
            return Ok(seed.variant_of(b"again"));
        }
        let extended = match self.own_variants(value)? {
            Some(variants) => seed.variant_of(b"own").variant(variants),
            None => self.structure(seed, value)?,
        };
        self.trail.leave();
        Ok(extended)
    }

    /// What the value's own `coarbitrary` does to a generator, if it has one.
    fn own_variants(&self, value: Value) -> Result<Option<u64>, Error> {
        let name = LazyId::get_inner_with(&COARBITRARY, self.ruby);
        if !object::has_public_method(object::method_table(value), name)
            || Gen::from_object(self.ruby, value).is_some()
        {
            return Ok(None);
        }
        let answer = value.funcall(name, (Gen::boolean().to_ruby(self.ruby)?,))?;
        let class = object::class_name(value);
        let advice = || {
            format!(
                "{class}#coarbitrary must return the generator that it is given, after `variant` or `coarbitrary`"
            )
        };
        Gen::from_object(self.ruby, answer)
            .map(|generator| Some(generator.variants()))
            .ok_or_else(|| error(self.ruby, advice()))
    }

    fn structure(&mut self, seed: Seed, value: Value) -> Result<Seed, Error> {
        let of_class = || seed.variant_of(object::class_name(value).as_bytes());
        match Shape::of(self.ruby, value)? {
            Shape::Literal => Ok(literal(seed, value)),
            Shape::Module => Ok(of_class().variant_of(object::name(value).unwrap_or_default().as_bytes())),
            Shape::Array(parts) => self.in_order(seed.variant_of(b"Array"), parts),
            Shape::Hash(parts) => self.in_any_order(seed.variant_of(b"Hash"), parts, 2),
            Shape::Set(parts) => self.in_any_order(seed.variant_of(b"Set"), parts, 1),
            Shape::Core(kind) => self.in_order(of_class(), read(self.ruby, value, kind.identity)?),
            Shape::Function(answers) => Ok(of_class().variant(answers.identity())),
            Shape::Record(names, parts) | Shape::Object(names, parts) => {
                if Exception::from_value(value).is_some() {
                    parts.push(value.funcall::<_, _, Value>("message", ())?)?;
                } else if let Some(identity) = proc_identity(self.ruby, value)? {
                    parts.push(identity)?;
                }
                self.in_order(of_class().variant_of(names.join(" ").as_bytes()), parts)
            }
        }
    }

    fn in_order(&mut self, seed: Seed, parts: RArray) -> Result<Seed, Error> {
        elements(parts).try_fold(seed.variant(parts.len() as u64), |seed, part| self.extend(seed, part))
    }

    /// Equal Hashes and Sets may have been filled in different orders.
    fn in_any_order(&mut self, seed: Seed, parts: RArray, width: usize) -> Result<Seed, Error> {
        let (mut sum, mut entry) = (0u64, Seed(0));
        for (index, part) in elements(parts).enumerate() {
            entry = self.extend(entry, part)?;
            if (index + 1) % width == 0 {
                sum = sum.wrapping_add(std::mem::take(&mut entry).0);
            }
        }
        Ok(seed.variant(sum))
    }
}

fn literal(seed: Seed, value: Value) -> Seed {
    if let Some(number) = Fixnum::from_value(value) {
        seed.variant(0).variant(number.to_i64() as u64)
    } else if let Some(string) = RString::from_value(value) {
        seed.variant(1).variant_of(&object::head(string, usize::MAX))
    } else if let Some(symbol) = Symbol::from_value(value) {
        seed.variant(2).variant_of(object::symbol_text(symbol).as_bytes())
    } else if let Some(float) = Float::from_value(value).map(Float::to_f64) {
        // Both zeros are one key to a Hash, and every NaN looks alike.
        seed.variant(3).variant(if float.is_nan() { 1 } else { (float + 0.0).to_bits() })
    } else {
        seed.variant(4).variant_of(value.inspect().as_bytes())
    }
}
