//! The VM's events that feed the monitor.

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};

use super::{LAST_STEPS, Monitor};
use crate::fuzz::{exception, kernel};
use crate::vm::{Event, Events, Handler, Hook, object};

/// Within how many steps a method refuses a bad argument.
const GUARDS: u64 = 10;
/// What is raised when the sandbox stops a call.
const DENIALS: [&str; 9] = [
    "Errno::EPERM",
    "Errno::EACCES",
    "Errno::EXDEV",
    "SocketError",
    "Socket::ResolutionError",
    "ActiveRecord::ConnectionNotEstablished",
    "SQLite3::CantOpenException",
    "SQLite3::PermissionException",
    "SQLite3::ReadOnlyException",
];

impl Monitor {
    /// Starts watching, for the rest of the process and in its forks.
    pub fn start(&'static self, ruby: &Ruby) -> Result<(), Error> {
        let hooks = [
            Hook::new(ruby, Events::LINE, None, Lines(self))?,
            Hook::new(ruby, Events::BRANCH, None, Branches(self))?,
            Hook::new(ruby, Events::RAISE, None, Raises(self))?,
        ];
        std::mem::forget(hooks);
        kernel::intercept(ruby, self)
    }
}

struct Lines(&'static Monitor);

impl Handler for Lines {
    #[inline(always)]
    fn handle(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        let monitor = self.0;
        monitor.reach(event.frame().map_or_else(
            || object::address(event.path()) << 16 ^ event.line() as usize,
            |frame| frame.instruction(),
        ));
        monitor.steps.set(monitor.steps() + 1);
        if monitor.steps() + LAST_STEPS >= monitor.deadline.get() {
            monitor.near_deadline(ruby, event)
        } else {
            Ok(())
        }
    }
}

struct Branches(&'static Monitor);

impl Handler for Branches {
    #[inline(always)]
    fn handle(&self, _: &Ruby, event: Event<'_>) -> Result<(), Error> {
        event.frame().inspect(|frame| self.0.reach(frame.instruction()));
        Ok(())
    }
}

/// Sees a refusal even if the fuzzed code rescues it.
struct Raises(&'static Monitor);

impl Handler for Raises {
    fn handle(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        let exception: Value = event.exception();
        if !exception.is_kind_of(ruby.exception_standard_error()) {
            return Ok(());
        }
        let class = object::name(object::class(exception)).unwrap_or_default();
        if ["TypeError", "ArgumentError"].contains(&class.as_str())
            && self.0.steps() <= self.0.broken_at.get() + GUARDS
        {
            self.0.refused.borrow_mut().extend(self.0.broken.borrow().last().cloned());
        }
        if DENIALS.contains(&class.as_str()) && self.0.denied.borrow().is_none() {
            let message = exception::message(ruby, exception);
            self.0.deny(|| format!("{class}: {message}"));
        }
        Ok(())
    }
}
