//! Shares out turns among as many forks as there are jobs. A lane runs none of the project's code itself.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use magnus::Ruby;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::worker::{Foreman, Obstacle};
use super::world::World;
use crate::SetupError;
use crate::sandbox::process::{Fork, reset_signal};
use crate::sandbox::{Sandbox, Shared};

const SIGNALS: [i32; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

/// What the forks share.
#[derive(Default)]
pub struct Board {
    next: AtomicUsize,
    done: AtomicUsize,
    /// Ctrl-C was pressed, or no worker can start.
    pub stop: AtomicBool,
}

pub struct Lanes<'a> {
    pub ruby: &'a Ruby,
    pub world: &'static World,
    pub sandbox: Sandbox,
    pub work: &'a Path,
    pub jobs: usize,
    pub shows_progress: bool,
    pub board: Shared<Board>,
    pub interrupted: Arc<AtomicBool>,
}

/// What came of a turn, if it was taken.
pub type Turn<T> = Option<Result<T, Obstacle>>;

impl Lanes<'_> {
    /// From now on a signal to end asks the lanes to wind up.
    pub fn catch_signals(&self) {
        reset_signal(libc::SIGCHLD, false);
        for signal in SIGNALS {
            // Ruby's own handler would be called too.
            reset_signal(signal, true);
            signal_hook::flag::register(signal, self.interrupted.clone()).ok();
        }
    }

    /// Has each of `count` turns taken, and waits for all. The progress bar says what they are `doing` to `what`.
    pub fn run<T: Serialize + DeserializeOwned>(
        &self,
        count: usize,
        (doing, what): (&str, &str),
        take: impl Fn(&Foreman<'_>, usize) -> Turn<T>,
    ) -> Result<Vec<Turn<T>>, SetupError> {
        let path = |turn: usize| self.work.join(format!("{doing}-{turn}.json"));
        [&self.board.next, &self.board.done].into_iter().for_each(|counter| counter.store(0, Relaxed));
        let lane = |number| {
            SIGNALS.into_iter().for_each(|signal| reset_signal(signal, true));
            let scratch = self.work.join(format!("scratch-{number}"));
            let Ok(foreman) = Foreman::new(self.ruby, self.world, &self.sandbox, scratch) else { return };
            while let Some(turn) = Some(self.board.next.fetch_add(1, Relaxed)).filter(|&turn| turn < count) {
                let outcome = take(&foreman, turn);
                self.board.stop.fetch_or(matches!(outcome, Some(Err(Obstacle::Fatal(_)))), Relaxed);
                std::fs::write(path(turn), serde_json::to_vec(&outcome).unwrap_or_default()).ok();
                self.board.done.fetch_add(1, Relaxed);
            }
        };
        let forks = (0..self.jobs.min(count)).map(|number| Fork::start(self.ruby, || lane(number)));
        let mut forks: Vec<_> =
            forks.collect::<Result<_, _>>().map_err(|why| SetupError(format!("cannot fork: {why}")))?;

        let bar = if self.shows_progress { ProgressBar::new(count as u64) } else { ProgressBar::hidden() };
        let style = ProgressStyle::with_template(&format!(
            "{doing} {{wide_bar}} {{pos}}/{{len}} {what}, {{elapsed}}"
        ));
        bar.set_style(style.expect("the template is Steelyard's own"));
        while !forks.is_empty() {
            std::thread::sleep(Duration::from_millis(5));
            self.board.stop.fetch_or(self.interrupted.load(Relaxed), Relaxed);
            bar.set_position(self.board.done.load(Relaxed) as u64);
            forks.retain_mut(|fork| fork.ended().is_none());
        }
        bar.finish_and_clear();

        let read =
            |turn| match std::fs::read(path(turn)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok())
            {
                Some(Some(Err(Obstacle::Fatal(why)))) => Err(SetupError(why)),
                Some(outcome) => Ok(outcome),
                None => Err(SetupError(
                    "a process of the fuzzer was killed, or could not write its results".to_owned(),
                )),
            };
        (0..count).map(read).collect()
    }
}
