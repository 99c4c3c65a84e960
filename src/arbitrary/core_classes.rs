//! Generators for the classes of Ruby and its standard library that signatures name.

use std::cell::RefCell;
use std::collections::BTreeSet;

use magnus::value::ReprValue;
use magnus::{Error, RArray, Ruby, TryConvert, Value};

use super::{Compiler, Gen, Unbuildable};
use crate::quickcheck::{Alphabet, Length, MAX_INTEGER};
use crate::vm::Global;

const FEATURES: [(&str, &str); 9] = [
    ("BigDecimal", "bigdecimal"),
    ("Date", "date"),
    ("DateTime", "date"),
    ("Logger", "logger"),
    ("OpenStruct", "ostruct"),
    ("Pathname", "pathname"),
    ("Set", "set"),
    ("StringIO", "stringio"),
    ("URI", "uri"),
];

static REQUIRED: Global<RefCell<BTreeSet<&'static str>>> = Global::new();

/// The standard libraries that generators have had to load. Source code that runs without Steelyard
/// must require them itself.
pub fn required_features(ruby: &Ruby) -> Vec<&'static str> {
    REQUIRED.get(ruby).borrow().iter().copied().collect()
}

/// Loads the standard library that defines `name`, and says whether there is one.
pub(super) fn load(ruby: &Ruby, name: &str) -> Result<bool, Error> {
    let top = name.trim_start_matches("::").split("::").next();
    let Some((_, feature)) = FEATURES.iter().find(|(class, _)| Some(*class) == top) else { return Ok(false) };
    if ruby
        .module_kernel()
        .funcall("instance_method", (ruby.sym_new("require"),))
        .and_then(|require: Value| require.funcall::<_, _, bool>("bind_call", (ruby.qnil(), *feature)))?
    {
        REQUIRED.get(ruby).borrow_mut().insert(feature);
    }
    Ok(true)
}

/// The top-level class of that name, loaded if need be.
pub(super) fn core_class(ruby: &Ruby, name: &str) -> Result<Value, Error> {
    if crate::resolve::constant_at(ruby, name).is_none() {
        load(ruby, name)?;
    }
    ruby.class_object().funcall("const_get", (name,))
}

fn integer() -> Gen {
    Gen::integer(-MAX_INTEGER, MAX_INTEGER)
}

fn string() -> Gen {
    Gen::string(Alphabet::Unicode, Length::ANY)
}

fn words(ruby: &Ruby, words: &[&str]) -> Gen {
    Gen::among(ruby.ary_from_iter(words.iter().copied()))
}

/// A few of `pieces`, one after another.
fn joined(ruby: &Ruby, pieces: &[&str]) -> Gen {
    let pieces = Gen::array(words(ruby, pieces), Length { min: 0, max: Some(6) });
    pieces.convert("joining", |_, pieces| Ok(Some(RArray::try_convert(pieces)?.join("")?.as_value())))
}

/// Everyday values of many classes.
pub(super) fn anything(ruby: &Ruby) -> Gen {
    let nil = Gen::among(ruby.ary_new_from_values(&[ruby.qnil()]));
    let scalars = vec![
        (3, nil),
        (4, integer()),
        (4, string()),
        (2, Gen::symbol()),
        (2, Gen::boolean()),
        (2, Gen::float(None)),
    ];
    let few = Length { min: 0, max: Some(3) };
    (0..2).fold(Gen::frequency(scalars.clone()), |inner, _| {
        let key = Gen::one_of(vec![Gen::symbol(), string()]);
        let object = Gen::template("Object.new", Vec::new());
        let others = vec![(2, Gen::array(inner.clone(), few)), (2, Gen::hash(key, inner, few)), (1, object)];
        Gen::frequency([scalars.clone(), others].concat())
    })
}

