//! Small programs in a model, with every kind of effect. They are searched with and without the
//! reduction.

use std::collections::{BTreeSet, HashSet};

use Op::*;

use crate::checkers::sync::explore::all::Search;
use crate::checkers::sync::explore::scheduler::Scheduler;
use crate::checkers::sync::model::effect::{Effect, Object, Part, Serial, Use};
use crate::checkers::sync::model::footprint::{
    EnablingCondition, Footprint, Incompleteness, Preview,
};
use crate::checkers::sync::model::ids::{Location, MemoryId, ProcessId, TaskId};
use crate::checkers::sync::model::step::{Action, Choice, Enabled, Readiness, Step};
use crate::checkers::sync::settings::Injection;

const MOST_STEPS: u64 = 150;
const MEMORY: Object = Object::Kernel(Part::Contents, Serial(0));
const COUNTER: Object = Object::Names;

/// The number is that of a semaphore or of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Wait(usize),
    WaitForTwo(usize),
    /// A wait whose timeout can expire at any point.
    WaitBriefly(usize),
    Post(usize),
    Try(usize),
    Value(usize),
    /// Sets a semaphore to 1, and forgets who sleeps on it.
    Reset(usize),
    Load(usize),
    Store(usize),
    /// Stores only if the word is 0.
    Claim(usize),
    /// Loads the word that the latest load has chosen.
    LoadChosen,
    /// Loads all the words at once.
    Sum,
    /// Adds to a counter, without seeing it.
    Count,
    Total,
    /// Waits for the end of the next task.
    Join,
    PostIf(usize),
    /// Reads a word, and notes only whether it or one before was not 0.
    Peek(usize),
    /// Peeks, and then goes back so many steps unless a peek has seen something.
    Poll(usize, usize),
    /// Posts, and then goes back so many steps unless a peek has seen something.
    PostAndLoop(usize, usize),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
struct ToyTask {
    next: usize,
    held: i32,
    log: i64,
    has_seen: bool,
    is_blocked: bool,
    is_forgotten: bool,
    is_killed: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct ToyState {
    semaphores: [i32; 5],
    words: [i32; 2],
    counter: i32,
    tasks: Vec<ToyTask>,
}

pub struct Toy {
    pub values: [i32; 5],
    pub code: Vec<Vec<Op>>,
    pub with_kill: bool,
}

pub struct Searched {
    pub outcomes: BTreeSet<ToyState>,
    pub runs: usize,
    /// The runs that were not abandoned.
    pub schedules: usize,
}

fn semaphore(index: usize) -> Object {
    Object::Byte(Location { memory: MemoryId(1), offset: index as u64 })
}

fn word(index: usize) -> Object {
    Object::Byte(Location { memory: MemoryId(0), offset: index as u64 })
}

fn process(task: usize) -> ProcessId {
    ProcessId(task as u16 + 1)
}

/// The semaphore that an operation waits on, and how much it takes.
fn need(op: Op) -> Option<(usize, i32)> {
    match op {
        Wait(on) | WaitBriefly(on) => Some((on, 1)),
        WaitForTwo(on) => Some((on, 2)),
        _ => None,
    }
}

impl ToyTask {
    fn note(&mut self, value: i32) {
        self.log = 11 * self.log + i64::from(value);
    }
}

impl Toy {
    fn start(&self) -> ToyState {
        let tasks = vec![ToyTask::default(); self.code.len()];
        ToyState { semaphores: self.values, words: [0; 2], counter: 0, tasks }
    }

    fn op(&self, state: &ToyState, task: usize) -> Option<Op> {
        self.code[task]
            .get(state.tasks[task].next)
            .copied()
            .filter(|_| !state.tasks[task].is_killed)
    }

    fn joined(&self, task: usize) -> usize {
        (task + 1) % self.code.len()
    }

    fn would_block(&self, state: &ToyState, task: usize, op: Op) -> bool {
        state.tasks[task].is_forgotten
            || need(op).is_some_and(|(on, need)| state.semaphores[on] < need)
            || (op == Join && self.op(state, self.joined(task)).is_some())
    }

    /// The operation of a task that can take a step, if only to block or to time out.
    fn offered(&self, state: &ToyState, task: usize) -> Option<Op> {
        let is_asleep = |op: Op| state.tasks[task].is_blocked && self.would_block(state, task, op);
        self.op(state, task).filter(|&op| matches!(op, WaitBriefly(_)) || !is_asleep(op))
    }

