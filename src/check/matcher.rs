//! A union of alternatives, with the caches that keep repeated checks cheap.

use std::cell::Cell;
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, RModule, Ruby, Value};

use super::node::{Fit, Node};
use super::stand_in::StandIn;
use super::window::Window;
use crate::resolve::Scope;
use crate::types::{Step, Type};
use crate::vm::{ClassCache, Held};

/// How often a name that means nothing is looked up afresh, before only a collection or a load prompts it.
const EAGER_RETRIES: u32 = 16;
/// How many Delegators around each other are looked through.
const MAX_WRAPPING: usize = 8;

/// What a check needs besides the value.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The VM.
    pub ruby: &'a Ruby,
    /// What `self` in a type stands for. Where that is not known, it admits the instances of the method's owner.
    pub receiver: Value,
    pub(super) trusts_names: bool,
}

impl<'a> Context<'a> {
    /// A context in a method that was called on `receiver`.
    #[inline]
    pub fn new(ruby: &'a Ruby, receiver: Value) -> Self {
        Self { ruby, receiver, trusts_names: false }
    }

    /// A context outside any method.
    pub fn detached(ruby: &'a Ruby) -> Self {
        Self::new(ruby, ruby.qnil().as_value())
    }

    /// Takes names to mean what they last did, unless the project has defined a module since. That is much quicker,
    /// but blind to a `const_set`, so a mismatch found this way must not be the first word on a violation.
    pub fn trusting_names(self) -> Self {
        Self { trusts_names: true, ..self }
    }
}

/// The answer of the native test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// The value fits.
    Yes,
    /// It does not, as the careful test has found before for values like it.
    No,
    /// Only the careful test can tell.
    Unsure,
}

/// Why a value does not fit.
pub struct Mismatch {
    /// The way from the value to the part at fault, such as `[3][:name]`; empty if that is the whole value.
    pub path: String,
    /// The same way through the type, innermost step first.
    pub route: Vec<Step>,
    /// The part at fault.
    pub culprit: Held,
}

impl Mismatch {
    pub(super) fn whole(value: Value) -> Self {
        Self { path: String::new(), route: Vec::new(), culprit: Held::new(value) }
    }

    pub(super) fn under(mut self, step: Step, written: &str) -> Self {
        self.route.push(step);
        Self { path: format!("{written}{}", self.path), ..self }
    }
}

/// Decides whether values are of a type.
#[derive(Default)]
#[repr(C)]
pub struct Matcher {
    /// Classes whose every instance fits.
    pub(super) accepted: ClassCache,
    /// Classes that are no stand-ins, so that the native test has the last word.
    plain: ClassCache,
    nodes: Vec<Node>,
    undecided: Cell<u32>,
}

impl Matcher {
    /// A matcher for `ty`, with names as seen from `scope`.
    pub fn new(ruby: &Ruby, ty: &Type, scope: &Rc<Scope>) -> Result<Self, Error> {
        let mut matcher = Self::default();
        matcher.admit(ruby, ty, scope)?;
        Ok(matcher)
    }

    /// A matcher at the top level that looks at every element, however often it is used.
    pub fn whole(ruby: &Ruby, ty: &Type) -> Result<Self, Error> {
        let matcher = Self::new(ruby, ty, &Rc::default())?;
        matcher.walk(&mut |node| node.window().into_iter().for_each(Window::lift));
        Ok(matcher)
    }

    /// Adds `ty` to the alternatives.
    pub fn admit(&mut self, ruby: &Ruby, ty: &Type, scope: &Rc<Scope>) -> Result<(), Error> {
        ty.members().iter().try_for_each(|member| Node::add_to(&mut self.nodes, ruby, member, scope))
    }

    /// Whether the value is known to fit by its class alone.
    #[inline(always)]
    pub fn knows(&self, value: Value) -> bool {
        self.accepted.has_class_of(value)
    }

    /// The test that runs no Ruby code and allocates nothing.
    #[inline]
    pub fn native(&self, cx: Context<'_>, value: Value) -> Verdict {
        if self.knows(value) { Verdict::Yes } else { self.try_nodes(cx, value) }
    }

