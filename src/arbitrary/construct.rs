//! Generators of objects that a call makes. Each remembers the call, as the object's source code.

use std::cell::RefCell;

use magnus::block::Proc;
use magnus::value::ReprValue;
use magnus::{Error, KwArgs, RArray, Ruby, TryConvert, Value};
use rustc_hash::FxHashMap;

use super::code::{fill, symbol};
use super::shape::elements;
use super::{Draw, Drawn, Gen};
use crate::vm::{Global, Held};

static LAMBDAS: Global<RefCell<FxHashMap<String, Held>>> = Global::new();

/// The lambda that `source` spells, compiled once. The source is always Steelyard's own.
pub(super) fn lambda(ruby: &Ruby, source: &str) -> Result<Proc, Error> {
    let known = LAMBDAS.get(ruby).borrow().get(source).map(Held::get);
    if let Some(lambda) = known.and_then(Proc::from_value) {
        return Ok(lambda);
    }
    // In a module of its own it captures no caller's variables.
    let lambda: Proc = ruby.module_new().funcall("module_eval", (source, "(steelyard)"))?;
    LAMBDAS.get(ruby).borrow_mut().insert(source.to_owned(), Held::new(lambda));
    Ok(lambda)
}

/// A call to a public method, with a generator for each of its parts.
pub struct Call {
    /// Of the receiver: a class for `new`, but any will do.
    pub receiver: Gen,
    /// The method's name, which can be written after a dot.
    pub method: String,
    /// Of the positional arguments.
    pub positional: Vec<Gen>,
    /// Of the keyword arguments, by name.
    pub keywords: Vec<(String, Gen)>,
}

impl Gen {
    /// What `call` returns. Where it raises a StandardError, other arguments are tried.
    pub fn returned_by(call: Call) -> Self {
        let Call { receiver, method, positional, keywords } = call;
        let (names, values): (Vec<_>, Vec<_>) = keywords.into_iter().unzip();
        let count = positional.len();
        let name = format!("`{method}`, by raising,");
        Self::tuple([vec![receiver], positional, values].concat()).made(&name, move |draw, parts| {
            let ruby = draw.ruby;
            let recipe = draw.is_describing().then(|| {
                let mut texts = codes(draw, parts)?;
                for (name, text) in names.iter().zip(&mut texts[1 + count..]) {
                    *text = format!("{} => {text}", symbol(ruby, name)?);
                }
                Ok::<_, Error>(format!("{}.{method}({})", texts[0], texts[1..].join(", ")))
            });
            let recipe = recipe.transpose()?;
            let keywords = ruby.hash_from_iter(
                names.iter().map(|name| ruby.to_symbol(name)).zip(elements(parts).skip(1 + count)),
            );
            let send = lambda(
                ruby,
                "->(name, parts, **keywords) { parts[0].public_send(name, *parts.drop(1), **keywords) }",
            )?;
            Ok((send.call((ruby.to_symbol(&method), parts.subseq(0, 1 + count), KwArgs(keywords))), recipe))
        })
    }

    /// What the Ruby expression `template` gives, with a value of each generator for `{0}`, `{1}` and so on.
    pub(super) fn template(template: &'static str, parts: Vec<Self>) -> Self {
        let slots: Vec<String> = (0..parts.len()).map(|index| format!("parts[{index}]")).collect();
        let source = format!("->(parts) {{ {} }}", fill(template, &slots));
        Self::tuple(parts).made(&format!("`{template}`"), move |draw, parts| {
            let recipe = draw.is_describing().then(|| codes(draw, parts)).transpose()?;
            Ok((lambda(draw.ruby, &source)?.call((parts,)), recipe.map(|texts| fill(template, &texts))))
        })
    }

    /// `make` gives an object and its recipe, which it must write first: the call may change its arguments.
    fn made(
        self,
        name: &str,
        make: impl Fn(&Draw<'_>, RArray) -> Drawn<(Result<Value, Error>, Option<String>)> + 'static,
    ) -> Self {
        self.convert(name, move |draw, parts| match make(draw, RArray::try_convert(parts)?)? {
            (Err(error), _) if error.is_kind_of(draw.ruby.exception_standard_error()) => Ok(None),
            (made, recipe) => {
                let made = made?;
                recipe.map(|recipe| draw.note_recipe(made, &recipe)).transpose()?;
                Ok(Some(made))
            }
        })
    }
}

fn codes(draw: &Draw<'_>, parts: RArray) -> Result<Vec<String>, Error> {
    elements(parts).map(|part| Ok(draw.code(part)?.text)).collect()
}
