//! Native TracePoints.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use magnus::rb_sys::{AsRawValue, protect};
use magnus::value::{LazyId, ReprValue};
use magnus::{Error, KwArgs, Ruby, StaticSymbol, Value};
use rb_sys::VALUE;

use super::object;
use super::{Event, Events, Global, Held};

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
    /// The target, if it is a method and not an instruction sequence.
    #[cfg(ruby_lt_3_2)]
    method: Option<Held>,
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
        let tracepoint = object::value(protect(|| unsafe {
            rb_sys::rb_tracepoint_new(rb_sys::Qnil.into(), events.0, Some(fire::<H>), data)
        })?);
        let hook = Self(Some(Enabled {
            tracepoint: Held::new(tracepoint),
            #[cfg(ruby_lt_3_2)]
            method: target
                .filter(|&it| object::is_a(it, ruby.class_unbound_method().as_value()))
                .map(Held::new),
            shared,
        }));
        let enabled = match target {
            Some(target) => {
                static ENABLE: LazyId = LazyId::new("enable");
                static TARGET: LazyId = LazyId::new("target");
                let options = ruby.hash_new();
                options.aset(StaticSymbol::from(LazyId::get_inner_with(&TARGET, ruby)), target)?;
                tracepoint.funcall::<_, _, Value>(*ENABLE, (KwArgs(options),)).map(drop)
            }
            // SAFETY: the argument is a TracePoint.
            None => protect(|| unsafe { rb_sys::rb_tracepoint_enable(tracepoint.as_raw()) }).map(drop),
        };
        match enabled {
            Err(error) if error.is_kind_of(ruby.exception_arg_error()) => Ok(None),
            other => other.map(|()| Some(hook)),
        }
    }

    /// Ends its events, but leaves it enabled.
    pub fn mute(&self) {
        self.0.iter().for_each(|enabled| enabled.shared.closed.set(true));
    }
}

impl Enabled {
    fn disable(self) {
        #[cfg(ruby_lt_3_2)]
        if let Some(method) = &self.method {
            if !super::method_hooks::disable(method.get(), self.tracepoint.get()) {
                // SAFETY: nothing else owns the handler, it is not running, and a closed hook never looks at it.
                unsafe { (&raw mut (*Rc::into_raw(self.shared).cast_mut()).handler).drop_in_place() };
            }
            return;
        }
        // SAFETY: the argument is a TracePoint whose hook is not running. No Ruby code runs.
        unsafe { rb_sys::rb_tracepoint_disable(self.tracepoint.get().as_raw()) };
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

/// A panic must not cross Ruby's frames. Rust has printed it, and the program goes on.
#[inline(always)]
pub(super) fn without_unwinding<T>(action: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(action)).ok()
}

unsafe extern "C" fn fire<H: Handler>(tracepoint: VALUE, data: *mut c_void) {
    // SAFETY: Ruby calls this from inside a hook.
    let event = unsafe { Event::current(tracepoint) };
    if !super::ractor::is_main(event) {
        return;
    }
    // SAFETY: `data` outlives the TracePoint's events, and Ruby calls a hook with the VM lock held.
    let (shared, ruby) = unsafe { (&*data.cast::<Shared<H>>(), Ruby::get_unchecked()) };
    if shared.closed.get() {
        return;
    }
    shared.running.set(shared.running.get() + 1);
    let result = without_unwinding(|| shared.handler.handle(&ruby, event));
    shared.running.set(shared.running.get() - 1);
    if let Some(Err(error)) = result {
        // SAFETY: nothing in this frame needs dropping.
        unsafe { magnus::rb_sys::resume_error(error) }
    }
}
