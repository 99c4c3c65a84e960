//! The process that loads the project and has its methods fuzzed, by as many forks at once as there are jobs.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use magnus::{Error, Ruby, Value};

use super::callable::Side;
use super::index::{Index, Presence, module_at};
use super::inquiry::{Inquiry, Verdict};
use super::monitor::Monitor;
use super::options::Options;
use super::worker::{Foreman, Obstacle};
use super::world::World;
use super::{Job, findings, load, targets};
use crate::SetupError;
use crate::quickcheck::Seed;
use crate::report::{Report, Spool};
use crate::sandbox::process::{Fork, reset_signal};
use crate::sandbox::{Sandbox, Shared};
use crate::signature::Catalog;
use crate::trace::{Role, Session};

/// Has code compiled with an event for each branch, and counts nothing. Another tool may have done so already.
const WITH_BRANCHES: &str = r#"require "coverage"; (Coverage.start(branches: true); true) rescue false"#;

/// What the forks share.
#[derive(Default)]
struct Board {
    next: AtomicUsize,
    done: AtomicU64,
    calls: AtomicU64,
    stop: AtomicBool,
}

struct Campaign<'a> {
    ruby: &'a Ruby,
    world: &'static World,
    sandbox: Sandbox,
    options: Options,
    /// The places in the index of this shard's methods, and how many all shards have.
    targets: Vec<usize>,
    all: usize,
    board: Shared<Board>,
    work: &'a Path,
}

