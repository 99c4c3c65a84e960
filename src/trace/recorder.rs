//! Counts violations, describes a few of each, and passes new ones on.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::Path;
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::{BadCalls, Evidence};
use super::negative::{Suspect, Test, Tests};
use super::relief::Relief;
use super::session::Role;
use super::shapes::Classes;
use super::subject::Origin;
use crate::api::{errors, finding};
use crate::config::{Config, Reaction};
use crate::report::{self, Journal, Kind, Report, Spool, TypedMethod, Violation, Warning};
use crate::signature::Catalog;
use crate::vm::{self, Held};

/// How many occurrences of a violation get a closer look in each test, and outside any. The rest are only counted.
const SAMPLES_IN_TEST: u32 = 16;
const SAMPLES_OUTSIDE: u32 = 4096;
/// How many different callers of a violation are described.
const MAX_CALLERS: usize = 16;

/// One violation.
#[derive(Default)]
pub(super) struct Tally {
    /// An argument, which a test may have got wrong on purpose.
    is_argument: bool,
    count: Cell<u64>,
    /// The test that it last happened in, and how often it has there.
    recent: Cell<(u64, u32)>,
    callers: RefCell<FxHashSet<u64>>,
    violation: RefCell<Option<Violation>>,
    pub evidence: Evidence,
}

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

type Identity = (String, Kind, Option<String>, String);

pub(super) struct Recorder {
    pub catalog: Catalog,
    pub tests: Tests,
    pub relief: Relief,
    pub spool: Spool,
    pub observer: OnceCell<&'static dyn Observer>,
    pub classes: Classes,
    pub bad_calls: BadCalls,
    /// How many exceptions have been raised.
    pub raises: Cell<u64>,
    pub unwound: super::probe::Unwound,
    reaction: Reaction,
    listener: Option<Held>,
    /// The first violation that was raised since someone last asked.
    pub raised: Cell<Option<Box<Violation>>>,
    role: Cell<Role>,
    forks: Cell<u32>,
    journal: RefCell<OnceCell<Option<Journal>>>,
    tallies: RefCell<FxHashMap<Identity, Rc<Tally>>>,
    /// Notes, warnings and calls.
    rest: RefCell<Report>,
    /// The lines of the file that a tag was last quoted from.
    quoted: RefCell<Option<(Rc<Path>, Vec<String>)>>,
}

impl Recorder {
    pub fn new(catalog: Catalog, spool: Spool, role: Role, listener: Option<Held>) -> Self {
        Self {
            reaction: catalog.config.settings.on_violation.unwrap_or_default(),
            relief: Relief::new(catalog.config.settings.unhook_after),
            classes: Classes::new(&catalog.config.root),
            bad_calls: BadCalls::default(),
            raises: Cell::new(0),
            unwound: Default::default(),
            catalog,
            tests: Tests::default(),
            spool,
            observer: OnceCell::new(),
            listener,
            raised: Cell::default(),
            role: Cell::new(role),
            forks: Cell::new(vm::fork_count()),
            journal: RefCell::default(),
            tallies: RefCell::default(),
            rest: RefCell::default(),
            quoted: RefCell::default(),
        }
    }

    pub fn config(&self) -> &Config {
        &self.catalog.config
    }

    /// A fork is a contributor, and starts with nothing: what came before is its parent's to report.
    #[inline]
    pub fn role(&self) -> Role {
        if self.forks.replace(vm::fork_count()) != vm::fork_count() {
            self.start_afresh();
        }
        self.role.get()
    }

    #[cold]
    fn start_afresh(&self) {
        self.role.set(Role::Contributor);
        self.journal.take();
        self.rest.take();
        self.tests.abandon();
        self.forget_violations();
    }

    pub fn forget_violations(&self) {
        for tally in self.tallies.borrow().values() {
            tally.count.take();
            tally.recent.take();
            tally.callers.take();
            tally.violation.take();
        }
    }

