//! How a case failed, and whether two cases failed in the same way.

use magnus::error::ErrorType;
use magnus::value::ReprValue;
use magnus::{Error, RArray, Ruby, Value};

use super::{Property, lines};
use crate::api::errors::GAVE_UP;
use crate::arbitrary::shape::elements;
use crate::vm::{Held, object, reflect};

/// Exceptions that end or skip a test, and say nothing about a property.
const NOT_FAILURES: [&str; 6] = [
    "SignalException",
    "SystemExit",
    "NoMemoryError",
    "Timeout::ExitException",
    "RSpec::Core::Pending::SkipDeclaredInExample",
    "Minitest::Skip",
];

/// Whether the block's raising `error` means that the property failed.
pub(super) fn is_verdict(ruby: &Ruby, error: &Error) -> bool {
    let ErrorType::Exception(exception) = error.error_type() else { return false };
    let mut ancestors =
        elements(object::ancestors(object::class(exception.as_value()))).filter_map(object::name);
    !error.is_kind_of(ruby.get_inner(&GAVE_UP))
        && !ancestors.any(|name| NOT_FAILURES.contains(&name.as_str()))
}

pub(super) struct Cause {
    /// What the block raised, or else its falsy answer.
    value: Held,
    /// What tells one failure from another. Messages are left out, since they tend to show the arguments.
    marks: Vec<String>,
}

impl Cause {
    pub fn answer(answer: Value) -> Self {
        Self { value: Held::new(answer), marks: Vec::new() }
    }

    /// An exception is known by its class, the line that raised it, and the lines of the property that
    /// led there. Frames in between vary with the depth of a recursion.
    pub fn raised(property: &Property<'_>, error: Error) -> Result<Self, Error> {
        let (ruby, Some(exception)) = (property.ruby, error.value()) else { return Err(error) };
        let mut marks = vec![object::class_name(exception)];
        if error.is_kind_of(ruby.exception_name_error()) {
            marks.push(exception.funcall::<_, _, Value>("name", ())?.inspect());
        }
        if !error.is_kind_of(ruby.exception_sys_stack_error()) {
            let trace =
                exception.funcall::<_, _, Option<RArray>>("backtrace", ())?.map(lines).unwrap_or_default();
            let outside = ruby.module_kernel().funcall::<_, _, RArray>("caller_locations", (0,))?.len();
            let inside = &trace[..trace.len().saturating_sub(outside)];
            let file =
                reflect::source_location(property.block.as_value())?.map(|(path, _)| format!("{path}:"));
            let in_file =
                || inside.iter().filter(|frame| file.as_ref().is_some_and(|file| frame.starts_with(file)));
            // The label of a frame may name the receiver's class, which varies with the arguments.
            let place = |frame: &String| {
                frame.rsplit_once(":in ").map_or(frame.as_str(), |(place, _)| place).to_owned()
            };
            marks.extend(
                [inside.first(), in_file().next(), in_file().next_back()].into_iter().flatten().map(place),
            );
        }
        Ok(Self { value: Held::new(exception), marks })
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.marks == other.marks
    }

    pub fn exception(&self) -> Option<Value> {
        Some(self.value.get()).filter(|value| value.to_bool())
    }

    /// A sentence or more for the report.
    pub fn describe(&self) -> Result<String, Error> {
        let Some(exception) = self.exception() else {
            return Ok(format!("The block returned {}.", self.value.get().inspect()));
        };
        let message = object::text(exception.funcall::<_, _, Value>("message", ())?.to_r_string()?);
        let separator = if message.trim().contains('\n') { "\n" } else { " " };
        Ok(format!("{}:{separator}{}", object::class_name(exception), message.trim_matches('\n')))
    }
}
