//! A stretch of time in which a program is checked.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, RArray, Ruby, Value};

use super::binder::Binder;
use super::discovery::Discovery;
use super::everywhere::Everywhere;
use super::exits::expect_interrupts;
use super::inference::Inference;
use super::ledger::{Ledger, Role};
use super::recorder::Recorder;
use super::subject::Stub;
use crate::SetupError;
use crate::config::Config;
use crate::report::{Report, Spool, Violation, Warning, WarningKind};
use crate::signature::{Catalog, SourceFile};
use crate::vm::{self, Held, Hook};

/// How many tests pass between two looks for hooks that have nothing to check.
const TESTS_PER_TIDYING: u64 = 64;

/// Checks the program from its start to its stop. Several may run at once.
pub struct Session {
    discovery: Rc<Discovery>,
    inference: Option<Rc<Inference>>,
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
        let recorder = Rc::new(Recorder::new(catalog, Ledger::new(spool, role), listener.map(Held::new)));
        if !vm::is_only_thread(ruby) {
            expect_interrupts();
        }
        let inference = recorder.config().settings.infer.then(|| Rc::new(Inference::new(&recorder)));
        let discovery = Discovery::new(Binder::new(recorder, vm::reads_frames(ruby)?));
        let hook = Everywhere::hook(ruby, &discovery, inference.clone())?;
        Ok(Self { discovery, inference, hook: hook.into() })
    }

    /// Also checks the code that was loaded before the start.
    pub fn adopt_loaded_code(&self, ruby: &Ruby) -> Result<(), Error> {
        self.discovery.sweep(ruby)?;
        self.inference.iter().try_for_each(|inference| inference.sweep(ruby))
    }

    /// Tells the process that reports to expect this one's findings. `program` is what it runs.
    pub fn sign_in(&self, program: &str) {
        self.recorder().ledger.journal(|journal| journal.sign_in(program));
    }

    fn probe_of(&self, ruby: &Ruby, method: Value) -> Result<Option<Rc<super::probe::Probe>>, Error> {
        self.inference.as_ref().map_or(Ok(None), |inference| inference.probe_of(ruby, method))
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
        self.recorder().notice_fork();
        let mut violations = self.recorder().tallies.violations();
        self.recorder().tallies.forget();
        Violation::merge_all(&mut violations);
        violations
    }

    /// Hands every violation to `observer` from now on, and records none.
    pub fn observe(&self, observer: &'static dyn super::Observer) {
        self.recorder().observer.set(observer).ok();
        self.recorder().ledger.mute();
    }

    /// Stops checking, and reports nothing: for a fork whose calls are not the program's.
    pub fn abandon(&self, ruby: &Ruby) -> Result<(), Error> {
        self.hook.take();
        self.inference.iter().try_for_each(|inference| inference.release(ruby))?;
        self.discovery.binder.release(ruby)
    }

    /// The settings.
    pub fn config(&self) -> &Config {
        self.recorder().config()
    }

    /// What this process does with its findings. A fork of a reporter is a contributor.
    pub fn role(&self) -> Role {
        self.recorder().ledger.role()
    }

    /// A test starts on this thread. `instance` is the `self` of its code.
    pub fn enter_test(&self, ruby: &Ruby, id: String, instance: Value) {
        self.recorder().notice_fork();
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
        Ok(self.discovery.binder.site_of(ruby, method)?.is_some() || self.probe_of(ruby, method)?.is_some())
    }

    /// Holds what a stub received to the tags of the real `method`. The result is for [`Self::stub_answered`].
    pub fn stub_called(
        &self,
        ruby: &Ruby,
        method: Value,
        stub: &Stub,
        arguments: RArray,
    ) -> Result<u64, Error> {
        if let Some(probe) = self.probe_of(ruby, method)? {
            probe.on_stub_call(ruby, method.funcall("owner", ())?, arguments)?;
        }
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
        self.probe_of(ruby, method)?.iter().for_each(|probe| probe.on_stub_answer(ruby, answer));
        let Some(site) = self.discovery.binder.site_of(ruby, method)? else { return Ok(()) };
        site.plan(ruby, method.funcall("owner", ())?)?.on_stub_answer(ruby, stub, call, answer)
    }

    /// Stops checking, leaves the program as it was, and gives the report.
    pub fn stop(&self, ruby: &Ruby) -> Result<Report, Error> {
        self.abandon(ruby)?;
        self.conclude(ruby)
    }

    /// Stops checking in a process that is about to end. Taking each hook off would only keep it waiting.
    pub fn leave_behind(self: Rc<Self>) {
        if self.role() == Role::Reporter {
            self.recorder().ledger.spool.remove();
        }
        self.hook.take();
        self.discovery.binder.mute();
        self.inference.iter().for_each(|inference| inference.mute());
        std::mem::forget(self);
    }

    /// The report so far. A contributor leaves it in the spool; a reporter adds what is there and clears it.
    pub fn conclude(&self, ruby: &Ruby) -> Result<Report, Error> {
        let recorder = self.recorder();
        recorder.notice_fork();
        while recorder.tests.any_will_end() {
            recorder.end_test(ruby, false)?;
        }
        recorder.ledger.add(self.discovery.binder.report(ruby)?);
        recorder.ledger.warn(self.discovery.unfound());
        if vm::saw_other_ractor() {
            recorder.ledger.warn([Warning::new(
                WarningKind::Ractor,
                "calls in Ractors other than the main one are not checked",
            )]);
        }
        let mut own = recorder.report();
        own.observations.inferred.extend(self.inference.iter().flat_map(|inference| inference.inferred()));
        if self.role() == Role::Contributor {
            let own = Report::merged([own]);
            recorder.ledger.journal(|journal| journal.total(&own));
            return Ok(own);
        }
        let report = Report::merged(
            [own, recorder.catalog.blank_report()].into_iter().chain(recorder.ledger.spool.reports()),
        );
        recorder.ledger.spool.remove();
        Ok(report)
    }
}
