//! Keeps the project's own strings out of a `reproduce` line, where they are passed as a secret.
//!
//! Only a string that the fuzzer took from the project can be a real secret. One that stands in a source file is read
//! from there, so that the line still runs.

use std::collections::BTreeSet;

use magnus::{Error, Ruby};

use super::words::Words;
use super::world::World;
use crate::arbitrary::Gen;
use crate::check::HIDDEN;

/// Shorter strings turn up by chance.
const SHORTEST: usize = 3;

impl World {
    /// The same values, whose strings are remembered when a case is written down.
    pub fn as_secrets(&'static self, values: Gen) -> Gen {
        values.convert("a secret", move |draw, value| {
            if draw.is_describing() {
                self.secrets.borrow_mut().gather(draw.ruby, value);
            }
            Ok(Some(value))
        })
    }

    /// `source` with another spelling for each secret that owes something to the project.
    pub fn conceal(&self, ruby: &Ruby, source: &str) -> Result<String, Error> {
        let dump = |text: &str| ruby.str_new(text).dump()?.to_string();
        let inside = |text: &str| dump(text).map(|quoted| quoted[1..quoted.len() - 1].to_owned());
        let mut source = source.to_owned();
        for secret in self.secrets.borrow().stated() {
            let Some(piece) = self.borrowed_piece(secret) else { continue };
            let spelling = match (secret.split_once(&piece), self.place_of(&piece)) {
                (Some((before, after)), Some((file, offset)))
                    if [before, after].iter().all(|rest| self.borrowed_piece(rest).is_none()) =>
                {
                    let read = format!("File.read({}, {}, {offset})", dump(&file)?, piece.len());
                    format!("\"{}#{{{read}}}{}\"", inside(before)?, inside(after)?)
                }
                _ => dump(HIDDEN)?,
            };
            source = source.replace(&dump(secret)?, &spelling);
        }
        Ok(source)
    }

    /// The longest of the project's strings in `text`; or all of `text`, if that is part of one.
    fn borrowed_piece(&self, text: &str) -> Option<String> {
        let surroundings = self.surroundings.borrow();
        let known: BTreeSet<_> =
            surroundings.values().map(|one| &one.words).flat_map(Words::stated).collect();
        let shared = |word: &'_ String| match word.contains(text) {
            true => Some(text.to_owned()),
            false => text.contains(word).then(|| word.clone()),
        };
        known.into_iter().filter_map(shared).filter(|piece| piece.len() >= SHORTEST).max_by_key(String::len)
    }

    /// A source file that has `piece`, and at which byte.
    fn place_of(&self, piece: &str) -> Option<(String, usize)> {
        let files = self.index.catalog.files().into_iter().filter(|_| piece.is_ascii());
        files.into_iter().find_map(|file| {
            Some((file.shown.clone(), std::fs::read_to_string(&file.path).ok()?.find(piece)?))
        })
    }
}
