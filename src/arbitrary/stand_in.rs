//! Values for duck types: real ones that have the methods, and stand-ins whose methods are generated functions.

use magnus::value::ReprValue;
use magnus::{RArray, RString, TryConvert, Value};

use super::code::symbol;
use super::construct::lambda;
use super::core_classes::{anything, core_class};
use super::shape::elements;
use super::{Compiler, Gen, Unbuildable};
use crate::vm::object;

/// The classes whose instances are offered for a duck type that they fit.
const EVERYDAY: [&str; 10] =
    ["String", "Integer", "Symbol", "Float", "Array", "Hash", "Proc", "StringIO", "Time", "Pathname"];

/// The type that a method of this name returns by Ruby's conventions.
fn conventional_answer(method: &str) -> Option<&'static str> {
    Some(match method {
        "to_s" | "to_str" | "inspect" | "to_path" | "to_json" => "String",
        "to_i" | "to_int" | "hash" => "Integer",
        "size" | "length" | "count" | "bytesize" => "0, 1, 2, 3, 10",
        "to_f" => "Float",
        "to_r" => "Rational",
        "to_sym" => "Symbol",
        "to_a" | "to_ary" => "Array",
        "to_h" | "to_hash" => "Hash",
        "to_proc" => "Proc",
        "to_time" => "Time",
        "to_date" => "Date",
        "to_io" => "IO",
        "<=>" => "0, 1, -1",
        "==" | "===" | "!=" | "<" | "<=" | ">" | ">=" | "!" => "Boolean",
        _ if method.ends_with('?') => "Boolean",
        _ => return None,
    })
}

/// What the guess at the answer of a stand-in's method is called.
pub fn answer_of(method: &str) -> String {
    format!("the answer of #{method}")
}

impl Compiler<'_> {
    /// Values that respond to all of `methods`.
    pub(super) fn duck(&self, methods: &[&str]) -> Result<Gen, Unbuildable> {
        let mut alternatives = Vec::new();
        for name in EVERYDAY {
            // Only a duck for input or output is reason enough to load StringIO.
            let is_loaded = crate::resolve::constant_at(self.ruby, name).is_some();
            if !(is_loaded
                || name == "StringIO"
                    && methods.iter().any(|method| ["read", "write", "gets", "puts"].contains(method)))
            {
                continue;
            }
            let class = core_class(self.ruby, name)?;
            let fits =
                methods.iter().all(|method| object::has_public_method(class, self.ruby.intern(method)));
            if fits && alternatives.len() < 4 {
                alternatives.push((1, self.core(name)?));
            }
        }
        // A stand-in never yields, so it makes a poor collection.
        if alternatives.is_empty() || !methods.iter().any(|method| method.starts_with("each")) {
            let blank = Gen::template("Object.new", Vec::new());
            alternatives.push((alternatives.len().max(1), self.with_methods(blank, methods)?));
        }
        Ok(Gen::frequency(alternatives))
    }

    /// Values of `base`, each given `methods` of its own. A frozen one passes only if it has them already.
    pub(super) fn with_methods(&self, base: Gen, methods: &[&str]) -> Result<Gen, Unbuildable> {
        let mut parts = vec![base];
        for method in methods {
            let answer = match conventional_answer(method) {
                Some(text) => self.core(text)?,
                None => anything(self.ruby).guessed(&answer_of(method)),
            };
            parts.push(Gen::function(None, answer));
        }
        let methods: Vec<String> = methods.iter().map(|method| (*method).to_owned()).collect();
        Ok(Gen::tuple(parts).convert(
            &format!("the need for #{}", methods.join(" & #")),
            move |draw, parts| {
                let (ruby, parts) = (draw.ruby, RArray::try_convert(parts)?);
                let base: Value = parts.entry(0)?;
                let is_blank = object::same(object::class(base), ruby.class_object());
                let lacks = |method: &String| {
                    is_blank || !object::has_public_method(object::method_table(base), ruby.intern(method))
                };
                let added: Vec<_> = methods.iter().enumerate().filter(|(_, method)| lacks(method)).collect();
                if added.is_empty() || base.is_frozen() {
                    return Ok(added.is_empty().then_some(base));
                }
                let (mut steps, described) =
                    (Vec::new(), draw.is_describing().then(|| draw.code(base)).transpose()?);
                let define = lambda(
                    ruby,
                    "->(object, name, body) { (class << object; self; end).define_method(name, &body) }",
                )?;
                for (index, method) in added {
                    let function = elements(parts).nth(1 + index).unwrap_or(base);
                    define.call::<_, Value>((base, ruby.to_symbol(method), function))?;
                    if described.is_some() {
                        steps.push(format!(
                            "o.define_singleton_method({}, &{})",
                            symbol(ruby, method)?,
                            draw.code(function)?.text
                        ));
                    }
                }
                // As a key, an unfrozen String would be swapped for a copy without the methods.
                if RString::from_value(base).is_some() {
                    base.freeze();
                    steps.push("o.freeze".to_owned());
                }
                if let Some(code) = described {
                    draw.note_recipe(base, &format!("{}.tap {{ |o| {} }}", code.text, steps.join("; ")))?;
                }
                Ok(Some(base))
            },
        ))
    }
}
