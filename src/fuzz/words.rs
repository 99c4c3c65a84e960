//! Gathers the values that are worth trying: from literals, constants, regular expressions and examples.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use magnus::value::ReprValue;
use magnus::{Float, Integer, RArray, RHash, RRegexp, RString, Ruby, Value};
use rand::distr::Distribution;
use rand_xoshiro::Xoroshiro128PlusPlus;
use rand_xoshiro::rand_core::SeedableRng;
use regex::{Captures, Regex};
use rustc_hash::FxHashMap;

use crate::check::is_secret;
use crate::pattern;
use crate::quickcheck::{Dictionary, MAX_INTEGER};
use crate::trace::word;
use crate::vm::collection::{self, Table};
use crate::vm::{Global, object};

const MAX_LENGTH: usize = 200;
/// A secret may be several words long.
const MAX_STATED: usize = 20 * MAX_LENGTH;
/// How many collections deep values are looked for.
const DEPTH: usize = 2;
/// How many entries of one collection count.
const MAX_ENTRIES: usize = 24;
/// How many of a method's numbers are combined with each other.
const MAX_FACTORS: usize = 6;
const RARE_LENGTHS: std::ops::RangeInclusive<i128> = 16..=1024;
const SAMPLES_PER_PATTERN: usize = 5;

/// Values without repeats, in an order that is the same in every process.
#[derive(Clone, Default)]
pub struct Words {
    strings: BTreeSet<String>,
    /// Text that the project itself has: its strings, and the plain runs of its patterns.
    stated: BTreeSet<String>,
    symbols: BTreeSet<String>,
    integers: BTreeSet<i128>,
    floats: BTreeSet<u64>,
}

impl Words {
    /// Adds a value, or what it holds or matches.
    pub fn gather(&mut self, ruby: &Ruby, value: Value) {
        self.gather_within(ruby, value, DEPTH, false);
    }

    /// As [`Self::gather`], but never a String that is kept anywhere below a secret name.
    pub fn gather_named(&mut self, ruby: &Ruby, name: &str, value: Value) {
        self.gather_within(ruby, value, DEPTH, is_secret(name));
    }

    pub fn stated(&self) -> &BTreeSet<String> {
        &self.stated
    }

    fn gather_within(&mut self, ruby: &Ruby, value: Value, depth: usize, is_hidden: bool) {
        let table = || Table::of(ruby, value);
        if let Some(string) = RString::from_value(value) {
            let within = |limit| (!is_hidden && string.len() <= limit).then(|| object::text(string));
            self.strings.extend(within(MAX_LENGTH));
            self.stated.extend(within(MAX_STATED));
        } else if let Some(name) = word(value) {
            self.symbols.insert(name);
        } else if let Some(integer) = Integer::from_value(value) {
            self.integers
                .extend(integer.to_i128().ok().filter(|number| number.unsigned_abs() < MAX_INTEGER as u128));
        } else if let Some(float) = Float::from_value(value) {
            self.floats.insert(float.to_f64().to_bits());
        } else if let Some(pattern) = RRegexp::from_value(value) {
            let source = pattern.funcall("to_s", ()).map(object::text).unwrap_or_default();
            let runs = source
                .split('\\')
                .flat_map(|part| part.get(1..).unwrap_or_default().split(|c: char| !c.is_alphanumeric()));
            self.stated.extend(runs.map(str::to_owned));
            self.strings.extend(matches_of(ruby, source));
        } else if let Some(bounds) = collection::bounds(value) {
            bounds.into_iter().for_each(|bound| self.gather_within(ruby, bound, 0, is_hidden));
        } else if depth > 0 {
            let parts = RArray::from_value(value).or_else(|| Some(table()?.snapshot(ruby, MAX_ENTRIES)));
            // A table's entries come as keys and values by turns. What a large one holds is seldom an argument.
            let step = if table().is_some_and(|table| table.size() > MAX_ENTRIES) { 2 } else { 1 };
            let mut key = None::<String>;
            for (at, part) in parts.into_iter().flatten().take(MAX_ENTRIES * 2).enumerate().step_by(step) {
                self.gather_within(
                    ruby,
                    part,
                    depth - 1,
                    is_hidden || key.is_some_and(|key| is_secret(&key)),
                );
                let text = RString::from_value(part).map(object::text);
                let is_key = step == 1 && at % 2 == 0 && RHash::from_value(value).is_some();
                key = text.or_else(|| word(part)).filter(|_| is_key);
            }
        }
    }

