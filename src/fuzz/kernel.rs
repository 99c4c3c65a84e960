//! Stands in for three of Kernel's methods while fuzzing: to tell a `raise` from an error of Ruby's own, to see a
//! `system` fail, and to make `sleep` take no time.

use std::cell::{OnceCell, RefCell};

use magnus::scan_args::scan_args;
use magnus::value::ReprValue;
use magnus::{Error, RArray, RHash, Ruby, Value, function};

use super::monitor::Monitor;
use crate::vm::{self, Global, Held, object};

struct Originals {
    raise: Held,
    sleep: Held,
    system: Held,
    monitor: &'static Monitor,
}

static ORIGINALS: Global<OnceCell<Originals>> = Global::new();
/// The last few exceptions that code raised itself. An `ensure` clause may raise and rescue others after one.
static DELIBERATE: Global<RefCell<arrayvec::ArrayVec<Held, 8>>> = Global::new();

pub fn intercept(ruby: &Ruby, monitor: &'static Monitor) -> Result<(), Error> {
    let kernel = ruby.module_kernel();
    let original = |name| kernel.funcall::<_, _, Value>("method", (ruby.sym_new(name),)).map(Held::new);
    let originals = Originals {
        raise: original("raise")?,
        sleep: original("sleep")?,
        system: original("system")?,
        monitor,
    };
    ORIGINALS.get(ruby).get_or_init(|| originals);
    object::quietly(ruby, || {
        kernel.define_module_function("raise", function!(raise, -1))?;
        kernel.define_module_function("fail", function!(raise, -1))?;
        kernel.define_module_function("sleep", function!(sleep, -1))?;
        kernel.define_module_function("system", function!(system, -1))
    })
}

/// Whether Ruby code raised this with `raise`.
pub fn is_deliberate(ruby: &Ruby, exception: Value) -> bool {
    DELIBERATE.get(ruby).borrow().iter().any(|known| object::same(known.get(), exception))
}

fn originals(ruby: &Ruby) -> &'static Originals {
    ORIGINALS.get(ruby).get().expect("they are kept before they are replaced")
}

fn forward(ruby: &Ruby, original: &Held, arguments: &[Value]) -> Result<Value, Error> {
    let has_keywords = !scan_args::<(), (), RArray, (), RHash, ()>(arguments)?.keywords.is_empty();
    vm::send(original.get(), ruby.intern("call"), arguments, has_keywords, None)
}

fn raise(ruby: &Ruby, arguments: &[Value]) -> Result<Value, Error> {
    forward(ruby, &originals(ruby).raise, arguments).inspect_err(|error| {
        let mut known = DELIBERATE.get(ruby).borrow_mut();
        if known.is_full() {
            known.remove(0);
        }
        known.extend(error.value().map(Held::new));
    })
}

/// To sleep for as long as a random number says is no hang. To sleep for ever is one.
fn sleep(ruby: &Ruby, arguments: &[Value]) -> Result<Value, Error> {
    let seconds = arguments.first().filter(|first| first.is_kind_of(ruby.class_numeric()));
    match seconds {
        Some(seconds) if seconds.funcall::<_, _, bool>(">=", (0,))? => {
            ruby.thread_schedule();
            seconds.funcall("round", ())
        }
        _ => forward(ruby, &originals(ruby).sleep, arguments),
    }
}

/// It answers nil when it may not start a process, and raises nothing.
fn system(ruby: &Ruby, arguments: &[Value]) -> Result<Value, Error> {
    let originals = originals(ruby);
    forward(ruby, &originals.system, arguments).inspect(|answer| {
        if answer.is_nil() {
            originals.monitor.deny(|| "`system` could not start a program".to_owned());
        }
    })
}