    /// Writes to this process's journal, if another process is the one to report.
    pub fn journal(&self, write: impl FnOnce(&Journal)) {
        if self.role() == Role::Contributor && self.observer.get().is_none() {
            let open = || {
                self.spool
                    .journal()
                    .inspect_err(|error| {
                        eprintln!("steelyard: cannot hand findings to the parent process: {error}")
                    })
                    .ok()
            };
            if let Some(journal) = self.journal.borrow().get_or_init(open) {
                write(journal);
            }
        }
    }

    pub fn source_line(&self, file: &Rc<Path>, line: u32) -> Option<String> {
        let mut quoted = self.quoted.borrow_mut();
        if quoted.as_ref().is_none_or(|(path, _)| !Rc::ptr_eq(path, file)) {
            let bytes = std::fs::read(file).ok()?;
            *quoted = Some((
                file.clone(),
                encoding_rs::UTF_8.decode(&bytes).0.lines().map(str::to_owned).collect(),
            ));
        }
        quoted.as_ref()?.1.get(line.checked_sub(1)? as usize).cloned()
    }

    pub fn tally(&self, method: &str, kind: Kind, name: Option<&str>, actual: String) -> Rc<Tally> {
        let new = || {
            Rc::new(Tally {
                is_argument: matches!(
                    (kind, name),
                    (Kind::Param | Kind::Option | Kind::Overload, _) | (Kind::Stub, Some(_))
                ),
                ..Tally::default()
            })
        };
        self.tallies
            .borrow_mut()
            .entry((method.to_owned(), kind, name.map(str::to_owned), actual))
            .or_insert_with(new)
            .clone()
    }

    /// Counts an occurrence. `describe` is called only where that adds something, and may find the value fine after all.
    #[inline]
    pub fn count(
        &self,
        ruby: &Ruby,
        tally: &Rc<Tally>,
        occurrence: Occurrence<'_>,
        describe: impl FnOnce() -> Result<Option<Violation>, Error>,
    ) -> Result<(), Error> {
        if let Some(observer) = self.observer.get() {
            let (key, mut describe) =
                ((Rc::as_ptr(tally).addr(), occurrence.origin.key(ruby)), Some(describe));
            return observer.broken(key, &mut || describe.take().map_or(Ok(None), |describe| describe()));
        }
        self.role();
        let test = self.tests.current(ruby);
        let (serial, limit) =
            test.as_ref().map_or((0, SAMPLES_OUTSIDE), |test| (test.serial, SAMPLES_IN_TEST));
        let seen = Some(tally.recent.get()).filter(|(last, _)| *last == serial).map_or(0, |(_, seen)| seen);
        tally.recent.set((serial, seen.saturating_add(1)));
        let undecided = test
            .as_ref()
            .filter(|test| tally.is_argument && self.reaction == Reaction::Report && test.will_end());
        if seen >= limit && self.reaction != Reaction::Raise {
            match undecided {
                Some(test) => test.suspect(tally, None),
                None => tally.count.set(tally.count.get() + 1),
            }
            return Ok(());
        }
        let caller = occurrence.origin.key(ruby);
        let is_known =
            tally.callers.borrow().contains(&caller) || tally.callers.borrow().len() >= MAX_CALLERS;
        let description = if is_known && self.reaction != Reaction::Raise {
            None
        } else {
            let Some(mut description) = describe()? else { return Ok(()) };
            description.conceal(self.config().settings.hide_values);
            if let Some(caller) = description.callers.first().filter(|_| tally.is_argument) {
                self.bad_calls.add(ruby, tally, caller);
            }
            Some(description)
        };
        if let Some(test) = undecided {
            test.suspect(tally, Some(Suspect::new(ruby, &occurrence, caller, description)));
            return Ok(());
        }
        let raised =
            description.clone().filter(|one| self.reaction == Reaction::Raise && !self.is_accepted(one));
        self.commit(ruby, tally, caller, description, test.as_deref())?;
        let Some(violation) = raised else { return Ok(()) };
        self.raised.set(self.raised.take().or_else(|| Some(Box::new(violation.clone()))));
        Err(errors::violation(ruby, &violation))
    }

