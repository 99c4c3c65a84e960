//! One case being built: its source of decisions, and what is known about the values made so far.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use magnus::block::Proc;
use magnus::value::ReprValue;
use magnus::{Error, RArray, RHash, Ruby, Value};

use super::generator::MAX_DEPTH;
use super::shape::is_plain;
use super::{Code, digest};
use crate::api::errors::error;
use crate::quickcheck::{Seed, Source};
use crate::vm::collection::Table;
use crate::vm::{Held, object};

/// Why no value was built.
pub enum Stop {
    /// These choices give no value, but others may. It names what refused them.
    Rejected(Rc<str>),
    /// Ruby raised, or is unwinding.
    Raised(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Raised(error)
    }
}

/// A value, or why there is none.
pub type Drawn<T = Value> = Result<T, Stop>;

/// What a case shares with the answers of its functions.
#[derive(Default)]
pub(super) struct Notes {
    guesses: RefCell<Vec<Rc<str>>>,
    /// The addresses of the guessed values, and of what they hold.
    guessed: RefCell<Vec<usize>>,
    has_changes: Cell<bool>,
    /// Has a reference for each default answer that is being written.
    defaults: Rc<()>,
}

impl Notes {
    /// Runs `build` for a value that the case is never given, so that nothing rests on its guesses.
    pub fn aside<T>(&self, build: impl FnOnce() -> T) -> T {
        let (guesses, guessed) = (self.guesses.take(), self.guessed.take());
        let built = build();
        self.guesses.replace(guesses);
        self.guessed.replace(guessed);
        built
    }

    /// A token to hold while writing a function's default answer, unless too many are held already.
    pub fn nest(&self) -> Option<Rc<()>> {
        (Rc::strong_count(&self.defaults) <= 4).then(|| self.defaults.clone())
    }
}

/// The state of building one case.
pub struct Draw<'a> {
    /// The VM.
    pub ruby: &'a Ruby,
    /// Where decisions come from, and their record.
    pub source: Source,
    pub(super) notes: Rc<Notes>,
    pub(super) is_describing: bool,
    /// By identity: the code that made an object, and the function that a table already has.
    pub(super) ledger: Option<Held>,
    /// A digest of the arguments of the calls whose answer this is.
    pub(super) context: u64,
    pub(super) depth: usize,
    /// How many more times recursive generators may be entered. `None` outside any.
    pub(super) fuel: Option<usize>,
}

impl<'a> Draw<'a> {
    /// A draw that only builds values.
    pub fn new(ruby: &'a Ruby, source: Source) -> Self {
        Self {
            ruby,
            source,
            notes: Rc::default(),
            is_describing: false,
            ledger: None,
            context: 0,
            depth: 0,
            fuel: None,
        }
    }

    /// A slower draw, which keeps what [`Draw::code`] needs: how objects were made, and the arguments
    /// of each call to a function as they were at the time.
    pub fn describing(ruby: &'a Ruby, source: Source) -> Self {
        Self { is_describing: true, ..Self::new(ruby, source) }
    }

    /// A draw that builds this one's values anew, with the very same functions.
    #[must_use]
    pub fn again(&self) -> Self {
        let source = self.source.recording().again();
        Self { source, notes: self.notes.clone(), ledger: self.ledger.clone(), depth: 0, fuel: None, ..*self }
    }

    /// Starts another random case. It is cheaper than a new draw.
    #[inline]
    pub fn restart(&mut self, seed: Seed, size: usize) {
        self.source.restart(seed, size);
        self.ledger = None;
        self.notes.guesses.borrow_mut().clear();
        self.notes.guessed.borrow_mut().clear();
    }

    /// Whether this draw is [`Draw::describing`].
    pub fn is_describing(&self) -> bool {
        self.is_describing
    }

    /// Ruby source that builds `value`, and needs no Steelyard.
    pub fn code(&self, value: Value) -> Result<Code, Error> {
        Code::of(self, value)
    }

