//! Strings as choices: alphabets ordered from the simplest character, and random text in several styles.

use super::choices::{Choice, Role};
use super::source::Feed;
use super::{Group, Length, Random, Source};

/// ASCII from the simplest character to the oddest. Every other character stands at its own code point.
const ASCII: &[u8; 128] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ -.,:/!\"#$%&'()*+;<=>?@[\\]^`{|}~\
\n\t\r\0\x01\x02\x03\x04\x05\x06\x07\x08\x0b\x0c\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f\x7f";
const LOWERCASE: usize = 26;
const DIGITS: usize = 52;
const WORD: usize = 63;
const PRINTABLE: usize = 95;
const SURROGATES: u32 = 0x800;
/// The first of each kind of character: `A`, `0`, a space, a newline, NUL, and `é`.
pub(super) const LANDMARKS: [i128; 6] = [26, 52, 63, 95, 98, 0xe9];
/// Two, three and four bytes; changes of length with case; combining, invisible and right-to-left.
const MULTIBYTE: [char; 16] =
    ['é', 'é', 'ß', 'ñ', 'Ü', 'İ', 'Ω', 'я', 'א', '日', '本', '€', '😀', '\u{301}', '\u{a0}', '\u{200b}'];

/// The characters that a string may hold, the simplest first.
#[derive(Clone, Debug)]
pub enum Alphabet {
    /// All of Unicode, mostly ASCII.
    Unicode,
    /// As `Unicode`, but nearly always a short word, such as a symbol's name.
    Names,
    /// These, each as likely as any other. Never empty.
    Only(Vec<char>),
}

impl Alphabet {
    fn last(&self) -> i128 {
        match self {
            Self::Only(chars) => chars.len() as i128 - 1,
            _ => (char::MAX as u32 - SURROGATES).into(),
        }
    }

    #[inline]
    fn char_at(&self, place: usize) -> char {
        match (self, place as u32) {
            (Self::Only(chars), _) => chars[place],
            (_, ..128) => ASCII[place].into(),
            (_, code) => char::from_u32(if code < 0xd800 { code } else { code + SURROGATES }).unwrap_or('a'),
        }
    }
}

/// Where `char` stands in all of Unicode.
pub(super) fn place_of(char: char) -> usize {
    match char as u32 {
        code @ ..128 => ASCII.iter().position(|byte| u32::from(*byte) == code).unwrap_or(0),
        code @ ..0xd800 => code as usize,
        code => (code - SURROGATES) as usize,
    }
}

#[derive(Clone, Copy)]
enum Style {
    /// Any of the first so many characters.
    First(usize),
    Digits,
    Blank,
    Prose,
    Multibyte,
    Wild,
}

impl Style {
    #[inline]
    fn pick(alphabet: &Alphabet, random: &mut Random) -> Self {
        match (alphabet, random.below(32)) {
            (Alphabet::Only(chars), _) => Self::First(chars.len()),
            (Alphabet::Names, roll @ ..30) => Self::First([3, LOWERCASE, WORD][roll / 12]),
            (_, 0..2) => Self::First(3),
            (_, 2..8) => Self::First(LOWERCASE),
            (_, 8..11) => Self::First(WORD),
            (_, 11..13) => Self::Digits,
            (_, 13) => Self::Blank,
            (_, 14..19) => Self::Prose,
            (_, 19..27) => Self::First(PRINTABLE),
            (_, 27..31) => Self::Multibyte,
            _ => Self::Wild,
        }
    }

    #[inline(always)]
    fn place(self, random: &mut Random) -> usize {
        match self {
            Self::First(count) => random.below(count),
            Self::Digits => DIGITS + random.below(10),
            Self::Blank => [WORD, WORD, WORD, PRINTABLE, PRINTABLE + 1, PRINTABLE + 2][random.below(6)],
            Self::Prose => match random.below(48) {
                letter @ ..36 => letter,
                36..40 => WORD,
                40 => PRINTABLE,
                mark => WORD + mark - 42,
            },
            Self::Multibyte if random.one_in(2) => place_of(MULTIBYTE[random.below(MULTIBYTE.len())]),
            Self::Multibyte => random.below(LOWERCASE),
            Self::Wild => {
                let reach = [128, 128, 0x800, 0x1_f000][random.below(4)];
                random.below(reach)
            }
        }
    }
}

