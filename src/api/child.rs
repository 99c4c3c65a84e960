//! `Steelyard::Native`, in a process that the `steelyard` command started: it hands its findings to the command.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

use magnus::error::IntoError;
use magnus::{Error, Object, RArray, RModule, RString, Ruby, function};

use super::native::{keep, runtime};
use crate::report::Spool;
use crate::signature::Catalog;
use crate::trace::{Role, Session};
use crate::vm::{Global, object};

/// A session and its number.
type Joined = (u64, Rc<Session>);

/// The session, which lasts as long as the process: Minitest may run its tests after every other `at_exit`.
static JOINED: Global<RefCell<Option<Joined>>> = Global::new();

pub(super) fn init(native: RModule) -> Result<(), Error> {
    native.define_singleton_method("join", function!(join, 2))?;
    native.define_singleton_method("joined", function!(joined, 0))?;
    native.define_singleton_method("sign_in", function!(sign_in, 1))?;
    native.define_singleton_method("sign_out", function!(sign_out, 0))
}

/// Starts a session for the command that made `spool`. `loaded` are the files that Ruby has already required.
fn join(ruby: &Ruby, spool: PathBuf, loaded: RArray) -> Result<(), Error> {
    let (spool, runtime) = (Spool::at(spool), runtime(ruby)?);
    let catalog = spool
        .config()
        .and_then(|config| Catalog::load(config, runtime))
        .map_err(|why| why.into_error(ruby))?;
    let mut loaded = loaded.into_iter().filter_map(RString::from_value).map(object::text);
    // Ruby requires the files of its command line ahead of those in RUBYOPT.
    let is_late = loaded.any(|path| catalog.known(path.as_ref()).is_some());
    let session = Rc::new(Session::start(ruby, catalog, spool, Role::Contributor, None)?);
    if is_late {
        session.adopt_loaded_code(ruby)?;
    }
    JOINED.get(ruby).replace(Some((keep(ruby, session.clone()), session)));
    Ok(())
}

/// The number of the session, if this process has joined one.
pub(super) fn joined(ruby: &Ruby) -> Option<u64> {
    JOINED.get(ruby).borrow().as_ref().map(|(id, _)| *id)
}

fn session(ruby: &Ruby) -> Option<Rc<Session>> {
    JOINED.get(ruby).borrow().as_ref().map(|(_, session)| session.clone())
}

/// From now on the command expects to hear from this process, which runs `program`.
fn sign_in(ruby: &Ruby, program: RString) {
    session(ruby).iter().for_each(|session| session.sign_in(&object::text(program)));
}

/// Hands over all that has been found, since the process is about to end.
pub(super) fn sign_out(ruby: &Ruby) -> Result<(), Error> {
    session(ruby).map_or(Ok(()), |session| session.conclude(ruby).map(drop))
}

/// Signs out for good, so that the forks of this process are not expected either.
pub(super) fn leave(ruby: &Ruby) -> Result<(), Error> {
    sign_out(ruby).map(|()| drop(JOINED.get(ruby).take()))
}
