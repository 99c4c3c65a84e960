//! Deep copies of plain data, so that a given value survives a property that changes it.

use magnus::value::ReprValue;
use magnus::{Error, RArray, RHash, RString, RStruct, Ruby, Value};

use super::shape::MAX_NESTING;
use crate::vm::collection::Table;

/// A copy of the unfrozen Strings, Arrays, Hashes, Sets and Structs in `value`. All else is shared.
#[inline]
pub(super) fn fresh_copy(ruby: &Ruby, value: Value) -> Result<Value, Error> {
    Copier { ruby, copies: None }.copy(value, 0)
}

struct Copier<'a> {
    ruby: &'a Ruby,
    /// By the identity of the original, so that cycles and shared parts keep their shape.
    copies: Option<RHash>,
}

impl Copier<'_> {
    fn copy(&mut self, value: Value, depth: usize) -> Result<Value, Error> {
        let has_slots = RArray::from_value(value).is_some() || RStruct::from_value(value).is_some();
        let hash = RHash::from_value(value);
        let is_list = hash.is_some() || RArray::from_value(value).is_some();
        if (value.is_frozen() && !is_list) || depth > MAX_NESTING {
            return Ok(value);
        }
        if !has_slots && hash.is_none() {
            let is_data = RString::from_value(value).is_some() || Table::of_set(self.ruby, value).is_some();
            return if is_data { value.funcall("dup", ()) } else { Ok(value) };
        }
        let copies = match self.copies {
            Some(copies) => copies,
            None => *self.copies.insert(self.ruby.hash_new().funcall("compare_by_identity", ())?),
        };
        if let Some(copy) = copies.get(value) {
            return Ok(copy);
        }
        let copy: Value = value.funcall("dup", ())?;
        copies.aset(value, copy)?;
        let (record, keys) = (
            RStruct::from_value(copy),
            hash.map(|hash| hash.funcall::<_, _, RArray>("keys", ())).transpose()?,
        );
        let items: RArray = value.funcall(if hash.is_some() { "values" } else { "to_a" }, ())?;
        let mut is_changed = false;
        for (index, item) in items.into_iter().enumerate() {
            let (original, item) = (item, self.copy(item, depth + 1)?);
            is_changed |= !crate::vm::object::same(original, item);
            match (RArray::from_value(copy), RHash::from_value(copy).zip(keys), record) {
                (Some(array), ..) => array.store(index as isize, item)?,
                (_, Some((hash, keys)), _) => hash.aset(keys.entry::<Value>(index as isize)?, item)?,
                (.., Some(record)) if index < record.size() => record.aset(index, item)?,
                _ => {}
            }
        }
        if !value.is_frozen() {
            return Ok(copy);
        }
        // A frozen list is copied only for the sake of what is in it.
        let kept = if is_changed { copy.funcall("freeze", ())? } else { value };
        copies.aset(value, kept).map(|()| kept)
    }
}
