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
/// Classes, and what Ruby's messages call their one instance.
const HOLES: [(&str, &str); 3] = [("NilClass", "nil"), ("TrueClass", "true"), ("FalseClass", "false")];

/// A programming error that Ruby itself raised.
pub struct Mistake {
    pub class: String,
    pub message: String,
    /// The project's `file:line` that is at fault.
    pub place: Option<String>,
    /// The `file:line` of the project's frames around it.
    pub frames: Vec<String>,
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
        let frames = frames(index, exception, is(ruby.exception_name_error()))?;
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
        let spelt = |(file, line): &Frame| format!("{file}:{line}");
        let name = is(ruby.exception_name_error()).then(|| missing(exception)).flatten();
        Ok(Some(Self {
            class: object::class_name(exception),
            message: message(ruby, exception),
            place: place.map(spelt),
            frames: frames.iter().flatten().map(spelt).collect(),
            is_wrong_arguments,
            name,
        }))
    }

    /// Whether it is about nil, or about the true or false that `|` and `&` make of nil.
    pub fn concerns_hole(&self) -> bool {
        HOLES.iter().any(|(class, _)| self.concerns(class))
    }

    /// Whether it is about a value of that class.
    pub fn concerns(&self, class: &str) -> bool {
        match &self.name {
            Some((_, receiver)) => receiver.is_some_and(|receiver| object::class_name(receiver) == class),
            None => {
                self.message.contains(class)
                    || HOLES.iter().any(|(hole, word)| *hole == class && self.message.contains(word))
            }
        }
    }
}

/// Whether it is the class of nil, true or false.
pub fn is_hole(class: &str) -> bool {
    HOLES.iter().any(|(hole, _)| *hole == class)
}

type Frame = (Rc<str>, u32);

/// The innermost frames, of which those in the project are given.
fn frames(index: &Index, exception: Value, is_name_error: bool) -> Result<Vec<Option<Frame>>, Error> {
    let locations: Option<RArray> = exception.funcall("backtrace_locations", ())?;
    let frame = |location: Value| {
        let path = RString::from_value(location.funcall("path", ())?).map(object::text).unwrap_or_default();
        // What it passes on with `super` is its caller's mistake.
        let label = RString::from_value(location.funcall("base_label", ())?);
        let is_relay = label.is_some_and(|label| object::has_bytes(label, b"method_missing"));
        index
            .show(&path)
            .filter(|_| !(is_relay && is_name_error))
            .map(|file| Ok((file, location.funcall("lineno", ())?)))
            .transpose()
    };
    locations.into_iter().flatten().take(MAX_FRAMES).map(frame).collect()
}

fn missing(exception: Value) -> Option<(String, Option<Value>)> {
    // A name that was made up at run time may come as a String.
    let name: Value = exception.funcall("name", ()).ok()?;
    Some((
        word(name).or(RString::from_value(name).map(object::text))?,
        exception.funcall("receiver", ()).ok(),
    ))
}

/// A short message that is the same in every process.
pub fn message(ruby: &Ruby, exception: Value) -> String {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| crate::pattern(":0x[0-9a-f]{8,}"));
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
    // Suggestions of other spellings take long to work out.
    let reader = if exception.respond_to("original_message", false).unwrap_or(false) {
        "original_message"
    } else {
        "message"
    };
    let text = exception.funcall::<_, _, RString>(reader, ()).map(object::text).unwrap_or_default();
    let end = if exception.is_kind_of(ruby.exception_frozen_error()) { ": " } else { "\n" };
    ADDRESS.replace_all(text.split(end).next().unwrap_or_default(), "").chars().take(MAX_MESSAGE).collect()
}
