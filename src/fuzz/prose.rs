//! What comments say in words that their types leave out.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::LazyLock;

use magnus::value::ReprValue;
use magnus::{RArray, RHash, RString, Ruby, TryConvert, Value};
use regex::{Captures, Regex};
use rustc_hash::FxHashMap;

use crate::pattern;
use crate::signature::TypeTag;
use crate::trace::word;
use crate::types::Type;

type Lines = Rc<[Box<str>]>;

/// The text of a line that is a comment.
fn comment(line: &str) -> Option<&str> {
    Some(line.trim().strip_prefix('#')?.trim())
}

/// The lines of the files that have been asked about.
#[derive(Default)]
pub struct Comments(RefCell<FxHashMap<Rc<Path>, Lines>>);

impl Comments {
    fn of(&self, file: &Rc<Path>) -> Lines {
        self.0.borrow_mut().entry(file.clone()).or_insert_with(|| crate::files::lines(file).into()).clone()
    }

    /// The source on that line.
    pub fn line(&self, file: &Rc<Path>, line: usize) -> String {
        self.of(file).get(line.wrapping_sub(1)).map(ToString::to_string).unwrap_or_default()
    }

    /// The comment that ends just above that line.
    pub fn above(&self, file: &Rc<Path>, line: u32) -> String {
        let lines = self.of(file);
        let before = lines.iter().take((line as usize).saturating_sub(1));
        let mut comment: Vec<_> = before.rev().map_while(|line| comment(line)).collect();
        comment.reverse();
        comment.join(" ")
    }

    /// What follows a tag's types, up to the next tag or empty line.
    pub fn description(&self, tag: &TypeTag) -> String {
        let lines = self.of(&tag.file);
        let start = tag.line.map_or(lines.len(), |line| (line as usize).saturating_sub(1));
        let mut rest = lines.iter().skip(start).map_while(|line| comment(line));
        let first = rest.next().and_then(|line| line.split_once(']')).map(|(_, text)| text);
        let more = rest.take_while(|line| !line.is_empty() && !line.starts_with('@'));
        first.into_iter().chain(more).collect::<Vec<_>>().join(" ")
    }
}

/// Whether a method's comment says that it does not check its input.
pub fn disclaims_checks(comment: &str) -> bool {
    static DISCLAIMER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix) \b(behaviou?r|results?|return\ value|effects?)\b[^.,]{0,40}\b(is|are)\ undefined
                  | \bundefined\ behaviou?r | \b(without|no)\ (any\ )?(bounds[\ -]check|checking\ (the\ )?bounds)",
        )
    });
    DISCLAIMER.is_match(comment)
}

/// Words that make a list one of examples.
static OPEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(any\w*|such as|e\.g|etc|like|other)\b"));

