//! Asks the checked program a question without letting the answer disturb it.

use std::cell::Cell;

use magnus::rb_sys::{AsRawValue, protect};
use magnus::{Error, Ruby};
use rb_sys::VALUE;

type Question<'a> = &'a dyn Fn();

/// Runs `question`, which calls the program's own code. If that code raises, the answer is `None`.
///
/// Interrupts from other threads wait meanwhile, so a timeout is never mistaken for that code's error.
pub fn ask<T>(ruby: &Ruby, question: impl Fn() -> Result<T, Error>) -> Result<Option<T>, Error> {
    unsafe extern "C" fn block(_: VALUE, data: VALUE, _: i32, _: *const VALUE, _: VALUE) -> VALUE {
        // SAFETY: `data` is the reference below, which outlives the call that yields here.
        unsafe { (*(data as *const Question))() };
        rb_sys::Qnil.into()
    }

    let outcome = Cell::new(None);
    let run: Question = &|| outcome.set(Some(super::hook::without_unwinding(&question)));
    let mask = ruby.hash_new();
    mask.aset(ruby.class_object(), ruby.sym_new("never"))?;
    let method = magnus::rb_sys::AsRawId::as_raw(ruby.intern("handle_interrupt"));
    // SAFETY: the arguments are live, and `protect` catches what the deferred interrupts raise at the end.
    protect(|| unsafe {
        rb_sys::rb_block_call(
            rb_sys::rb_cThread,
            method,
            1,
            &mask.as_raw(),
            Some(block),
            &raw const run as VALUE,
        )
    })?;
    match outcome.take().flatten() {
        Some(Err(error)) if !is_ordinary(ruby, &error) => Err(error),
        answer => Ok(answer.and_then(Result::ok)),
    }
}

/// A signal handler's `exit` or `throw` must go on its way.
fn is_ordinary(ruby: &Ruby, error: &Error) -> bool {
    !matches!(error.error_type(), magnus::error::ErrorType::Jump(_))
        && !error.is_kind_of(ruby.exception_system_exit())
        && !error.is_kind_of(ruby.exception_signal())
}