    fn try_nodes(&self, cx: Context<'_>, value: Value) -> Verdict {
        let mut sure = true;
        for node in &self.nodes {
            match node.native(cx, value) {
                Fit::Always => {
                    self.accepted.add_class_of(value);
                    return Verdict::Yes;
                }
                Fit::ThisValue(Verdict::Yes) => return Verdict::Yes,
                Fit::ThisValue(Verdict::No) => {}
                Fit::ThisValue(Verdict::Unsure) => sure = false,
            }
        }
        if sure && self.plain.has_class_of(value) { Verdict::No } else { Verdict::Unsure }
    }

    /// The whole test: `None` if the value fits or cannot be judged.
    #[inline]
    pub fn mismatch(&self, cx: Context<'_>, value: Value) -> Result<Option<Mismatch>, Error> {
        if self.native(cx, value) == Verdict::Yes { Ok(None) } else { self.examine(cx, value) }
    }

    /// Whether the value fits or cannot be judged.
    #[inline]
    pub fn accepts(&self, cx: Context<'_>, value: Value) -> Result<bool, Error> {
        Ok(match self.native(cx, value) {
            Verdict::Unsure => self.examine(cx, value)?.is_none(),
            sure => sure == Verdict::Yes,
        })
    }

    /// The careful test.
    #[cold]
    pub fn examine(&self, cx: Context<'_>, value: Value) -> Result<Option<Mismatch>, Error> {
        if !self.refresh(cx)? {
            self.undecided.set(self.undecided.get().saturating_add(1));
            if self.undecided.get() > EAGER_RETRIES {
                self.accepted.add_class_of(value);
            }
            return Ok(None);
        }
        let mut best = Mismatch::whole(value);
        let mut subject = value;
        for depth in 0..MAX_WRAPPING {
            let stand_in = StandIn::of(cx.ruby, subject)?;
            for node in &self.nodes {
                match node.examine(cx, subject, &stand_in)? {
                    None => return Ok(None),
                    Some(mismatch) if mismatch.path.len() > best.path.len() => best = mismatch,
                    Some(_) => {}
                }
            }
            let is_plain = match stand_in {
                StandIn::Wrapper(target) => {
                    subject = target;
                    continue;
                }
                StandIn::None => true,
                StandIn::Claimant { has_own_is_a } => !has_own_is_a && !self.nodes.iter().any(Node::has_duck),
                _ => false,
            };
            // One module may stand for itself where another of its class does not.
            if is_plain && depth == 0 && RModule::from_value(value).is_none() {
                self.plain.add_class_of(value);
            }
            return Ok(Some(best));
        }
        Ok(None)
    }

    /// Resolves the alternatives' names again, and says whether all of them mean something.
    fn refresh(&self, cx: Context<'_>) -> Result<bool, Error> {
        self.nodes.iter().try_fold(true, |known, node| Ok(node.refresh(cx)? && known))
    }

    /// Whether instances of `module` fit, as far as a class alone can tell.
    pub(super) fn admits_class(&self, cx: Context<'_>, module: Value) -> Result<bool, Error> {
        Ok(!self.refresh(cx)? || self.covers(module))
    }

    /// Like [`Self::admits_class`], by the names as last resolved.
    pub(super) fn covers(&self, module: Value) -> bool {
        self.nodes.iter().any(|node| node.covers(module))
    }

    /// Calls `visit` with every node, those of elements included.
    pub(super) fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        self.nodes.iter().for_each(|node| node.walk(visit));
    }

    /// The names in the type that mean nothing, even now.
    pub fn unknown_names(&self, ruby: &Ruby) -> Result<Vec<String>, Error> {
        let mut names = Vec::new();
        self.walk(&mut |node| names.extend(node.name()));
        let mut unknown = Vec::new();
        for name in names {
            if name.is_unknown(ruby)? {
                unknown.push(name.text().to_owned());
            }
        }
        Ok(unknown)
    }

    /// Whether some collection was checked only in part.
    pub fn was_windowed(&self) -> bool {
        let mut windowed = false;
        self.walk(&mut |node| windowed |= node.window().is_some_and(Window::was_used));
        windowed
    }
}
