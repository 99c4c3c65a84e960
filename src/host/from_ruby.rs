//! Ruby objects as Rust values, through serde.

use magnus::encoding::EncodingCapable;
use magnus::value::{Qfalse, Qtrue, ReprValue};
use magnus::{Fixnum, Float, Integer, RArray, RHash, RString, RStruct, Ruby, Symbol, Value};
use serde::de::value::{MapAccessDeserializer, StringDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Unexpected, Visitor};

use super::error::Misfit;
use crate::vm::collection::{self, Table};
use crate::vm::object;

/// Data nests less than this, unless it contains itself.
const MAX_DEPTH: usize = 128;

/// The reverse of `to_ruby`. A Symbol does for a String, a Set for an Array, and a Struct or Data for a Hash.
#[inline]
pub(super) fn from_ruby<T: DeserializeOwned>(ruby: &Ruby, value: Value) -> Result<T, Misfit> {
    T::deserialize(Reader { ruby, value, depth: 0 })
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    ruby: &'a Ruby,
    value: Value,
    depth: usize,
}

impl<'a> Reader<'a> {
    /// Every `stride`th element of `items`, which are the parts of this value.
    fn parts(self, items: RArray, stride: usize) -> Result<Parts<'a>, Misfit> {
        if self.depth == MAX_DEPTH {
            return Err(Misfit::new(format!("it contains itself, or nests deeper than {MAX_DEPTH} levels")));
        }
        Ok(Parts { whole: self, items, at: 0, stride })
    }

    fn entries(self, table: Table) -> Result<Parts<'a>, Misfit> {
        self.parts(table.snapshot(self.ruby, usize::MAX), 2)
    }

    /// Anything but a small Integer.
    fn visit<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        let Self { ruby, value, .. } = self;
        if value.is_nil() {
            visitor.visit_unit()
        } else if Qtrue::from_value(value).is_some() || Qfalse::from_value(value).is_some() {
            visitor.visit_bool(value.to_bool())
        } else if let Some(float) = Float::from_value(value) {
            visitor.visit_f64(float.to_f64())
        } else if let Some(string) = RString::from_value(value) {
            match String::from_utf8(utf8(ruby, string)?) {
                Ok(text) => visitor.visit_string(text),
                Err(invalid) => visitor.visit_byte_buf(invalid.into_bytes()),
            }
        } else if let Some(symbol) = Symbol::from_value(value) {
            visitor.visit_string(object::symbol_text(symbol))
        } else if let Some(array) = RArray::from_value(value) {
            self.parts(array, 1)?.visit_all(visitor)
        } else if let Some(hash) = RHash::from_value(value) {
            visitor.visit_map(self.entries(Table::Hash(hash))?)
        } else if let Some(integer) = Integer::from_value(value) {
            visit_big(integer, visitor)
        } else if let Some(set) = Table::of_set(ruby, value) {
            self.entries(set)?.visit_all(visitor)
        } else if RStruct::from_value(value).is_some() && collection::bounds(value).is_none() {
            visitor.visit_map(self.entries(Table::Hash(value.funcall("to_h", ()).map_err(Misfit::new)?))?)
        } else {
            Err(de::Error::invalid_type(Unexpected::Other(&object::class_name(value)), &visitor))
        }
    }
}

/// The bytes of a string, which Ruby transcodes if they are text in another encoding.
fn utf8(ruby: &Ruby, string: RString) -> Result<Vec<u8>, Misfit> {
    let as_is = [ruby.utf8_encindex(), ruby.usascii_encindex(), ruby.ascii8bit_encindex()];
    let string = match as_is.contains(&string.enc_get()) {
        true => string,
        false => string.funcall("encode", ("UTF-8",)).map_err(Misfit::new)?,
    };
    Ok(object::head(string, usize::MAX))
}

/// Most visitors know only 64 bits, so the narrowest type that holds the number is offered.
fn visit_big<'de, V: Visitor<'de>>(integer: Integer, visitor: V) -> Result<V::Value, Misfit> {
    match integer.to_i128() {
        Ok(wide) => match (i64::try_from(wide), u64::try_from(wide)) {
            (Ok(signed), _) => visitor.visit_i64(signed),
            (_, Ok(unsigned)) => visitor.visit_u64(unsigned),
            _ => visitor.visit_i128(wide),
        },
        Err(_) => {
            visitor.visit_u128(integer.to_u128().map_err(|_| Misfit::new("an Integer has over 128 bits"))?)
        }
    }
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Misfit;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match Fixnum::from_value(self.value) {
            Some(small) => visitor.visit_i64(small.to_i64()),
            None => self.visit(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if self.value.is_nil() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// Every Ruby method returns something, so `()` takes anything.
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_unit()
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Misfit> {
        match RHash::from_value(self.value) {
            Some(hash) if hash.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(self.entries(Table::Hash(hash))?))
            }
            Some(hash) => Err(de::Error::invalid_length(hash.len(), &"a Hash of one variant")),
            None => visitor.visit_enum(StringDeserializer::new(de::Deserialize::deserialize(self)?)),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        unit_struct seq tuple tuple_struct map struct identifier
    }
}

/// The elements of an Array, or the entries of a table as `[key, value, key, ...]`.
struct Parts<'a> {
    whole: Reader<'a>,
    items: RArray,
    at: usize,
    stride: usize,
}

impl Parts<'_> {
    #[inline]
    fn read<'de, S: DeserializeSeed<'de>>(&self, at: usize, seed: S) -> Result<Option<S::Value>, Misfit> {
        let part = |value| Reader { value, depth: self.whole.depth + 1, ..self.whole };
        collection::element(self.items, at).map(|value| seed.deserialize(part(value))).transpose()
    }

    /// A tuple stops reading at its own length, and what it leaves must not be lost in silence.
    fn visit_all<'de, V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Misfit> {
        let read = visitor.visit_seq(&mut self)?;
        let (size, taken) = (self.items.len() / self.stride, self.at / self.stride);
        if taken < size {
            return Err(Misfit::new(format!("it has {size} elements, expected {taken}")));
        }
        Ok(read)
    }

    fn left(&self) -> Option<usize> {
        Some(self.items.len().saturating_sub(self.at) / self.stride)
    }
}

impl<'de> de::SeqAccess<'de> for Parts<'_> {
    type Error = Misfit;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        let element = self.read(self.at, seed).map_err(|why| why.under(self.at / self.stride));
        self.at += self.stride;
        element
    }

    fn size_hint(&self) -> Option<usize> {
        self.left()
    }
}

impl<'de> de::MapAccess<'de> for Parts<'_> {
    type Error = Misfit;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        self.read(self.at, seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Misfit> {
        let key = collection::element(self.items, self.at);
        let shown =
            || key.and_then(|key| crate::check::render(self.whole.ruby, key).ok()).unwrap_or_default();
        let item = self.read(self.at + 1, seed).map_err(|why| why.under(shown()))?;
        self.at += self.stride;
        item.ok_or_else(|| Misfit::new("a value was read with no key"))
    }

    fn size_hint(&self) -> Option<usize> {
        self.left()
    }
}
