//! Starts the Ruby VM inside this program: either as the `ruby` command does, or to take calls from Rust.

use std::ffi::{CString, c_char, c_int};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use libc::{SIGALRM, SIGBUS, SIGHUP, SIGINT, SIGQUIT, SIGSEGV, SIGTERM, SIGUSR1, SIGUSR2};
use magnus::rb_sys::{AsRawId, AsRawValue, protect};
use magnus::value::Id;
use magnus::{Error, Ruby, Value};
use rb_sys::VALUE;

use super::object::{is_module, value};
use crate::SetupError;

/// Defines C's `main` as a call of a `fn(CommandLine) -> i32`.
///
/// Rust's own `main` changes signal handlers, which Ruby and its children would inherit, and hides the
/// real `argv`, which Ruby overwrites to set the process title.
#[doc(hidden)]
#[macro_export]
macro_rules! c_main {
    ($main:path) => {
        #[unsafe(no_mangle)]
        extern "C" fn main(
            count: ::std::ffi::c_int,
            words: *mut *mut ::std::ffi::c_char,
        ) -> ::std::ffi::c_int {
            // SAFETY: these are the arguments of `main`.
            ::std::process::exit($main(unsafe { $crate::vm::embed::CommandLine::new(count, words) }))
        }
    };
}

/// What is defined in a new VM before any Ruby code runs.
pub type Prepare = fn(&Ruby) -> Result<(), Error>;

/// The arguments of C's `main`.
pub struct CommandLine(c_int, *mut *mut c_char);

impl CommandLine {
    /// Wraps `argc` and `argv`.
    ///
    /// # Safety
    /// They must be those of `main`, which is the caller.
    pub unsafe fn new(count: c_int, words: *mut *mut c_char) -> Self {
        Self(count, words)
    }

    /// Does what the `ruby` command does with these arguments, and gives its exit status.
    pub fn run_ruby(mut self, prepare: Prepare) -> Result<i32, SetupError> {
        // SAFETY: this is the sequence of Ruby's own `main`, with its arguments.
        unsafe {
            rb_sys::ruby_sysinit(&mut self.0, &mut self.1);
            set_up(prepare)?;
            Ok(rb_sys::ruby_run_node(rb_sys::ruby_options(self.0, self.1)))
        }
    }
}

/// Makes a write to a closed pipe an error, as it is in Ruby and in any other Rust program.
pub fn survive_closed_pipes() {
    // SAFETY: no handler is involved.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
}

fn set_up(prepare: Prepare) -> Result<Ruby, SetupError> {
    static STARTED: AtomicBool = AtomicBool::new(false);
    // SAFETY: the global is zero until a VM is set up, and is written only then.
    if STARTED.swap(true, SeqCst) || unsafe { rb_sys::rb_cObject } != 0 {
        return Err(SetupError(
            "Ruby has already been started in this process, and cannot start twice; keep the first Host"
                .into(),
        ));
    }
    let mut on_stack: VALUE = 0;
    // SAFETY: this runs once. Ruby asks the system for the bounds of the stack that holds the variable, so the
    // collector also sees frames above this one.
    let ruby = unsafe {
        libc::setlocale(libc::LC_CTYPE, c"".as_ptr());
        rb_sys::ruby_init_stack((&raw mut on_stack).cast());
        if rb_sys::ruby_setup() != 0 {
            return Err(SetupError("the Ruby VM could not be set up".into()));
        }
        Ruby::get_unchecked()
    };
    prepare(&ruby).map_err(|error| SetupError(format!("the Ruby VM could not be set up: {error}")))?;
    Ok(ruby)
}

/// How some signals were handled at one time. Dropping it brings that back.
struct Handlers(Vec<(c_int, libc::sigaction)>);

impl Handlers {
    fn of(signals: &[c_int]) -> Self {
        // SAFETY: zeroes are a valid action, and the call only fills it in.
        let read = |&signal| unsafe {
            let mut action = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            (signal, action)
        };
        Self(signals.iter().map(read).collect())
    }
}

impl Drop for Handlers {
    fn drop(&mut self) {
        for (signal, action) in &self.0 {
            // SAFETY: the action was in place before.
            unsafe { libc::sigaction(*signal, action, std::ptr::null_mut()) };
        }
    }
}

/// A running VM that waits for calls from this thread. Dropping it runs `at_exit` blocks and ends it.
pub struct Machine {
    ruby: Ruby,
    /// Ruby needs these while it runs, to turn an overflow of the machine's stack into an exception.
    _faults: Handlers,
}

impl Machine {
    /// Starts the VM, with RubyGems and `RUBYOPT` as under the `ruby` command.
    pub fn boot(prepare: Prepare) -> Result<Self, SetupError> {
        // Ruby acts on a signal only while it runs, so with its handlers Ctrl-C would not stop Rust code.
        let _programs_own = Handlers::of(&[SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2]);
        let machine = Self { _faults: Handlers::of(&[SIGSEGV, SIGBUS]), ruby: set_up(prepare)? };
        let words = [c"ruby", c"-e", c""].map(|word| CString::from(word).into_raw());
        let words = Vec::from_iter(words.into_iter().chain([std::ptr::null_mut()])).leak();
        // SAFETY: the VM is set up, and may keep and change the leaked arguments.
        let is_ready = unsafe {
            let program = rb_sys::ruby_options(3, words.as_mut_ptr());
            rb_sys::ruby_executable_node(program, std::ptr::null_mut()) != 0
                && rb_sys::ruby_exec_node(program) == 0
        };
        is_ready.then_some(machine).ok_or_else(|| {
            SetupError("Ruby could not start, and has said why on standard error; check RUBYOPT".into())
        })
    }

    /// The proof that Ruby may be used.
    #[inline]
    pub fn ruby(&self) -> &Ruby {
        &self.ruby
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: all that can reach the VM borrows from this.
        unsafe { rb_sys::ruby_cleanup(0) };
    }
}

/// A call of a method, on an object or on a constant below one.
pub struct Message<'a> {
    /// The constants that lead to the receiver.
    pub path: &'a [Id],
    /// The method.
    pub method: Id,
    /// Whether a private method will do.
    pub may_be_private: bool,
    /// Whether the last argument is a Hash of keywords.
    pub has_keywords: bool,
}

impl Message<'_> {
    /// Makes the call. It shares one `protect` with the look-ups, which is most of their cost.
    #[inline]
    pub fn send(&self, start: Value, arguments: &[Value]) -> Result<Value, Error> {
        let (method, count, list) =
            (self.method.as_raw(), arguments.len() as c_int, arguments.as_ptr().cast());
        // SAFETY: a `Value` is a `VALUE`, constants are looked up only in modules, and nothing needs dropping.
        let sent = protect(|| unsafe {
            let mut receiver = start.as_raw();
            for name in self.path {
                if !is_module(value(receiver)) {
                    rb_sys::rb_check_type(receiver, rb_sys::ruby_value_type::RUBY_T_MODULE as c_int);
                }
                receiver = rb_sys::rb_const_get_from(receiver, name.as_raw());
            }
            // Only the forms without keywords use Ruby's cache of calls.
            match (self.may_be_private, self.has_keywords) {
                (true, false) => rb_sys::rb_funcallv(receiver, method, count, list),
                (false, false) => rb_sys::rb_funcallv_public(receiver, method, count, list),
                (true, true) => rb_sys::rb_funcallv_kw(receiver, method, count, list, 1),
                (false, true) => rb_sys::rb_funcallv_public_kw(receiver, method, count, list, 1),
            }
        });
        sent.map(value)
    }
}
