//! A parameter's default. An argument equal to it counts as absent.

use std::cell::RefCell;
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, RArray, RHash, Ruby, Value};
use rustc_hash::FxHashMap;

use super::bytecode::{Bytecode, Instruction, word};
use crate::resolve::Scope;
use crate::types::{Literal, Type};
use crate::vm::Held;
use crate::vm::collection::{Table, bounds};
use crate::vm::object::{self, Constant};

/// The words between a local's number in the table and its operand in `setlocal`.
const ENVIRONMENT_WORDS: usize = 2;
/// How many collections deep a value is compared with a default, which may contain itself.
const MAX_DEPTH: usize = 6;

#[derive(Clone)]
pub(super) enum DefaultValue {
    Literal(Held),
    Constant(Rc<Lookup>),
    /// Only documentation gives it, as this literal.
    Written(Literal),
    Computed,
}

pub(super) struct Lookup {
    path: String,
    scope: Rc<Scope>,
    last: RefCell<Option<Held>>,
}

impl DefaultValue {
    /// A default as an `@overload` or a `@!method` spells it.
    pub fn written(source: &str, scope: &Rc<Scope>) -> Self {
        match source.parse() {
            Ok(Type::Literal(literal)) => Self::Written(literal),
            Ok(Type::Named(path)) => Self::constant(path, scope),
            _ => Self::Computed,
        }
    }

    fn constant(path: String, scope: &Rc<Scope>) -> Self {
        Self::Constant(Rc::new(Lookup { path, scope: scope.clone(), last: RefCell::default() }))
    }

    /// What it adds to the parameter's type, where a type can say it. A computed default admits nil.
    pub fn as_type(&self, ruby: &Ruby) -> Option<Type> {
        Some(Type::Literal(match self {
            Self::Written(literal) => literal.clone(),
            Self::Computed => Literal::Nil,
            Self::Literal(value) if value.get().is_nil() => Literal::Nil,
            Self::Literal(value) if object::same(value.get(), ruby.qtrue()) => Literal::Bool(true),
            Self::Literal(value) if object::same(value.get(), ruby.qfalse()) => Literal::Bool(false),
            _ => return None,
        }))
    }

    /// Whether `value` is the default. A constant is looked up again if `afresh`; one that cannot be found may be anything.
    pub fn is(&self, ruby: &Ruby, value: Value, afresh: bool) -> Result<bool, Error> {
        match self {
            Self::Literal(default) => equal(ruby, default.get(), value, MAX_DEPTH),
            Self::Constant(lookup) => {
                let last = lookup.last.borrow().as_ref().map(Held::get);
                if let Some(default) = last.filter(|&default| !afresh || object::same(default, value)) {
                    return equal(ruby, default, value, MAX_DEPTH);
                }
                let Some(Constant::Value(default)) = lookup.scope.constant(ruby, &lookup.path)? else {
                    return Ok(true);
                };
                lookup.last.replace(Some(Held::new(default)));
                equal(ruby, default, value, MAX_DEPTH)
            }
            Self::Written(_) | Self::Computed => Ok(false),
        }
    }
}

/// Collections are compared here, since their own `eql?` would run that of the program's objects.
fn equal(ruby: &Ruby, default: Value, value: Value, depth: usize) -> Result<bool, Error> {
    const SCALARS: [&str; 6] = ["String", "Float", "Integer", "Regexp", "Rational", "Complex"];
    if object::same(default, value) {
        return Ok(true);
    }
    let alike = object::same(object::method_table(default), object::method_table(value));
    if !alike || depth == 0 || magnus::Fixnum::from_value(value).is_some() {
        return Ok(false);
    }
    let same = |a, b| equal(ruby, a, b, depth - 1);
    if let Some((ours, theirs)) = RArray::from_value(default).zip(RArray::from_value(value)) {
        let mut pairs = ours.into_iter().zip(theirs);
        return pairs.try_fold(ours.len() == theirs.len(), |all, (a, b)| Ok(all && same(a, b)?));
    }
    if let Some((ours, theirs)) = RHash::from_value(default).zip(RHash::from_value(value)) {
        return Ok(ours.len() == theirs.len() && has_all_entries(ruby, ours, theirs, same)?);
    }
    if let Some(([first, last], [other_first, other_last])) = bounds(default).zip(bounds(value)) {
        let is_open = |range: Value| range.funcall::<_, _, bool>("exclude_end?", ());
        return Ok(same(first, other_first)?
            && same(last, other_last)?
            && is_open(default)? == is_open(value)?);
    }
    Ok(SCALARS.contains(&object::class_name(default).as_str()) && default.eql(value)?)
}

