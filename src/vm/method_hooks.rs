//! Takes a hook off a `define_method` in Ruby 3.1, which handles the list of those hooks wrongly.

use std::ffi::c_void;

use magnus::Value;
use magnus::rb_sys::AsRawValue;
use rb_sys::VALUE;

use super::Events;

unsafe extern "C" {
    /// What `ObjectSpace.reachable_objects_from` is made of.
    fn rb_objspace_reachable_objects_from(
        object: VALUE,
        visit: unsafe extern "C" fn(VALUE, *mut c_void),
        data: *mut c_void,
    );
}

/// The objects that a live one keeps alive.
fn held_by(object: VALUE) -> Vec<VALUE> {
    unsafe extern "C" fn push(held: VALUE, list: *mut c_void) {
        // SAFETY: `list` is the vector below.
        unsafe { (*list.cast::<Vec<VALUE>>()).push(held) }
    }
    let mut list = Vec::new();
    // SAFETY: it only runs the object's mark function, and no collection is under way.
    unsafe { rb_objspace_reachable_objects_from(object, push, (&raw mut list).cast()) };
    list
}

/// Disables `tracepoint`, whose hook is not running, unless one of the program's has since been aimed at `method`.
/// That one has replaced the list, and Ruby would crash on freeing it twice.
pub(super) fn disable(method: Value, tracepoint: Value) -> bool {
    extern "C" fn ignore(_: VALUE, _: *mut c_void) {}
    let tracepoint = tracepoint.as_raw();
    let is_listed = held_by(method.as_raw()).into_iter().any(|entry| held_by(entry).contains(&tracepoint));
    if is_listed {
        // SAFETY: each argument is a TracePoint whose hook is not running. No Ruby code runs.
        unsafe {
            rb_sys::rb_tracepoint_disable(tracepoint);
            // Ruby mistakes the emptied list for the global one, and turns off every global event, the program's
            // too. Any change to the real list turns them on again.
            let spare = rb_sys::rb_tracepoint_new(
                rb_sys::Qnil.into(),
                Events::THREAD.0,
                Some(ignore),
                std::ptr::null_mut(),
            );
            rb_sys::rb_tracepoint_enable(spare);
            rb_sys::rb_tracepoint_disable(spare);
        }
    }
    is_listed
}
