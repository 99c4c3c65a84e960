//! Ruby inside a Rust program: [`Host`] runs scripts and holds them to their YARD tags.
//!
#![doc = include_str!("../../docs/host.md")]

#[doc(hidden)]
pub mod binary;
mod call;
mod error;
mod expose;
mod from_ruby;
mod fuzz;
mod glue;
mod script;
mod to_ruby;
mod workspace;

pub use call::{Answer, Argument, Arguments, Keywords, Object};
pub use error::{Error, Exception};
pub use expose::{Function, FunctionResult};
pub use fuzz::FuzzOptions;
pub use script::{Declaration, Script};

use magnus::value::ReprValue;
use magnus::{Ruby, Value};

use crate::config::Reaction;
use crate::report::{Report, Spool, Violation};
use crate::signature::Catalog;
use crate::trace::{Role, Session};
use crate::vm::Held;
use crate::vm::embed::Machine;
use glue::Glue;
use workspace::Workspace;

/// What a broken tag does to the call in which it happens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnViolation {
    /// The method is stopped, and the call fails with [`Error::Violation`] even if the script rescues.
    #[default]
    Fail,
    /// The call goes on. [`Host::take_violations`] has what happened.
    Collect,
}

/// How a [`Host`] checks.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What a broken tag does.
    pub on_violation: OnViolation,
    /// Globs for other files whose tags count, such as those that scripts `require`.
    pub paths: Vec<String>,
}

/// The Ruby VM of this process, with the scripts that it has loaded held to their YARD tags.
///
/// **It does not confine scripts.** They can do all that the program can. Load only what you would run.
///
/// ```
/// let host = steelyard::Host::boot()?;
/// host.load_str("double.rb", "# @param n [Integer]\ndef double(n) = n * 2")?;
/// assert_eq!(host.call::<i64>("double", (21,))?, 42);
/// assert!(host.call::<String>("double", ("21",)).is_err());
/// # Ok::<(), steelyard::host::Error>(())
/// ```
///
/// It stays on the thread that booted it, so neither of these compiles:
///
/// ```compile_fail,E0277
/// let host = steelyard::Host::boot().unwrap();
/// std::thread::spawn(move || drop(host));
/// ```
///
/// ```compile_fail,E0277
/// let host = steelyard::Host::boot().unwrap();
/// std::thread::scope(|scope| drop(scope.spawn(|| host.take_violations())));
/// ```
///
/// Dropping it runs the scripts' `at_exit` blocks and ends the VM for good.
pub struct Host {
    // Fields are dropped in order: what is in the VM, the VM, then the files that it reads.
    session: Session,
    main: Held,
    targets: call::Targets,
    machine: Machine,
    workspace: Workspace,
    _glue: Glue,
}

impl Host {
    /// Starts the VM with the default [`Options`]. A process can do so once; a second time is an error.
    pub fn boot() -> Result<Self, Error> {
        Self::boot_with(Options::default())
    }

    /// Like [`Self::boot`], with `options`.
    pub fn boot_with(options: Options) -> Result<Self, Error> {
        let reaction = match options.on_violation {
            OnViolation::Fail => Reaction::Raise,
            OnViolation::Collect => Reaction::Report,
        };
        let (glue, workspace) = (Glue::for_host()?, Workspace::new()?);
        let config = workspace.config(options.paths, reaction)?;
        let machine = Machine::boot(glue::offer_extension)?;
        let ruby = machine.ruby();
        let failed = |error| Error::from_ruby(ruby, &error, &workspace);
        let main = prepare(ruby, &glue).map_err(failed)?;
        let catalog = Catalog::load(config, crate::api::native::runtime(ruby).map_err(failed)?)?;
        let session = Session::start(ruby, catalog, Spool::new(), Role::Reporter, None).map_err(failed)?;
        Ok(Self { session, main, targets: call::Targets::default(), machine, workspace, _glue: glue })
    }

    /// The violations since this was last asked, each with how often it happened.
    pub fn take_violations(&self) -> Vec<Violation> {
        self.session.take_violations()
    }

    /// The violations not yet taken, the tags that could not be judged, and which methods have been called.
    pub fn report(&self) -> Result<Report, Error> {
        self.settle(self.session.conclude(self.ruby()))
    }

    #[inline]
    fn ruby(&self) -> &Ruby {
        self.machine.ruby()
    }

    /// The outcome of running Ruby code. A violation comes first: whatever else went wrong came of it.
    #[inline]
    fn settle<T>(&self, outcome: Result<T, magnus::Error>) -> Result<T, Error> {
        match self.session.take_raised() {
            Some(violation) => Err(Error::Violation(violation)),
            None => outcome.map_err(|error| Error::from_ruby(self.ruby(), &error, &self.workspace)),
        }
    }
}

/// Loads the gem's Ruby files, and gives the top-level `self`.
fn prepare(ruby: &Ruby, glue: &Glue) -> Result<Held, magnus::Error> {
    let main: Value = ruby.eval("TOPLEVEL_BINDING.receiver")?;
    main.funcall::<_, _, Value>("require", (glue.folder.join("steelyard.rb"),))?;
    expose::init(ruby)?;
    // Otherwise what scripts print to a pipe would come after all that Rust prints.
    ruby.eval::<Value>("$stdout.sync = true")?;
    Ok(Held::new(main))
}