    fn step(&self, state: &mut ToyState, index: usize) -> Vec<Effect> {
        let (op, before) = (self.op(state, index).unwrap(), state.clone());
        let (blocks, was_blocked) =
            (self.would_block(state, index, op), state.tasks[index].is_blocked);
        let mut effects = vec![Use::Add.of(Object::Running(process(index)))];
        let task = &mut state.tasks[index];
        task.is_blocked = blocks && !was_blocked;
        if task.is_blocked {
            effects.push(match need(op) {
                Some((on, _)) => Effect {
                    levels: [Some(before.semaphores[on]); 2],
                    ..Use::Write.of(semaphore(on))
                },
                None => Use::Read.of(Object::Life(process(self.joined(index)))),
            });
            return effects;
        } else if blocks {
            task.note(9);
            task.is_forgotten = false;
            effects.extend(need(op).map(|it| Use::Read.of(semaphore(it.0))));
            effects.push(Use::Write.of(Object::WaitOf(TaskId(index as u32))));
        } else {
            self.perform(state, index, op);
            effects.extend(self.effects(&before, state, index, op));
        }
        let task = &mut state.tasks[index];
        task.next += 1;
        if let Poll(_, length) | PostAndLoop(_, length) = op {
            task.next -= if std::mem::take(&mut task.has_seen) { 0 } else { length };
        }
        if task.next == self.code[index].len() {
            effects.push(Use::Add.of(Object::Life(process(index))));
        }
        effects
    }

    fn perform(&self, state: &mut ToyState, index: usize, op: Op) {
        let task = &mut state.tasks[index];
        match op {
            Wait(on) | WaitBriefly(on) => state.semaphores[on] -= 1,
            WaitForTwo(on) => state.semaphores[on] -= 2,
            Try(on) => {
                task.note(i32::from(state.semaphores[on] > 0));
                state.semaphores[on] = (state.semaphores[on] - 1).max(0);
            }
            Value(on) => task.note(state.semaphores[on]),
            Reset(on) => {
                state.semaphores[on] = 1;
                for other in 0..self.code.len() {
                    let waits = self.op(state, other).and_then(need).is_some_and(|it| it.0 == on);
                    state.tasks[other].is_forgotten |= waits && state.tasks[other].is_blocked;
                }
            }
            PostIf(_) if task.held == 0 => {}
            Post(on) | PostIf(on) | PostAndLoop(on, _) => state.semaphores[on] += 1,
            Load(on) => {
                task.held = state.words[on];
                task.note(task.held);
            }
            LoadChosen => task.note(state.words[task.held as usize % 2]),
            Store(on) => state.words[on] = (3 * task.held + index as i32 + 1) % 5,
            Claim(on) if state.words[on] == 0 => state.words[on] = index as i32 + 1,
            Claim(_) | Join => {}
            Sum => task.note(state.words.iter().sum()),
            Count => state.counter += 1,
            Total => task.note(state.counter),
            Peek(on) | Poll(on, _) => task.has_seen |= state.words[on] != 0,
        }
    }

    /// The effects of an operation that has not blocked, as the tracer would give them.
    fn effects(&self, before: &ToyState, after: &ToyState, index: usize, op: Op) -> Vec<Effect> {
        let held = before.tasks[index].held;
        let access = |on: usize| {
            let how = if before.words == after.words { Use::Read } else { Use::Write };
            vec![how.of(word(on)), Use::Within.of(MEMORY)]
        };
        match op {
            PostIf(_) if held == 0 => Vec::new(),
            Wait(on)
            | WaitForTwo(on)
            | WaitBriefly(on)
            | Post(on)
            | Try(on)
            | Value(on)
            | PostIf(on)
            | PostAndLoop(on, _) => {
                let sleeps = |it: usize| {
                    before.tasks[it].is_blocked
                        && self.op(before, it).and_then(need).is_some_and(|it| it.0 == on)
                };
                let levels = [before.semaphores[on], after.semaphores[on]];
                let how = match (levels[1] - levels[0], op) {
                    (0, _) => Use::Read,
                    _ if (0..self.code.len()).any(sleeps) => Use::Write,
                    (1, _) => Use::Give,
                    (-1, Wait(_)) => Use::Take,
                    _ => Use::Write,
                };
                vec![Effect { levels: levels.map(Some), ..how.of(semaphore(on)) }]
            }
            Reset(on) => vec![Use::Write.of(semaphore(on))],
            Load(on) | Store(on) | Claim(on) | Peek(on) | Poll(on, _) => access(on),
            LoadChosen => access(held as usize % 2),
            Sum => vec![Use::Read.of(MEMORY)],
            Count => vec![Use::Add.of(COUNTER)],
            Total => vec![Use::Read.of(COUNTER)],
            Join => vec![Use::Await.of(Object::Life(process(self.joined(index))))],
        }
    }

