//! One way in which one call went wrong.

use serde::{Deserialize, Serialize};

use crate::report::{Fuzzed, Kind, Violation};

/// Why a failure is only a note, from the slightest doubt to the gravest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Doubt {
    Division,
    Incomparable,
    Decoded,
    Invalid(String),
    Unloaded(String),
    Abstract,
    Private,
    Unset(String),
    Large,
    OutOfRange(String),
    Guess(String),
    Denied,
}

impl Doubt {
    fn explain(&self) -> String {
        match self {
            Self::Division => "the method is itself a division, and was given a zero divisor".to_owned(),
            Self::Incomparable => "it needs two objects that cannot be compared, or computed with".to_owned(),
            Self::Decoded => "it needs a String that is not in the format that is decoded from it".to_owned(),
            Self::Invalid(name) => format!("it needs a record whose validations refuse its `{name}`"),
            Self::Unloaded(name) => {
                format!("its file was loaded alone, and needs `{name}`, which `-r` can load")
            }
            Self::Abstract => "the method or its class is abstract".to_owned(),
            Self::Private => "the method is marked as private or unchecked".to_owned(),
            Self::Unset(name) => format!("it needs `{name}`, which `new` alone leaves unset"),
            Self::Large => "it needs NaN, an infinity or a number beyond 65,536".to_owned(),
            Self::OutOfRange(what) => format!("it needs {what} to be outside its documented range"),
            Self::Guess(what) => format!("it needs a guess at {what}"),
            Self::Denied => "the call tried what the sandbox forbids".to_owned(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    /// Equal for the failures that one bug makes, whichever method was called.
    pub cause: String,
    pub violation: Violation,
    pub doubt: Option<Doubt>,
    /// How far from the called method the bug lies. The nearest call stands for all.
    pub distance: usize,
    /// A cause that lies deeper still, in the receiver's state.
    pub root: Option<String>,
    /// Equal for all wrong values but nil that one tag meets, of whatever sort.
    pub family: Option<String>,
}

/// The source of a call, as it runs and as a report shows it.
#[derive(Serialize, Deserialize)]
pub struct Reproduce {
    pub source: String,
    pub shown: String,
}

impl Failure {
    /// The lower, the less doubt.
    pub fn grade(&self) -> u8 {
        match self.doubt {
            None => 0,
            Some(Doubt::Large) => 2,
            Some(Doubt::OutOfRange(_) | Doubt::Guess(_)) => 3,
            Some(Doubt::Denied) => 4,
            Some(_) => 1,
        }
    }

    /// Whether this is `other` again, and no more in doubt.
    pub fn repeats(&self, other: &Self) -> bool {
        self.is_like(other) && self.grade() <= other.grade()
    }

    /// Whether the two have one cause. Where a slow call stands when it is stopped differs from case to case.
    pub fn is_like(&self, other: &Self) -> bool {
        self.cause == other.cause || [self, other].iter().all(|one| one.violation.kind == Kind::Timeout)
    }

    pub fn details(&mut self) -> &mut Fuzzed {
        self.violation.fuzz.get_or_insert_default()
    }

    /// Gives it what a report shows of a failure that `reproduce` has brought about again.
    pub fn confirmed(mut self, reproduce: Reproduce, touches_files: bool) -> Self {
        let is_denied = self.doubt == Some(Doubt::Denied);
        let Violation { kind, actual, element, value, .. } = &self.violation;
        let is_about_nil = actual == "NilClass"
            || element.as_ref().is_some_and(|element| element.actual == "NilClass")
            || (*kind == Kind::Exception && value.to_lowercase().contains("nil"));
        let rank = match kind {
            Kind::Crash => 1,
            Kind::Exception => 2 + u8::from(is_about_nil),
            Kind::Timeout => 4,
            Kind::Blocked => 7,
            _ => 5 + u8::from(is_about_nil),
        };
        let warning = match kind {
            _ if is_denied => Some("outside the sandbox this call does what it was denied there"),
            Kind::Timeout => Some("this call may never end"),
            Kind::Crash => Some("this call ends the process"),
            _ if touches_files => Some("this call writes files"),
            _ if reproduce.shown != reproduce.source => {
                Some("this call needs a secret, which is not spelt out")
            }
            _ => None,
        };
        let doubt = self.doubt.as_ref().map(Doubt::explain);
        let details = self.details();
        (details.rank, details.warning, details.doubt) = (rank, warning.map(str::to_owned), doubt);
        if reproduce.shown != reproduce.source {
            self.violation.conceal(true);
        }
        self.violation.reproduce = Some(reproduce.shown);
        self
    }
}
