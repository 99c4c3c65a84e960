//! The choices behind a generated function.
//!
//! A new function answers from its seed, and notes the choices behind each answer as a row. The
//! shrinker then takes the seed away, which leaves a finite table and a default to make smaller.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::choices::{Choice, children};
use super::{Choices, Dictionary, Group, Length, Recording, Seed, Source};

/// Past this many different arguments a function stays pure, but its calls are no longer noted.
pub const MAX_ROWS: usize = 1 << 16;
const MAX_RETRIES: u64 = 50;
/// Small sizes would make most functions nearly constant.
const MIN_SIZE: usize = 24;

/// An answer and the source that recorded it, if one could be built.
type Built<T, E> = Result<Option<(T, Source)>, E>;

/// What tells one call from another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Key {
    /// How the arguments perturb the generator of answers. Calls that agree in this share a row.
    pub variant: u64,
    /// A digest of the arguments themselves.
    pub arguments: u64,
}

impl Key {
    /// The key of a row for these very arguments, needed where the generator itself depends on them.
    fn exact(self) -> u64 {
        Seed(self.variant).variant(self.arguments).0
    }
}

/// One generated function.
pub struct Table {
    seed: Seed,
    size: usize,
    /// Whether arguments with no row are answered from the seed, and not by the default.
    is_seeded: bool,
    is_tentative: bool,
    dictionary: Option<Arc<Dictionary>>,
    default: Vec<Choice>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The rows that a replay brought, by key.
    rows: FxHashMap<u64, Vec<Choice>>,
    /// The key of the row that answered the nth different call last time.
    order: FxHashMap<usize, u64>,
    calls: Vec<Call>,
    by_arguments: FxHashMap<u64, usize>,
    /// The first call that each row answered. `None` is the default.
    by_row: FxHashMap<Option<u64>, usize>,
    variants: FxHashSet<u64>,
}

struct Call {
    key: Key,
    row: Option<u64>,
    answer: Recording,
}

impl Source {
    /// Draws a function.
    pub fn function(&mut self) -> Arc<Table> {
        let is_random = self.is_random();
        let given = self.take().to_vec();
        let table = self.earlier.get(self.output.tables.len()).cloned().unwrap_or_else(|| {
            let mut table = Table {
                seed: Seed(self.random.bits()),
                size: self.size.max(MIN_SIZE),
                is_seeded: is_random,
                is_tentative: self.is_tentative(),
                dictionary: self.dictionary.clone(),
                default: vec![Choice::Simplest],
                state: Mutex::default(),
            };
            table.read(&given);
            Arc::new(table)
        });
        self.record(Choice::Open(Group::Function));
        self.record(Choice::Close);
        self.output.tables.push(table.clone());
        table
    }
}

impl Table {
    /// Tells this function from others, the same in every replay.
    pub fn identity(&self) -> u64 {
        self.seed.0
    }

    /// Builds the answer to a call, by running `build` on the choices for it. While that gives `None`, as
    /// it may with a filter, it is run on other choices, up to a limit.
    pub fn answer<T, E>(&self, key: Key, build: impl FnMut(Source) -> Built<T, E>) -> Result<Option<T>, E> {
        let (row, first) = self.look_up(key);
        let Some((answer, source)) = self.first_built(first, row.is_some() && self.is_seeded, build)? else {
            return Ok(None);
        };
        self.state().note(Call { key, row, answer: source.output });
        Ok(Some(answer))
    }

    /// Builds the answer to arguments that have no row. Where a seed answers those, it is the simplest.
    pub fn default_answer<T, E>(&self, build: impl FnMut(Source) -> Built<T, E>) -> Result<Option<T>, E> {
        let state = self.state();
        let used = state.by_row.get(&None).map(|call| state.calls[*call].answer.again());
        drop(state);
        let first = used.unwrap_or_else(|| self.replay(self.default.clone(), self.seed));
        Ok(self.first_built(first, false, build)?.map(|(answer, _)| answer))
    }

    /// No lock is held here: building may call this very function.
    fn first_built<T, E>(
        &self,
        first: Source,
        is_seeded: bool,
        build: impl FnMut(Source) -> Built<T, E>,
    ) -> Built<T, E> {
        let retry = |seed| if is_seeded { self.random(seed) } else { self.replay(vec![Choice::Fresh], seed) };
        let retries = (1..=MAX_RETRIES).map(|count| retry(self.seed.variant(count)));
        std::iter::once(first).chain(retries).map(build).find_map(Result::transpose).transpose()
    }

