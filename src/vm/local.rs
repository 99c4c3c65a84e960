//! Lets a Ruby object own Rust data that is not `Send`.

use std::ops::Deref;

/// The field of a wrapped Ruby object. It must be moved nowhere else.
pub struct Local<T>(T);

// SAFETY: an object's data is used only by its methods and by the collector, and both hold the VM lock.
// The object is not shareable, so no other Ractor reaches it.
unsafe impl<T> Send for Local<T> {}

impl<T> Local<T> {
    /// Wraps `data`.
    pub(crate) fn new(data: T) -> Self {
        Self(data)
    }
}

impl<T> Deref for Local<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