    fn kill(&self, state: &mut ToyState, task: usize) -> Vec<Effect> {
        let awaited = self.op(state, task).and_then(need).map(|it| Use::Read.of(semaphore(it.0)));
        state.tasks[task].is_killed = true;
        let victim = process(task);
        let effects = [
            Use::Write.of(Object::Running(victim)),
            Use::Write.of(Object::Injection),
            Use::Add.of(Object::Life(victim)),
        ];
        effects.into_iter().chain(awaited).collect()
    }

    /// `None` if a task is stuck in a loop, since where it stands and what it holds make no difference.
    fn outcome(&self, state: &ToyState) -> Option<ToyState> {
        let loops =
            |task: usize| self.code[task].iter().any(|it| matches!(it, Poll(..) | PostAndLoop(..)));
        let is_stuck_in_loop =
            |task: usize| loops(task) && state.tasks[task].next < self.code[task].len();
        let tasks = state
            .tasks
            .iter()
            .map(|&it| ToyTask { is_blocked: false, is_forgotten: false, ..it })
            .collect();
        (!(0..self.code.len()).any(is_stuck_in_loop)).then(|| ToyState { tasks, ..state.clone() })
    }

    /// The outcomes of all interleavings.
    pub fn brute_force(&self) -> BTreeSet<ToyState> {
        let (mut seen, mut waiting, mut outcomes) =
            (HashSet::new(), vec![self.start()], BTreeSet::new());
        while let Some(state) = waiting.pop() {
            if !seen.insert(state.clone()) {
                continue;
            }
            let tasks = 0..self.code.len();
            let offered =
                Vec::from_iter(tasks.clone().filter(|&it| self.offered(&state, it).is_some()));
            if offered.is_empty() {
                outcomes.extend(self.outcome(&state));
                continue;
            }
            for task in offered {
                let mut next = state.clone();
                self.step(&mut next, task);
                waiting.push(next);
            }
            let may_kill = self.with_kill && !state.tasks.iter().any(|it| it.is_killed);
            for task in tasks.filter(|&it| may_kill && self.op(&state, it).is_some()) {
                let mut next = state.clone();
                self.kill(&mut next, task);
                waiting.push(next);
            }
        }
        outcomes
    }

    fn enabled(&self, state: &ToyState, effects: Vec<Effect>) -> Enabled {
        let step = |index: usize| {
            let (op, task) = (self.offered(state, index)?, state.tasks[index]);
            let is_met = !self.would_block(state, index, op);
            let condition = match (op, need(op)) {
                (WaitBriefly(_), _) => None,
                (Join, _) => Some(EnablingCondition {
                    object: Object::Life(process(self.joined(index))),
                    is_met,
                    need: None,
                }),
                (_, need) => need.map(|(on, need)| EnablingCondition {
                    object: semaphore(on),
                    is_met,
                    need: Some(need),
                }),
            };
            let position = 2 * task.next as u64 + u64::from(task.is_blocked);
            let preview = Preview {
                condition,
                position,
                fingerprint: Some(task.has_seen.into()),
                ..Preview::default()
            };
            let action = if task.is_blocked && !is_met { Action::TimeOut } else { Action::Return };
            Some(Step { task: TaskId(index as u32), readiness: Readiness::Busy, action, preview })
        };
        Enabled {
            steps: (0..self.code.len()).filter_map(step).collect(),
            living: (0..self.code.len())
                .filter(|&it| self.op(state, it).is_some())
                .map(process)
                .collect(),
            latest: Footprint { effects, fresh: Serial(1) },
            is_concurrent: true,
            ..Enabled::default()
        }
    }

    pub fn search(&self) -> Searched {
        let mut search = Search::new(self.with_kill.then_some(Injection::KillChild));
        let mut searched = Searched { outcomes: BTreeSet::new(), runs: 0, schedules: 0 };
        while !search.is_exhausted() {
            let (mut walk, mut state, mut effects) =
                (search.walk(MOST_STEPS), self.start(), Vec::new());
            let last = loop {
                let enabled = self.enabled(&state, effects);
                if enabled.steps.is_empty() {
                    searched.outcomes.extend(self.outcome(&state));
                    break Some(enabled.latest);
                }
                effects = match walk.choose(&enabled) {
                    Some(Choice::Step(task)) => self.step(&mut state, task.0 as usize),
                    Some(Choice::Kill(victim)) => self.kill(&mut state, victim.index() - 1),
                    _ => break None,
                };
            };
            searched.runs += 1;
            searched.schedules += usize::from(!walk.is_abandoned());
            search.absorb(walk, last.as_ref(), BTreeSet::new());
        }
        let doubts = search.reach().doubts;
        assert!(doubts.iter().all(|it| *it == Incompleteness::StoppedEarly), "{doubts:?}");
        searched
    }
}
