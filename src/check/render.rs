//! A short picture of a value. It never calls the program's `inspect`, which may raise, be huge or have effects.

use magnus::value::ReprValue;
use magnus::{Error, RArray, RHash, RString, RStruct, Ruby, Symbol, Value};

use crate::vm::collection::{self, Table};
use crate::vm::{self, object, reflect};

/// Once a picture is this long, the remaining elements are left out.
const ROOM: usize = 80;
const MAX_DEPTH: usize = 3;
/// What stands in place of a secret.
pub const HIDDEN: &str = "[hidden]";

/// Classes whose built-in `inspect` looks at nothing but the value itself.
const SELF_CONTAINED: [&str; 14] = [
    "NilClass",
    "TrueClass",
    "FalseClass",
    "Integer",
    "Float",
    "Symbol",
    "Rational",
    "Complex",
    "BigDecimal",
    "Regexp",
    "Time",
    "Encoding",
    "Pathname",
    "Date",
];

/// Whether a parameter, key, attribute or method of this name holds something to keep out of logs.
pub fn is_secret(name: &str) -> bool {
    const PARTS: [&str; 11] = [
        "passw",
        "passphrase",
        "secret",
        "token",
        "credential",
        "apikey",
        "privatekey",
        "accesskey",
        "authorization",
        "cookie",
        "signingkey",
    ];
    let name = name.to_lowercase();
    let joined = name.replace(['_', '-'], "");
    PARTS.iter().any(|part| joined.contains(part))
        || name
            .split(|c: char| !c.is_alphanumeric())
            .any(|word| ["pwd", "pass", "otp", "jwt", "cvv", "ssn"].contains(&word))
}

/// Whether the class of this name belongs to a mocking library.
pub fn is_double(class: &str) -> bool {
    ["RSpec::Mocks::", "Mocha::", "Minitest::Mock"].iter().any(|library| class.starts_with(library))
}

/// The value much as `inspect` would show it, on one bounded line, without the secrets in it.
pub fn render(ruby: &Ruby, value: Value) -> Result<String, Error> {
    let mut picture = Picture { ruby, text: String::new() };
    picture.draw(value, 0)?;
    Ok(picture.text)
}

struct Picture<'a> {
    ruby: &'a Ruby,
    text: String,
}

/// One element of a collection or object: a label such as `@name=`, or a key, and a value.
enum Label {
    None,
    Field(String),
    Key(Value),
}

