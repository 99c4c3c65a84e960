//! A value as Ruby source that builds it again, with no need of Steelyard.

use magnus::block::Proc;
use magnus::encoding::EncodingCapable;
use magnus::value::ReprValue;
use magnus::{Error, Exception, Float, RArray, RClass, RString, Ruby, Symbol, Value};

use super::Draw;
use super::shape::{Kind, Shape, Trail, elements, read};
use crate::vm::{collection, object};

const MAX_REPEATS: usize = 15;

/// An expression that may stand as an argument or a receiver.
pub struct Code {
    /// The source, in ASCII but for the names of constants and methods.
    pub text: String,
    /// Whether part of it says how an object was made, which the object's `inspect` would not show.
    pub has_recipe: bool,
}

impl Code {
    pub(super) fn of(draw: &Draw<'_>, value: Value) -> Result<Self, Error> {
        let mut writer = Writer { draw, trail: Trail::default(), has_recipe: false };
        Ok(Self { text: writer.write(value)?, has_recipe: writer.has_recipe })
    }
}

/// `template` with `{0}`, `{1}` and so on replaced. What is put in is never searched again.
pub(super) fn fill(template: &str, parts: &[String]) -> String {
    let mut pieces = template.split('{');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let slot = piece
            .split_once('}')
            .and_then(|(index, rest)| Some((parts.get(index.parse::<usize>().ok()?)?, rest)));
        text += &slot.map_or_else(|| format!("{{{piece}"), |(part, rest)| format!("{part}{rest}"));
    }
    text
}

/// A Symbol of that name, as source.
pub(super) fn symbol(ruby: &Ruby, name: &str) -> Result<String, Error> {
    literal(ruby, ruby.to_symbol(name).as_value())
}

struct Writer<'a> {
    draw: &'a Draw<'a>,
    trail: Trail,
    has_recipe: bool,
}

impl Writer<'_> {
    fn write(&mut self, value: Value) -> Result<String, Error> {
        let ruby = self.draw.ruby;
        if let Some(recipe) = self.draw.recipe(value)? {
            self.has_recipe = true;
            return Ok(recipe);
        }
        let shape = Shape::of(ruby, value)?;
        if matches!(shape, Shape::Literal) {
            return literal(ruby, value);
        }
        // An expression cannot refer to itself, so a cycle is cut.
        if !self.trail.enter(value) {
            return Ok("nil".to_owned());
        }
        let text = match shape {
            Shape::Literal | Shape::Module => module(ruby, value)?,
            Shape::Array(parts) => array(&self.each(parts)?),
            Shape::Hash(parts) => hash(self.each(parts)?.chunks(2).map(|pair| (&pair[0], &pair[1]))),
            Shape::Set(parts) => format!("Set[{}]", self.each(parts)?.join(", ")),
            Shape::Core(kind) => self.core(value, kind)?,
            Shape::Function(answers) => answers.code(ruby)?,
            Shape::Record(names, parts) => self.record(value, &names, parts)?,
            Shape::Object(names, parts) => self.object(value, &names, parts)?,
        };
        self.trail.leave();
        Ok(text)
    }

    fn each(&mut self, parts: RArray) -> Result<Vec<String>, Error> {
        elements(parts).map(|part| self.write(part)).collect()
    }

    fn core(&mut self, value: Value, kind: &Kind) -> Result<String, Error> {
        let mut parts = self.each(read(self.draw.ruby, value, kind.readers)?)?;
        if collection::bounds(value).is_some() {
            return Ok(fill(if parts[2] == "true" { "({0}...{1})" } else { "({0}..{1})" }, &parts));
        }
        if magnus::Time::from_value(value).is_none() {
            return Ok(fill(kind.template, &parts));
        }
        let rest = self.each(read(self.draw.ruby, value, &["subsec", "utc_offset", "utc?"])?)?;
        if rest[0] != "0" {
            parts[5] = format!("{} + {}", parts[5], rest[0]);
        }
        Ok(match rest[2].as_str() {
            "true" => fill(kind.template, &parts),
            _ => format!("Time.new({}, {})", parts.join(", "), rest[1]),
        })
    }

    /// The class's own `initialize` may take anything, so the members are set by that of Struct or Data.
    fn record(&mut self, value: Value, names: &[String], parts: RArray) -> Result<String, Error> {
        let (ruby, class) = (self.draw.ruby, object::class(value));
        let names = names.iter().map(|name| symbol(ruby, name)).collect::<Result<Vec<_>, _>>()?;
        let is_struct = object::is_a(value, ruby.class_struct().as_value());
        let class = match object::name(class) {
            Some(_) => module(ruby, class)?,
            None => format!("{}({})", if is_struct { "Struct.new" } else { "Data.define" }, names.join(", ")),
        };
        let parts = self.each(parts)?;
        let body = if is_struct {
            let setters = names.iter().zip(&parts).map(|(name, part)| format!("o[{name}] = {part}"));
            setters.collect::<Vec<_>>().join("; ")
        } else {
            format!("Data.instance_method(:initialize).bind_call(o, **{})", hash(names.iter().zip(&parts)))
        };
        Ok(format!("{class}.allocate.tap {{ |o| {body} }}"))
    }

    fn object(&mut self, value: Value, names: &[String], parts: RArray) -> Result<String, Error> {
        let ruby = self.draw.ruby;
        let class = module(ruby, object::class(value))?;
        let blank = if Exception::from_value(value).is_some() {
            format!("{class}.allocate.exception({})", self.write(value.funcall("message", ())?)?)
        } else if Proc::from_value(value).is_some() {
            "proc {}".to_owned()
        } else if class == "Object" {
            "Object.new".to_owned()
        } else {
            format!("{class}.allocate")
        };
        let setter = |(name, part)| format!("o.instance_variable_set(:{name}, {part})");
        let setters: Vec<String> = names.iter().zip(self.each(parts)?).map(setter).collect();
        Ok(if setters.is_empty() { blank } else { format!("{blank}.tap {{ |o| {} }}", setters.join("; ")) })
    }
}

