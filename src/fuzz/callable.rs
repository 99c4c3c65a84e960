//! A method that the fuzzer can call, with its tags.

use std::cell::OnceCell;

use magnus::value::{Id, ReprValue};
use magnus::{Error, RArray, Ruby, Value};

use super::arguments::Heads;
use super::ceiling::Ceiling;
use super::reach::Reach;
use crate::signature::model::Form;
use crate::signature::{Method, Parameter, ParameterKind, Signature};
use crate::trace::word;
use crate::vm::{Held, object};

/// What a method is called on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// An instance of its owner.
    Instance,
    /// Its owner.
    Module,
    /// Its owner, as `new`.
    Constructor,
}

pub struct Callable {
    pub documentation: Option<Method>,
    pub signature: Signature,
    /// Such as `Shop::Cart#add`.
    pub label: String,
    pub owner: Held,
    pub side: Side,
    /// The message that calls it.
    pub name: String,
    pub id: Id,
    /// An UnboundMethod.
    pub method: Held,
    pub parameters: Vec<Parameter>,
    /// Its name or its comment says that it trusts its caller.
    pub is_unchecked: bool,
    /// It is the `new` of an Active Record model.
    pub makes_record: bool,
    pub heads: OnceCell<Heads>,
    pub reach: OnceCell<Reach>,
    pub ceiling: Ceiling,
}

impl Callable {
    pub fn new(
        ruby: &Ruby,
        (owner, side, name): (Value, Side, &str),
        method: Value,
        tags: Option<(Method, Signature)>,
    ) -> Result<Self, Error> {
        let (documentation, signature) = tags.unzip();
        let signature = signature.unwrap_or_default();
        let is_declared = documentation.as_ref().is_some_and(|method| method.entry().form != Form::Def);
        let parameters = match signature.parameters.clone().filter(|_| is_declared) {
            Some(declared) if !declared.is_empty() || method.funcall::<_, _, i64>("arity", ())? <= 0 => {
                declared
            }
            _ => parameters_of(method)?,
        };
        let module = object::name(owner).unwrap_or_default();
        let (label, name) = match side {
            Side::Instance => (format!("{module}#{name}"), name),
            Side::Module => (format!("{module}.{name}"), name),
            Side::Constructor => (format!("{module}#initialize"), "new"),
        };
        Ok(Self {
            documentation,
            signature,
            label,
            owner: Held::new(owner),
            side,
            name: name.to_owned(),
            id: ruby.intern(name),
            method: Held::new(method),
            parameters,
            is_unchecked: name
                .split('_')
                .any(|word| word.starts_with("unsafe") || word.starts_with("unchecked")),
            makes_record: false,
            heads: OnceCell::new(),
            reach: OnceCell::new(),
            ceiling: Ceiling::default(),
        })
    }

    /// The classes and modules around its tags.
    pub fn nesting(&self) -> Vec<String> {
        let written = self.documentation.as_ref().map(|method| method.definition().nesting.clone());
        written.unwrap_or_else(|| object::name(self.owner.get()).into_iter().collect())
    }

    /// Whether Ruby's conventions have it take any object, whatever its tags say.
    pub fn is_equality(&self) -> bool {
        self.side == Side::Instance && ["==", "eql?", "==="].contains(&self.name.as_str())
    }

    /// Whether what it makes or changes is fit to be given to other methods.
    pub fn is_ordinary(&self) -> bool {
        self.name != "freeze" && !self.is_unchecked && !self.signature.is_private
    }
}

pub fn is_required(parameter: &Parameter) -> bool {
    parameter.kind == ParameterKind::Required
        || (parameter.kind == ParameterKind::Keyword && parameter.default.is_none())
}

pub fn parameters_of(method: Value) -> Result<Vec<Parameter>, Error> {
    let parameter = |entry: Value| {
        let entry = RArray::from_value(entry)?;
        let written = word(entry.entry(0).ok()?)?;
        let kind = match written.as_str() {
            "req" => ParameterKind::Required,
            "opt" => ParameterKind::Optional,
            "rest" => ParameterKind::Rest,
            "key" | "keyreq" => ParameterKind::Keyword,
            "keyrest" => ParameterKind::KeywordRest,
            "block" => ParameterKind::Block,
            _ => return None,
        };
        let name = word(entry.entry(1).ok()?).unwrap_or_default();
        Some(Parameter { name, kind, default: (written == "key").then(String::new) })
    };
    Ok(method.funcall::<_, _, RArray>("parameters", ())?.into_iter().filter_map(parameter).collect())
}