    fn is_accepted(&self, violation: &Violation) -> bool {
        self.config().baseline.as_ref().is_some_and(|baseline| baseline.accepts(violation))
    }

    fn commit(
        &self,
        ruby: &Ruby,
        tally: &Tally,
        caller: u64,
        description: Option<Violation>,
        test: Option<&Test>,
    ) -> Result<(), Error> {
        tally.count.set(tally.count.get() + 1);
        let news = {
            let mut known = tally.violation.borrow_mut();
            let is_new = known.is_none();
            if let Some(description) = description {
                tally.callers.borrow_mut().insert(caller);
                match &mut *known {
                    Some(known) => known.absorb(description),
                    None => *known = Some(description),
                }
            }
            known.iter_mut().zip(test).for_each(|(known, test)| known.add_test(&test.id));
            known.as_ref().filter(|_| is_new).map(|violation| Violation { count: 1, ..violation.clone() })
        };
        news.map_or(Ok(()), |violation| self.announce(ruby, violation))
    }

    fn announce(&self, ruby: &Ruby, violation: Violation) -> Result<(), Error> {
        self.journal(|journal| {
            journal.news(&Report { violations: vec![violation.clone()], ..Report::default() })
        });
        if self.reaction != Reaction::Log || self.is_accepted(&violation) || !self.spool.claim(&violation) {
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
        self.role();
        self.unwound.clear();
        let Some(test) = self.tests.leave(ruby) else { return Ok(()) };
        for case in test.verdicts(passed) {
            for (caller, description) in case.accidental {
                self.commit(ruby, &case.tally, caller, description, Some(&test))?;
            }
            case.tally.count.set(case.tally.count.get() + case.more_accidental);
            let notes = case.deliberate.into_iter().map(|note| Violation {
                tests: vec![test.id.clone()],
                suggestion: None,
                ..note
            });
            self.add(Report { notes: notes.collect(), ..Report::default() });
        }
        Ok(())
    }

    pub fn called(&self, method: TypedMethod) {
        self.journal(|journal| journal.news(&Report { methods: vec![method.clone()], ..Report::default() }));
        self.add(Report { methods: vec![method], ..Report::default() });
    }

    /// A result has fitted the `@return` at this `file:line`.
    pub fn confirmed(&self, tag: String) {
        let mut news = Report::default();
        news.observations.confirmed.insert(tag);
        self.journal(|journal| journal.news(&news));
        self.add(news);
    }

    pub fn warn(&self, warnings: impl IntoIterator<Item = Warning>) {
        self.add(Report { warnings: warnings.into_iter().collect(), ..Report::default() });
    }

    /// Keeps notes, warnings and calls. Reloads repeat them, so they are merged whenever the lists fill up.
    pub fn add(&self, more: Report) {
        self.role();
        let mut rest = self.rest.borrow_mut();
        let size = |report: &Report| report.notes.len() + report.warnings.len() + report.methods.len();
        let before = size(&rest);
        rest.notes.extend(more.notes);
        rest.observations.extend(more.observations);
        rest.warnings
            .extend(more.warnings.into_iter().filter(|warning| !self.config().ignores_warning(warning)));
        rest.methods.extend(more.methods);
        if before > 1024 && before.ilog2() != size(&rest).ilog2() {
            *rest = Report::merged([std::mem::take(&mut *rest)]);
        }
    }

    /// All that this process has recorded.
    pub fn report(&self) -> Report {
        Report { violations: self.violations(), ..self.rest.borrow().clone() }
    }

    pub fn violations(&self) -> Vec<Violation> {
        self.role();
        let tallies = self.tallies.borrow();
        let counted = |tally: &Rc<Tally>| {
            let observed = tally.evidence.observed();
            Some(Violation { count: tally.count.get(), observed, ..tally.violation.borrow().clone()? })
        };
        tallies.values().filter_map(counted).collect()
    }
}
