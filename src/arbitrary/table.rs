//! A generated function as source: the calls that were made, and a default for all others.

use magnus::{Error, Float, RArray, Value};

use super::Draw;
use super::code::{hash, module, symbol};
use super::shape::{PROC_IDENTITY, Shape, Trail, elements, is_plain, proc_identity, read};
use crate::vm::object;

/// The parameters of a function. With no arity it takes any number of arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Parameters(pub Option<usize>);

impl Parameters {
    /// As written between the bars of a block, and in a call that passes them on.
    pub fn list(self) -> String {
        match self.0 {
            None => "*args".to_owned(),
            Some(1) => "x".to_owned(),
            Some(count) => (1..=count).map(|place| format!("x{place}")).collect::<Vec<_>>().join(", "),
        }
    }

    /// The one expression that a table is looked up by.
    fn key(self) -> String {
        match self.0 {
            None => "args".to_owned(),
            Some(1) => self.list(),
            Some(_) => format!("[{}]", self.list()),
        }
    }
}

/// How a row recognises its arguments.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Pattern {
    /// As the key of a Hash.
    Key(String),
    /// By a condition, since a copy of them would not be `eql?`.
    Test(String),
}

impl Pattern {
    pub fn of(draw: &Draw<'_>, parameters: Parameters, arguments: RArray) -> Result<Self, Error> {
        let value = if parameters.0 == Some(1) {
            arguments.entry(0)?
        } else {
            magnus::value::ReprValue::as_value(arguments)
        };
        if is_plain(draw.ruby, value)? {
            return Ok(Self::Key(draw.code(value)?.text));
        }
        let mut tests = Vec::new();
        recognise(draw, value, &parameters.key(), &mut Trail::default(), &mut tests)?;
        Ok(Self::Test(tests.join(" && ")))
    }
}

/// Adds the conditions under which the expression `place` is like `value`.
fn recognise(
    draw: &Draw<'_>,
    value: Value,
    place: &str,
    trail: &mut Trail,
    tests: &mut Vec<String>,
) -> Result<(), Error> {
    let ruby = draw.ruby;
    if is_plain(ruby, value)? {
        tests.push(format!("{place}.eql?({})", draw.code(value)?.text));
        return Ok(());
    }
    let (shape, class) = (Shape::of(ruby, value)?, object::class(value));
    tests.push(match (&shape, object::name(class)) {
        (Shape::Function(_), _) => format!("{place}.is_a?(Proc)"),
        (_, None) => format!("{place}.class.name.nil?"),
        _ => format!("{place}.instance_of?({})", module(ruby, class)?),
    });
    let indexed =
        |list: &str, parts: RArray| (0..parts.len()).map(|index| format!("{place}{list}[{index}]")).collect();
    let (places, parts): (Vec<String>, RArray) = match shape {
        Shape::Array(parts) | Shape::Set(parts) => {
            tests.push(format!("{place}.size == {}", parts.len()));
            (indexed(if RArray::from_value(value).is_some() { "" } else { ".to_a" }, parts), parts)
        }
        Shape::Hash(parts) => {
            tests.push(format!("{place}.size == {}", parts.len() / 2));
            (indexed(".flatten", parts), parts)
        }
        Shape::Core(kind) => (
            kind.identity.iter().map(|reader| format!("{place}.{reader}")).collect(),
            read(ruby, value, kind.identity)?,
        ),
        Shape::Record(names, parts) => {
            let member = |name: &String| Ok(format!("{place}.to_h[{}]", symbol(ruby, name)?));
            (names.iter().map(member).collect::<Result<_, Error>>()?, parts)
        }
        Shape::Object(names, parts) => {
            if let Some(identity) = proc_identity(ruby, value)? {
                tests.push(format!(
                    "{} == {}",
                    PROC_IDENTITY.replace("{0}", place),
                    draw.code(identity)?.text
                ));
            }
            (names.iter().map(|name| format!("{place}.instance_variable_get(:{name})")).collect(), parts)
        }
        Shape::Literal if Float::from_value(value).is_some() => {
            tests.push(format!("{place}.nan?"));
            return Ok(());
        }
        Shape::Literal => {
            tests.push(format!("{place} == {}", draw.code(value)?.text));
            return Ok(());
        }
        Shape::Module | Shape::Function(_) => return Ok(()),
    };
    if trail.enter(value) {
        places
            .iter()
            .zip(elements(parts))
            .try_for_each(|(place, part)| recognise(draw, part, place, trail, tests))?;
        trail.leave();
    }
    Ok(())
}

/// The source of a Proc that gives each row's answer to its arguments, and `default` to all others.
pub(super) fn function(parameters: Parameters, rows: &[(Pattern, String)], default: &str) -> String {
    let rows: Vec<_> = rows.iter().filter(|(_, answer)| answer != default).collect();
    let (list, key) = (parameters.list(), parameters.key());
    let keyed = rows.iter().map(|(pattern, answer)| match pattern {
        Pattern::Key(key) => Some((key, answer)),
        Pattern::Test(_) => None,
    });
    let body = match keyed.collect::<Option<Vec<_>>>() {
        _ if rows.is_empty() => default.to_owned(),
        Some(pairs) => format!("{}.fetch({key}, {default})", hash(pairs.into_iter())),
        None => {
            let branch = |(pattern, answer): &&(Pattern, String)| match pattern {
                Pattern::Key(known) => format!("{key}.eql?({known}) then {answer}"),
                Pattern::Test(test) => format!("{test} then {answer}"),
            };
            format!("if {} else {default} end", rows.iter().map(branch).collect::<Vec<_>>().join(" elsif "))
        }
    };
    format!("proc {{ |{list}| {body} }}")
}
