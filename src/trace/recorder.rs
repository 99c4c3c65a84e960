//! Decides what becomes of a bad value: it is counted, described, held back for its test's end, logged or raised.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};

use super::evidence::BadCalls;
use super::ledger::Ledger;
use super::negative::{Suspect, Test, Tests};
use super::probe::Unwound;
use super::relief::Relief;
use super::shapes::Classes;
use super::subject::Origin;
use super::tally::{Tallies, Tally};
use crate::api::{errors, finding};
use crate::config::{Config, Reaction};
use crate::report::{self, Report, Violation};
use crate::signature::Catalog;
use crate::vm::{ForkWatch, Held};

/// One bad value.
pub(super) struct Occurrence<'a> {
    pub value: Value,
    pub origin: Origin<'a>,
}

/// Takes violations in the recorder's place, as the fuzzer does.
pub trait Observer {
    /// A value has broken a tag. Equal keys mean the same violation from the same caller. `describe` may find the
    /// value fine after all.
    fn broken(
        &self,
        key: (usize, u64),
        describe: &mut dyn FnMut() -> Result<Option<Violation>, Error>,
    ) -> Result<(), Error>;
}

pub(super) struct Recorder {
    pub catalog: Catalog,
    pub ledger: Ledger,
    pub tallies: Tallies,
    pub tests: Tests,
    pub relief: Relief,
    pub observer: OnceCell<&'static dyn Observer>,
    pub classes: Classes,
    pub bad_calls: BadCalls,
    /// How many exceptions have been raised.
    pub raises: Cell<u64>,
    pub unwound: Unwound,
    /// A hooked method has turned out to have nothing to check.
    pub has_idle_site: Cell<bool>,
    /// The first violation that was raised since someone last asked.
    pub raised: Cell<Option<Box<Violation>>>,
    reaction: Reaction,
    listener: Option<Held>,
    forks: ForkWatch,
}

impl Recorder {
    pub fn new(catalog: Catalog, ledger: Ledger, listener: Option<Held>) -> Self {
        Self {
            reaction: catalog.config.settings.on_violation.unwrap_or_default(),
            relief: Relief::new(catalog.config.settings.unhook_after),
            classes: Classes::new(&catalog.config.root),
            catalog,
            ledger,
            listener,
            tallies: Tallies::default(),
            tests: Tests::default(),
            observer: OnceCell::new(),
            bad_calls: BadCalls::default(),
            raises: Cell::new(0),
            has_idle_site: Cell::new(false),
            unwound: Unwound::default(),
            raised: Cell::default(),
            forks: ForkWatch::default(),
        }
    }

    pub fn config(&self) -> &Config {
        &self.catalog.config
    }

    /// In a new fork, drops what is its parent's to report.
    #[inline]
    pub fn notice_fork(&self) {
        if self.forks.has_forked() {
            self.tests.abandon();
            self.tallies.forget();
        }
    }

    /// Counts an occurrence. `describe` is called only where that adds something, and may find the value fine after all.
    #[inline]
    pub fn count(
        &self,
        ruby: &Ruby,
        tally: &Rc<Tally>,
        occurrence: Occurrence<'_>,
        mut describe: impl FnMut() -> Result<Option<Violation>, Error>,
    ) -> Result<(), Error> {
        if let Some(observer) = self.observer.get() {
            return observer.broken((Rc::as_ptr(tally).addr(), occurrence.origin.key(ruby)), &mut describe);
        }
        self.notice_fork();
        let test = self.tests.current(ruby);
        let test = test.as_deref();
        if tally.take_sample(test) || self.reaction == Reaction::Raise {
            return self.sample(ruby, tally, &occurrence, test, &mut describe);
        }
        match self.undecided(tally, test) {
            Some(test) => test.suspect(tally, None),
            None => tally.add(1),
        }
        Ok(())
    }

    /// The test whose end must show whether the violation was deliberate, if any.
    #[inline]
    fn undecided<'a>(&self, tally: &Tally, test: Option<&'a Test>) -> Option<&'a Test> {
        test.filter(|test| tally.is_argument && self.reaction == Reaction::Report && test.will_end())
    }

    fn sample(
        &self,
        ruby: &Ruby,
        tally: &Rc<Tally>,
        occurrence: &Occurrence<'_>,
        test: Option<&Test>,
        describe: &mut dyn FnMut() -> Result<Option<Violation>, Error>,
    ) -> Result<(), Error> {
        let (caller, undecided) = (occurrence.origin.key(ruby), self.undecided(tally, test));
        let description = if tally.wants(caller) || self.reaction == Reaction::Raise {
            let Some(mut description) = describe()? else { return Ok(()) };
            description.conceal(self.config().settings.hide_values);
            if let Some(caller) = description.callers.first().filter(|_| tally.is_argument) {
                self.bad_calls.add(ruby, tally, caller);
            }
            Some(description)
        } else {
            None
        };
        if let Some(test) = undecided {
            test.suspect(tally, Some(Suspect::new(ruby, occurrence, caller, description)));
            return Ok(());
        }
        let raised = description
            .as_ref()
            .filter(|one| self.reaction == Reaction::Raise && !self.is_accepted(one))
            .cloned();
        self.announce(ruby, tally.add_sample(caller, description, test))?;
        let Some(violation) = raised else { return Ok(()) };
        self.raised.set(self.raised.take().or_else(|| Some(Box::new(violation.clone()))));
        Err(errors::violation(ruby, &violation))
    }

    fn is_accepted(&self, violation: &Violation) -> bool {
        self.config().baseline.as_ref().is_some_and(|baseline| baseline.accepts(violation))
    }

    fn announce(&self, ruby: &Ruby, news: Option<Violation>) -> Result<(), Error> {
        let Some(violation) = news else { return Ok(()) };
        self.ledger.journal(|journal| journal.found(&violation));
        if self.reaction != Reaction::Log
            || self.is_accepted(&violation)
            || !self.ledger.spool.claim(&violation)
        {
            return Ok(());
        }
        match &self.listener {
            Some(listener) => listener
                .get()
                .funcall::<_, _, Value>("call", (finding::violation(ruby, &violation)?,))
                .map(drop),
            None => {
                eprintln!("steelyard: {}", report::one_line(&violation));
                Ok(())
            }
        }
    }

    /// Ends this thread's test. Its bad arguments count now, unless it passed and they were deliberate.
    pub fn end_test(&self, ruby: &Ruby, passed: bool) -> Result<(), Error> {
        self.notice_fork();
        self.unwound.clear();
        let Some(test) = self.tests.leave(ruby) else { return Ok(()) };
        for case in test.verdicts(passed) {
            for (caller, description) in case.accidental {
                self.announce(ruby, case.tally.add_sample(caller, description, Some(&test)))?;
            }
            case.tally.add(case.more_accidental);
            let notes = case.deliberate.into_iter().map(|note| Violation {
                tests: vec![test.id.clone()],
                suggestion: None,
                ..note
            });
            self.ledger.add(Report { notes: notes.collect(), ..Report::default() });
        }
        Ok(())
    }

    /// All that this process has recorded.
    pub fn report(&self) -> Report {
        self.notice_fork();
        let mut report = Report { violations: self.tallies.violations(), ..self.ledger.entries() };
        report.warnings.retain(|warning| !self.config().ignores_warning(warning));
        report
    }
}
