//! Spells a type as the author of the file would.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;
use crate::types::Type;

/// A tag with a type list: what stands between the two, and the list.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"#[ \t]*@(param|return|option|yieldparam|yieldreturn)[ \t]+([^\s\[]*)[ \t]*\[([^\]\n]*)\]")
});
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w:]+"));
static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s*,\s*(?:or\s+)?|\s*\|\|?\s*|\s+or\s+"));
static SIMPLE_HASH: LazyLock<Regex> = LazyLock::new(|| pattern(r"Hash\{([\w:]+) => ([\w:]+)\}"));

/// A way in which authors differ from YARD's standard spelling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Habit {
    /// `@param [String] name`.
    TypeFirst,
    /// `NilClass` for `nil`.
    NilClass,
    /// `true, false` for `Boolean`.
    TrueFalse,
    /// `String,nil`.
    TightCommas,
    /// `String | nil`.
    Bars,
    /// `Hash<K, V>`.
    AngledHash,
}

/// For each habit, how many more tags have it than go against it.
#[derive(Clone, Default)]
pub struct Habits {
    votes: BTreeMap<Habit, i64>,
    /// How often tags use each name.
    pub(super) mentions: Rc<BTreeMap<String, usize>>,
}

impl Habits {
    /// Those of the tags in a file.
    pub fn of(source: &[u8]) -> Self {
        let mut habits = Self::default();
        for tag in TAG.captures_iter(&String::from_utf8_lossy(source)) {
            let list = &tag[3];
            let names: Vec<_> = NAME.find_iter(list).map(|name| name.as_str()).collect();
            let (is_param, has) = (&tag[1] == "param", |name| names.contains(&name));
            let separator = split(list).1.unwrap_or_default();
            for (habit, with, against) in [
                (Habit::TypeFirst, is_param && tag[2].is_empty(), is_param && !tag[2].is_empty()),
                (Habit::NilClass, has("NilClass"), has("nil")),
                (Habit::TrueFalse, has("true") && has("false"), has("Boolean")),
                (Habit::TightCommas, separator == ",", separator == ", "),
                (Habit::Bars, separator.contains('|'), separator.contains(',')),
                (Habit::AngledHash, list.contains("Hash<") && !list.contains("=>"), list.contains("=>")),
            ] {
                *habits.votes.entry(habit).or_default() += i64::from(with) - i64::from(against);
            }
            let mentions = Rc::make_mut(&mut habits.mentions);
            names.into_iter().for_each(|name| *mentions.entry(name.to_owned()).or_default() += 1);
        }
        habits
    }

    /// The votes of two files together.
    pub fn with(mut self, other: Self) -> Self {
        other.votes.into_iter().for_each(|(habit, votes)| *self.votes.entry(habit).or_default() += votes);
        self
    }

    /// These habits, and `other`'s where these are undecided.
    pub fn or(mut self, other: &Self) -> Self {
        self.votes.retain(|_, votes| *votes != 0);
        other.votes.iter().for_each(|(&habit, &votes)| _ = self.votes.entry(habit).or_insert(votes));
        self
    }

    pub(super) fn has(&self, habit: Habit) -> bool {
        self.votes.get(&habit).is_some_and(|&votes| votes > 0)
    }

    fn separator(&self) -> &'static str {
        match (self.has(Habit::Bars), self.has(Habit::TightCommas)) {
            (true, _) => " | ",
            (_, true) => ",",
            _ => ", ",
        }
    }

    /// A type that has no spelling yet.
    pub fn spell(&self, ty: &Type) -> String {
        let member = |member: &Type| match member {
            &Type::NIL if self.has(Habit::NilClass) => "NilClass".to_owned(),
            Type::Boolean if self.has(Habit::TrueFalse) => ["true", "false"].join(self.separator()),
            _ if self.has(Habit::AngledHash) => {
                SIMPLE_HASH.replace_all(&member.to_string(), "Hash<$1, $2>").into_owned()
            }
            _ => member.to_string(),
        };
        ty.members().iter().map(member).collect::<Vec<_>>().join(self.separator())
    }

    /// `ty`, with as much as possible of the `old` text.
    pub fn respell(&self, old: &str, ty: &Type) -> String {
        let (pieces, separator) = split(old.trim());
        let separator = separator.unwrap_or(self.separator());
        let parsed: Vec<_> =
            pieces.iter().filter_map(|piece| Some((*piece, piece.parse::<Type>().ok()?))).collect();
        let is_kept = |written: &Type| {
            *written != Type::Any && written.members().iter().all(|member| ty.members().contains(member))
        };
        // A list that could be broken has no `Object` in it, so these are `optional` and `required`.
        let markers = parsed.iter().filter(|(_, written)| *written == Type::Any && *ty != Type::Any);
        let mut texts: Vec<_> = markers.map(|(piece, _)| (*piece).to_owned()).collect();
        for member in ty.members() {
            let same =
                parsed.iter().find(|(_, written)| is_kept(written) && written.members().contains(member));
            let changed = || {
                parsed
                    .iter()
                    .filter(|(_, written)| !is_kept(written) && *written != Type::Any)
                    .find_map(|(piece, _)| amend(piece, member))
            };
            let text = same
                .map(|(piece, _)| (*piece).to_owned())
                .or_else(changed)
                .unwrap_or_else(|| self.spell(member));
            if !texts.contains(&text) {
                texts.push(text);
            }
        }
        let (before, after) = (&old[..old.len() - old.trim_start().len()], &old[old.trim_end().len()..]);
        format!("{before}{}{after}", texts.join(separator))
    }
}

