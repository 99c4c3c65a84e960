//! Reads the VM's control frames directly. This layout is private to Ruby, so it is used only on the
//! versions that the tests run on, and only after a probe has shown it right in this very process.

use std::cell::{Cell, OnceCell};
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use magnus::rb_sys::AsRawValue;
use magnus::value::ReprValue;
use magnus::{Error, Module, Ruby, Value};
use rb_sys::VALUE;

use super::object::{same, value};
use super::{Event, Events, Global, Handler, Held, Hook};

const KNOWN_LAYOUT: bool = cfg!(all(ruby_gte_3_1, ruby_lte_4_0, target_pointer_width = "64"));

/// The start of `rb_trace_arg_t`.
#[repr(C)]
struct TraceArgument {
    event: u32,
    context: *const (),
    frame: *const ControlFrame,
    /// The receiver, the method's two names and its class.
    method: [VALUE; 4],
    result: VALUE,
}

/// The start of `rb_control_frame_t`.
#[repr(C)]
struct ControlFrame {
    pc: *const VALUE,
    sp: *const VALUE,
    iseq: VALUE,
    receiver: VALUE,
    ep: *const VALUE,
}

/// How a hooked `leave` instruction is encoded; zero while frames are not read.
static LEAVE: AtomicUsize = AtomicUsize::new(0);

/// The frame that an event happened in.
#[derive(Clone, Copy)]
pub struct Frame<'hook> {
    argument: *const TraceArgument,
    _hook: PhantomData<&'hook ()>,
}

/// Tells one piece of compiled code from another, for as long as it is pinned.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct CodeId(VALUE);

/// The block that a method was called with.
pub enum BlockHandler {
    /// There is none.
    Absent,
    /// A block written at the call.
    Literal(CodeId),
    /// A Proc object.
    Proc(Value),
    /// A Symbol, or a block written in C.
    Opaque,
}

impl CodeId {
    /// Keeps the code alive and in place. The id must come from the running hook.
    pub fn pin(self) -> Held {
        Held::raw(self.0)
    }
}

impl<'hook> Frame<'hook> {
    #[inline(always)]
    pub(super) fn of(event: Event<'hook>) -> Option<Self> {
        (LEAVE.load(Relaxed) != 0).then(|| Self::assumed(event))
    }

    #[inline(always)]
    fn assumed(event: Event<'hook>) -> Self {
        Self { argument: event.argument.cast(), _hook: PhantomData }
    }

    /// Looked up each time: making a Binding moves a frame's locals to the heap.
    #[inline(always)]
    fn control(&self) -> &ControlFrame {
        // SAFETY: the layout is known, and both structures live as long as the hook runs.
        unsafe { &*(*self.argument).frame }
    }

    #[inline(always)]
    pub(super) fn event(self) -> u32 {
        // SAFETY: as in `control`.
        unsafe { (*self.argument).event }
    }

    /// Differs between any two live threads or fibers.
    #[inline(always)]
    pub(super) fn context(self) -> usize {
        // SAFETY: as in `control`.
        unsafe { (*self.argument).context.addr() }
    }

    /// The value of a return event.
    #[inline(always)]
    pub(super) fn result(self) -> Value {
        // SAFETY: as in `control`.
        value(unsafe { (*self.argument).result })
    }

    /// The code that the frame runs.
    #[inline(always)]
    pub fn code(self) -> CodeId {
        CodeId(self.control().iseq)
    }

    /// Differs between any two instructions of live code.
    #[inline(always)]
    pub fn instruction(self) -> usize {
        self.control().pc.addr()
    }

    /// Differs between any two live frames.
    #[inline]
    pub fn address(self) -> usize {
        std::ptr::from_ref(self.control()).addr()
    }

    /// The local that stands `from_end` places before the end of the local table; the last is at 1.
    /// It must be a parameter of [`Self::code`], and neither a `&block` nor `...`, whose slots hold no object.
    #[inline(always)]
    pub fn local(self, from_end: usize) -> Value {
        // SAFETY: the locals end two words below the environment pointer.
        value(unsafe { *self.control().ep.sub(from_end + 2) })
    }

    /// The block of a frame that runs a `def`.
    #[inline]
    pub fn block(self) -> BlockHandler {
        // SAFETY: the word below a method's environment pointer is its block handler. Tagged 1, it points at a
        // captured block, which is a receiver, an environment and an instruction sequence.
        unsafe {
            match *self.control().ep.sub(1) {
                0 => BlockHandler::Absent,
                handler if handler & 3 == 1 => {
                    BlockHandler::Literal(CodeId(*((handler - 1) as *const VALUE).add(2)))
                }
                handler if handler & 3 == 3 || rb_sys::RB_SYMBOL_P(handler) => BlockHandler::Opaque,
                handler => BlockHandler::Proc(value(handler)),
            }
        }
    }

    /// Whether the frame stands at a `leave` instruction with `result` on top of its stack.
    #[inline]
    pub fn is_leaving_with(self, result: Value) -> bool {
        let (instruction, top) = self.position();
        instruction == LEAVE.load(Relaxed) && top == result.as_raw()
    }

    fn position(self) -> (usize, VALUE) {
        // SAFETY: a frame that has run an instruction has a word before its `pc`, and one below its `sp`.
        unsafe { (*self.control().pc.sub(1) as usize, *self.control().sp.sub(1)) }
    }
}

const PROBE: &str = "
    def (probe = Object.new).call(first, second = 2, *rest, key:) = (_local = first; second)
    probe";

/// Compares the frame with what the probe's call is known to hold.
#[derive(Default)]
struct Probe {
    call_agreed: Cell<bool>,
    leave: Cell<usize>,
}

impl Handler for Rc<Probe> {
    fn handle(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        let frame = Frame::assumed(event);
        let is = |local, number: i64| same(frame.local(local), ruby.integer_from_i64(number));
        if frame.control().receiver != event.receiver().as_raw() {
            return Ok(());
        }
        if event.kind() == Events::CALL && frame.event() == rb_sys::RUBY_EVENT_CALL {
            // The table is first, second, rest, key, the keywords' bit set, local.
            self.call_agreed
                .set(is(6, 11) && is(5, 2) && is(3, 33) && matches!(frame.block(), BlockHandler::Absent));
        } else if self.call_agreed.get()
            && [frame.position().1, frame.result().as_raw()] == [event.return_value().as_raw(); 2]
        {
            self.leave.set(frame.position().0);
        }
        Ok(())
    }
}

/// Whether hooks read frames directly. The first call decides, and must not come from inside a hook.
pub fn reads_frames(ruby: &Ruby) -> Result<bool, Error> {
    static DECIDED: Global<OnceCell<()>> = Global::new();
    let forbidden =
        || std::env::var_os("STEELYARD_PORTABLE").is_some_and(|flag| !flag.is_empty() && flag != "0");
    if DECIDED.get(ruby).set(()).is_ok() && KNOWN_LAYOUT && !forbidden() {
        let sequences: Value =
            ruby.class_object().const_get::<_, magnus::RClass>("RubyVM")?.const_get("InstructionSequence")?;
        let code: Value = sequences.funcall("compile", (PROBE,))?;
        let probe = Rc::new(Probe::default());
        let _hook = Hook::new(ruby, Events::CALL | Events::RETURN, Some(code), probe.clone())?;
        let object: Value = code.funcall("eval", ())?;
        object.funcall::<_, _, Value>("call", (11, magnus::kwargs!(ruby, "key" => 33)))?;
        LEAVE.store(probe.leave.get(), Relaxed);
    }
    Ok(LEAVE.load(Relaxed) != 0)
}
