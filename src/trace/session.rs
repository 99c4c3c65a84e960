//! A stretch of time in which a program is checked.

use std::cell::RefCell;
use std::path::Path;
use std::rc::{Rc, Weak};

use magnus::value::ReprValue;
use magnus::{Error, RArray, Ruby, Value};

use super::binder::Binder;
use super::code::Code;
use super::discovery::Discovery;
use super::exits::expect_interrupts;
use super::recorder::Recorder;
use super::rule::Stub;
use crate::SetupError;
use crate::config::Config;
use crate::report::{Report, Spool, Violation, Warning, WarningKind};
use crate::signature::{Catalog, SourceFile};
use crate::vm::{self, Event, Events, Handler, Held, Hook};

/// How many tests pass between two looks for hooks that have nothing to check.
const TESTS_PER_TIDYING: u64 = 64;

/// What a process does with its findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It makes the report, with what the others have left in the spool.
    Reporter,
    /// It leaves them in the spool.
    Contributor,
}

/// Checks the program from its start to its stop. Several may run at once.
pub struct Session {
    discovery: Rc<Discovery>,
    hook: RefCell<Option<Hook>>,
}

impl Session {
    /// Starts checking code as it is loaded. In log mode `listener` is called with each new violation.
    pub fn start(
        ruby: &Ruby,
        catalog: Catalog,
        spool: Spool,
        role: Role,
        listener: Option<Value>,
    ) -> Result<Self, Error> {
        let recorder = Rc::new(Recorder::new(catalog, spool, role, listener.map(Held::new)));
        if !vm::is_only_thread(ruby) {
            expect_interrupts();
        }
        let discovery = Discovery::new(Binder::new(recorder, vm::reads_frames(ruby)?));
        let hook = Hook::new(
            ruby,
            Events::COMPILED | Events::END | Events::RAISE | Events::THREAD,
            None,
            Everywhere(Rc::downgrade(&discovery)),
        )?;
        Ok(Self { discovery, hook: hook.into() })
    }

    /// Also checks the code that was loaded before the start.
    pub fn adopt_loaded_code(&self, ruby: &Ruby) -> Result<(), Error> {
        self.discovery.sweep(ruby)
    }

    fn recorder(&self) -> &Recorder {
        &self.discovery.binder.recorder
    }

    /// What the comments say.
    pub fn catalog(&self) -> &Catalog {
        &self.recorder().catalog
    }

    /// Reads the file at this real path, whose tags count from its next loading whatever the settings name.
    pub fn add_file(&self, path: &Path) -> Result<Rc<SourceFile>, SetupError> {
        self.catalog().add(path).inspect(|file| self.discovery.learn(file))
    }

    /// The first violation that was raised since this was last asked, even if the program rescued it.
    #[inline]
    pub fn take_raised(&self) -> Option<Box<Violation>> {
        self.recorder().raised.take()
    }

    /// The violations so far, which are then counted afresh.
    pub fn take_violations(&self) -> Vec<Violation> {
        let mut violations = self.recorder().violations();
        self.recorder().forget_violations();
        Violation::merge_all(&mut violations);
        violations
    }

    /// Hands every violation to `observer` from now on, and records none.
    pub fn observe(&self, observer: &'static dyn super::Observer) {
        self.recorder().observer.set(observer).ok();
    }

    /// Stops checking, and reports nothing: for a fork whose calls are not the program's.
    pub fn abandon(&self, ruby: &Ruby) -> Result<(), Error> {
        self.hook.take();
        self.discovery.binder.release(ruby)
    }

    /// The settings.
    pub fn config(&self) -> &Config {
        self.recorder().config()
    }

    /// What this process does with its findings. A fork of a reporter is a contributor.
    pub fn role(&self) -> Role {
        self.recorder().role()
    }

    /// A test starts on this thread. `instance` is the `self` of its code.
    pub fn enter_test(&self, ruby: &Ruby, id: String, instance: Value) {
        self.role();
        if self.recorder().tests.enter(ruby, id, instance).is_multiple_of(TESTS_PER_TIDYING) {
            self.discovery.binder.drop_idle_hooks();
        }
    }

    /// This thread's test has ended.
    pub fn leave_test(&self, ruby: &Ruby, passed: bool) -> Result<(), Error> {
        self.recorder().end_test(ruby, passed)
    }

    /// Whether a Method or an UnboundMethod has tags.
    pub fn documents(&self, ruby: &Ruby, method: Value) -> Result<bool, Error> {
        Ok(self.discovery.binder.site_of(ruby, method)?.is_some())
    }

    /// Holds what a stub received to the tags of the real `method`. The result is for [`Self::stub_answered`].
    pub fn stub_called(
        &self,
        ruby: &Ruby,
        method: Value,
        stub: &Stub,
        arguments: RArray,
    ) -> Result<u64, Error> {
        let Some(site) = self.discovery.binder.site_of(ruby, method)? else { return Ok(0) };
        site.plan(ruby, method.funcall("owner", ())?)?.on_stub_call(ruby, stub, arguments)
    }

    /// Holds a stub's answer to the tags of the real `method`.
    pub fn stub_answered(
        &self,
        ruby: &Ruby,
        method: Value,
        stub: &Stub,
        call: u64,
        answer: Value,
    ) -> Result<(), Error> {
        let Some(site) = self.discovery.binder.site_of(ruby, method)? else { return Ok(()) };
        site.plan(ruby, method.funcall("owner", ())?)?.on_stub_answer(ruby, stub, call, answer)
    }

    /// Stops checking, leaves the program as it was, and gives the report.
    pub fn stop(&self, ruby: &Ruby) -> Result<Report, Error> {
        self.abandon(ruby)?;
        self.conclude(ruby)
    }

    /// The report so far. A contributor leaves it in the spool; a reporter adds what is there and clears it.
    pub fn conclude(&self, ruby: &Ruby) -> Result<Report, Error> {
        let recorder = self.recorder();
        while recorder.tests.any_will_end() {
            recorder.end_test(ruby, false)?;
        }
        recorder.add(self.discovery.binder.report(ruby)?);
        recorder.warn(self.discovery.unfound());
        if vm::saw_other_ractor() {
            recorder.warn([Warning::new(
                WarningKind::Ractor,
                "calls in Ractors other than the main one are not checked",
            )]);
        }
        let own = recorder.report();
        if self.role() == Role::Contributor {
            let own = Report::merged([own]);
            recorder.journal(|journal| journal.total(&own));
            return Ok(own);
        }
        let report = Report::merged(
            [own, recorder.catalog.blank_report()].into_iter().chain(recorder.spool.reports()),
        );
        recorder.spool.remove();
        Ok(report)
    }
}

/// The events that are not tied to one method.
struct Everywhere(Weak<Discovery>);

impl Handler for Everywhere {
    fn handle(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        let Some(discovery) = self.0.upgrade() else { return Ok(()) };
        match event.kind() {
            Events::END => discovery.on_end(ruby, event),
            Events::THREAD => {
                expect_interrupts();
                Ok(())
            }
            Events::RAISE => {
                if vm::object::is_a(event.exception(), ruby.exception_signal().as_value()) {
                    expect_interrupts();
                }
                let test = discovery.binder.recorder.tests.current(ruby);
                test.map_or(Ok(()), |test| {
                    test.on_raise(ruby, event.exception(), &|path| discovery.is_project(path))
                })
            }
            _ => {
                let (sequence, is_file) = event.compiled()?;
                discovery.on_compiled(ruby, &Code::new(sequence)?, is_file)
            }
        }
    }
}