/// The Symbols that a description offers as the only ones, as "one of :kg or :lb" does.
fn listed_symbols(description: &str) -> Vec<String> {
    static START: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(one of|either):? [`+(\[]*:\w"));
    static SYMBOL: LazyLock<Regex> = LazyLock::new(|| pattern(r"[^\w:]:(\w+[?!]?)"));
    let start = START.find(description).filter(|_| !OPEN.is_match(description));
    let list = start.map_or("", |start| &description[start.start()..]);
    let names: Vec<_> = SYMBOL.captures_iter(list).map(|found| found[1].to_owned()).collect();
    if names.len() > 1 { names } else { Vec::new() }
}

/// The classes that a description offers as the alternatives, as "a String or a Symbol" does.
pub fn alternatives(description: &str) -> Option<Type> {
    static CLASS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\b(String|Symbol|Integer|Float|Numeric|Array|Hash|Regexp|Range|Proc)\b"));
    let named = Type::union(CLASS.find_iter(description).map(|name| Type::named(name.as_str())));
    (named.members().len() > 1 && description.contains(" or ") && !OPEN.is_match(description))
        .then_some(named)
}

/// Whether the text ends inside a condition, as "added if not empty" does and "if given must be positive" does not.
fn is_condition(text: &str) -> bool {
    static MOOD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\b(?<if>if|when|unless|whether)\b|\b(must|should|cannot)\b|[,;:(]|\. ")
    });
    MOOD.captures_iter(text).last().is_some_and(|last| last.name("if").is_some())
}

/// The limits that a description sets to a number or a Symbol, or to the size of a String or a collection.
#[derive(Debug, PartialEq)]
pub struct Limits {
    low: f64,
    high: f64,
    excludes_zero: bool,
    least_size: f64,
    /// If there are any, no other will do.
    symbols: Vec<String>,
}

impl Limits {
    const NONE: Self = Self {
        low: f64::NEG_INFINITY,
        high: f64::INFINITY,
        excludes_zero: false,
        least_size: 0.0,
        symbols: Vec::new(),
    };

    pub fn of(description: &str) -> Option<Self> {
        static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
            let source = r"(?ix) (?<opposites> \b(a\ |be\ )?positive\b.*[^-]\bnegative\b | [^-]\bnegative\b.*\bpositive\b)
                | (\(|\bbetween\ |\brange\ (of\ )?|\bfrom\ ) (?<low>NUMBER) \ ?(-|\.\.|to|and)\ ? (?<high>NUMBER)
                | (^\ *|[,:;]\ |\bin\ ) (?<first>NUMBER) (?<dash>-|–|\.\.\.?|\ to\ ) (?<last>NUMBER) (\ inclusive)? \.?$
                | \bat\ least\ (?<least>NUMBER)
                | (?<positive> \b(be|a|,)\ ?positive\b | \bgreater\ than\ (0|zero)\b)
                | \b(non-?|not\ |(not|never|n't)\ be\ |cannot\ be\ ) (?<not> zero|negative|empty|blank)\b";
            pattern(&source.replace("NUMBER", r"-?[0-9]+(?:\.[0-9]+)?"))
        });
        static OR_ZERO: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bor (zero|0)\b|\b(zero|0),? or\b"));
        let mut limits = Self { symbols: listed_symbols(description), ..Self::NONE };
        let is_demand = |found: &Captures| !is_condition(&description[..found.get_match().end()]);
        for found in LIMIT.captures_iter(description).filter(is_demand) {
            let number = |name| found.name(name)?.as_str().parse::<f64>().ok();
            let denied = found.name("not").map(|word| word.as_str().to_lowercase());
            let is_exclusive = found.name("dash").is_some_and(|dash| dash.as_str() == "...");
            let last = number("last").map(|last| if is_exclusive { last.next_down() } else { last });
            // A bare range may be an example, and not a limit.
            let bare = number("first").zip(last).filter(|_| !OPEN.is_match(description));
            match (number("low").zip(number("high")).or(bare), number("least"), denied.as_deref()) {
                (Some((low, high)), ..) if low < high => (limits.low, limits.high) = (low, high),
                (_, Some(least), _) => (limits.low, limits.least_size) = (least, least),
                (.., Some("zero")) => limits.excludes_zero = true,
                (.., Some("negative")) => limits.low = 0.0,
                (.., Some(_)) => limits.least_size = 1.0,
                _ if found.name("positive").is_some() => {
                    (limits.low, limits.excludes_zero) = (0.0, !OR_ZERO.is_match(description));
                }
                _ => {}
            }
        }
        (limits != Self::NONE).then_some(limits)
    }

    pub fn symbols(&self) -> &[String] {
        &self.symbols
    }

    pub fn admit(&self, ruby: &Ruby, value: Value) -> bool {
        if let Some(name) = word(value) {
            return self.symbols.is_empty() || self.symbols.contains(&name);
        }
        let size = RString::from_value(value)
            .map(RString::len)
            .or(RArray::from_value(value).map(RArray::len))
            .or(RHash::from_value(value).map(RHash::len));
        let number = || value.is_kind_of(ruby.class_numeric()).then(|| f64::try_convert(value).ok())?;
        match size {
            Some(size) => size as f64 >= self.least_size,
            None => number().is_none_or(|number| {
                (self.low..=self.high).contains(&number) && !(self.excludes_zero && number == 0.0)
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_limits() {
        let read = |text| Limits::of(text).map(|it| (it.low, it.high, it.excludes_zero, it.least_size));
        assert_eq!(read("the red part (0-255)"), Some((0.0, 255.0, false, 0.0)));
        assert_eq!(read("between -1.5 and 1.5, non-zero"), Some((-1.5, 1.5, true, 0.0)));
        assert_eq!(read("Must be positive"), Some((0.0, f64::INFINITY, true, 0.0)));
        assert_eq!(read("if given must be positive"), Some((0.0, f64::INFINITY, true, 0.0)));
        assert_eq!(read("a positive integer or zero"), Some((0.0, f64::INFINITY, false, 0.0)));
        assert_eq!(read("a non-negative count"), Some((0.0, f64::INFINITY, false, 0.0)));
        for text in [" 0..6", " weekday, 0-6", "a day in 0..6.", "weekday: 0 to 6 inclusive"] {
            assert_eq!(read(text), Some((0.0, 6.0, false, 0.0)), "{text}");
        }
        assert!(read("0...7").is_some_and(|(_, high, ..)| (6.0..7.0).contains(&high)));
        assert_eq!(listed_symbols("for :x, one of :a, :b or :c"), ["a", "b", "c"]);
        assert_eq!(read("must not be empty").map(|all| all.3), Some(1.0));
    }

    #[test]
    fn takes_no_mere_mention_for_a_limit() {
        for text in ["a positive step goes up, a negative one down", "as of 2020-01", "zero means all", ""] {
            assert_eq!(Limits::of(text), None, "{text}");
        }
        for text in ["pages, e.g., 1-5", "usually 1-5", "either :a, :b or any other", "either :a or a name"] {
            assert_eq!(Limits::of(text), None, "{text}");
        }
        for text in ["if non-zero, caps the result", "prepended if not empty", "bold when at least 3"] {
            assert_eq!(Limits::of(text), None, "{text}");
        }
        assert!(!disclaims_checks("Returns nil if the constant is undefined."));
        assert_eq!(alternatives("the key in this Hash, or nil"), None);
        assert_eq!(alternatives("any object, such as a String or an Array"), None);
    }
}