/// Whether each entry of `ours` is among `theirs`. A lookup would run the `hash` of the program's keys.
fn has_all_entries(
    ruby: &Ruby,
    ours: RHash,
    theirs: RHash,
    same: impl Fn(Value, Value) -> Result<bool, Error>,
) -> Result<bool, Error> {
    let [ours, theirs] = [ours, theirs].map(|hash| Table::Hash(hash).snapshot(ruby, usize::MAX));
    let keys = |entries: RArray| (0..entries.len() as isize).step_by(2);
    let fits = |at, other| same(ours.entry(at)?, theirs.entry(other)?);
    'ours: for at in keys(ours) {
        for other in keys(theirs) {
            if fits(at, other)? && fits(at + 1, other + 1)? {
                continue 'ours;
            }
        }
        return Ok(false);
    }
    Ok(true)
}

/// The defaults that the code works out before its call event, by their place from the end of the local table.
pub(super) fn in_prologue(
    ruby: &Ruby,
    bytecode: Bytecode,
    scope: &Rc<Scope>,
) -> Result<FxHashMap<usize, DefaultValue>, Error> {
    let mut defaults = FxHashMap::default();
    let mut expression = Expression::new(ruby);
    let mut after_keyword_test = false;
    for instruction in bytecode.instructions().take_while(|instruction| instruction.is_prologue) {
        let is_own_local = instruction.name == "setlocal_WC_0"
            || (instruction.name == "setlocal" && instruction.operand(1) == Some(0));
        if is_own_local && std::mem::take(&mut expression.is_duplicated) {
            // As in `value = (unset = true)`, where the value goes on to the parameter.
        } else if let Some(operand) = is_own_local.then(|| instruction.operand::<usize>(0)).flatten() {
            defaults.insert(
                operand - ENVIRONMENT_WORDS,
                std::mem::replace(&mut expression, Expression::new(ruby)).finish(scope),
            );
        } else if instruction.name != "checkkeyword" && !after_keyword_test {
            expression.step(ruby, &instruction)?;
        }
        after_keyword_test = instruction.name == "checkkeyword";
    }
    Ok(defaults)
}

/// Runs as much of an expression as is literals, or one constant.
struct Expression {
    stack: RArray,
    constant: Vec<String>,
    is_duplicated: bool,
    is_computed: bool,
}

impl Expression {
    fn new(ruby: &Ruby) -> Self {
        Self { stack: ruby.ary_new(), constant: Vec::new(), is_duplicated: false, is_computed: false }
    }

    fn step(&mut self, ruby: &Ruby, instruction: &Instruction) -> Result<(), Error> {
        let operand = instruction.operand::<Value>(0).unwrap_or_else(|| ruby.qnil().as_value());
        let message = instruction.message(ruby);
        match instruction.name.as_str() {
            // `self.class::NAME` counts as the constant, and a frozen literal as the literal.
            "opt_send_without_block"
                if matches!(
                    (message.as_deref(), self.stack.len()),
                    (Some("class"), 0) | (Some("freeze"), 1..)
                ) => {}
            "nop" | "putself" | "opt_getinlinecache" | "opt_setinlinecache" => {}
            "dup" => self.is_duplicated = true,
            "putobject_INT2FIX_0_" => self.stack.push(0)?,
            "putobject_INT2FIX_1_" => self.stack.push(1)?,
            "putnil" | "putobject" | "putstring" | "putchilledstring" | "duparray" | "duphash"
            | "opt_str_freeze" | "opt_str_uminus" | "opt_ary_freeze" | "opt_hash_freeze" => {
                self.stack.push(operand)?
            }
            "newarray" | "newhash"
                if instruction.operand(0).is_some_and(|count: usize| count <= self.stack.len())
                    && self.constant.is_empty() =>
            {
                let items: RArray = self.stack.funcall("pop", (operand,))?;
                let is_hash = instruction.name == "newhash";
                self.stack.push(if is_hash {
                    items.funcall::<_, _, Value>("each_slice", (2,))?.funcall("to_h", ())?
                } else {
                    items.as_value()
                })?;
            }
            "opt_getconstant_path" if self.stack.is_empty() && self.constant.is_empty() => {
                self.constant = RArray::from_value(operand).into_iter().flatten().filter_map(word).collect();
            }
            // Ruby 3.1 looks a constant up step by step, and starts `::Name` by popping the scope.
            "pop" if self.stack.is_empty() && self.constant.is_empty() => self.constant.push(String::new()),
            "getconstant" => {
                self.constant.extend(word(operand));
                self.stack.clear()?;
            }
            _ => self.is_computed = true,
        }
        Ok(())
    }

    fn finish(self, scope: &Rc<Scope>) -> DefaultValue {
        match (self.is_computed, self.stack.len(), self.constant.is_empty()) {
            (false, 1, true) => self
                .stack
                .entry::<Value>(0)
                .map_or(DefaultValue::Computed, |value| DefaultValue::Literal(Held::new(value))),
            (false, 0, false) => DefaultValue::constant(self.constant.join("::"), scope),
            _ => DefaultValue::Computed,
        }
    }
}
