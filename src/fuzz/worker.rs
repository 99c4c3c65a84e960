//! Runs one piece of work on one method, in a fresh and confined fork of the loaded project.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::index::{Index, Presence};
use super::subject::Subject;
use super::world::World;
use crate::sandbox::process::Fork;
use crate::sandbox::{Mailbox, Sandbox, Shared, start_watchdog};
use crate::signature::Method;

/// A worker that has got nowhere in this time has turned its own watchdog off.
const BACKSTOP: Duration = Duration::from_secs(120);

/// What a worker has done, which its parent can read even after a crash.
#[derive(Default)]
pub struct Progress {
    pub case: AtomicU64,
    pub is_calling: AtomicBool,
    pub calls: AtomicU64,
    pub returned: AtomicU64,
    pub returned_unguessed: AtomicU64,
}

/// Adds one to a counter that has a single writer.
#[inline]
pub fn bump(counter: &AtomicU64) {
    counter.store(counter.load(Relaxed) + 1, Relaxed);
}

/// Why a method cannot be fuzzed.
#[derive(Serialize, Deserialize)]
pub enum Obstacle {
    /// Nor can any other.
    Fatal(String),
    Private,
    Other(String),
}

#[derive(Serialize, Deserialize)]
enum Letter<M> {
    Message(M),
    End(Result<(), Obstacle>),
}

/// What came of a worker.
pub struct Shift<M> {
    pub messages: Vec<M>,
    /// How it ended, if that was before its work did.
    pub death: Option<ExitStatus>,
    pub has_written: bool,
}

/// Starts workers, one at a time.
pub struct Foreman<'a> {
    ruby: &'a Ruby,
    pub world: &'static World,
    sandbox: &'a Sandbox,
    scratch: PathBuf,
    mailbox: Mailbox,
    pub progress: Shared<Progress>,
}

impl<'a> Foreman<'a> {
    pub fn new(
        ruby: &'a Ruby,
        world: &'static World,
        sandbox: &'a Sandbox,
        scratch: PathBuf,
    ) -> std::io::Result<Self> {
        Ok(Self {
            ruby,
            world,
            sandbox,
            scratch,
            mailbox: Mailbox::new()?,
            progress: Shared::new(Progress::default())?,
        })
    }

    /// Runs `work` on the method at `target` in the index. A call may take `patience`. `salt` seeds `Kernel#rand`.
    pub fn run<M: Serialize + DeserializeOwned>(
        &self,
        target: usize,
        (patience, salt): (Duration, u64),
        work: impl FnOnce(&Subject<'_>, &dyn Fn(M)) -> Result<(), Error>,
    ) -> Result<Shift<M>, Obstacle> {
        let fatal = |why: &dyn std::fmt::Display| Obstacle::Fatal(format!("cannot start a worker: {why}"));
        std::fs::create_dir_all(&self.scratch).map_err(|why| fatal(&why))?;
        self.progress.is_calling.store(false, Relaxed);
        let fork = Fork::start(self.ruby, || {
            let work = |subject: &Subject<'_>| {
                work(subject, &|message| self.mailbox.send(&Letter::Message(message)))
            };
            self.mailbox.send(&Letter::<M>::End(self.work(target, patience, salt, work)));
        });
        let status = self.wait(fork.map_err(|why| fatal(&why))?);
        let has_written = std::fs::read_dir(&self.scratch).is_ok_and(|mut entries| entries.next().is_some());
        if has_written {
            clear(&self.scratch);
        }
        let mut shift = Shift { messages: Vec::new(), death: Some(status), has_written };
        for letter in self.mailbox.receive() {
            match letter {
                Letter::Message(message) => shift.messages.push(message),
                Letter::End(result) => shift.death = result.map(|()| None)?,
            }
        }
        Ok(shift)
    }

    fn wait(&self, mut fork: Fork) -> ExitStatus {
        let (mut waited, mut stalled, mut case) = (Duration::ZERO, Duration::ZERO, 0);
        while stalled < BACKSTOP {
            if let Some(status) = fork.ended() {
                return status;
            }
            let pause = (waited / 8).clamp(Duration::from_micros(400), Duration::from_millis(10));
            std::thread::sleep(pause);
            let has_moved = std::mem::replace(&mut case, self.progress.case.load(Relaxed)) != case;
            (waited, stalled) = (waited + pause, if has_moved { Duration::ZERO } else { stalled + pause });
        }
        ExitStatus::from_raw(libc::SIGALRM)
    }

    /// In the worker.
    fn work(
        &self,
        target: usize,
        patience: Duration,
        salt: u64,
        work: impl FnOnce(&Subject<'_>) -> Result<(), Error>,
    ) -> Result<(), Obstacle> {
        let (ruby, (method, presence)) = (self.ruby, &self.world.index.methods[target]);
        // The file of a method that is absent must be loaded first, which takes its time.
        let extra = Duration::from_secs(if matches!(presence, Presence::Absent) { 3 } else { 0 });
        start_watchdog(patience + extra)
            .and_then(|()| self.sandbox.confine(&self.scratch))
            .map_err(|why| Obstacle::Fatal(super::refusal(&why)))?;
        let explain = |error: Error| self.world.monitor.explain(ruby, &error);
        let (world, preamble) = match presence {
            Presence::Absent => self
                .load(method)
                .map_err(|error| Obstacle::Other(format!("loading its file {}", explain(error))))?,
            _ => (self.world, String::new()),
        };
        let callable = match &world.index.methods[target].1 {
            Presence::Public(callable) => callable,
            Presence::Private => return Err(Obstacle::Private),
            Presence::Absent => {
                return Err(Obstacle::Other("the loaded program has no such method".to_owned()));
            }
        };
        let run = || {
            let mut subject = Subject::new(ruby, world, callable, &self.progress)?;
            subject.preamble = preamble;
            ruby.module_kernel().funcall::<_, _, Value>("srand", (salt,))?;
            world.monitor.reset();
            work(&subject)
        };
        run().map_err(|error| Obstacle::Other(format!("preparing its calls {}", explain(error))))
    }

    /// Loads a file that the project leaves to its users to require. Gives the world with it, and the `require`.
    fn load(&self, method: &Method) -> Result<(&'static World, String), Error> {
        let index = &self.world.index;
        super::load::require(self.ruby, &method.file.path)?;
        let feature = super::load::feature(self.ruby, &index.catalog.config.root, &method.file.path)?;
        let again = Index::build(self.ruby, index.catalog, &|other| other.file.path == method.file.path)?;
        Ok((World::new(self.ruby, again, self.world.monitor), format!("require {feature}; ")))
    }
}

/// Removes a scratch folder, in which a worker may have made folders that nobody may enter.
fn clear(folder: &Path) {
    let open = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    if std::fs::remove_dir_all(folder).is_err() && std::fs::set_permissions(folder, open).is_ok() {
        let inside = std::fs::read_dir(folder).into_iter().flatten().flatten();
        inside
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
            .for_each(|entry| clear(&entry.path()));
        std::fs::remove_dir_all(folder).ok();
    }
}
