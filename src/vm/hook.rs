//! Native TracePoints, and what a hook may ask about the event that fired it.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};

use magnus::rb_sys::{AsRawValue, protect};
use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value, kwargs};
use rb_sys::VALUE;

use super::object::{is_a, value};
use super::{Frame, Global, Held};

/// A set of VM events.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Events(u32);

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

/// What a hook runs. Ruby fires no hook on this thread meanwhile.
pub trait Handler: 'static {
    /// Handles an event. An error is raised in the program, where the event happened.
    fn handle(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error>;
}

struct Shared<H: ?Sized> {
    /// How many threads are inside the handler.
    running: Cell<u32>,
    closed: Cell<bool>,
    handler: H,
}

/// An enabled TracePoint. Dropping it ends its events.
pub struct Hook(Option<Enabled>);

struct Enabled {
    tracepoint: Held,
    /// The target is a Method object, not an instruction sequence.
    on_method: bool,
    shared: Rc<Shared<dyn Handler>>,
}

/// Hooks dropped while they ran. Disabling one then would free memory that Ruby is using.
static CLOSING: Global<RefCell<Vec<Enabled>>> = Global::new();

impl Hook {
    /// Hooks `events` in `target` (an instruction sequence or a method) and all that is nested in it, or
    /// everywhere. There is no hook if the target has no such event.
    pub fn new<H: Handler>(
        ruby: &Ruby,
        events: Events,
        target: Option<Value>,
        handler: H,
    ) -> Result<Option<Self>, Error> {
        let shared = Rc::new(Shared { running: Cell::new(0), closed: Cell::new(false), handler });
        let data = Rc::as_ptr(&shared).cast_mut().cast();
        // SAFETY: `data` lives until the TracePoint has been disabled.
        let tracepoint = value(protect(|| unsafe {
            rb_sys::rb_tracepoint_new(rb_sys::Qnil.into(), events.0, Some(fire::<H>), data)
        })?);
        let on_method = target.is_some_and(|target| is_a(target, ruby.class_unbound_method().as_value()));
        let hook = Self(Some(Enabled { tracepoint: Held::new(tracepoint), on_method, shared }));
        let enabled = match target {
            Some(target) => {
                tracepoint.funcall::<_, _, Value>("enable", (kwargs!(ruby, "target" => target),)).map(drop)
            }
            // SAFETY: the argument is a TracePoint.
            None => protect(|| unsafe { rb_sys::rb_tracepoint_enable(tracepoint.as_raw()) }).map(drop),
        };
        match enabled {
            Err(error) if error.is_kind_of(ruby.exception_arg_error()) => Ok(None),
            other => other.map(|()| Some(hook)),
        }
    }
}

impl Enabled {
    fn disable(self) {
        extern "C" fn ignore(_: VALUE, _: *mut c_void) {}
        // SAFETY: each argument is a TracePoint whose hook is not running. No Ruby code runs.
        unsafe {
            rb_sys::rb_tracepoint_disable(self.tracepoint.get().as_raw());
            if self.on_method {
                // Ruby 3.1 mistakes the emptied hooks of a `define_method` for the global ones, and turns off every
                // global event, the program's too. Any change to the real list turns them on again.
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
    }
}

impl Drop for Hook {
    fn drop(&mut self) {
        let Some(enabled) = self.0.take() else { return };
        enabled.shared.closed.set(true);
        // SAFETY: a `Hook` cannot leave the threads that hold the VM lock.
        let closing = CLOSING.get(&unsafe { Ruby::get_unchecked() });
        for enabled in closing.take().into_iter().chain([enabled]) {
            if enabled.shared.running.get() > 0 {
                closing.borrow_mut().push(enabled);
            } else {
                enabled.disable();
            }
        }
    }
}

static MAIN_RACTOR: AtomicPtr<rb_sys::rb_ractor_local_key_struct> = AtomicPtr::new(std::ptr::null_mut());
static SAW_OTHER_RACTOR: AtomicBool = AtomicBool::new(false);

/// Marks the Ractor that loaded the extension.
pub(super) fn init() {
    // SAFETY: the key is new, and the pointer stored under it is never followed or freed.
    unsafe {
        let key = rb_sys::rb_ractor_local_storage_ptr_newkey(std::ptr::null());
        rb_sys::rb_ractor_local_storage_ptr_set(key, std::ptr::dangling_mut());
        MAIN_RACTOR.store(key, Relaxed);
    }
}

/// Whether a hook has fired in another Ractor since the last time this was asked.
pub fn saw_other_ractor() -> bool {
    SAW_OTHER_RACTOR.swap(false, Relaxed)
}

/// A panic must not cross Ruby's frames. Rust has printed it, and the program goes on.
#[inline(always)]
pub(super) fn without_unwinding<T>(action: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(action)).ok()
}

unsafe extern "C" fn fire<H: Handler>(tracepoint: VALUE, data: *mut c_void) {
    // SAFETY: the key was made by `init`.
    let mark = || unsafe { rb_sys::rb_ractor_local_storage_ptr(MAIN_RACTOR.load(Relaxed)) };
    // Before Ruby 4.0 a targeted hook also fires in other Ractors, in parallel with this one.
    if cfg!(not(ruby_gte_4_0)) && mark().is_null() {
        return SAW_OTHER_RACTOR.store(true, Relaxed);
    }
    // SAFETY: `data` outlives the TracePoint's events, and Ruby calls a hook with the VM lock held.
    let (shared, ruby, argument) = unsafe {
        (&*data.cast::<Shared<H>>(), Ruby::get_unchecked(), rb_sys::rb_tracearg_from_tracepoint(tracepoint))
    };
    if shared.closed.get() {
        return;
    }
    shared.running.set(shared.running.get() + 1);
    let result = without_unwinding(|| {
        shared.handler.handle(&ruby, Event { tracepoint, argument, _hook: PhantomData })
    });
    shared.running.set(shared.running.get() - 1);
    if let Some(Err(error)) = result {
        // SAFETY: nothing in this frame needs dropping.
        unsafe { magnus::rb_sys::resume_error(error) }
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