    /// Adds the literals in the code of an `@example`.
    pub fn gather_example(&mut self, code: &str) {
        static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#""([^"\\\n]*)"|'([^'\\\n]*)'|[^:A-Za-z]:([a-z_]+[?!]?)|[ (\[](-?[0-9]{1,18})"#)
        });
        for found in LITERAL.captures_iter(code) {
            let text = |group| found.get(group).map(|text| text.as_str().to_owned());
            self.strings.extend(text(1).or(text(2)).filter(|text| text.len() <= MAX_LENGTH));
            self.symbols.extend(text(3));
            self.integers.extend(text(4).and_then(|digits| digits.parse::<i128>().ok()));
        }
    }

    /// Numbers near one of these, that leave another as the remainder when divided by a third.
    pub fn remainders(&self) -> Self {
        let few = || self.integers.iter().copied().filter(|number| *number > 1).take(MAX_FACTORS);
        let mut integers = BTreeSet::new();
        for (divisor, bound) in few().flat_map(|divisor| few().map(move |bound| (divisor, bound))) {
            for rest in few().chain([0, 1]).filter(|rest| *rest < divisor && divisor < bound) {
                let below = bound - bound % divisor + rest;
                integers.extend([below, below + divisor].into_iter().filter(|number| *number < MAX_INTEGER));
            }
        }
        Self { integers, ..Self::default() }
    }

    /// The numbers that a length could be, and is seldom by chance.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.integers.range(RARE_LENGTHS).map(|&number| number as usize)
    }

    pub fn merge(&mut self, other: &Self) {
        // The sentences of other methods are their error messages.
        self.strings.extend(other.strings.iter().filter(|text| text.matches(' ').count() < 3).cloned());
        self.symbols.extend(other.symbols.iter().cloned());
        self.integers.extend(&other.integers);
        self.floats.extend(&other.floats);
    }
}

/// A dictionary in which each of `groups` is drawn from about as often as its share says, however many words it has.
pub fn dictionary(groups: &[(usize, &Words)]) -> Dictionary {
    fn mix<T: Clone>(groups: &[(usize, &Words)], of: impl Fn(&Words) -> &BTreeSet<T>) -> Vec<T> {
        let most = groups.iter().map(|(_, words)| of(words).len()).max().unwrap_or(0);
        let spread = |&(share, words): &(usize, &Words)| {
            of(words).iter().cycle().take(most * share).cloned().collect::<Vec<_>>()
        };
        groups.iter().flat_map(spread).collect()
    }
    let (integers, floats) = (mix(groups, |words| &words.integers), mix(groups, |words| &words.floats));
    // A Float is often compared with a whole number.
    let floats =
        floats.into_iter().map(f64::from_bits).chain(integers.iter().map(|&whole| whole as f64)).collect();
    Dictionary {
        strings: mix(groups, |words| &words.strings),
        symbols: mix(groups, |words| &words.symbols),
        integers,
        floats,
        ..Dictionary::default()
    }
}

/// A few strings that the pattern is likely to match.
fn matches_of(ruby: &Ruby, source: String) -> Vec<String> {
    static KNOWN: Global<RefCell<FxHashMap<String, Vec<String>>>> = Global::new();
    let mut known = KNOWN.get(ruby).borrow_mut();
    known.entry(source).or_insert_with_key(|source| samples(source).unwrap_or_default()).clone()
}

fn samples(source: &str) -> Option<Vec<String>> {
    static DIALECT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\.|\[\^|[$^]|\(\?(<?[=!]|>|<\w+>)"));
    let portable = DIALECT.replace_all(source, |found: &Captures<'_>| match &found[0] {
        r"\A" | r"\z" | r"\Z" | r"\b" | r"\B" | r"\G" | "^" | "$" => String::new(),
        r"\h" => "[0-9a-f]".to_owned(),
        group if group.starts_with('(') => "(?:".to_owned(),
        other => other.to_owned(),
    });
    let parse = |is_unicode| {
        regex_syntax::ParserBuilder::new().unicode(is_unicode).utf8(false).build().parse(&portable).ok()
    };
    let generator = rand_regex::Regex::with_hir(parse(false).or_else(|| parse(true))?, 3).ok()?;
    let mut random = Xoroshiro128PlusPlus::seed_from_u64(0);
    let sample = |_| {
        let bytes: Vec<u8> = generator.sample(&mut random);
        // A class such as `.` holds all bytes. Letters stand in for those that are no text.
        let is_text =
            |char: char| char != char::REPLACEMENT_CHARACTER && (!char.is_control() || char.is_whitespace());
        String::from_utf8_lossy(&bytes).replace(|char| !is_text(char), "a")
    };
    let fits = generator.capacity() <= MAX_LENGTH * 1000;
    fits.then(|| (0..SAMPLES_PER_PATTERN).map(sample).filter(|text| text.len() <= MAX_LENGTH).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn makes_strings_that_match_a_ruby_pattern() {
        let (made, check) =
            (samples(r"(?-mix:\A(?<id>[A-Z]{2})-\d+\.\h\z)").unwrap(), r"^[A-Z]{2}-[0-9]+\.[0-9a-f]$");
        assert_eq!(made.len(), SAMPLES_PER_PATTERN);
        assert!(made.iter().all(|text| Regex::new(check).unwrap().is_match(text)), "{made:?}");
    }

    #[test]
    fn reads_the_literals_of_an_example() {
        let mut words = Words::default();
        words.gather_example("Shop::Price.new(-12, \"USD\", :net).to_s # => 'x'");
        let Dictionary { strings, symbols, integers, .. } = dictionary(&[(1, &words)]);
        assert_eq!(
            (strings, symbols, integers),
            (vec!["USD".into(), "x".into()], vec!["net".into()], vec![-12])
        );
    }
}
