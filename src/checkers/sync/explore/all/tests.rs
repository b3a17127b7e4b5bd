//! The search against brute force, on small programs in a model.

use std::collections::{BTreeSet, HashSet};

use Op::*;
use proptest::prelude::*;

use super::Search;
use crate::checkers::sync::explore::scheduler::Scheduler;
use crate::checkers::sync::model::effect::{Effect, Object, Serial, Use};
use crate::checkers::sync::model::footprint::*;
use crate::checkers::sync::model::ids::*;
use crate::checkers::sync::model::step::*;
use crate::checkers::sync::settings::Injection;
use crate::testing::seeded;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Op {
    Wait(usize),
    WaitForTwo(usize),
    Post(usize),
    Try(usize),
    Load(usize),
    Store(usize),
    PostIf(usize),
    /// Reads a word, and notes only whether it or one before was not 0.
    Peek(usize),
    /// The same, and then goes back so many steps unless one was.
    Poll(usize, usize),
    /// Posts, and then goes back so many steps unless a peek has seen something.
    PostAndLoop(usize, usize),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
struct Task {
    next: usize,
    held: i32,
    log: i64,
    has_seen: bool,
    is_blocked: bool,
    is_killed: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
struct State {
    semaphores: [i32; 5],
    words: [i32; 2],
    tasks: Vec<Task>,
}

struct Toy {
    values: [i32; 5],
    code: Vec<Vec<Op>>,
    with_kill: bool,
}

fn byte(offset: usize) -> Object {
    Object::Byte(Location { memory: MemoryId(0), offset: offset as u64 })
}

fn need(op: Op) -> Option<(usize, i32)> {
    match op {
        Wait(on) => Some((on, 1)),
        WaitForTwo(on) => Some((on, 2)),
        _ => None,
    }
}

fn process(task: usize) -> ProcessId {
    ProcessId(task as u16 + 1)
}

impl Toy {
    fn start(&self) -> State {
        State {
            semaphores: self.values,
            words: [0; 2],
            tasks: vec![Task::default(); self.code.len()],
        }
    }

    fn op(&self, state: &State, task: usize) -> Option<Op> {
        self.code[task]
            .get(state.tasks[task].next)
            .copied()
            .filter(|_| !state.tasks[task].is_killed)
    }

    fn is_open(&self, state: &State, task: usize) -> bool {
        self.op(state, task)
            .is_some_and(|op| need(op).is_none_or(|(on, need)| state.semaphores[on] >= need))
    }

    fn step(&self, state: &mut State, index: usize) -> Vec<Effect> {
        let (op, before) = (self.op(state, index).unwrap(), state.clone());
        let (task, mut back) = (&mut state.tasks[index], 0);
        match op {
            _ if !self.is_open(&before, index) => (task.is_blocked, back) = (true, 1),
            Wait(on) => state.semaphores[on] -= 1,
            WaitForTwo(on) => state.semaphores[on] -= 2,
            Try(on) => {
                task.log = 7 * task.log + i64::from(state.semaphores[on] > 0);
                state.semaphores[on] = (state.semaphores[on] - 1).max(0);
            }
            PostIf(_) if task.held == 0 => {}
            Post(on) | PostIf(on) | PostAndLoop(on, _) => state.semaphores[on] += 1,
            Load(on) => {
                (task.held, task.log) = (state.words[on], 7 * task.log + i64::from(state.words[on]))
            }
            Store(on) => state.words[on] = (3 * task.held + index as i32 + 1) % 5,
            Peek(on) | Poll(on, _) => task.has_seen |= state.words[on] != 0,
        }
        if let Poll(_, length) | PostAndLoop(_, length) = op {
            back = if std::mem::take(&mut task.has_seen) { 0 } else { length };
        }
        task.next = task.next + 1 - back;
        let touch = match op {
            PostIf(_) if task.held == 0 => None,
            Wait(on) | WaitForTwo(on) | Post(on) | Try(on) | PostIf(on) | PostAndLoop(on, _) => {
                let levels = [before.semaphores[on], state.semaphores[on]];
                let how = match (levels[1] - levels[0], op) {
                    (0, Try(_)) => Use::Read,
                    (1, _) => Use::Give,
                    (-1, Wait(_)) => Use::Take,
                    _ => Use::Write,
                };
                Some(Effect { levels: levels.map(Some), ..how.of(byte(on)) })
            }
            Load(on) | Store(on) | Peek(on) | Poll(on, _) => Some(
                if before.words == state.words { Use::Read } else { Use::Write }.of(byte(10 + on)),
            ),
        };
        touch.into_iter().chain([Use::Add.of(Object::Running(process(index)))]).collect()
    }

    fn kill(&self, state: &mut State, task: usize) -> Vec<Effect> {
        let awaited = self.op(state, task).and_then(need).map(|it| byte(it.0));
        state.tasks[task].is_killed = true;
        [Object::Running(process(task)), Object::Injection]
            .into_iter()
            .chain(awaited)
            .map(|it| Use::Write.of(it))
            .collect()
    }

    /// Where a loop stands makes no difference, and nor does what it holds.
    fn outcome(&self, state: &State) -> Option<State> {
        let loops =
            |task: usize| self.code[task].iter().any(|it| matches!(it, Poll(..) | PostAndLoop(..)));
        let is_stuck_in_loop =
            |task: usize| loops(task) && state.tasks[task].next < self.code[task].len();
        let tasks = state.tasks.iter().map(|&it| Task { is_blocked: false, ..it }).collect();
        (!(0..self.code.len()).any(is_stuck_in_loop)).then(|| State { tasks, ..state.clone() })
    }

    fn brute_force(&self) -> BTreeSet<State> {
        let (mut seen, mut waiting, mut outcomes) =
            (HashSet::new(), vec![self.start()], BTreeSet::new());
        while let Some(state) = waiting.pop() {
            let tasks = 0..self.code.len();
            if !seen.insert(state.clone()) {
                continue;
            } else if !tasks.clone().any(|it| self.is_open(&state, it)) {
                outcomes.extend(self.outcome(&state));
            }
            for task in tasks.filter(|&it| self.op(&state, it).is_some()) {
                let (mut stepped, mut killed) = (state.clone(), state.clone());
                self.kill(&mut killed, task);
                waiting.extend(
                    (self.with_kill && !state.tasks.iter().any(|it| it.is_killed))
                        .then_some(killed),
                );
                waiting.extend(
                    self.is_open(&state, task)
                        .then(|| self.step(&mut stepped, task))
                        .map(|_| stepped),
                );
            }
        }
        outcomes
    }

    fn enabled(&self, state: &State, effects: Vec<Effect>) -> Enabled {
        let step = |index: usize| {
            let (op, task) = (self.op(state, index)?, state.tasks[index]);
            let condition = need(op).map(|(on, need)| EnablingCondition {
                object: byte(on),
                is_met: self.is_open(state, index),
                need: Some(need),
            });
            let preview = Preview {
                is_inner: false,
                condition,
                position: task.next as u64,
                fingerprint: Some(task.has_seen.into()),
                has_signal: false,
            };
            let step = Step {
                task: TaskId(index as u32),
                readiness: Readiness::Busy,
                action: Action::Return,
                preview,
            };
            (!task.is_blocked || self.is_open(state, index)).then_some(step)
        };
        Enabled {
            steps: (0..self.code.len()).filter_map(step).collect(),
            living: (0..self.code.len())
                .filter(|&it| self.op(state, it).is_some())
                .map(process)
                .collect(),
            latest: Footprint { effects, fresh: Serial(0) },
            is_concurrent: true,
            ..Enabled::default()
        }
    }

    /// The outcomes, the runs, and those of them that were not abandoned.
    fn search(&self) -> (BTreeSet<State>, usize, usize) {
        let mut search = Search::new(self.with_kill.then_some(Injection::KillChild));
        let (mut outcomes, mut runs, mut orders) = (BTreeSet::new(), 0, 0);
        while !search.is_exhausted() {
            let (mut walk, mut state, mut effects) = (search.walk(150), self.start(), Vec::new());
            let last = loop {
                let enabled = self.enabled(&state, effects);
                if enabled.steps.is_empty() {
                    outcomes.extend(self.outcome(&state));
                    break Some(enabled.latest);
                }
                effects = match walk.choose(&enabled) {
                    Some(Choice::Step(task)) => self.step(&mut state, task.0 as usize),
                    Some(Choice::Kill(victim)) => self.kill(&mut state, victim.index() - 1),
                    _ => break None,
                };
            };
            (runs, orders) = (runs + 1, orders + usize::from(!walk.is_abandoned()));
            search.absorb(walk, last.as_ref(), BTreeSet::new());
        }
        assert!(search.reach().doubts.iter().all(|it| *it == Incompleteness::StoppedEarly));
        (outcomes, runs, orders)
    }
}

fn phrase(with_loops: bool) -> impl Strategy<Value = Vec<Op>> {
    (0..if with_loops { 17 } else { 13usize }, 0..2usize).prop_map(|(which, on)| match which {
        0 => vec![Wait(on), Load(on), Store(on), Post(on)],
        1 => vec![Wait(on), Wait(1 - on), Post(on), Post(1 - on)],
        2 => vec![Load(on), Store(on)],
        3 => vec![Load(on)],
        4 | 13 => vec![Store(on)],
        5 => vec![Try(on)],
        6 => vec![Load(on), PostIf(on)],
        7 => vec![Post(on)],
        8 => vec![Wait(on)],
        9 => vec![Wait(2), Store(on), Post(2)],
        10 => vec![WaitForTwo(on), Load(on)],
        11 => vec![Post(on), Store(on), Post(on)],
        12 => vec![Wait(on), Load(on), Wait(on)],
        14 => vec![Poll(on, 1)],
        15 => vec![Peek(on), Poll(1 - on, 2)],
        _ => vec![Wait(2), Peek(on), PostAndLoop(2, 3)],
    })
}

fn code(with_loops: bool, phrases: usize) -> impl Strategy<Value = Vec<Vec<Op>>> {
    prop::collection::vec(
        prop::collection::vec(phrase(with_loops), 1..=phrases).prop_map(|it| it.concat()),
        2..=3,
    )
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_search_finds_every_outcome(code in code(false, 2), first in 0..3, second in 0..2) {
        let toy = Toy { values: [first, second, 1, 0, 0], code, with_kill: false };
        prop_assert_eq!(toy.search().0, toy.brute_force());
    }

    #[test]
    fn it_does_so_with_polling_loops(code in code(true, 2), first in 0..3) {
        let toy = Toy { values: [first, 1, 1, 0, 0], code, with_kill: false };
        prop_assert_eq!(toy.search().0, toy.brute_force());
    }

    #[test]
    fn it_does_so_with_a_kill_at_every_point(code in code(false, 1), first in 0..3) {
        let toy = Toy { values: [first, 1, 1, 0, 0], code, with_kill: true };
        prop_assert_eq!(toy.search().0, toy.brute_force());
    }
}

fn count(values: [i32; 5], code: Vec<Vec<Op>>) -> (usize, usize) {
    let (_, runs, orders) = Toy { values, code, with_kill: false }.search();
    (runs, orders)
}

#[test]
fn each_order_is_made_once_and_few_runs_are_wasted() {
    assert_eq!(count([1; 5], (0..4).map(|on| [Wait(on), Post(on)].repeat(5)).collect()), (1, 1));
    assert_eq!(
        count(
            [1, 0, 0, 0, 0],
            (0..4).map(|on| [Wait(on), Store(0), Post((on + 1) % 4)].repeat(5)).collect()
        ),
        (1, 1)
    );
    assert_eq!(count([1; 5], vec![vec![Wait(0), Post(0)]; 4]), (24, 24));
    let (producer, consumer) = ([Wait(0), Post(1)].repeat(9), [Wait(1), Post(0)].repeat(9));
    assert_eq!(count([3, 0, 0, 0, 0], vec![producer, consumer]), (1, 1));
    let philosopher = |seat: usize| {
        let (first, second) = (seat.min((seat + 1) % 5), seat.max((seat + 1) % 5));
        vec![Wait(first), Wait(second), Post(second), Post(first)]
    };
    let (runs, orders) = count([1; 5], (0..5).map(philosopher).collect());
    assert!(orders == 30 && runs <= 65, "{orders} orders in {runs} runs");
}