/// The one thing that `parts` repeat, if there are too many to count by eye.
fn repeated<T: PartialEq>(parts: &[T]) -> Option<&T> {
    parts.first().filter(|first| parts.len() > MAX_REPEATS && parts.iter().all(|part| part == *first))
}

fn array(parts: &[String]) -> String {
    match repeated(parts) {
        Some(part) => format!("Array.new({}) {{ {part} }}", parts.len()),
        None => format!("[{}]", parts.join(", ")),
    }
}

pub(super) fn hash<'a>(pairs: impl Iterator<Item = (&'a String, &'a String)>) -> String {
    let pairs: Vec<String> = pairs.map(|(key, value)| format!("{key} => {value}")).collect();
    if pairs.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", pairs.join(", ")) }
}

fn literal(ruby: &Ruby, value: Value) -> Result<String, Error> {
    if let Some(string) = RString::from_value(value) {
        let dumped = string.dump()?.to_string()?;
        let encoding: Value = string.funcall("encoding", ())?;
        let is_usual = string.enc_get() == ruby.utf8_encindex() || string.funcall("ascii_only?", ())?;
        let inside = dumped.trim_matches('"').as_bytes();
        if let Some(&letter) = repeated(inside).filter(|byte| byte.is_ascii_alphanumeric()) {
            return Ok(format!("(\"{}\" * {})", char::from(letter), inside.len()));
        }
        return Ok(if is_usual || !dumped.ends_with('"') {
            dumped
        } else {
            format!("{dumped}.dup.force_encoding(\"{encoding}\")")
        });
    }
    let inspected = value.inspect();
    if Symbol::from_value(value).is_some()
        && !inspected.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
    {
        return Ok(format!("{}.to_sym", literal(ruby, value.funcall("to_s", ())?)?));
    }
    Ok(match Float::from_value(value).map(Float::to_f64) {
        Some(float) if float.is_nan() => "Float::NAN".to_owned(),
        Some(f64::INFINITY) => "Float::INFINITY".to_owned(),
        Some(f64::NEG_INFINITY) => "(-Float::INFINITY)".to_owned(),
        _ => inspected,
    })
}

pub(super) fn module(ruby: &Ruby, module: Value) -> Result<String, Error> {
    let Some(name) = object::name(module) else {
        return match RClass::from_value(module) {
            Some(class) => Ok(format!(
                "Class.new({})",
                self::module(ruby, magnus::Class::superclass(class)?.as_value())?
            )),
            None => Ok("Module.new".to_owned()),
        };
    };
    let is_private = name.contains("::")
        && match object::quietly(ruby, || {
            ruby.class_object().funcall::<_, _, Value>("const_get", (name.as_str(),))
        }) {
            Err(error) if error.is_kind_of(ruby.exception_name_error()) => true,
            found => found.map(|_| false)?,
        };
    Ok(match name.split_once("::").filter(|_| is_private) {
        Some((top, rest)) => {
            rest.split("::").fold(top.to_owned(), |outer, inner| format!("{outer}.module_eval(\"{inner}\")"))
        }
        None => name,
    })
}
