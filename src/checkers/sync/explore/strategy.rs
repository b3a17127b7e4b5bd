//! Whose turn it is, by chance. No one strategy finds every fault, so the seed picks that too.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;

use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::step::{Enabled, Readiness, Step};

#[derive(Clone, Copy)]
enum Strategy {
    /// The same task goes on, but for one step in so many.
    Bursts(u32),
    /// The highest priority goes, and at one step in so many drops to a new one, as in PCT.
    Priorities(u32),
    /// All go in turn, but for one step in so many. A circular wait
    /// needs all to be at the same point at once.
    RoundRobin(u32),
}

/// Each strategy, and whether sleepers wake early in it.
const STRATEGIES: [(Strategy, bool); 11] = [
    (Strategy::Priorities(300), true),
    (Strategy::Bursts(1), true),
    (Strategy::Priorities(30), true),
    (Strategy::Bursts(4), false),
    (Strategy::Priorities(8), true),
    (Strategy::RoundRobin(3), true),
    (Strategy::Priorities(100), true),
    (Strategy::Bursts(1), false),
    (Strategy::Priorities(30), false),
    (Strategy::Bursts(2), true),
    (Strategy::RoundRobin(10), false),
];

/// While others are busy, the pollers get one chance in so many steps.
const POLLERS_TURN: u32 = 8;

pub struct RandomChooser {
    rng: ChaCha8Rng,
    strategy: Strategy,
    wakes_early: bool,
    latest: Option<TaskId>,
    priorities: FxHashMap<TaskId, u32>,
    turns: u64,
    last_turns: FxHashMap<TaskId, u64>,
    youngest: Option<TaskId>,
}

impl RandomChooser {
    pub fn new(seed: u64) -> Self {
        let (strategy, wakes_early) = STRATEGIES[(seed % STRATEGIES.len() as u64) as usize];
        let rng = ChaCha8Rng::seed_from_u64(seed);
        Self {
            rng,
            strategy,
            wakes_early,
            latest: None,
            priorities: FxHashMap::default(),
            turns: 0,
            last_turns: FxHashMap::default(),
            youngest: None,
        }
    }

    /// `None` if nobody is to go before time has passed.
    pub fn next(&mut self, enabled: &Enabled) -> Option<Step> {
        let (is_busy, is_polling) = (enabled.has(Readiness::Busy), enabled.has(Readiness::Polling));
        let pollers_go = is_polling && (!is_busy || self.one_in(POLLERS_TURN));
        let may_go = |step: &&Step| match step.readiness {
            Readiness::Busy => true,
            Readiness::Polling => pollers_go,
            Readiness::Sleeping => self.wakes_early || (is_polling && !is_busy),
        };
        let tasks: Vec<TaskId> = enabled.steps.iter().filter(may_go).map(|it| it.task).collect();
        let has_forked = tasks.last() > self.youngest.as_ref();
        self.youngest = self.youngest.max(tasks.last().copied());
        self.turns += 1;
        let strategy = self.strategy;
        self.latest = match strategy {
            _ if tasks.len() < 2 => tasks.first().copied(),
            _ if pollers_go => Some(self.pick(&tasks)),
            Strategy::Bursts(length) => {
                let same = self.latest.filter(|task| tasks.contains(task) && !self.one_in(length));
                Some(same.unwrap_or_else(|| self.pick(&tasks)))
            }
            Strategy::Priorities(length) => self.by_priority(&tasks, length),
            Strategy::RoundRobin(length) if self.one_in(length) => Some(self.pick(&tasks)),
            Strategy::RoundRobin(_) => self.next_in_turn(&tasks, has_forked),
        };
        self.last_turns.insert(self.latest?, self.turns);
        enabled.step(self.latest?).copied()
    }

    /// One of `choices`, which is not empty.
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    /// Only the generator's raw words are used, since `rand`'s ranges change between its versions.
    pub fn below(&mut self, bound: u64) -> u64 {
        self.rng.next_u64() % bound
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.below(count.into()) == 0
    }

    /// The one that has waited longest. But one that has just forked may have more to fork.
    fn next_in_turn(&self, tasks: &[TaskId], has_forked: bool) -> Option<TaskId> {
        let parent = self.latest.filter(|task| has_forked && tasks.contains(task));
        parent.or_else(|| tasks.iter().copied().min_by_key(|task| self.last_turns.get(task)))
    }

    fn by_priority(&mut self, tasks: &[TaskId], length: u32) -> Option<TaskId> {
        if let Some(latest) = self.latest.filter(|_| self.one_in(length)) {
            self.priorities.remove(&latest);
            // Or the task that has drawn the lowest would stay there for ever.
            let other = self.pick(tasks);
            self.priorities.remove(&other);
        }
        let priority =
            |task: &TaskId| *self.priorities.entry(*task).or_insert_with(|| self.rng.next_u32());
        tasks.iter().copied().max_by_key(priority)
    }
}
