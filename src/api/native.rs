//! `Steelyard::Native`: what the gem's Ruby files call. It keeps the running sessions.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;

use magnus::error::IntoError;
use magnus::value::ReprValue;
use magnus::{Error, Module, Object, RArray, RHash, RModule, RString, Ruby, Value, function};

use super::errors::error;
use super::report::RubyReport;
use crate::config::{Config, Settings};
use crate::report::Spool;
use crate::signature::Catalog;
use crate::trace::{Role, Session, Stub};
use crate::vm::{Global, object};
use crate::yard::Runtime;

#[derive(Default)]
struct Sessions {
    running: RefCell<BTreeMap<u64, Rc<Session>>>,
    opened: Cell<u64>,
}

static SESSIONS: Global<Sessions> = Global::new();

pub(super) fn init(steelyard: RModule) -> Result<(), Error> {
    let native = steelyard.define_module("Native")?;
    native.define_singleton_method("open", function!(open, 2))?;
    super::child::init(native)?;
    native.define_singleton_method("close", function!(close, 1))?;
    native.define_singleton_method("deliver", function!(deliver, 2))?;
    native.define_singleton_method("wind_up", function!(wind_up, 0))?;
    native.define_singleton_method("enter_test", function!(enter_test, 2))?;
    native.define_singleton_method("leave_test", function!(leave_test, 1))?;
    native.define_singleton_method("documented?", function!(is_documented, 1))?;
    native.define_singleton_method("stub_called", function!(stub_called, 3))?;
    native.define_singleton_method("stub_answered", function!(stub_answered, 4))?;
    native.define_singleton_method("main", function!(main, 1))
}

/// How this process's Ruby is started, as the gem's Ruby files say.
pub fn runtime(ruby: &Ruby) -> Result<Runtime, Error> {
    let native: RModule = ruby.define_module("Steelyard")?.const_get("Native")?;
    let (executable, glue, yard, spare_gems) = native.funcall("runtime", ())?;
    Ok(Runtime { ruby: executable, glue, yard, spare_gems })
}

/// Settings from keyword arguments.
pub fn settings(ruby: &Ruby, options: RHash) -> Result<Settings, Error> {
    Settings::from_keywords(super::data::from_ruby(options.as_value())?).map_err(|why| error(ruby, why))
}

fn all(ruby: &Ruby) -> Vec<Rc<Session>> {
    SESSIONS.get(ruby).running.borrow().values().cloned().collect()
}

/// In a fork that is about to fuzz: its calls must not reach the program's own report.
pub fn abandon_sessions(ruby: &Ruby) -> Result<(), Error> {
    super::child::leave(ruby)?;
    SESSIONS.get(ruby).running.take().values().try_for_each(|session| session.abandon(ruby))
}

pub(super) fn keep(ruby: &Ruby, session: impl Into<Rc<Session>>) -> u64 {
    let sessions = SESSIONS.get(ruby);
    sessions.opened.set(sessions.opened.get() + 1);
    sessions.running.borrow_mut().insert(sessions.opened.get(), session.into());
    sessions.opened.get()
}

fn take(ruby: &Ruby, id: u64) -> Result<Rc<Session>, Error> {
    SESSIONS
        .get(ruby)
        .running
        .borrow_mut()
        .remove(&id)
        .ok_or_else(|| error(ruby, "checking has already stopped"))
}

/// Starts a session that this process reports on.
fn open(ruby: &Ruby, options: RHash, listener: Option<Value>) -> Result<u64, Error> {
    let (settings, runtime) = (settings(ruby, options)?, runtime(ruby)?);
    let catalog = Config::load(settings)
        .and_then(|config| Catalog::load(config, runtime))
        .map_err(|why| why.into_error(ruby))?;
    catalog
        .require_types()
        .map_err(|why| Error::new(ruby.get_inner(&super::errors::NO_SIGNATURES), why.0))?;
    let session = Session::start(ruby, catalog, Spool::new(), Role::Reporter, listener)?;
    session.adopt_loaded_code(ruby)?;
    Ok(keep(ruby, session))
}

fn close(ruby: &Ruby, id: u64) -> Result<RubyReport, Error> {
    take(ruby, id)?.stop(ruby).map(RubyReport)
}

/// Ends a test run's session, writes the report if that is this process's job, and gives the exit status.
fn deliver(ruby: &Ruby, id: u64, has_passed: bool) -> Result<u8, Error> {
    super::child::sign_out(ruby)?;
    let session = SESSIONS.get(ruby).running.borrow().get(&id).cloned();
    let Some(session) = session.filter(|session| session.role() == Role::Reporter) else { return Ok(0) };
    take(ruby, id)?;
    let mut report = session.conclude(ruby)?;
    if !has_passed {
        report.mark_cut_short();
    }
    let status = report.publish(session.config(), std::io::stderr());
    session.leave_behind();
    Ok(status)
}

/// At exit: hands findings to the parent, or clears up after forks.
fn wind_up(ruby: &Ruby) -> Result<(), Error> {
    let joined = super::child::joined(ruby);
    let sessions = SESSIONS.get(ruby).running.borrow().clone();
    for (id, session) in sessions {
        if session.role() == Role::Contributor {
            session.conclude(ruby)?;
        }
        if Some(id) != joined {
            take(ruby, id)?.leave_behind();
        }
    }
    Ok(())
}

fn enter_test(ruby: &Ruby, id: RString, instance: Value) {
    all(ruby).iter().for_each(|session| session.enter_test(ruby, object::text(id), instance));
}

fn leave_test(ruby: &Ruby, passed: bool) -> Result<(), Error> {
    all(ruby).iter().try_for_each(|session| session.leave_test(ruby, passed))
}

fn is_documented(ruby: &Ruby, method: Value) -> Result<bool, Error> {
    all(ruby).iter().try_fold(false, |found, session| Ok(found || session.documents(ruby, method)?))
}

/// `made_at` is a backtrace line. The result is for [`stub_answered`].
fn stub_called(ruby: &Ruby, method: Value, made_at: RString, arguments: RArray) -> Result<Vec<u64>, Error> {
    let stub = Stub::made_at(&object::text(made_at));
    all(ruby).iter().map(|session| session.stub_called(ruby, method, &stub, arguments)).collect()
}

fn stub_answered(
    ruby: &Ruby,
    method: Value,
    made_at: RString,
    calls: Vec<u64>,
    answer: Value,
) -> Result<(), Error> {
    let stub = Stub::made_at(&object::text(made_at));
    all(ruby)
        .iter()
        .zip(calls)
        .try_for_each(|(session, call)| session.stub_answered(ruby, method, &stub, call, answer))
}

/// Runs the command line, and ends the process: signals that it passed on must not reach this Ruby too.
fn main(ruby: &Ruby, arguments: Vec<PathBuf>) -> Result<(), Error> {
    let arguments = arguments.into_iter().map(OsString::from);
    // Under `steelyard exec` this process is checked too, and what it runs has a report of its own.
    abandon_sessions(ruby)?;
    std::process::exit(crate::cli::main(arguments, &runtime(ruby)?).into())
}
