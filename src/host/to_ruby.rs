//! Rust values as Ruby objects, through serde.

use magnus::value::ReprValue;
use magnus::{IntoValue, RArray, RHash, Ruby, Value};
use serde::ser::{self, Serialize};

use super::error::Misfit;

type Converted = Result<Value, Misfit>;

/// Structs become Hashes with Symbol keys, unit variants Symbols, and other variants Hashes of one entry.
#[inline]
pub(super) fn to_ruby(ruby: &Ruby, data: &(impl Serialize + ?Sized)) -> Converted {
    data.serialize(Writer(ruby))
}

#[derive(Clone, Copy)]
struct Writer<'a>(&'a Ruby);

impl<'a> Writer<'a> {
    fn tagged(self, variant: Option<&str>, content: impl ReprValue) -> Converted {
        let content = content.as_value();
        Ok(variant
            .map_or(content, |name| self.0.hash_from_iter([(self.0.sym_new(name), content)]).as_value()))
    }

    fn list(self, variant: Option<&'static str>, size: usize) -> Result<Filling<'a, RArray>, Misfit> {
        Ok(Filling { writer: self, variant, collection: self.0.ary_new_capa(size), key: None })
    }

    fn table(self, variant: Option<&'static str>) -> Result<Filling<'a, RHash>, Misfit> {
        Ok(Filling { writer: self, variant, collection: self.0.hash_new(), key: None })
    }
}

macro_rules! scalars {
    ($($method:ident $scalar:ty)*) => {$(
        #[inline]
        fn $method(self, scalar: $scalar) -> Converted {
            Ok(scalar.into_value_with(self.0))
        }
    )*};
}

impl<'a> ser::Serializer for Writer<'a> {
    type Ok = Value;
    type Error = Misfit;
    type SerializeSeq = Filling<'a, RArray>;
    type SerializeTuple = Filling<'a, RArray>;
    type SerializeTupleStruct = Filling<'a, RArray>;
    type SerializeTupleVariant = Filling<'a, RArray>;
    type SerializeMap = Filling<'a, RHash>;
    type SerializeStruct = Filling<'a, RHash>;
    type SerializeStructVariant = Filling<'a, RHash>;

    scalars! {
        serialize_bool bool serialize_f32 f32 serialize_f64 f64 serialize_char char serialize_str &str
        serialize_i8 i8 serialize_i16 i16 serialize_i32 i32 serialize_i64 i64 serialize_i128 i128
        serialize_u8 u8 serialize_u16 u16 serialize_u32 u32 serialize_u64 u64 serialize_u128 u128
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Converted {
        Ok(self.0.str_from_slice(bytes).as_value())
    }

    fn serialize_none(self) -> Converted {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, data: &T) -> Converted {
        data.serialize(self)
    }

    fn serialize_unit(self) -> Converted {
        Ok(self.0.qnil().as_value())
    }

    fn serialize_unit_struct(self, _: &str) -> Converted {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Converted {
        Ok(self.0.sym_new(variant).as_value())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, data: &T) -> Converted {
        data.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        name: &str,
        data: &T,
    ) -> Converted {
        self.tagged(Some(name), data.serialize(self)?)
    }

    /// magnus adds elements in batches, which is ten times quicker than one by one.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Converted {
        let converted =
            items.into_iter().enumerate().map(|(at, item)| item.serialize(self).map_err(|why| why.under(at)));
        self.0.ary_try_from_iter(converted).map(RArray::as_value)
    }

    fn serialize_seq(self, size: Option<usize>) -> Result<Self::SerializeSeq, Misfit> {
        self.list(None, size.unwrap_or(0))
    }

    fn serialize_tuple(self, size: usize) -> Result<Self::SerializeSeq, Misfit> {
        self.list(None, size)
    }

    fn serialize_tuple_struct(self, _: &str, size: usize) -> Result<Self::SerializeSeq, Misfit> {
        self.list(None, size)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        name: &'static str,
        size: usize,
    ) -> Result<Self::SerializeSeq, Misfit> {
        self.list(Some(name), size)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self::SerializeMap, Misfit> {
        self.table(None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Self::SerializeMap, Misfit> {
        self.table(None)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Self::SerializeMap, Misfit> {
        self.table(Some(name))
    }
}

/// An Array or a Hash that is being filled. It lives on the stack, where the collector sees it.
struct Filling<'a, C> {
    writer: Writer<'a>,
    variant: Option<&'static str>,
    collection: C,
    /// The key whose value comes next.
    key: Option<Value>,
}

impl Filling<'_, RArray> {
    #[inline]
    fn add(&mut self, item: &(impl Serialize + ?Sized)) -> Result<(), Misfit> {
        let item = item.serialize(self.writer).map_err(|why| why.under(self.collection.len()))?;
        self.collection.push(item).map_err(Misfit::new)
    }
}

impl Filling<'_, RHash> {
    fn add(&mut self, field: &str, item: &(impl Serialize + ?Sized)) -> Result<(), Misfit> {
        let item = item.serialize(self.writer).map_err(|why| why.under(format_args!(":{field}")))?;
        self.collection.aset(self.writer.0.sym_new(field), item).map_err(Misfit::new)
    }
}

macro_rules! fillings {
    ($($kind:ident for $collection:ty: $method:ident($($field:ident)?);)*) => {$(
        impl ser::$kind for Filling<'_, $collection> {
            type Ok = Value;
            type Error = Misfit;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($field: &'static str,)? item: &T) -> Result<(), Misfit> {
                self.add($($field,)? item)
            }

            fn end(self) -> Converted {
                self.writer.tagged(self.variant, self.collection)
            }
        }
    )*};
}

fillings! {
    SerializeSeq for RArray: serialize_element();
    SerializeTuple for RArray: serialize_element();
    SerializeTupleStruct for RArray: serialize_field();
    SerializeTupleVariant for RArray: serialize_field();
    SerializeStruct for RHash: serialize_field(field);
    SerializeStructVariant for RHash: serialize_field(field);
}

impl ser::SerializeMap for Filling<'_, RHash> {
    type Ok = Value;
    type Error = Misfit;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Misfit> {
        key.serialize(self.writer).map(|key| self.key = Some(key))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Misfit> {
        self.collection.aset(self.key.take(), item.serialize(self.writer)?).map_err(Misfit::new)
    }

    fn end(self) -> Converted {
        Ok(self.collection.as_value())
    }
}
