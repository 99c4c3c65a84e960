//! A method's or a block's parameters, and how to read their values in a hook.

use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, RArray, Ruby, Value};

use super::bytecode::Bytecode;
use super::defaults::{self, DefaultValue};
use crate::resolve::Scope;
use crate::signature::{Parameter, ParameterKind};
use crate::vm::{Event, Frame, Held};

/// A parameter, of compiled code or of a documented head.
#[derive(Clone)]
pub(super) struct Local {
    pub parameter: Parameter,
    pub default: Option<DefaultValue>,
    /// Its name as a Symbol, if a Binding knows it by that.
    pub symbol: Option<Held>,
    /// Its place from the end of the frame's local table; 0 if it has none that may be read.
    pub from_end: usize,
}

impl Local {
    /// The parameters of compiled code, in order, without its `&block`. Constants in defaults are seen from `scope`.
    pub fn compiled(ruby: &Ruby, bytecode: Bytecode, scope: &Rc<Scope>) -> Result<Vec<Self>, Error> {
        let info = |key| bytecode.parameter_info::<usize>(ruby, key);
        let list = |key| bytecode.parameter_info::<RArray>(ruby, key).unwrap_or_else(|| ruby.ary_new());
        let (names, count) = (bytecode.local_names(), bytecode.local_count(ruby));
        let mut defaults = defaults::in_prologue(ruby, bytecode, scope)?;
        let (lead, keywords) = (info("lead_num").unwrap_or(0), list("keyword"));
        let first_keyword = info("kwbits").map_or(0, |bits| bits - keywords.len());
        for (at, keyword) in keywords.into_iter().enumerate() {
            if let Some(pair) = RArray::from_value(keyword).filter(|pair| pair.len() == 2) {
                defaults.insert(
                    count - first_keyword - at,
                    DefaultValue::Literal(Held::new(pair.entry::<Value>(1)?)),
                );
            }
        }
        let run = |start: Option<usize>, length: usize, kind| {
            start.into_iter().flat_map(move |start| start..start + length).map(move |at| (at, kind))
        };
        let slots = run(Some(0), lead, ParameterKind::Required)
            .chain(run(Some(lead), list("opt").len().saturating_sub(1), ParameterKind::Optional))
            .chain(run(info("rest_start"), 1, ParameterKind::Rest))
            .chain(run(info("post_start"), info("post_num").unwrap_or(0), ParameterKind::Required))
            .chain(run(Some(first_keyword), keywords.len(), ParameterKind::Keyword))
            .chain(run(info("kwrest"), 1, ParameterKind::KeywordRest));
        let local = |(at, kind): (usize, ParameterKind)| {
            let name = names
                .get(at)
                .cloned()
                .flatten()
                .filter(|name| name.starts_with(|c: char| c.is_alphabetic() || c == '_'));
            let name = name.filter(|name| names.iter().flatten().filter(|other| *other == name).count() == 1);
            let is_numbered = |name: &&String| matches!(name.as_bytes(), [b'_', b'1'..=b'9']);
            let is_optional = matches!(kind, ParameterKind::Optional | ParameterKind::Keyword);
            Self {
                default: defaults
                    .remove(&(count - at))
                    .filter(|_| is_optional)
                    .or((kind == ParameterKind::Optional).then_some(DefaultValue::Computed)),
                symbol: name
                    .as_ref()
                    .filter(|name| !is_numbered(name))
                    .map(|name| Held::new(ruby.to_symbol(name))),
                from_end: count - at,
                parameter: Parameter { name: name.unwrap_or_default(), kind, default: None },
            }
        };
        let mut locals: Vec<_> = slots.map(local).collect();
        // From Ruby 3.4, `...` may be one slot that holds no object. It stands for any arguments.
        if names.contains(&Some("...".to_owned())) && info("rest_start").is_none() {
            locals.push(Self::documented(
                ruby,
                &Parameter { name: String::new(), kind: ParameterKind::Rest, default: None },
                scope,
            ));
        }
        Ok(locals)
    }

    /// A parameter that only the documentation has.
    pub fn documented(ruby: &Ruby, parameter: &Parameter, scope: &Rc<Scope>) -> Self {
        Self {
            parameter: parameter.clone(),
            default: parameter.default.as_deref().map(|source| DefaultValue::written(source, scope)),
            symbol: (!parameter.name.is_empty()).then(|| Held::new(ruby.to_symbol(&parameter.name))),
            from_end: 0,
        }
    }

    /// The parameters of a documented head, without its `&block`.
    pub fn all_documented(ruby: &Ruby, parameters: &[Parameter], scope: &Rc<Scope>) -> Vec<Self> {
        parameters
            .iter()
            .filter(|one| one.kind != ParameterKind::Block)
            .map(|one| Self::documented(ruby, one, scope))
            .collect()
    }

    pub fn kind(&self) -> ParameterKind {
        self.parameter.kind
    }
}

/// Where a hook gets locals from.
#[derive(Clone, Copy)]
pub(super) enum Locals<'hook> {
    Frame(Frame<'hook>),
    Binding(Value),
}

impl<'hook> Locals<'hook> {
    #[inline]
    pub fn of(event: Event<'hook>) -> Self {
        event.frame().map_or_else(|| Self::Binding(event.binding()), Self::Frame)
    }

    /// The value of a parameter of the running code, if it can be had.
    #[inline]
    pub fn get(self, local: &Local) -> Result<Option<Value>, Error> {
        match self {
            Self::Frame(frame) => Ok((local.from_end != 0).then(|| frame.local(local.from_end))),
            Self::Binding(binding) => local
                .symbol
                .as_ref()
                .map(|name| binding.funcall("local_variable_get", (name.get(),)))
                .transpose(),
        }
    }
}

/// What a call leaves for its return. Keyed by frame, since a return event can come twice, or not at all.
pub(super) struct PerCall<T>(std::cell::RefCell<rustc_hash::FxHashMap<(usize, usize), T>>);

impl<T> PerCall<T> {
    pub fn new() -> Self {
        Self(Default::default())
    }

    fn key(ruby: &Ruby, event: Event<'_>) -> (usize, usize) {
        let portable = || (event.fiber(ruby), crate::vm::Stack::capture(ruby).depth());
        event.frame().map_or_else(portable, |frame| (frame.address(), 0))
    }

    pub fn put(&self, ruby: &Ruby, event: Event<'_>, value: T) {
        let key = Self::key(ruby, event);
        self.0.borrow_mut().insert(key, value);
    }

    pub fn take(&self, ruby: &Ruby, event: Event<'_>) -> Option<T> {
        let key = Self::key(ruby, event);
        self.0.borrow_mut().remove(&key)
    }
}