impl Picture<'_> {
    fn draw(&mut self, value: Value, depth: usize) -> Result<(), Error> {
        let class = object::class_name(value);
        if let Some(string) = RString::from_value(value) {
            self.string(string);
        } else if let Some(array) = RArray::from_value(value) {
            self.group(
                "[",
                "]",
                depth,
                (0..).map_while(|at| Some((Label::None, collection::element(array, at)?))),
            )?;
        } else if let Some(hash) = RHash::from_value(value) {
            let pairs = pairs(Table::Hash(hash).snapshot(self.ruby, ROOM));
            self.group("{", "}", depth, pairs.map(|(key, item)| (Label::Key(key), item)))?;
        } else if let Some(set) = Table::of_set(self.ruby, value) {
            self.group(
                "Set[",
                "]",
                depth,
                pairs(set.snapshot(self.ruby, ROOM)).map(|(member, _)| (Label::None, member)),
            )?;
        } else if let Some([first, last]) = collection::bounds(value).filter(|_| depth < MAX_DEPTH) {
            self.draw(first, MAX_DEPTH)?;
            self.text +=
                if magnus::Range::from_value(value).is_some_and(magnus::Range::excl) { "..." } else { ".." };
            self.draw(last, MAX_DEPTH)?;
        } else if let Some(name) = object::name(value) {
            self.text += &name;
        } else if let Some(inspected) = self.built_in(value, &class)? {
            self.clipped(&inspected);
        } else {
            self.fields(value, &class, depth)?;
        }
        Ok(())
    }

    fn string(&mut self, string: RString) {
        self.text.push('"');
        for chunk in object::head(string, ROOM).utf8_chunks() {
            self.text.extend(chunk.valid().chars().map(|c| match c {
                '\'' => c.to_string(),
                '\x1b' => "\\e".to_owned(),
                _ => c.escape_debug().to_string(),
            }));
            self.text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
        }
        self.text += if string.len() > ROOM { "...\"" } else { "\"" };
    }

    fn clipped(&mut self, text: &str) {
        self.text.extend(
            text.chars()
                .take(ROOM)
                .map(|c| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() }),
        );
        if text.chars().nth(ROOM).is_some() {
            self.text += "...";
        }
    }

    fn built_in(&self, value: Value, class: &str) -> Result<Option<String>, Error> {
        let huge = || {
            magnus::RBignum::from_value(value).is_some()
                && value.funcall("size", ()).is_ok_and(|bytes: usize| bytes > ROOM)
        };
        if !SELF_CONTAINED.contains(&class) || huge() {
            return Ok(None);
        }
        let Some(inspect) =
            reflect::instance_method(self.ruby, object::class(value), self.ruby.to_symbol("inspect"))?
        else {
            return Ok(None);
        };
        if reflect::source_location(inspect)?.is_some_and(|(path, _)| !path.starts_with("<internal:")) {
            return Ok(None);
        }
        Ok(vm::ask(self.ruby, || inspect.funcall("bind_call", (value,)))?.map(object::text))
    }

    fn fields(&mut self, value: Value, class: &str, depth: usize) -> Result<(), Error> {
        self.text += "#<";
        self.text += class;
        let ruby = self.ruby;
        if let Some(doubled) = super::stand_in::doubled(ruby, value).and_then(object::name) {
            self.text += &format!("({doubled})");
        }
        // A double's variables are its library's business.
        let is_double = is_double(class);
        let record = RStruct::from_value(value).filter(|_| magnus::Range::from_value(value).is_none());
        let names = match record {
            _ if is_double || depth > 1 => Vec::new(),
            Some(record) => record.members().unwrap_or_default().into_iter().map(String::from).collect(),
            None => object::ivar_names(value),
        };
        let open = if names.is_empty() { "" } else { " " };
        let fields = names.into_iter().enumerate().filter_map(|(at, name)| {
            let field = record
                .map_or_else(|| Some(object::ivar(ruby, value, &name)), |record| record.aref(at).ok())?;
            Some((Label::Field(name), field))
        });
        self.group(open, ">", depth, fields)
    }

    fn group(
        &mut self,
        open: &str,
        close: &str,
        depth: usize,
        items: impl Iterator<Item = (Label, Value)>,
    ) -> Result<(), Error> {
        self.text += open;
        for (at, (label, item)) in items.enumerate() {
            self.text += if at > 0 { ", " } else { "" };
            if depth >= MAX_DEPTH || self.text.len() > ROOM {
                self.text += "...";
                break;
            }
            if self.label(label, depth)? {
                self.text += HIDDEN;
            } else {
                self.draw(item, depth + 1)?;
            }
        }
        self.text += close;
        Ok(())
    }

    /// Draws the label, and says whether it names a secret.
    fn label(&mut self, label: Label, depth: usize) -> Result<bool, Error> {
        let start = self.text.len();
        match label {
            Label::None => {}
            Label::Field(name) => self.clipped(&format!("{name}=")),
            Label::Key(key) => match Symbol::from_value(key).map(object::symbol_text) {
                Some(name) if name.chars().all(|c| c.is_alphanumeric() || c == '_') => {
                    self.clipped(&format!("{name}: "))
                }
                _ => {
                    self.draw(key, depth + 1)?;
                    self.text += " => ";
                }
            },
        }
        Ok(is_secret(&self.text[start..]))
    }
}

fn pairs(flat: RArray) -> impl Iterator<Item = (Value, Value)> {
    (0..).map_while(move |at| collection::element(flat, 2 * at).zip(collection::element(flat, 2 * at + 1)))
}
