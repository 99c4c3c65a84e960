//! Why a host could not do what it was asked. These are plain data, which may outlive it and cross threads.

use magnus::error::ErrorType;
use magnus::value::ReprValue;
use magnus::{RArray, RString, Ruby, Value};

use super::workspace::Workspace;
use crate::SetupError;
use crate::report::{Violation, one_line};
use crate::vm::object;

/// A failure. The host is as usable after one as before.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A script broke a tag, or was called against one.
    #[error("{}", one_line(.0))]
    Violation(Box<Violation>),
    /// Ruby raised. A syntax error, `exit` and a stack overflow are exceptions too.
    #[error(transparent)]
    Exception(#[from] Exception),
    /// A value does not fit its type on the other side.
    #[error("{0}")]
    Conversion(String),
    /// The host was used wrongly, or something that it needs is missing.
    #[error(transparent)]
    Setup(#[from] SetupError),
}

/// A Ruby exception.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{} ({class})", backtrace.first().map_or_else(String::new, |place| format!("{place}: ")), message.trim_end())]
pub struct Exception {
    /// Its class, such as `KeyError`.
    pub class: String,
    /// Its message.
    pub message: String,
    /// Where it was raised, innermost first.
    pub backtrace: Vec<String>,
}

impl Error {
    #[cold]
    pub(super) fn from_ruby(ruby: &Ruby, error: &magnus::Error, workspace: &Workspace) -> Self {
        let (class, message, backtrace) = match error.error_type() {
            ErrorType::Exception(exception) => describe(ruby, exception.as_value()),
            ErrorType::Error(class, message) => {
                (object::name(class.as_value()).unwrap_or_default(), message.to_string(), Vec::new())
            }
            ErrorType::Jump(_) => {
                ("LocalJumpError".into(), "the script jumped out of the call".into(), Vec::new())
            }
        };
        // The empty program that started the VM lies below every call.
        let backtrace =
            backtrace.iter().filter(|line| !line.starts_with("-e:") && !line.starts_with("ruby:"));
        let backtrace = backtrace.map(|line| workspace.hide_in(line)).collect();
        Self::Exception(Exception { class, message: workspace.hide_in(&message), backtrace })
    }
}

/// The script's own `message` or `backtrace` may raise in turn, or return anything.
fn describe(ruby: &Ruby, exception: Value) -> (String, String, Vec<String>) {
    let ask = |method| exception.funcall::<_, _, Value>(method, ()).unwrap_or(ruby.qnil().as_value());
    let text = |value| RString::from_value(value).map(object::text);
    let class = object::class_name(exception);
    let message = text(ask("message")).unwrap_or_else(|| class.clone());
    (class, message, RArray::from_value(ask("backtrace")).into_iter().flatten().filter_map(text).collect())
}

/// Why a value cannot cross between Rust and Ruby.
#[derive(Debug, thiserror::Error)]
#[error("{}{}{}", .0.why, if .0.path.is_empty() { "" } else { ", at " }, .0.path)]
pub struct Misfit(Box<Fault>);

/// It is boxed so that a converted value comes back in registers.
#[derive(Debug)]
struct Fault {
    why: String,
    /// The way to the part at fault, such as `[2][:name]`.
    path: String,
}

impl Misfit {
    pub(super) fn new(why: impl ToString) -> Self {
        Self(Box::new(Fault { why: why.to_string(), path: String::new() }))
    }

    /// The same fault, seen from the collection that has it under `key`.
    #[cold]
    pub(super) fn under(mut self, key: impl std::fmt::Display) -> Self {
        const LONGEST_PATH: usize = 80;
        let path = format!("[{key}]{}", self.0.path);
        self.0.path = if path.len() > LONGEST_PATH { format!("[{key}]...") } else { path };
        self
    }
}

impl serde::ser::Error for Misfit {
    fn custom<T: std::fmt::Display>(why: T) -> Self {
        Self::new(why)
    }
}

impl serde::de::Error for Misfit {
    fn custom<T: std::fmt::Display>(why: T) -> Self {
        Self::new(why)
    }
}
