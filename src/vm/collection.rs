//! Reads the elements of core collections without sending them a message.

use std::ops::Range;

use magnus::rb_sys::AsRawValue;
use magnus::value::ReprValue;
use magnus::{RArray, RHash, RObject, Ruby, Value};
use rb_sys::VALUE;

use super::ClassCache;
use super::object::{self, value};

/// The first index in `range` whose element's class is not in `classes`, or the end of the range or the array.
#[inline]
pub fn skip_known(array: RArray, range: Range<usize>, classes: &ClassCache) -> usize {
    // SAFETY: Ruby does not run while the slice is in use.
    let elements = unsafe { array.as_slice() };
    let end = range.end.min(elements.len());
    let start = range.start.min(end);
    start + classes.count_known(&elements[start..end])
}

/// The element at `index`, if the array is that long.
#[inline]
pub fn element(array: RArray, index: usize) -> Option<Value> {
    // SAFETY: the element is copied before Ruby runs again.
    unsafe { array.as_slice() }.get(index).copied()
}

/// Whether nil is among the elements.
pub fn has_nil(array: RArray) -> bool {
    // SAFETY: Ruby does not run while the slice is in use.
    unsafe { array.as_slice() }.iter().any(|element| element.is_nil())
}

/// Calls `visit` with each key and value until it returns false.
///
/// `visit` must not call into Ruby: another thread could then find the hash locked against new keys.
pub fn each_pair<F: FnMut(Value, Value) -> bool>(hash: RHash, mut visit: F) {
    unsafe extern "C" fn step<F: FnMut(Value, Value) -> bool>(key: VALUE, item: VALUE, visit: VALUE) -> i32 {
        // SAFETY: `visit` is the closure below, which outlives the iteration.
        i32::from(!unsafe { (*(visit as *mut F))(value(key), value(item)) })
    }
    // SAFETY: the argument is a Hash, and nothing can change it meanwhile.
    unsafe { rb_sys::rb_hash_foreach(hash.as_raw(), Some(step::<F>), &raw mut visit as VALUE) }
}

/// The value under `key`, ignoring the hash's default.
#[inline]
pub fn lookup(hash: RHash, key: Value) -> Option<Value> {
    let absent = rb_sys::ruby_special_consts::RUBY_Qundef as VALUE;
    // SAFETY: callers pass a Symbol or a String, which Ruby hashes and compares itself.
    let found = unsafe { rb_sys::rb_hash_lookup2(hash.as_raw(), key.as_raw(), absent) };
    (found != absent).then(|| value(found))
}

/// The two ends of a Range.
pub fn bounds(range: Value) -> Option<[Value; 2]> {
    magnus::Range::from_value(range)?;
    let (mut first, mut last, mut exclusive) = (0, 0, 0);
    // SAFETY: for a real Range this only reads its fields.
    unsafe { rb_sys::rb_range_values(range.as_raw(), &mut first, &mut last, &mut exclusive) };
    Some([value(first), value(last)])
}

/// A Hash or a Set: a collection that can only be walked from its start.
#[derive(Clone, Copy)]
pub enum Table {
    /// A Hash, or the one inside a Set before Ruby 4.0.
    Hash(RHash),
    /// A built-in Set.
    #[cfg(ruby_gte_4_0)]
    Set(Value),
}

impl Table {
    /// The table of a Hash or a Set.
    pub fn of(ruby: &Ruby, value: Value) -> Option<Self> {
        RHash::from_value(value).map(Self::Hash).or_else(|| Self::of_set(ruby, value))
    }

    /// The table of a Set's elements, which are its keys.
    pub fn of_set(ruby: &Ruby, set: Value) -> Option<Self> {
        #[cfg(ruby_gte_4_0)]
        // SAFETY: the class global is set at boot.
        if object::is_a(set, value(unsafe { rb_sys::rb_cSet })) {
            return Some(Self::Set(set));
        }
        let table =
            RObject::from_value(set).and_then(|_| RHash::from_value(object::ivar(ruby, set, "@hash")))?;
        let object::Constant::Value(class) =
            object::constant(ruby, magnus::value::ReprValue::as_value(ruby.class_object()), "Set")?
        else {
            return None;
        };
        object::is_a(set, class).then_some(Self::Hash(table))
    }

    /// The number of entries.
    pub fn size(self) -> usize {
        match self {
            Self::Hash(hash) => hash.len(),
            #[cfg(ruby_gte_4_0)]
            // SAFETY: the argument is a Set.
            Self::Set(set) => unsafe { rb_sys::rb_set_size(set.as_raw()) as usize },
        }
    }

    /// Like [`each_pair`]. What comes with a Set's element means nothing.
    pub fn each(self, visit: impl FnMut(Value, Value) -> bool) {
        match self {
            Self::Hash(hash) => each_pair(hash, visit),
            #[cfg(ruby_gte_4_0)]
            Self::Set(set) => each_member(set, visit),
        }
    }

    /// The first `limit` entries as `[key, value, key, ...]`, safe to walk while Ruby runs.
    pub fn snapshot(self, ruby: &Ruby, limit: usize) -> RArray {
        let copy = ruby.ary_new_capa(2 * self.size().min(limit));
        self.each(|key, item| copy.len() / 2 < limit && copy.cat(&[key, item]).is_ok());
        copy
    }
}

#[cfg(ruby_gte_4_0)]
fn each_member<F: FnMut(Value, Value) -> bool>(set: Value, mut visit: F) {
    unsafe extern "C" fn step<F: FnMut(Value, Value) -> bool>(member: VALUE, visit: VALUE) -> i32 {
        // SAFETY: `visit` is the closure below, which outlives the iteration.
        i32::from(!unsafe { (*(visit as *mut F))(value(member), value(member)) })
    }
    // SAFETY: the argument is a Set, and nothing can change it meanwhile.
    unsafe { rb_sys::rb_set_foreach(set.as_raw(), Some(step::<F>), &raw mut visit as VALUE) }
}