    /// Records that `code` builds `value`, for an object whose looks do not tell how it was made.
    pub fn note_recipe(&mut self, value: Value, code: &str) -> Result<(), Error> {
        if is_plain(self.ruby, value)? {
            return Ok(());
        }
        let state = digest(self.ruby, value)?;
        self.ledger()?.aset(value, (code, state))
    }

    /// Runs a user's block on `value`. If that changes it, recipes are no longer taken on trust.
    #[inline]
    pub(super) fn lend(&mut self, value: Value, block: Proc) -> Result<Value, Error> {
        let before =
            (self.is_describing && self.ledger.is_some()).then(|| digest(self.ruby, value)).transpose()?;
        let result = block.call((value,))?;
        if before.is_some() && before != Some(digest(self.ruby, value)?) {
            self.notes.has_changes.set(true);
        }
        Ok(result)
    }

    pub(super) fn recipe(&self, value: Value) -> Result<Option<String>, Error> {
        let ledger = self.ledger.as_ref().and_then(|held| RHash::from_value(held.get()));
        let Some(entry) = ledger.and_then(|ledger| RArray::from_value(ledger.get(value)?)) else {
            return Ok(None);
        };
        let is_stale = self.notes.has_changes.get() && entry.entry::<u64>(1)? != digest(self.ruby, value)?;
        Ok(Some(object::text(entry.entry(0)?)).filter(|_| !is_stale))
    }

    /// What the guessed values of this case stood for, the answers of its functions included.
    pub fn guesses(&self) -> Vec<Rc<str>> {
        self.notes.guesses.borrow().clone()
    }

    /// How many [`Draw::guesses`] there are.
    #[inline]
    pub fn guess_count(&self) -> usize {
        self.notes.guesses.borrow().len()
    }

    /// Whether `value` is one that was guessed, or a part of one.
    pub fn is_guess(&self, value: Value) -> bool {
        self.notes.guessed.borrow().contains(&object::address(value))
    }

    /// Counts the case as resting on `value`, which is a guess at `what`.
    pub fn note_guessed(&self, what: &Rc<str>, value: Value) {
        self.note_guess(what);
        self.note_parts(value, 2);
    }

    fn note_parts(&self, value: Value, depth: usize) {
        self.notes.guessed.borrow_mut().push(object::address(value));
        if depth > 0 {
            let entries = || Some(Table::Hash(RHash::from_value(value)?).snapshot(self.ruby, 8));
            let parts = RArray::from_value(value).or_else(entries);
            parts.into_iter().flatten().for_each(|part| self.note_parts(part, depth - 1));
        }
    }

    /// Counts the case as resting on a guess at `what`.
    pub fn note_guess(&self, what: &Rc<str>) {
        let mut guesses = self.notes.guesses.borrow_mut();
        if !guesses.contains(what) {
            guesses.push(what.clone());
        }
    }

    pub(super) fn ledger(&mut self) -> Result<RHash, Error> {
        if let Some(ledger) = self.ledger.as_ref().and_then(|held| RHash::from_value(held.get())) {
            return Ok(ledger);
        }
        let ledger: RHash = self.ruby.hash_new().funcall("compare_by_identity", ())?;
        self.ledger = Some(Held::new(ledger));
        Ok(ledger)
    }

    /// Lets the recursive value in hand enter recursive generators at most `most` more times.
    pub fn limit_recursion(&mut self, most: usize) {
        self.fuel = self.fuel.map(|fuel| fuel.min(most));
    }

    /// Whether a recursive value is large enough, so that generators should steer to an end.
    pub fn must_end(&self) -> bool {
        self.fuel == Some(0) || self.depth > MAX_DEPTH / 2
    }

    #[inline]
    pub(super) fn descend(&mut self) -> Result<(), Error> {
        if self.depth > MAX_DEPTH {
            return Err(self.too_deep());
        }
        self.depth += 1;
        Ok(())
    }

    #[cold]
    fn too_deep(&self) -> Error {
        let advice = "give it a way to end, as in Gen.one_of(leaf, ...)";
        error(
            self.ruby,
            format!("a recursive generator went more than {MAX_DEPTH} generators deep: {advice}"),
        )
    }
}
