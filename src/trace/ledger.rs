//! What a process knows besides its violations, and how that reaches the process that reports.

use std::cell::{Cell, OnceCell, RefCell};

use crate::report::{Journal, Report, Spool, TypedMethod, Warning};
use crate::vm::ForkWatch;

/// What a process does with its findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It makes the report, with what the others have left in the spool.
    Reporter,
    /// It leaves them in the spool.
    Contributor,
}

pub(super) struct Ledger {
    pub spool: Spool,
    role: Cell<Role>,
    forks: ForkWatch,
    is_muted: Cell<bool>,
    journal: RefCell<OnceCell<Option<Journal>>>,
    /// A fork holds its parent's journal until it has its own, so that it is waited for all along.
    inherited: Cell<Option<Journal>>,
    /// Notes, warnings and calls.
    entries: RefCell<Report>,
}

impl Ledger {
    pub fn new(spool: Spool, role: Role) -> Self {
        let (forks, is_muted, journal, inherited, entries) = Default::default();
        Self { spool, role: Cell::new(role), forks, is_muted, journal, inherited, entries }
    }

    /// A fork is a contributor, and starts with nothing: what came before is its parent's to report.
    pub fn role(&self) -> Role {
        if self.forks.has_forked() {
            self.role.set(Role::Contributor);
            self.inherited.set(self.journal.take().into_inner().flatten().or(self.inherited.take()));
            self.entries.take();
        }
        self.role.get()
    }

    /// Writes nothing to the spool from now on, here or in a fork.
    pub fn mute(&self) {
        self.is_muted.set(true);
    }

    /// Writes to this process's journal, if another process is the one to report.
    pub fn journal(&self, write: impl FnOnce(&Journal)) {
        if self.role() == Role::Contributor && !self.is_muted.get() {
            let complain =
                |error: &_| eprintln!("steelyard: cannot hand findings to the parent process: {error}");
            let open = || self.spool.journal().inspect_err(complain).ok();
            if let Some(journal) = self.journal.borrow().get_or_init(open) {
                write(journal);
            }
            self.inherited.take();
        }
    }

    pub fn called(&self, method: TypedMethod) {
        self.journal(|journal| journal.called(&method));
        self.add(Report { methods: vec![method], ..Report::default() });
    }

    /// A result has fitted the `@return` at this `file:line`.
    pub fn confirmed(&self, tag: String) {
        self.journal(|journal| journal.confirmed(&tag));
        self.entries.borrow_mut().observations.confirmed.insert(tag);
    }

    pub fn warn(&self, warnings: impl IntoIterator<Item = Warning>) {
        self.add(Report { warnings: warnings.into_iter().collect(), ..Report::default() });
    }

    /// Keeps notes, warnings and calls. Reloads repeat them, so they are merged whenever the lists fill up.
    pub fn add(&self, more: Report) {
        self.role();
        let mut entries = self.entries.borrow_mut();
        let size = |report: &Report| report.notes.len() + report.warnings.len() + report.methods.len();
        let before = size(&entries);
        entries.notes.extend(more.notes);
        entries.observations.extend(more.observations);
        entries.warnings.extend(more.warnings);
        entries.methods.extend(more.methods);
        if before > 1024 && before.ilog2() != size(&entries).ilog2() {
            *entries = Report::merged([std::mem::take(&mut *entries)]);
        }
    }

    pub fn entries(&self) -> Report {
        self.role();
        self.entries.borrow().clone()
    }
}
