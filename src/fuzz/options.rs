//! The settings of a campaign, checked.

use std::time::{Duration, Instant};

use super::explore::Budget;
use crate::SetupError;
use crate::config::Settings;

/// By default the methods share this many cases, within the limits for each.
const CASES: u64 = 300_000;
const FEWEST: u64 = 1000;
const MOST: u64 = 20_000;
/// And this many steps, likewise.
const STEPS: u64 = 9_000_000;
const FEWEST_STEPS: u64 = 20_000;
const MOST_STEPS: u64 = 300_000;
const MAX_JOBS: usize = 1024;

pub struct Options {
    pub seed: u64,
    pub jobs: usize,
    cases: Option<u64>,
    time: Option<Duration>,
    /// Counted from 0, and how many there are.
    shard: (usize, usize),
}

impl Options {
    pub fn of(settings: &Settings) -> Result<Self, SetupError> {
        let time = |seconds: f64| {
            let time =
                Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero() && seconds < 1e9);
            time.ok_or_else(|| {
                SetupError(format!("`time` must be a number of seconds above 0, not {seconds}"))
            })
        };
        let shard = |text: &String| {
            let numbers = text
                .split_once('/')
                .and_then(|(one, all)| Some((one.trim().parse().ok()?, all.trim().parse().ok()?)));
            let shard = numbers.filter(|(one, all): &(usize, usize)| (1..=*all).contains(one));
            let complaint =
                || SetupError(format!("`shard` must be I/N with I from 1 to N, such as 2/4, not `{text}`"));
            shard.map(|(one, all)| (one - 1, all)).ok_or_else(complaint)
        };
        let cores = || std::thread::available_parallelism().ok();
        let random = || std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0) % 100_000;
        Ok(Self {
            seed: settings.seed.unwrap_or_else(random),
            jobs: settings.jobs.or_else(cores).map_or(1, usize::from).min(MAX_JOBS),
            cases: settings.cases.map(u64::from),
            time: settings.time.map(time).transpose()?,
            shard: settings.shard.as_ref().map(shard).transpose()?.unwrap_or((0, 1)),
        })
    }

    /// This shard's part of the methods.
    pub fn share<T>(&self, all: Vec<T>) -> Vec<T> {
        all.into_iter().skip(self.shard.0).step_by(self.shard.1).collect()
    }

    /// When exploring that began at `start` must end. The rest of the time is for shrinking.
    pub fn deadline(&self, start: Instant) -> Option<Instant> {
        self.time.map(|time| start + time * 9 / 10)
    }

    /// For a method among `all` in every shard, when `waiting` of this shard's have yet to start, itself included.
    pub fn budget(&self, all: usize, waiting: usize, deadline: Option<Instant>) -> Budget {
        let usual = (CASES / all.max(1) as u64).clamp(FEWEST, MOST);
        let rounds = waiting.div_ceil(self.jobs).max(1) as u32;
        let turn = |end: Instant| Instant::now() + end.saturating_duration_since(Instant::now()) / rounds;
        Budget {
            cases: self.cases.unwrap_or(if self.time.is_some() { u64::MAX } else { usual }),
            steps: (self.cases.is_none() && self.time.is_none())
                .then_some((STEPS / all.max(1) as u64).clamp(FEWEST_STEPS, MOST_STEPS)),
            deadline: deadline.map(turn),
        }
    }
}
