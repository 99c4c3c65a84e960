//! The limits that a tag's description sets to its values.

use std::sync::LazyLock;

use magnus::value::ReprValue;
use magnus::{RArray, RString, Ruby, TryConvert, Value};
use regex::{Captures, Regex};

use super::prose::OPEN;
use crate::pattern;
use crate::trace::word;
use crate::vm::collection::{self, Table};
use crate::vm::object;

const COUNTS: [&str; 6] = ["zero", "one", "two", "three", "four", "five"];

static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    let source = r"(?ix) (?<mention> \b(a\ |be\ )?positive\b.*[^-]\bnegative\b | [^-]\bnegative\b.*\bpositive\b
                                   | \bto\ at\ (least|most)\b | \ba\ (non-?\w+|positive)\ \w+\ [a-z]{3,}[a-rt-z]s\b)
        | (\(|\bbetween\ |\brange\ (of\ )?|\bfrom\ ) (?<low>NUMBER) \ ?(-|\.\.|to|and)\ ? (?<high>NUMBER)
        | (^\ *|[,:;]\ |\bin\ ) (?<first>NUMBER) (?<dash>-|–|\.\.\.?|\ to\ ) (?<last>NUMBER) (\ inclusive)? \.?$
        | \bat\ least\ (?<least>COUNT) | \b(?<fewest>COUNT)\ or\ more\b
        | (^\ *|\bbe\ |\bhave\ |[,;(]\ ?) (?<sign>[<>]=?|at\ most) \ ? (?<bound>COUNT)
          (\ (characters|bytes|elements|items|entries)(\ long)?)? (\ *$|\)|[.,;](\ |$)|\ and\b)
        | (?<positive> \b(be|a|,)\ ?positive\b | \bgreater\ than\ (0|zero)\b)
        | \b(non-?|not\ |(not|never|n't)\ be\ |cannot\ be\ ) (?<not> zero|0|negative|empty|blank)\b";
    let source = source.replace("COUNT", &format!(r"(?:NUMBER|(?:{})\b)", COUNTS.join("|")));
    pattern(&source.replace("NUMBER", r"-?[0-9]+(?:[,_][0-9]{3})*(?:\.[0-9]+)?"))
});

/// The values that a description offers as the only ones, as "one of :kg or :lb" does. `item` matches one.
fn listed(description: &str, item: &Regex) -> Vec<String> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?i)\b(with )?(one of|either):? [`+(\[]*[:"']\w"#));
    let start = START
        .find(description)
        .filter(|start| !start.as_str().starts_with("with") && !OPEN.is_match(description));
    let list = start.map_or("", |start| &description[start.start()..]);
    let names: Vec<_> = item.captures_iter(list).map(|found| found[1].to_owned()).collect();
    if names.len() > 1 { names } else { Vec::new() }
}

/// Whether the text ends inside a condition, as "added if not empty" does and "if given must be positive" does not.
fn is_condition(text: &str) -> bool {
    static MOOD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\b(?<if>if|when|unless|whether)\b|\b(must|should|cannot)\b|[,;:(]|\. ")
    });
    MOOD.captures_iter(text).last().is_some_and(|last| last.name("if").is_some())
}

/// They hold for a number, a Symbol or a String, and for the size of a String or a collection.
#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    low: f64,
    high: f64,
    excludes_zero: bool,
    least_size: f64,
    most_size: f64,
    /// Those for the elements of an Array.
    each: Option<Box<Self>>,
    /// If there are any, no other will do.
    pub symbols: Vec<String>,
    pub strings: Vec<String>,
}

impl Limits {
    const NONE: Self = Self {
        low: f64::NEG_INFINITY,
        high: f64::INFINITY,
        excludes_zero: false,
        least_size: 0.0,
        most_size: f64::INFINITY,
        each: None,
        symbols: Vec::new(),
        strings: Vec::new(),
    };

    pub fn of(description: &str) -> Option<Self> {
        static SYMBOL: LazyLock<Regex> = LazyLock::new(|| pattern(r"[^\w:]:(\w+[?!]?)"));
        static STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\W["']([^"']+)["']"#));
        static EACH: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(each|all)( \w+)? (must|should)\b"));
        if let Some(each) = EACH.find(description) {
            let (whole, each) =
                (Self::of(&description[..each.start()]), Self::of(&description[each.end()..]));
            return each
                .map(|each| Self { each: Some(each.into()), ..whole.clone().unwrap_or(Self::NONE) })
                .or(whole);
        }
        let (symbols, strings) = (listed(description, &SYMBOL), listed(description, &STRING));
        let mut limits = Self { symbols, strings, ..Self::NONE };
        let is_demand = |found: &Captures| !is_condition(&description[..found.get_match().end()]);
        LIMIT
            .captures_iter(description)
            .filter(is_demand)
            .for_each(|found| limits.narrow(&found, description));
        (limits != Self::NONE).then_some(limits)
    }

    fn narrow(&mut self, found: &Captures, description: &str) {
        static OR_ZERO: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bor (zero|0)\b|\b(zero|0),? or\b"));
        let text = |name| found.name(name).map(|part| part.as_str().to_lowercase());
        let number = |name| {
            let text = text(name)?.replace([',', '_'], "");
            text.parse().ok().or(COUNTS.iter().position(|count| *count == text).map(|count| count as f64))
        };
        let is_exclusive = text("dash").is_some_and(|dash| dash == "...");
        let last = number("last").map(|last| if is_exclusive { last.next_down() } else { last });
        // A bare range may be an example, and not a limit.
        let bare = number("first").zip(last).filter(|_| !OPEN.is_match(description));
        let range = number("low").zip(number("high")).or(bare);
        let (bound, side) = (number("bound").or(number("least")).or(number("fewest")), text("sign"));
        match (range, bound, side.or(text("not")).as_deref()) {
            (Some((low, high)), ..) if low < high => (self.low, self.high) = (low, high),
            (_, Some(most), Some("at most" | "<=")) => (self.high, self.most_size) = (most, most),
            (_, Some(above), Some("<")) => {
                (self.high, self.most_size) = (above.next_down(), above.next_down())
            }
            (_, Some(below), Some(">")) => (self.low, self.least_size) = (below.next_up(), below.next_up()),
            (_, Some(least), _) => (self.low, self.least_size) = (least, least),
            (.., Some("zero" | "0")) => self.excludes_zero = true,
            (.., Some("negative")) => self.low = 0.0,
            (.., Some(_)) => self.least_size = 1.0,
            _ if found.name("positive").is_some() => {
                (self.low, self.excludes_zero) = (0.0, !OR_ZERO.is_match(description));
            }
            _ => {}
        }
    }

    pub fn admit(&self, ruby: &Ruby, value: Value) -> bool {
        if let Some((limits, all)) = self.each.as_ref().zip(RArray::from_value(value))
            && !all.into_iter().all(|one| limits.admit(ruby, one))
        {
            return false;
        }
        let is_listed = |list: &[String], name| list.is_empty() || list.contains(&name);
        if let Some(name) = word(value) {
            return is_listed(&self.symbols, name);
        }
        let string = RString::from_value(value);
        if string.is_some_and(|string| !is_listed(&self.strings, object::text(string))) {
            return false;
        }
        if let Some([first, _]) = collection::bounds(value) {
            return self.least_size == 0.0
                || first.is_nil()
                || value.funcall("cover?", (first,)).unwrap_or(true);
        }
        let size = string.map(RString::length).or(RArray::from_value(value).map(RArray::len));
        let number = || value.is_kind_of(ruby.class_numeric()).then(|| f64::try_convert(value).ok())?;
        match size.or_else(|| Table::of(ruby, value).map(Table::size)) {
            Some(size) => (self.least_size..=self.most_size).contains(&(size as f64)),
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
        assert_eq!(Limits::of("for :x, one of :a, :b or :c").unwrap().symbols, ["a", "b", "c"]);
        assert_eq!(read("must not be empty").map(|all| all.3), Some(1.0));
        assert_eq!(Limits::of(r#"one of "kg" or 'lb'"#).unwrap().strings, ["kg", "lb"]);
        for text in ["at least one weight", "one or more", "must be >= 1", " count (>= 1)"] {
            assert_eq!(read(text), Some((1.0, f64::INFINITY, false, 1.0)), "{text}");
        }
        assert!(read("must be > 0").is_some_and(|(low, ..)| low > 0.0 && low < 1e-9));
        assert_eq!(read("at most 3, not negative"), Some((0.0, 3.0, false, 0.0)));
        assert_eq!(read("at most 1,000").map(|all| all.1), Some(1000.0));
        let both = Limits::of("not empty; each must be positive").unwrap();
        assert_eq!((both.least_size, both.each.unwrap().low), (1.0, 0.0));
        assert_eq!(read("cannot be 0").map(|all| all.2), Some(true));
    }

    #[test]
    fn takes_no_mere_mention_for_a_limit() {
        for text in ["a positive step goes up, a negative one down", "as of 2020-01", "zero means all", ""] {
            assert_eq!(Limits::of(text), None, "{text}");
        }
        for text in ["pages, e.g., 1-5", "usually 1-5", "either :a, :b or any other", "either :a or a name"] {
            assert_eq!(Limits::of(text), None, "{text}");
        }
        for text in ["padded to at least 3 characters", "a non-zero value enables backoff", "shifts by >> 2"]
        {
            assert_eq!(Limits::of(text), None, "{text}");
        }
        for text in [
            "seconds; <0 waits forever",
            "with at most two decimals",
            "body, at most 2 MB",
            "starts with either 'a' or 'b'",
        ] {
            assert_eq!(Limits::of(text), None, "{text}");
        }
        for text in ["if non-zero, caps the result", "prepended if not empty", "bold when at least 3"] {
            assert_eq!(Limits::of(text), None, "{text}");
        }
    }
}