/// Ranges with two ends from `bound`, nearly always in order.
pub(super) fn range(bound: Gen) -> Gen {
    let form = Gen::integer(0, 8);
    Gen::tuple(vec![bound.clone(), bound, form]).convert(
        "the need for comparable ends of a Range",
        |draw, parts| {
            let [first, second, form] = RArray::try_convert(parts)?.to_value_array()?;
            let form = u8::try_convert(form)?;
            let (first, second) = match first.funcall::<_, _, Option<i64>>("<=>", (second,)) {
                Ok(Some(order)) if (order > 0) == (form < 8) => (second, first),
                Ok(Some(_)) => (first, second),
                Ok(None) => (first, first),
                Err(error) if error.is_kind_of(draw.ruby.exception_standard_error()) => return Ok(None),
                Err(error) => return Err(error.into()),
            };
            Ok(draw.ruby.range_new(first, second, form % 3 == 1).ok().map(ReprValue::as_value))
        },
    )
}

/// A year, a month and a day, and then `more`. Years shrink towards 2000, and most are near it.
fn day_and(more: Vec<Gen>) -> Vec<Gen> {
    let offset = Gen::frequency(vec![(7, Gen::integer(-40, 40)), (1, Gen::integer(-400, 1000))]);
    let year = offset
        .convert("a year", |draw, offset| Ok(Some(draw.ruby.into_value(2000 + i64::try_convert(offset)?))));
    [vec![year, Gen::integer(1, 12), Gen::integer(1, 31)], more].concat()
}

/// The parts of a day and a time of day, and then `more`.
fn moment_and(more: Vec<Gen>) -> Vec<Gen> {
    day_and([vec![Gen::integer(0, 23), Gen::integer(0, 59), Gen::integer(0, 59)], more].concat())
}