/// The alternatives of a type list as written, and what stands between the first two.
fn split(list: &str) -> (Vec<&str>, Option<&str>) {
    let (mut pieces, mut start, mut first) = (Vec::new(), 0, None);
    for separator in SEPARATOR.find_iter(list) {
        // A separator inside brackets or quotes follows something that is no type by itself.
        let piece = &list[start..separator.start()];
        if piece.parse::<Type>().is_ok() {
            pieces.push(piece);
            first = first.or(Some(separator.as_str()));
            start = separator.end();
        }
    }
    pieces.extend(Some(&list[start..]).filter(|last| !last.is_empty()));
    (pieces, first)
}

/// The collection type `wanted`, made from `piece` by changing one run of text, which keeps its brackets and names.
fn amend(piece: &str, wanted: &Type) -> Option<String> {
    let (old, new) = (piece.parse::<Type>().ok()?.to_string(), wanted.to_string());
    let words = |text: &str| NAME.find_iter(text).map(|word| word.as_str().to_owned()).collect::<Vec<_>>();
    let (old, new) = (words(&old), words(&new));
    let same_start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let same_end = old[same_start..]
        .iter()
        .rev()
        .zip(new[same_start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let added = &new[same_start..new.len() - same_end];
    let candidates = NAME.find_iter(piece).flat_map(|word| {
        let (before, word, after) = (&piece[..word.start()], word.as_str(), &piece[word.end()..]);
        [", ", " | "].into_iter().flat_map(move |separator| {
            let added = added.join(separator);
            [format!("{word}{separator}{added}"), format!("{added}{separator}{word}"), added]
                .map(|middle| format!("{before}{middle}{after}"))
        })
    });
    candidates.into_iter().find(|text| text.parse::<Type>().is_ok_and(|ty| ty == *wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_authors_spelling() {
        for (old, wanted, new) in [
            ("String", "String, nil", "String, nil"),
            ("String,Symbol", "String, Symbol, nil", "String,Symbol,nil"),
            ("string or int", "String, Integer, nil", "string or int or nil"),
            (" String? ", "String, Symbol, nil", " String?, Symbol "),
            ("<String>", "Array<String, nil>", "<String, nil>"),
            ("Array[String]|nil", "Array<Symbol>, nil", "Array[Symbol]|nil"),
            ("{Symbol=>String}", "Hash{Symbol, String => String}", "{Symbol, String=>String}"),
            ("Hash<Symbol, String>", "Hash{Symbol, String => String}", "Hash<Symbol | String, String>"),
            ("(Integer, String)", "Array(Integer | nil, String)", "(Integer | nil, String)"),
            ("required, #to_s", "#to_s, nil", "required, #to_s, nil"),
        ] {
            assert_eq!(Habits::default().respell(old, &wanted.parse().unwrap()), new);
        }
    }

    #[test]
    fn follows_the_habits_of_the_file_before_those_of_the_project() {
        let project = Habits::of(b"# @param [true, false] a\n# @return [String, nil]");
        let habits = Habits::of(b"# @return [String,NilClass]").or(&project);
        assert_eq!(habits.spell(&"Boolean, nil".parse().unwrap()), "true,false,NilClass");
        assert!(habits.has(Habit::TypeFirst));
    }
}
