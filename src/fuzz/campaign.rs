//! The process that loads the project, has its methods explored, and then has one call for each cause confirmed.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use magnus::{Error, Ruby, Value};

use super::callable::Side;
use super::findings::{self, Cause};
use super::index::{Index, Presence, module_at};
use super::inquiry::Inquiry;
use super::lanes::{Board, Lanes};
use super::monitor::Monitor;
use super::options::Options;
use super::world::World;
use super::{Job, load, targets};
use crate::SetupError;
use crate::report::{Campaign, Report, Spool};
use crate::sandbox::{Sandbox, Shared};
use crate::signature::Catalog;
use crate::trace::{Role, Session};

/// Has code compiled with an event for each branch, and counts nothing. Another tool may have done so already.
const WITH_BRANCHES: &str = r#"require "coverage"; (Coverage.start(branches: true); true) rescue false"#;

/// Runs `job` in this process, which is of no other use afterwards. It writes only in `work`.
pub fn run(ruby: &Ruby, job: &Job, catalog: Catalog, glue: &Path, work: &Path) -> Result<Report, SetupError> {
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
    load::project(ruby, catalog, glue, is_loaded)?;
    let index = Index::build(ruby, catalog, &is_wanted).map_err(failed)?;
    if has_branches {
        ruby.eval::<Value>("Coverage.suspend if Coverage.running?").map_err(failed)?;
    }
    let all = targets::select(ruby, &index, &job.targets, job.file.as_deref())?;
    ruby.eval::<Value>("[$stdout, $stderr].each { _1.flush rescue nil }").map_err(failed)?;

    let readable = job.is_confined.then(|| load::readable(ruby, catalog)).transpose().map_err(failed)?;
    let sandbox = Sandbox::enter(readable.as_ref(), work).map_err(|why| SetupError(super::refusal(&why)))?;
    let board = Shared::new(Board::default()).map_err(SetupError::on("share memory for", work))?;
    let (world, count, targets) = (World::new(ruby, index, monitor), all.len(), options.share(all));
    prepare(ruby, world, &targets);
    monitor.start(ruby).map_err(failed)?;
    ruby.gc_start();
    let (jobs, shows_progress) = (options.jobs, !job.is_from_ruby);
    let lanes =
        Lanes { ruby, world, sandbox, work, jobs, shows_progress, board, interrupted: Default::default() };
    conduct(&lanes, &options, &targets, count)
}

/// Does once what every worker would do. An error here is met again by the worker that it concerns.
fn prepare(ruby: &Ruby, world: &'static World, targets: &[usize]) {
    let mut last = None;
    for &target in targets {
        let Presence::Public(callable) = &world.index.methods[target].1 else { continue };
        world.heads(ruby, callable).ok();
        let owner = crate::vm::object::address(callable.owner.get());
        if callable.side == Side::Instance && last.replace(owner) != Some(owner) {
            world.prepare_supply(ruby, callable.owner.get()).ok();
        }
    }
}

/// `targets` are the places in the index of this shard's methods, and all shards together have `all`.
fn conduct(
    lanes: &Lanes<'_>,
    options: &Options,
    targets: &[usize],
    all: usize,
) -> Result<Report, SetupError> {
    let (index, stop, deadline) = (&lanes.world.index, &lanes.board.stop, options.deadline(Instant::now()));
    lanes.catch_signals();
    let verdicts = lanes.run(targets.len(), ("fuzzing", "methods"), |foreman, turn| {
        let is_open = !stop.load(Relaxed) && deadline.is_none_or(|deadline| Instant::now() < deadline);
        let budget = options.budget(all, targets.len() - turn, deadline);
        is_open.then(|| Inquiry::new(foreman, targets[turn], options.seed, stop).explore(budget))
    })?;
    let mut verdicts: Vec<_> = targets.iter().copied().zip(verdicts).collect();
    let causes = Cause::all(&mut verdicts);
    let confirmed = lanes.run(causes.len(), ("shrinking", "failures"), |foreman, turn| {
        let confirm =
            |target, suspect: &_| Inquiry::new(foreman, target, options.seed, stop).confirm(suspect);
        causes[turn].settle(index, confirm).transpose()
    })?;
    let campaign = Campaign { seed: options.seed, calls: 0, cut_short: stop.load(Relaxed) };
    Ok(findings::report(index, verdicts, confirmed.into_iter().flatten().flatten().collect(), campaign))
}
