//! Calls a method with arguments whose number is known only at run time, and allocates nothing to do so.

use magnus::rb_sys::{AsRawId, AsRawValue, protect};
use magnus::value::Id;
use magnus::{Error, Value};

/// Calls a public method. With `has_keywords`, the last argument is a Hash of them. `block` is a Proc.
#[inline]
pub fn send(
    receiver: Value,
    method: Id,
    arguments: &[Value],
    has_keywords: bool,
    block: Option<Value>,
) -> Result<Value, Error> {
    let block = block.map_or(rb_sys::Qnil.into(), AsRawValue::as_raw);
    let (count, values) = (arguments.len() as i32, arguments.as_ptr().cast());
    // SAFETY: a `Value` is a `VALUE`, and Ruby copies the arguments to its own stack.
    let call = || unsafe {
        rb_sys::rb_funcall_with_block_kw(
            receiver.as_raw(),
            method.as_raw(),
            count,
            values,
            block,
            has_keywords.into(),
        )
    };
    protect(call).map(super::object::value)
}
