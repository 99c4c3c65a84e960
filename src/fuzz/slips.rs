//! Recognises a missing name that no input excuses, however doubtful the rest of the case is.

use magnus::value::ReprValue;
use magnus::{Error, Value};

use super::exception::{Mistake, is_hole};
use super::subject::Subject;
use crate::arbitrary::Draw;
use crate::trace::word;
use crate::vm::{object, reflect};

impl Subject<'_> {
    /// Whether the code asks for a name that is misspelt, or that a duck type does not promise.
    pub fn is_slip(&self, mistake: &Mistake, draw: &Draw<'_>) -> Result<bool, Error> {
        let (Some((name, Some(asked))), Some(place)) = (&mistake.name, &mistake.place) else {
            return Ok(false);
        };
        let line = self.world.index.line_at(place);
        // A name that was made up at run time may come from the input, and so may a nil.
        if !is_spelt(name, &line) || is_hole(&object::class_name(*asked)) {
            return Ok(false);
        }
        // In the place of a guess, callers may pass an object of their own with any method.
        if draw.is_guess(*asked) {
            return Ok(self.is_unknown(name)? && has_similar(*asked, name)?);
        }
        let is_stand_in = object::same(object::class(*asked), self.ruby.class_object())
            && object::is_singleton(object::method_table(*asked));
        Ok(mistake.class == "NameError"
            || is_sent_to_self(name, &line)
            || is_stand_in
            || self.is_unknown(name)?)
    }

    /// Whether no class or module in the process has a public method of that name.
    fn is_unknown(&self, name: &str) -> Result<bool, Error> {
        if let Some(known) = self.unknown.borrow().get(name) {
            return Ok(*known);
        }
        let id = self.ruby.intern(name);
        let has_it = |module| {
            !object::is_singleton(module)
                && [module, object::method_table(module)].iter().any(|it| object::has_public_method(*it, id))
        };
        let modules = reflect::instances(self.ruby, self.ruby.class_module().as_value())?;
        Ok(*self.unknown.borrow_mut().entry(name.to_owned()).or_insert(!modules.into_iter().any(has_it)))
    }
}

/// Whether the object's class has a method whose name is one keystroke from `name`.
fn has_similar(asked: Value, name: &str) -> Result<bool, Error> {
    let mut names = reflect::own_method_names(object::class(asked))?.into_iter().filter_map(word);
    Ok(name.len() > 4 && names.any(|other| strsim::osa_distance(&other, name) == 1))
}

/// What stands before each place where `line` has `name` as a whole word.
fn lead_ins<'a>(name: &'a str, line: &'a str) -> impl Iterator<Item = &'a str> {
    let (name, is_letter) = (name.trim_end_matches('='), |c: char| c.is_alphanumeric() || c == '_');
    line.match_indices(name)
        .filter(move |(at, _)| name.starts_with(is_letter) && !line[at + name.len()..].starts_with(is_letter))
        .map(|(at, _)| &line[..at])
        .filter(move |before| !before.ends_with(is_letter))
}

fn is_spelt(name: &str, line: &str) -> bool {
    let is_dynamic = |call: &&str| lead_ins(call, line).next().is_some();
    lead_ins(name, line).next().is_some()
        && !["send", "__send__", "public_send", "const_get", "method"].iter().any(is_dynamic)
}

fn is_sent_to_self(name: &str, line: &str) -> bool {
    lead_ins(name, line).all(|before| before.ends_with("self.") || !before.ends_with(['.', ':']))
}