    fn look_up(&self, key: Key) -> (Option<u64>, Source) {
        let mut state = self.state();
        if let Some(call) = state.by_arguments.get(&key.arguments).map(|call| &state.calls[*call]) {
            return (call.row, call.answer.again());
        }
        if self.is_tentative {
            state.adopt(key.variant);
        }
        let given = [key.exact(), key.variant].into_iter().find_map(|row| state.rows.get_key_value(&row));
        let (row, mut source) = match given {
            Some((row, nodes)) => (Some(*row), self.replay(nodes.clone(), self.seed.variant(*row))),
            None if self.is_seeded => (Some(key.variant), self.random(self.seed)),
            None => (None, self.replay(self.default.clone(), self.seed)),
        };
        if let Some(first) = state.by_row.get(&row) {
            source.earlier.clone_from(&state.calls[*first].answer.tables);
        }
        (row, source)
    }

    fn random(&self, seed: Seed) -> Source {
        let mut source = Source::random(seed, self.size);
        source.dictionary.clone_from(&self.dictionary);
        source
    }

    fn replay(&self, nodes: Vec<Choice>, seed: Seed) -> Source {
        Source::replay(Choices { nodes, seed, size: self.size, tentative: self.is_tentative })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes over what [`Table::write`] wrote. Anything else leaves the simplest function.
    fn read(&mut self, nodes: &[Choice]) {
        let fixed =
            |at: usize| nodes.get(at).and_then(Choice::number).map_or(0, |number| number.value as u64);
        let [seed, size, is_seeded, default, rows] = &children(nodes, 0)[..] else { return };
        if nodes[0] != Choice::Open(Group::Function) {
            return;
        }
        self.seed = Seed(fixed(seed.start));
        self.size = (fixed(size.start) as usize).min(super::MAX_SIZE);
        self.is_seeded = fixed(is_seeded.start) == 1 && !self.is_tentative;
        self.default = nodes[default.clone()].to_vec();
        let mut state = self.state();
        for row in children(nodes, rows.start) {
            if let (Choice::Open(Group::Row), [key, order, answer]) =
                (nodes[row.start], &children(nodes, row.start)[..])
            {
                state.rows.insert(fixed(key.start), nodes[answer.clone()].to_vec());
                state.order.insert(fixed(order.start) as usize, fixed(key.start));
            }
        }
    }

    /// Writes the children of a [`Group::Function`]. Rows that no call used are left out.
    pub(super) fn write(&self, nodes: &mut Vec<Choice>) {
        let state = self.state();
        nodes.extend([self.seed.0, self.size as u64, self.is_seeded.into()].map(Choice::fixed));
        match state.by_row.get(&None) {
            Some(first) => state.calls[*first].answer.write(nodes),
            None => nodes.push(Choice::Simplest),
        }
        nodes.push(Choice::Open(Group::List(0, Length::ANY.limit())));
        for (order, call) in state.calls.iter().enumerate() {
            let first = state.by_row[&call.row];
            let key = match call.row {
                Some(row) if first == order => row,
                _ if state.calls[first].answer.nodes == call.answer.nodes => continue,
                _ => call.key.exact(),
            };
            nodes.extend([Choice::Open(Group::Row), Choice::fixed(key), Choice::fixed(order as u64)]);
            call.answer.write(nodes);
            nodes.push(Choice::Close);
        }
        nodes.push(Choice::Close);
    }
}

impl State {
    /// Gives an unknown argument the row that answered at this point last time, if nothing has used it.
    /// That lets an argument shrink without losing the answer that made the property fail.
    fn adopt(&mut self, variant: u64) {
        if !self.rows.contains_key(&variant)
            && !self.variants.contains(&variant)
            && let Some(old) = self.order.get(&self.calls.len())
            && !self.by_row.contains_key(&Some(*old))
            && let Some(answer) = self.rows.remove(old)
        {
            self.rows.insert(variant, answer);
        }
    }

    fn note(&mut self, call: Call) {
        if self.calls.len() < MAX_ROWS && !self.by_arguments.contains_key(&call.key.arguments) {
            self.by_arguments.insert(call.key.arguments, self.calls.len());
            self.by_row.entry(call.row).or_insert(self.calls.len());
            self.variants.insert(call.key.variant);
            self.calls.push(call);
        }
    }
}
