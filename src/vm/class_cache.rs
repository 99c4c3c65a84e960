//! Remembers a few classes without keeping them alive.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use magnus::Value;
use magnus::rb_sys::AsRawValue;
use rb_sys::VALUE;

/// Counts collections. A class remembered in an earlier one may have moved or gone.
static EPOCH: AtomicUsize = AtomicUsize::new(1);

/// Empties every [`ClassCache`].
pub fn forget_classes() {
    EPOCH.fetch_add(1, Relaxed);
}

/// The classes of the last few values. It keeps none alive: each collection empties it.
#[derive(Default)]
pub struct ClassCache {
    epoch: Cell<usize>,
    classes: Cell<[VALUE; 4]>,
}

impl ClassCache {
    /// Whether the class of `value` is here.
    #[inline(always)]
    pub fn has_class_of(&self, value: Value) -> bool {
        let class = super::object::raw_class(value);
        let [a, b, c, d] = self.classes.get();
        (class == a || class == b || class == c || class == d) && self.epoch.get() == EPOCH.load(Relaxed)
    }

    /// How many of `values`, from the first, are of classes that are here.
    #[inline]
    pub fn count_known(&self, values: &[Value]) -> usize {
        let classes = self.classes.get();
        if self.epoch.get() != EPOCH.load(Relaxed) {
            return 0;
        }
        let mut known = 0;
        // Small Integers are the commonest elements, and eight of them can be told at once.
        if classes.contains(&super::object::raw_class(super::object::value(rb_sys::FIXNUM_FLAG as VALUE))) {
            let is_fixnums = |chunk: &&[Value]| {
                rb_sys::FIXNUM_P(chunk.iter().fold(!0, |bits, value| bits & value.as_raw()))
            };
            known = 8 * values.chunks_exact(8).take_while(is_fixnums).count();
        }
        let mut last = classes[0];
        let is_known = |value: &&Value| {
            let class = super::object::raw_class(**value);
            std::mem::replace(&mut last, class) == class || classes.contains(&class)
        };
        known + values[known..].iter().take_while(is_known).count()
    }

    /// Adds the class of `value`, pushing out the oldest.
    pub fn add_class_of(&self, value: Value) {
        let epoch = EPOCH.load(Relaxed);
        let [a, b, c, _] = if self.epoch.replace(epoch) == epoch { self.classes.get() } else { [0; 4] };
        self.classes.set([super::object::raw_class(value), a, b, c]);
    }

    /// Forgets every class.
    pub fn clear(&self) {
        self.epoch.set(0);
    }
}
