//! Keeps Ruby values alive for Rust.

use std::cell::RefCell;
use std::marker::PhantomData;

use magnus::gc::{Compactor, Marker};
use magnus::rb_sys::{AsRawValue, FromRawValue};
use magnus::value::ReprValue;
use magnus::{DataTypeFunctions, RClass, Ruby, TypedData, Value};
use rb_sys::VALUE;

use super::{Global, forget_classes};

#[derive(Default)]
struct Slots {
    values: Vec<VALUE>,
    free: Vec<usize>,
}

static SLOTS: Global<RefCell<Slots>> = Global::new();

/// The object through which the collector sees every [`Held`]. It has no write barrier, so each collection
/// marks it, and an incremental one marks it again at its end.
struct Root;

impl DataTypeFunctions for Root {
    fn mark(&self, _: &Marker) {
        forget_classes();
        super::ractor::forget_context();
        // SAFETY: the collector has stopped the world.
        let ruby = unsafe { Ruby::get_unchecked() };
        for &value in &SLOTS.get(&ruby).borrow().values {
            // SAFETY: a slot holds a live value or nil. `rb_gc_mark` also pins it.
            unsafe { rb_sys::rb_gc_mark(value) };
        }
    }

    fn compact(&self, _: &Compactor) {
        forget_classes();
    }
}

// SAFETY: the class is a real one, and the data type is this type's alone.
unsafe impl TypedData for Root {
    fn class(ruby: &Ruby) -> RClass {
        static CLASS: magnus::value::Lazy<RClass> = magnus::value::Lazy::new(|ruby| {
            let class =
                <RClass as magnus::Class>::new(ruby.class_object()).expect("Object can be subclassed");
            magnus::Class::undef_default_alloc_func(class);
            class
        });
        ruby.get_inner(&CLASS)
    }

    fn data_type() -> &'static magnus::DataType {
        static TYPE: magnus::DataType =
            magnus::typed_data::DataTypeBuilder::<Root>::new(c"steelyard/root").mark().compact().build();
        &TYPE
    }
}

pub(super) fn init(ruby: &Ruby) {
    ruby.gc_register_mark_object(ruby.obj_wrap(Root));
}

/// A Ruby value that stays alive, and where it is, until this is dropped.
pub struct Held {
    value: VALUE,
    slot: usize,
    _not_send: PhantomData<*const ()>,
}

impl Held {
    /// Holds `value`.
    pub fn new(value: impl ReprValue) -> Self {
        Self::raw(value.as_value().as_raw())
    }

    pub(super) fn raw(value: VALUE) -> Self {
        let mut slots = Self::slots().borrow_mut();
        let slot = slots.free.pop().unwrap_or_else(|| {
            slots.values.push(value);
            slots.values.len() - 1
        });
        slots.values[slot] = value;
        Self { value, slot, _not_send: PhantomData }
    }

    /// The value.
    #[inline]
    pub fn get(&self) -> Value {
        // SAFETY: the slot has kept it alive and in place.
        unsafe { Value::from_raw(self.value) }
    }

    fn slots() -> &'static RefCell<Slots> {
        // SAFETY: a `Held` is made from a Ruby value and cannot be sent, so this thread holds the VM lock.
        SLOTS.get(&unsafe { Ruby::get_unchecked() })
    }
}

impl Clone for Held {
    fn clone(&self) -> Self {
        Self::raw(self.value)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let mut slots = Self::slots().borrow_mut();
        slots.values[self.slot] = rb_sys::Qnil.into();
        slots.free.push(self.slot);
    }
}