/// Runs `job` in this process, which is of no other use afterwards. It writes only in `work`.
pub fn run(ruby: &Ruby, job: &Job, catalog: Catalog, work: &Path) -> Result<Report, SetupError> {
    let failed = |error: Error| SetupError(format!("cannot prepare to fuzz: {error}"));
    let options = Options::of(&catalog.config.settings)?;
    let is_wanted = |method: &crate::signature::Method| targets::is_wanted(&job.targets, method);
    let is_loaded = job.is_from_ruby && {
        let mut wanted =
            catalog.files().into_iter().flat_map(|file| file.methods()).filter(is_wanted).peekable();
        wanted.peek().is_none() || wanted.any(|method| module_at(ruby, method.entry().owner().0).is_some())
    };
    let session =
        Session::start(ruby, catalog, Spool::at(work.join("spool")), Role::Reporter, None).map_err(failed)?;
    let session: &'static Session = Box::leak(Box::new(session));
    let (catalog, monitor) = (session.catalog(), Monitor::new(ruby).map_err(failed)?);
    session.observe(monitor);
    if job.is_from_ruby {
        session.adopt_loaded_code(ruby).map_err(failed)?;
    }
    let has_branches = ruby.eval::<bool>(WITH_BRANCHES).unwrap_or(false);
    load::project(ruby, catalog, is_loaded)?;
    let index = Index::build(ruby, catalog, &is_wanted).map_err(failed)?;
    if has_branches {
        ruby.eval::<Value>("Coverage.suspend if Coverage.running?").map_err(failed)?;
    }
    let all = targets::select(ruby, &index, &job.targets, job.file.as_deref())?;
    ruby.eval::<Value>("[$stdout, $stderr].each { _1.flush rescue nil }").map_err(failed)?;

    let readable = job.is_confined.then(|| load::readable(ruby, catalog)).transpose().map_err(failed)?;
    let sandbox = Sandbox::enter(readable.as_ref(), work).map_err(|why| SetupError(super::refusal(&why)))?;
    let board = Shared::new(Board::default()).map_err(SetupError::on("share memory for", work))?;
    let (world, count) = (World::new(index, monitor), all.len());
    let campaign =
        Campaign { ruby, world, sandbox, targets: options.share(all), all: count, options, board, work };
    campaign.prepare();
    monitor.start(ruby).map_err(failed)?;
    ruby.gc_start();
    let is_interrupted = campaign.conduct(!job.is_from_ruby).map_err(failed)?;
    let verdict = |&target: &usize| {
        let stored = std::fs::read(work.join(format!("{target}.json"))).ok();
        (target, stored.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    };
    let verdicts = campaign.targets.iter().map(verdict).collect();
    findings::report(&world.index, verdicts, campaign.options.seed, is_interrupted)
}

impl Campaign<'_> {
    /// Does once what every worker would do. An error here is met again by the worker that it concerns.
    fn prepare(&self) {
        let mut last = None;
        for &target in &self.targets {
            let Presence::Public(callable) = &self.world.index.methods[target].1 else { continue };
            self.world.heads(self.ruby, callable).ok();
            let owner = crate::vm::object::address(callable.owner.get());
            if callable.side == Side::Instance && last.replace(owner) != Some(owner) {
                self.world.prepare_supply(self.ruby, callable.owner.get()).ok();
            }
        }
    }

    /// Waits until every method has had its turn, and says whether a signal came first.
    fn conduct(&self, shows_progress: bool) -> Result<bool, Error> {
        let (deadline, signals) =
            (self.options.deadline(Instant::now()), [libc::SIGINT, libc::SIGTERM, libc::SIGHUP]);
        // The forks go on ignoring them, and wind up when the board says so.
        signals.iter().for_each(|&signal| reset_signal(signal, true));
        reset_signal(libc::SIGCHLD, false);
        let start = |number| Fork::start(self.ruby, || self.take_turns(number, deadline));
        let mut lanes =
            (0..self.options.jobs.min(self.targets.len())).map(start).collect::<Result<Vec<_>, _>>()?;
        let interrupted = std::sync::Arc::new(AtomicBool::new(false));
        signals.iter().for_each(|&signal| drop(signal_hook::flag::register(signal, interrupted.clone())));

        let bar =
            if shows_progress { ProgressBar::new(self.targets.len() as u64) } else { ProgressBar::hidden() };
        let style =
            ProgressStyle::with_template("fuzzing {wide_bar} {pos}/{len} methods, {msg} calls, {elapsed}");
        bar.set_style(style.expect("the template is Steelyard's own"));
        while !lanes.is_empty() {
            std::thread::sleep(Duration::from_millis(5));
            if interrupted.load(Relaxed) {
                self.board.stop.store(true, Relaxed);
            }
            bar.set_message(self.board.calls.load(Relaxed).to_string());
            bar.set_position(self.board.done.load(Relaxed));
            lanes.retain_mut(|lane| lane.ended().is_none());
        }
        bar.finish_and_clear();
        Ok(interrupted.load(Relaxed))
    }

    /// In a fork that runs none of the project's code itself: gives one method after another its turn.
    fn take_turns(&self, number: usize, deadline: Option<Instant>) {
        let Self { board, targets, options, .. } = self;
        let foreman =
            Foreman::new(self.ruby, self.world, &self.sandbox, self.work.join(format!("scratch-{number}")));
        while !board.stop.load(Relaxed) && deadline.is_none_or(|deadline| Instant::now() < deadline) {
            let turn = board.next.fetch_add(1, Relaxed);
            let Some(&target) = targets.get(turn) else { break };
            let seed =
                Seed(options.seed).variant_of(self.world.index.methods[target].0.entry().label.as_bytes());
            let verdict: Result<Verdict, Obstacle> = match &foreman {
                Ok(foreman) => Inquiry { foreman, target, seed, stop: &board.stop }.run(options.budget(
                    self.all,
                    targets.len() - turn,
                    deadline,
                )),
                Err(why) => Err(Obstacle::Fatal(format!("cannot start a worker: {why}"))),
            };
            board.stop.fetch_or(matches!(verdict, Err(Obstacle::Fatal(_))), Relaxed);
            board.calls.fetch_add(verdict.as_ref().map_or(0, |verdict| verdict.calls), Relaxed);
            board.done.fetch_add(1, Relaxed);
            std::fs::write(
                self.work.join(format!("{target}.json")),
                serde_json::to_vec(&verdict).unwrap_or_default(),
            )
            .ok();
        }
    }
}
