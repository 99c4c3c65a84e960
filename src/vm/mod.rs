//! Small safe types over the Ruby VM: garbage collection, raw values, hooks and frames.
//!
//! Two facts shape every caller. A call into Ruby may switch threads, so no `RefCell` borrow is held
//! across one. And it may fail with another thread's interrupt, so its error is passed on, never dropped.
#![allow(unsafe_code)]

mod call;
mod class_cache;
pub mod collection;
#[cfg(feature = "embed")]
pub mod embed;
mod event;
mod fork;
mod frame;
mod gc;
mod global;
mod guard;
mod hook;
mod local;
#[cfg(ruby_lt_3_2)]
mod method_hooks;
pub mod object;
mod ractor;
pub mod reflect;
mod stack;

pub use call::send;
pub use class_cache::{ClassCache, forget_classes};
pub use event::{Event, Events};
pub use fork::ForkWatch;
pub use frame::{BlockHandler, CodeId, Frame, reads_frames};
pub use gc::Held;
pub use global::Global;
pub use guard::ask;
pub use hook::{Handler, Hook};
pub use local::Local;
pub use ractor::saw_other_ractor;
pub use stack::{Place, Stack, caller_in, current_fiber, current_place, is_only_thread};

use magnus::{Error, Ruby};

/// Prepares the module for a VM. Everything else here relies on it.
pub fn init(ruby: &Ruby) -> Result<(), Error> {
    gc::init(ruby);
    ractor::init();
    fork::init();
    reflect::init(ruby)
}
