//! Keeps hooks out of other Ractors. Before Ruby 4.0 a targeted hook fires there too, in parallel with this one.

use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::Relaxed};

use super::{Event, Frame};

static KEY: AtomicPtr<rb_sys::rb_ractor_local_key_struct> = AtomicPtr::new(std::ptr::null_mut());
/// The execution context that was last found to be the main Ractor's. Only a collection can free one.
static KNOWN_CONTEXT: AtomicUsize = AtomicUsize::new(0);
static SAW_OTHER: AtomicBool = AtomicBool::new(false);

/// Marks the Ractor that loaded the extension.
pub(super) fn init() {
    // SAFETY: the key is new, and the pointer stored under it is never followed or freed.
    unsafe {
        let key = rb_sys::rb_ractor_local_storage_ptr_newkey(std::ptr::null());
        rb_sys::rb_ractor_local_storage_ptr_set(key, std::ptr::dangling_mut());
        KEY.store(key, Relaxed);
    }
}

/// Whether the event is in the Ractor that loaded the extension.
#[inline(always)]
pub(super) fn is_main(event: Event<'_>) -> bool {
    let context = event.frame().map(Frame::context);
    cfg!(ruby_gte_4_0) || context == Some(KNOWN_CONTEXT.load(Relaxed)) || has_mark(context)
}

#[cold]
fn has_mark(context: Option<usize>) -> bool {
    // SAFETY: the key was made by `init`.
    let is_main = !unsafe { rb_sys::rb_ractor_local_storage_ptr(KEY.load(Relaxed)) }.is_null();
    if is_main {
        KNOWN_CONTEXT.store(context.unwrap_or(0), Relaxed);
    } else {
        SAW_OTHER.store(true, Relaxed);
    }
    is_main
}

/// A collection is under way.
pub(super) fn forget_context() {
    KNOWN_CONTEXT.store(0, Relaxed);
}

/// Whether a hook has fired in another Ractor since the last time this was asked.
pub fn saw_other_ractor() -> bool {
    SAW_OTHER.swap(false, Relaxed)
}
