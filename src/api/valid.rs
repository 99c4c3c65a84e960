//! `Steelyard.valid?`.

use std::cell::RefCell;
use std::rc::Rc;

use magnus::{Error, Object, RModule, RString, Ruby, Value, function};
use rustc_hash::FxHashMap;

use super::errors::error;
use crate::check::{Context, Matcher};
use crate::types::Type;
use crate::vm::{Global, object};

/// A program that builds type strings on the fly must not fill the memory.
const MAX_REMEMBERED: usize = 256;

static MATCHERS: Global<RefCell<FxHashMap<String, Rc<Matcher>>>> = Global::new();

pub(super) fn init(steelyard: RModule) -> Result<(), Error> {
    steelyard.define_singleton_method("valid?", function!(is_valid, 2))
}

fn is_valid(ruby: &Ruby, value: Value, text: RString) -> Result<bool, Error> {
    let text = object::text(text);
    let known = MATCHERS.get(ruby).borrow().get(&text).cloned();
    let matcher = match known {
        Some(matcher) => matcher,
        None => compile(ruby, text)?,
    };
    matcher.accepts(Context::detached(ruby), value)
}

/// A direct question has no report to warn in, so a type that cannot be judged is an error.
fn compile(ruby: &Ruby, text: String) -> Result<Rc<Matcher>, Error> {
    let ty: Type =
        text.parse().map_err(|why| error(ruby, format!("cannot read the type {text:?}: {why}")))?;
    let matcher = Rc::new(Matcher::whole(ruby, &ty)?);
    if let Some(name) = matcher.unknown_names(ruby)?.first() {
        return Err(error(ruby, format!("`{name}` in the type {text:?} names no class or module")));
    }
    let mut matchers = MATCHERS.get(ruby).borrow_mut();
    if matchers.len() == MAX_REMEMBERED {
        matchers.clear();
    }
    matchers.insert(text, matcher.clone());
    Ok(matcher)
}
