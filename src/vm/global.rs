//! State of the whole process that only the holder of the VM lock touches.

use std::cell::OnceCell;

use magnus::Ruby;

/// A `static` for data that is not `Sync`. It starts as `T::default()`.
pub struct Global<T>(OnceCell<T>);

// SAFETY: the value is reached only with a `&Ruby`, so under the VM lock. Other Ractors have locks of their
// own, but Ruby refuses their calls to this extension, and hooks return at once there.
unsafe impl<T> Sync for Global<T> {}

impl<T: Default> Global<T> {
    /// An unset global.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self(OnceCell::new())
    }

    /// The value.
    #[inline]
    pub fn get(&self, _: &Ruby) -> &T {
        self.0.get_or_init(T::default)
    }
}