impl Source {
    /// Appends a string to `text`. It shrinks towards fewer characters, earlier in the alphabet.
    #[inline]
    pub fn text(&mut self, alphabet: &Alphabet, length: Length, text: &mut String) {
        let opened = self.open(Group::Text(length.min, length.limit()));
        let (start, last) = (self.output.nodes.len(), alphabet.last());
        if self.feed != Feed::Random {
            for _ in 0..self.count(length) {
                let fresh = |source: &mut Self| {
                    Style::pick(alphabet, &mut source.random).place(&mut source.random) as i128
                };
                text.push(alphabet.char_at(self.number(Role::Char, 0, last, fresh) as usize));
            }
        } else if let Some(places) =
            self.known_text(alphabet).filter(|known| (length.min..=length.limit()).contains(&known.len()))
        {
            for place in places {
                text.push(alphabet.char_at(self.record_number(Role::Char, place as i128, 0, last) as usize));
            }
        } else {
            let style = Style::pick(alphabet, &mut self.random);
            for _ in 0..self.text_length(alphabet, length) {
                let place = style.place(&mut self.random);
                self.record_number(Role::Char, place as i128, 0, last);
                text.push(alphabet.char_at(place));
            }
        }
        if !matches!(alphabet, Alphabet::Only(_)) {
            let _ = self.history.texts.try_push(start..self.output.nodes.len());
        }
        self.close(opened);
    }

    #[inline]
    fn text_length(&mut self, alphabet: &Alphabet, length: Length) -> usize {
        match alphabet {
            Alphabet::Names if !self.random.one_in(32) => 1 + self.random.below(self.size / 16 + 2),
            // Past the 255 bytes that so many columns and buffers stop at.
            Alphabet::Unicode if length.max.is_none() && self.random.one_in(128) => {
                length.min + self.random.below(self.size * 6)
            }
            _ => self.count(length),
        }
    }

    /// Now and then, an earlier string of this case or one made from the dictionary.
    #[inline]
    fn known_text(&mut self, alphabet: &Alphabet) -> Option<Vec<usize>> {
        if matches!(alphabet, Alphabet::Only(_)) {
            return None;
        }
        if !self.history.texts.is_empty() && self.random.one_in(10) {
            let earlier = self.output.nodes.get(self.random.pick(&self.history.texts)?.clone())?;
            // A filter may have thrown that string away since, and something else be in its place.
            let place =
                |choice: &Choice| choice.number().filter(|n| n.role == Role::Char).map(|n| n.value as usize);
            return earlier.iter().map(place).collect();
        }
        let (dictionary, random) = (self.dictionary.as_ref()?, &mut self.random);
        let (own, other) = match alphabet {
            Alphabet::Names => (&dictionary.symbols, &dictionary.strings),
            _ => (&dictionary.strings, &dictionary.symbols),
        };
        let words = match random.below(16) {
            0..7 => own,
            7 => other,
            _ => return None,
        };
        let mut places: Vec<usize> = random.pick(words)?.chars().map(place_of).collect();
        while matches!(alphabet, Alphabet::Unicode) && random.one_in(3) {
            let more: Vec<usize> = match random.pick(words) {
                Some(word) if random.one_in(2) => word.chars().map(place_of).collect(),
                _ => (0..=random.below(4)).map(|_| Style::Prose.place(random)).collect(),
            };
            let at = if random.one_in(3) { 0 } else { places.len() };
            places.splice(at..at, more);
        }
        Some(places)
    }
}
