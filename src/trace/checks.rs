//! The rules of a contract's `@param` and `@option` tags, laid over one parameter list.

use std::rc::Rc;

use magnus::{Error, RArray, RHash, Ruby, Value};

use super::defaults::DefaultValue;
use super::locals::Local;
use super::rule::{About, Rule};
use super::subject::{Origin, Subject};
use crate::check::Context;
use crate::report::Kind;
use crate::signature::{Contract, ParameterKind, TypeTag};
use crate::vm::{Held, collection};

#[repr(C)]
pub(super) struct ParameterRule {
    /// A copy of the parameter's place in the frame, beside the class cache.
    pub from_end: usize,
    pub rule: Rule,
    index: usize,
}

struct OptionRule {
    index: usize,
    /// The key as a Symbol and as a String; none if the option is a keyword parameter itself.
    keys: Option<[Held; 2]>,
    /// The default of the parameter that holds the options.
    default: Option<DefaultValue>,
    rule: Rule,
}

#[derive(Default)]
pub(super) struct Checks {
    pub parameters: Box<[ParameterRule]>,
    options: Box<[OptionRule]>,
}

impl Checks {
    /// `names` has, for each of `locals`, what the tags call it.
    pub fn new(
        ruby: &Ruby,
        subject: &Rc<Subject>,
        contract: &Contract,
        locals: &[Local],
        names: &[&str],
    ) -> Result<Self, Error> {
        let (mut parameters, mut options) = (Vec::new(), Vec::new());
        for (index, (local, name)) in
            locals.iter().zip(names).enumerate().filter(|(_, (_, name))| !name.is_empty())
        {
            let is_accessor = subject.documentation.definition().attribute || local.parameter.name.is_empty();
            let shown = if is_accessor { name } else { local.parameter.name.as_str() };
            let about = About {
                parameter: Some(local.kind()),
                default: local.default.clone(),
                ..About::new(Kind::Param, Some(shown))
            };
            let tags = contract.params.iter().filter(|tag| tag.name == *name).cloned().collect();
            parameters.extend(Rule::new(ruby, subject, about, tags)?.map(|rule| ParameterRule {
                from_end: local.from_end,
                rule,
                index,
            }));
        }
        for (at, tag) in contract.options.iter().enumerate() {
            let is_alike = |other: &&TypeTag| (&other.name, &other.key) == (&tag.name, &tag.key);
            let Some(key) =
                tag.key.as_deref().filter(|_| !contract.options[..at].iter().any(|other| is_alike(&other)))
            else {
                continue;
            };
            let Some(index) = holder(&tag.name, key, locals, names) else { continue };
            let is_keyword = names[index] != tag.name && locals[index].kind() == ParameterKind::Keyword;
            let about = About {
                default: locals[index].default.clone().filter(|_| is_keyword),
                ..About::new(Kind::Option, Some(key))
            };
            let keys = (!is_keyword).then(|| [Held::new(ruby.to_symbol(key)), Held::new(ruby.str_new(key))]);
            let default = locals[index].default.clone();
            let tags = contract.options.iter().filter(is_alike).cloned().collect();
            options.extend(Rule::new(ruby, subject, about, tags)?.map(|rule| OptionRule {
                index,
                keys,
                default,
                rule,
            }));
        }
        Ok(Self { parameters: parameters.into(), options: options.into() })
    }

    #[inline]
    pub fn has_options(&self) -> bool {
        !self.options.is_empty()
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.parameters.iter().map(|one| &one.rule).chain(self.options.iter().map(|one| &one.rule))
    }

    /// Whether the parameters' values keep their rules. Nothing is recorded.
    pub fn admit(&self, cx: Context<'_>, values: &[Option<Value>]) -> Result<bool, Error> {
        for one in &self.parameters {
            if !values[one.index].map_or(Ok(true), |value| one.rule.admits(cx, value))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Judges the values that `get` gives by parameter number.
    #[inline]
    pub fn judge(
        &self,
        cx: Context<'_>,
        origin: Origin<'_>,
        get: impl Fn(usize) -> Result<Option<Value>, Error>,
    ) -> Result<(), Error> {
        for one in &self.parameters {
            if let Some(value) = get(one.index)? {
                one.rule.judge(cx, value, origin, || Ok(true))?;
            }
        }
        self.judge_options(cx, origin, get)
    }

    pub fn judge_options(
        &self,
        cx: Context<'_>,
        origin: Origin<'_>,
        get: impl Fn(usize) -> Result<Option<Value>, Error>,
    ) -> Result<(), Error> {
        for one in &self.options {
            let Some(holder) = get(one.index)? else { continue };
            let value = match &one.keys {
                Some(keys) => options_in(holder)
                    .and_then(|hash| keys.iter().find_map(|key| collection::lookup(hash, key.get()))),
                None => Some(holder),
            };
            let was_passed =
                || one.default.as_ref().map_or(Ok(true), |default| Ok(!default.is(cx.ruby, holder, true)?));
            value.map_or(Ok(()), |value| one.rule.judge(cx, value, origin, was_passed))?;
        }
        Ok(())
    }
}

/// The parameter that holds an option. A tag may outlive its `options = {}`, which became keywords or a splat's end.
fn holder(name: &str, key: &str, locals: &[Local], names: &[&str]) -> Option<usize> {
    let of_kind = |kind| locals.iter().position(|local| local.kind() == kind);
    let keyword = || {
        locals.iter().position(|local| local.kind() == ParameterKind::Keyword && local.parameter.name == key)
    };
    let named = names.iter().position(|known| *known == name);
    match named.filter(|&at| locals[at].kind() != ParameterKind::KeywordRest) {
        Some(at) => Some(at),
        None => keyword()
            .or(named)
            .or_else(|| of_kind(ParameterKind::KeywordRest))
            .or_else(|| of_kind(ParameterKind::Rest)),
    }
}

fn options_in(holder: Value) -> Option<RHash> {
    let last = |list: RArray| collection::element(list, list.len().checked_sub(1)?);
    RHash::from_value(RArray::from_value(holder).and_then(last).unwrap_or(holder))
        .filter(|hash| !hash.is_empty())
}
