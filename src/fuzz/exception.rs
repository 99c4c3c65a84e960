//! Tells a programming error from a refusal, and finds where it was raised.

use std::rc::Rc;
use std::sync::LazyLock;

use magnus::value::ReprValue;
use magnus::{Error, RArray, RString, Ruby, Value};
use regex::Regex;

use super::index::Index;
use super::kernel::is_deliberate;
use crate::trace::word;
use crate::vm::object;

const MAX_MESSAGE: usize = 160;
/// How many frames are looked at. A stack overflow has thousands, which repeat.
const MAX_FRAMES: usize = 64;

/// A programming error that Ruby itself raised.
pub struct Mistake {
    pub class: String,
    pub message: String,
    /// The project's `file:line` that is at fault.
    pub place: Option<String>,
    /// How many frames of the project lie around it.
    pub depth: usize,
    pub is_wrong_arguments: bool,
    /// For a NameError: the name, and what it was asked of.
    pub name: Option<(String, Option<Value>)>,
}

impl Mistake {
    pub fn of(ruby: &Ruby, index: &Index, error: &Error) -> Result<Option<Self>, Error> {
        let Some(exception) = error.value().filter(|&exception| !is_deliberate(ruby, exception)) else {
            return Ok(None);
        };
        let is = |class| error.is_kind_of(class);
        let is_wrong_arguments = is(ruby.exception_arg_error()) && {
            let message = message(ruby, exception);
            ["wrong number of arguments", "missing keyword", "unknown keyword"]
                .iter()
                .any(|start| message.starts_with(start))
        };
        let is_overflow = is(ruby.exception_sys_stack_error());
        let always = [
            ruby.exception_name_error(),
            ruby.exception_type_error(),
            ruby.exception_zero_div_error(),
            ruby.exception_frozen_error(),
            ruby.exception_no_matching_pattern_error(),
        ];
        if !(is_wrong_arguments || is_overflow || always.into_iter().any(is)) {
            return Ok(None);
        }
        // Marshal uses this class to refuse bad data.
        if is(ruby.exception_type_error()) && message(ruby, exception).starts_with("incompatible marshal") {
            return Ok(None);
        }
        let frames = frames(index, exception)?;
        let mut ours = frames.iter().flatten();
        let place = if is_overflow {
            // Where in its cycle the stack runs out is chance.
            ours.clone().filter(|frame| ours.clone().filter(|other| other == frame).count() > 2).min()
        } else if is_wrong_arguments && frames.first().is_some_and(Option::is_some) {
            // The innermost frame is then that of the method which was called wrongly.
            ours.clone().nth(1).or(ours.next())
        } else {
            ours.next()
        };
        let name = is(ruby.exception_name_error()).then(|| missing(exception)).flatten();
        Ok(Some(Self {
            class: object::class_name(exception),
            message: message(ruby, exception),
            place: place.map(|(file, line)| format!("{file}:{line}")),
            depth: frames.iter().flatten().count(),
            is_wrong_arguments,
            name,
        }))
    }

    /// Whether it is about a value of that class.
    pub fn concerns(&self, class: &str) -> bool {
        match &self.name {
            Some((_, receiver)) => receiver.is_some_and(|receiver| object::class_name(receiver) == class),
            None => self.message.contains(class) || (class == "NilClass" && self.message.contains("nil")),
        }
    }
}

type Frame = (Rc<str>, u32);

/// The innermost frames, of which those in the project are given.
fn frames(index: &Index, exception: Value) -> Result<Vec<Option<Frame>>, Error> {
    let locations: Option<RArray> = exception.funcall("backtrace_locations", ())?;
    let frame = |location: Value| {
        let path = RString::from_value(location.funcall("path", ())?).map(object::text).unwrap_or_default();
        index.show(&path).map(|file| Ok((file, location.funcall("lineno", ())?))).transpose()
    };
    locations.into_iter().flatten().take(MAX_FRAMES).map(frame).collect()
}

fn missing(exception: Value) -> Option<(String, Option<Value>)> {
    Some((word(exception.funcall("name", ()).ok()?)?, exception.funcall("receiver", ()).ok()))
}

/// A short message that is the same in every process.
pub fn message(ruby: &Ruby, exception: Value) -> String {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(":0x[0-9a-f]{8,}").expect("the pattern is Steelyard's own"));
    // Ruby's own message would inspect the receiver, which may never end.
    if exception.is_kind_of(ruby.exception_name_error())
        && !is_deliberate(ruby, exception)
        && let Some((name, Some(receiver))) = missing(exception)
    {
        let whom = match object::name(receiver) {
            Some(module) => module,
            None if receiver.is_nil() => "nil".to_owned(),
            None => format!("an instance of {}", object::class_name(receiver)),
        };
        return match exception.is_kind_of(ruby.exception_no_method_error()) {
            true => format!("undefined method `{name}` for {whom}"),
            false => format!("undefined name `{name}` in {whom}"),
        };
    }
    let text = exception.funcall::<_, _, RString>("message", ()).map(object::text).unwrap_or_default();
    let end = if exception.is_kind_of(ruby.exception_frozen_error()) { ": " } else { "\n" };
    ADDRESS.replace_all(text.split(end).next().unwrap_or_default(), "").chars().take(MAX_MESSAGE).collect()
}