impl Compiler<'_> {
    /// The generator for the core class or module of that full name, if it has one.
    pub(super) fn core_generator(&self, name: &str) -> Result<Option<Gen>, Unbuildable> {
        let ruby = self.ruby;
        let unknown = |what: &str| anything(ruby).guessed(what);
        let contents = || unknown(&format!("the contents of a bare {name}"));
        let zone = || words(ruby, &["+00:00", "+01:00", "-08:00", "+05:30", "+14:00"]);
        let url = |scheme| {
            let path = joined(ruby, &["a", "/", "b", ".", "%20", "?", "=", "&"]);
            let hosts = words(ruby, &["example.com", "a.example:8080", "user@example.org"]);
            Gen::template("URI.parse({0} + {1} + \"/\" + {2})", vec![words(ruby, scheme), hosts, path])
        };
        Ok(Some(match name {
            "Object" | "BasicObject" | "Kernel" => anything(ruby),
            "Integer" => integer(),
            "Float" => Gen::float(None),
            "String" => string(),
            "Symbol" => Gen::symbol(),
            "NilClass" => self.core("nil")?,
            "TrueClass" => self.core("true")?,
            "FalseClass" => self.core("false")?,
            "Numeric" => {
                Gen::frequency(vec![(5, integer()), (4, Gen::float(None)), (1, self.core("Rational")?)])
            }
            "Comparable" => self.core("Integer, String, Float")?,
            "Rational" => Gen::template("Rational({0}, {1})", vec![integer(), Gen::integer(1, MAX_INTEGER)]),
            "Complex" => Gen::template("Complex({0}, {1})", vec![self.core("Integer, Float")?; 2]),
            "BigDecimal" => {
                Gen::template("BigDecimal(\"#{{0}}e-#{{1}}\")", vec![integer(), Gen::integer(0, 6)])
            }
            "Array" => Gen::array(contents(), Length::ANY),
            "Set" => Gen::set(ruby, contents(), Length::ANY)?,
            "Hash" => Gen::hash(self.core("Symbol, String, Integer")?, contents(), Length::ANY),
            "Enumerable" | "Enumerator" | "Enumerator::Lazy" => self.enumerable(name, contents())?,
            "Range" => range(integer()),
            "Time" => Gen::one_of(vec![
                Gen::template("Time.utc({0}, {1}, {2}, {3}, {4}, {5})", moment_and(Vec::new())),
                Gen::template(
                    "Time.new({0}, {1}, {2}, {3}, {4}, {5} + {6} / 1000r, {7})",
                    moment_and(vec![Gen::integer(0, 999), zone()]),
                ),
            ]),
            "Date" => Gen::template("Date.new({0}, {1}, {2})", day_and(Vec::new())),
            "DateTime" => {
                Gen::template("DateTime.new({0}, {1}, {2}, {3}, {4}, {5}, {6})", moment_and(vec![zone()]))
            }
            "Regexp" => {
                // No piece repeats what another may match, so none can backtrack for long.
                let pieces = [
                    "a", "b", ".", "\\d+", "\\s", "\\w", "[a-z]", "(x)", "(?:y|z)", "c*", "-?", "^", "$",
                    "\\A", "\\z", "\\b",
                ];
                Gen::template("Regexp.new({0}, {1})", vec![joined(ruby, &pieces), Gen::integer(0, 1)])
            }
            "MatchData" => Gen::template("/(.?)(.*)/m.match({0})", vec![string()]),
            "Pathname" => Gen::template(
                "Pathname.new({0})",
                vec![joined(ruby, &["a", "b", "/", "a/", ".", "..", ".rb", " ", "é"])],
            ),
            "StringIO" => Gen::template("StringIO.new({0})", vec![string()]),
            "IO" => {
                // It must fit the pipe's buffer, or the write would block.
                let text = Gen::string(Alphabet::Unicode, Length { min: 0, max: Some(32) });
                let readable = Gen::template(
                    "IO.pipe.then { |reader, writer| writer.write({0}); writer.close; reader }",
                    vec![text],
                );
                Gen::one_of(vec![Gen::template("File.open(File::NULL, \"r+\")", Vec::new()), readable])
            }
            "Encoding" => Gen::template(
                "Encoding.find({0})",
                vec![words(ruby, &["UTF-8", "BINARY", "US-ASCII", "ISO-8859-1", "UTF-16LE"])],
            ),
            "Proc" => Gen::function(None, unknown("the answer of a Proc")),
            "Method" => Gen::template(
                "{0}.method(:call)",
                vec![Gen::function(None, unknown("the answer of a Method"))],
            ),
            "Binding" => Gen::template("Object.new.instance_eval { binding }", Vec::new()),
            "Thread::Mutex" => Gen::template("Mutex.new", Vec::new()),
            "Thread::Queue" => Gen::template("Queue.new({0})", vec![Gen::array(contents(), Length::ANY)]),
            "Random" => Gen::template("Random.new({0})", vec![integer()]),
            "Class" | "Module" => {
                let names = [
                    "Object",
                    "String",
                    "Integer",
                    "Array",
                    "Hash",
                    "StandardError",
                    "Comparable",
                    "Enumerable",
                ];
                Gen::template(
                    "Object.const_get({0})",
                    vec![words(ruby, &names[..if name == "Class" { 6 } else { 8 }])],
                )
            }
            "Struct" => Gen::template("Struct.new(:a, :b).new({0}, {1})", vec![contents(); 2]),
            "Data" => Gen::template("Data.define(:a, :b).new({0}, {1})", vec![contents(); 2]),
            "OpenStruct" => {
                Gen::template("OpenStruct.new({0})", vec![Gen::hash(Gen::symbol(), contents(), Length::ANY)])
            }
            "Logger" => Gen::template("Logger.new(nil, level: {0})", vec![Gen::integer(0, 4)]),
            "URI" | "URI::Generic" | "URI::HTTP" => url(&["http://", "https://"]),
            "URI::HTTPS" => url(&["https://"]),
            _ => return Ok(None),
        }))
    }

    /// An `Enumerable`, an `Enumerator` or a lazy one, of `element`.
    pub(super) fn enumerable(&self, name: &str, element: Gen) -> Result<Gen, Unbuildable> {
        let array = Gen::array(element, Length::ANY);
        let each =
            Gen::template(if name.ends_with("Lazy") { "{0}.lazy" } else { "{0}.each" }, vec![array.clone()]);
        Ok(if name == "Enumerable" { Gen::frequency(vec![(3, array), (1, each)]) } else { each })
    }
}
