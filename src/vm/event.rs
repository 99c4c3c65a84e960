//! The VM's events, and what a hook may ask about the one that fired it.

use std::marker::PhantomData;

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};
use rb_sys::VALUE;

use super::Frame;
use super::object::{address, value};

/// A set of VM events.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Events(pub(super) u32);

impl Events {
    /// No event.
    pub const NONE: Self = Self(0);
    /// A method starts.
    pub const CALL: Self = Self(rb_sys::RUBY_EVENT_CALL);
    /// A method returns or is unwound.
    pub const RETURN: Self = Self(rb_sys::RUBY_EVENT_RETURN);
    /// A block starts.
    pub const BLOCK_CALL: Self = Self(rb_sys::RUBY_EVENT_B_CALL);
    /// A block returns or is unwound.
    pub const BLOCK_RETURN: Self = Self(rb_sys::RUBY_EVENT_B_RETURN);
    /// The body of a class or module ends.
    pub const END: Self = Self(rb_sys::RUBY_EVENT_END);
    /// A line starts.
    pub const LINE: Self = Self(rb_sys::RUBY_EVENT_LINE);
    /// A branch is taken, in code compiled for branch coverage. Its hook takes no other event, and must not raise.
    pub const BRANCH: Self = Self(0x2_0000);
    /// An exception is raised.
    pub const RAISE: Self = Self(rb_sys::RUBY_EVENT_RAISE);
    /// A thread starts.
    pub const THREAD: Self = Self(rb_sys::RUBY_EVENT_THREAD_BEGIN);
    /// A file or a string has been compiled, and is about to run.
    pub const COMPILED: Self = Self(rb_sys::RUBY_EVENT_SCRIPT_COMPILED);

    /// Whether the two sets share an event.
    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitOr for Events {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The event that a hook is handling. It cannot outlive the hook.
#[derive(Clone, Copy)]
pub struct Event<'hook> {
    tracepoint: VALUE,
    pub(super) argument: *mut rb_sys::rb_trace_arg_t,
    _hook: PhantomData<&'hook ()>,
}

impl<'hook> Event<'hook> {
    /// # Safety
    /// The hook of `tracepoint` must be running on this thread for all of `'hook`.
    #[inline(always)]
    pub(super) unsafe fn current(tracepoint: VALUE) -> Self {
        // SAFETY: it raises only outside a hook.
        let argument = unsafe { rb_sys::rb_tracearg_from_tracepoint(tracepoint) };
        Self { tracepoint, argument, _hook: PhantomData }
    }

    #[inline]
    fn get(self, accessor: unsafe extern "C" fn(*mut rb_sys::rb_trace_arg_t) -> VALUE) -> Value {
        // SAFETY: the trace argument is live, and each caller has checked that the event has the field.
        value(unsafe { accessor(self.argument) })
    }

    /// Which event this is.
    #[inline]
    pub fn kind(self) -> Events {
        // SAFETY: the trace argument is live.
        Events(
            self.frame()
                .map_or_else(|| unsafe { rb_sys::rb_tracearg_event_flag(self.argument) }, Frame::event),
        )
    }

    /// The control frame, on Rubies whose frames are read directly.
    #[inline]
    pub fn frame(self) -> Option<Frame<'hook>> {
        Frame::of(self)
    }

    /// Differs between any two live threads or fibers.
    #[inline]
    pub fn fiber(self, ruby: &Ruby) -> usize {
        self.frame().map_or_else(|| address(super::current_fiber(ruby)), Frame::context)
    }

    /// `self`, where the event happened.
    #[inline]
    pub fn receiver(self) -> Value {
        self.get(rb_sys::rb_tracearg_self)
    }

    /// The value of a return event. An unwound frame has one too, usually nil.
    #[inline(always)]
    pub fn return_value(self) -> Value {
        assert!(self.kind().meets(Events::RETURN | Events::BLOCK_RETURN));
        self.frame().map_or_else(|| self.get(rb_sys::rb_tracearg_return_value), Frame::result)
    }

    /// The exception of a raise event.
    pub fn exception(self) -> Value {
        assert!(self.kind() == Events::RAISE);
        self.get(rb_sys::rb_tracearg_raised_exception)
    }

    /// The running method's name at its definition, as a Symbol, or nil.
    pub fn method_name(self) -> Value {
        self.get(rb_sys::rb_tracearg_method_id)
    }

    /// The module that holds the running method, or nil.
    pub fn owner(self) -> Value {
        self.get(rb_sys::rb_tracearg_defined_class)
    }

    /// The path of the running code, or nil.
    pub fn path(self) -> Value {
        self.get(rb_sys::rb_tracearg_path)
    }

    /// The line of the event.
    pub fn line(self) -> u32 {
        magnus::TryConvert::try_convert(self.get(rb_sys::rb_tracearg_lineno)).unwrap_or(0)
    }

    /// A Binding for the running code.
    pub fn binding(self) -> Value {
        self.get(rb_sys::rb_tracearg_binding)
    }

    /// The instruction sequence of a compile event, and whether it is a file's rather than a string's.
    pub fn compiled(self) -> Result<(Value, bool), Error> {
        let tracepoint = value(self.tracepoint);
        Ok((
            tracepoint.funcall("instruction_sequence", ())?,
            tracepoint.funcall::<_, _, Value>("eval_script", ())?.is_nil(),
        ))
    }
}
