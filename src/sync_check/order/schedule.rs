//! Who goes next. No one way of choosing finds every fault, so the seed picks the way too.

use std::collections::HashMap;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A thread, by order of birth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskId(pub u32);

#[derive(Clone, Copy)]
pub struct Candidate {
    pub task: TaskId,
    pub mood: Mood,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mood {
    Busy,
    /// It looks again at what it has already seen, so it probably waits for another.
    Polling,
    /// It could go on, if the others were slow enough for its sleep to be over.
    Sleeping,
}

#[derive(Clone, Copy)]
enum Way {
    /// The same task goes on, but for one step in so many.
    Bursts(u32),
    /// The highest priority goes, and at one step in so many drops to a new one, as in PCT.
    Priorities(u32),
    /// All go in turn, but for one step in so many. A circle of waits
    /// needs all to be at the same point at once.
    Abreast(u32),
}

/// Each way, and whether sleepers wake early in it.
const WAYS: [(Way, bool); 11] = [
    (Way::Priorities(300), true),
    (Way::Bursts(1), true),
    (Way::Priorities(30), true),
    (Way::Bursts(4), false),
    (Way::Priorities(8), true),
    (Way::Abreast(3), true),
    (Way::Priorities(100), true),
    (Way::Bursts(1), false),
    (Way::Priorities(30), false),
    (Way::Bursts(2), true),
    (Way::Abreast(10), false),
];

/// While others are busy, the pollers get one chance in so many steps.
const POLLERS_TURN: u32 = 8;

pub struct Schedule {
    /// The turn changes only at calls. Races show in any order, and without them no other matters.
    pub is_coarse: bool,
    rng: ChaCha8Rng,
    way: Way,
    wakes_early: bool,
    latest: Option<TaskId>,
    priorities: HashMap<TaskId, u32>,
    turns: u64,
    last_turns: HashMap<TaskId, u64>,
    youngest: Option<TaskId>,
}

impl Schedule {
    pub fn new(seed: u64) -> Self {
        let (way, wakes_early) = WAYS[(seed % WAYS.len() as u64) as usize];
        let rng = ChaCha8Rng::seed_from_u64(seed);
        Self {
            is_coarse: seed % 3 != 1,
            rng,
            way,
            wakes_early,
            latest: None,
            priorities: HashMap::new(),
            turns: 0,
            last_turns: HashMap::new(),
            youngest: None,
        }
    }

    /// `candidates` are in order of birth. `None` if nobody is to go before time has passed.
    pub fn choose(&mut self, candidates: &[Candidate]) -> Option<TaskId> {
        let any = |mood: Mood| candidates.iter().any(|candidate| candidate.mood == mood);
        let (is_busy, is_polling) = (any(Mood::Busy), any(Mood::Polling));
        let pollers_go = is_polling && (!is_busy || self.one_in(POLLERS_TURN));
        let may_go = |candidate: &&Candidate| match candidate.mood {
            Mood::Busy => true,
            Mood::Polling => pollers_go,
            Mood::Sleeping => self.wakes_early || (is_polling && !is_busy),
        };
        let tasks: Vec<TaskId> = candidates.iter().filter(may_go).map(|it| it.task).collect();
        let has_forked = tasks.last() > self.youngest.as_ref();
        self.youngest = self.youngest.max(tasks.last().copied());
        self.turns += 1;
        let way = self.way;
        self.latest = match way {
            _ if tasks.len() < 2 => tasks.first().copied(),
            _ if pollers_go => Some(self.pick(&tasks)),
            Way::Bursts(length) => {
                let same = self.latest.filter(|task| tasks.contains(task) && !self.one_in(length));
                Some(same.unwrap_or_else(|| self.pick(&tasks)))
            }
            Way::Priorities(length) => self.by_priority(&tasks, length),
            Way::Abreast(length) if self.one_in(length) => Some(self.pick(&tasks)),
            Way::Abreast(_) => self.next_in_turn(&tasks, has_forked),
        };
        self.latest.inspect(|&task| _ = self.last_turns.insert(task, self.turns))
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
