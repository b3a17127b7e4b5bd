//! The scheduler of one run of a search.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::event::Lap;
use super::event::Sleeper;
use super::event::{Attempt, Event};
use super::laps::Pollers;
use super::tree::Branch;
use crate::checkers::sync::explore::round_robin::{LONGEST_TURN, RoundRobin};
use crate::checkers::sync::explore::scheduler::Scheduler;
use crate::checkers::sync::model::footprint::{Footprint, Incompleteness, Preview};
use crate::checkers::sync::model::ids::{ProcessId, TaskId};
use crate::checkers::sync::model::step::{Action, Choice, Enabled, Outlook, Step};
use crate::checkers::sync::settings::Injection;

/// The rest of a longer run is made, but not searched.
const MOST_EVENTS: usize = 40_000;

pub struct End {
    pub path: Vec<Branch>,
    pub events: Vec<Event>,
    pub attempts: Vec<Attempt>,
    pub doubts: BTreeSet<Incompleteness>,
    pub has_left_a_loop: bool,
}

pub struct Walk {
    path: Vec<Branch>,
    events: Vec<Event>,
    asleep: Vec<Sleeper>,
    /// All that was on offer before the latest event, behind a gate or not, each with its cause.
    offered: BTreeMap<Choice, Option<usize>>,
    attempts: BTreeMap<TaskId, Attempt>,
    /// Of the latest choices, if inner steps have followed them.
    unobserved: Option<Footprint>,
    pollers: Pollers,
    injection: Option<Injection>,
    round_robin: RoundRobin,
    steps_left: u64,
    stage: Stage,
    doubts: BTreeSet<Incompleteness>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// The latest event is yet to get its footprint.
    Searching,
    /// It is only waiting to see whether a standstill lasts.
    Standing,
    Lost,
    /// All that could follow has been tried in another run.
    Abandoned,
}

impl Walk {
    pub(super) fn new(
        path: Vec<Branch>,
        injection: Option<Injection>,
        patience: usize,
        most_steps: u64,
    ) -> Self {
        let (events, asleep, offered, attempts, round_robin, doubts) = Default::default();
        let (pollers, stage) = (Pollers::new(patience), Stage::Searching);
        Self {
            path,
            events,
            asleep,
            offered,
            attempts,
            unobserved: None,
            pollers,
            injection,
            round_robin,
            steps_left: most_steps,
            stage,
            doubts,
        }
    }

    pub fn is_abandoned(&self) -> bool {
        self.stage == Stage::Abandoned
    }

    pub(super) fn end(mut self, last: Option<&Footprint>) -> End {
        match (self.stage, last) {
            (Stage::Searching, Some(last)) => {
                self.observe(&Enabled { latest: last.clone(), ..Enabled::default() })
            }
            (Stage::Searching, None) => _ = self.events.pop(),
            _ => {}
        }
        self.doubts.extend(
            (last.is_none() && !self.is_abandoned()).then_some(Incompleteness::StoppedEarly),
        );
        if self.events.len() < self.path.len() {
            self.doubts.extend(last.map(|_| Incompleteness::DoesNotRepeat));
            (self.path, self.events) = Default::default();
        }
        let attempts =
            self.attempts.into_values().filter(|it| it.position <= self.events.len()).collect();
        End {
            path: self.path,
            events: self.events,
            attempts,
            doubts: self.doubts,
            has_left_a_loop: self.pollers.has_misjudged(),
        }
    }

    /// Takes in what the latest event has done.
    fn observe(&mut self, enabled: &Enabled) {
        let whole = self
            .unobserved
            .take()
            .map(|it| Enabled { latest: it.followed_by(&enabled.latest), ..enabled.clone() });
        let enabled = whole.as_ref().unwrap_or(enabled);
        let (steps, injections) =
            (enabled.steps.iter().map(|it| Choice::Step(it.task)), self.injections(enabled));
        let latest = self.events.iter().rposition(|it| !matches!(it.choice, Choice::Wake(_)));
        let offered = steps
            .chain(injections.iter().copied())
            .map(|it| (it, self.offered.get(&it).copied().unwrap_or(latest)));
        self.offered = offered.collect();
        let (Some(latest), Some(last)) = (latest, self.events.last()) else { return };
        // A wake is part of the step that gives it.
        let (choice, was_shut) = (last.choice, last.preview.gate.filter(|it| !it.is_open));
        let footprint = &mut self.events[latest].footprint;
        footprint.fresh =
            if footprint.touches.is_empty() { enabled.latest.fresh } else { footprint.fresh };
        footprint.touches.extend(&enabled.latest.touches);
        self.asleep.retain(|it| it.choice != choice && !it.is_woken_by(&enabled.latest));
        if let Choice::Step(task) = choice {
            let has_passed = was_shut.is_some_and(|it| enabled.latest.of(it.object).is_some())
                && enabled.step(task).is_some();
            self.doubts.extend(has_passed.then_some(Incompleteness::Mispredicted));
        }
        if let Some(first) = self.pollers.observe(&mut self.events, enabled) {
            self.asleep = self.events[first]
                .asleep
                .iter()
                .filter(|it| it.choice != choice)
                .cloned()
                .collect();
        }
        let (open, event) = (self.open(enabled), &mut self.events[latest]);
        let is_lost = |it: &Choice| match it {
            Choice::Step(_) => !open.contains(it),
            _ => event.is_forced || !injections.contains(it),
        };
        let spoilt = event.rivals.iter().copied().filter(|it| *it != event.choice && is_lost(it));
        // Its wait could have begun before the signal came.
        let jolted = enabled
            .steps
            .iter()
            .filter(|it| it.preview.is_disturbed && self.attempts.contains_key(&it.task));
        event.spoilt = spoilt.chain(jolted.map(|it| Choice::Step(it.task))).collect();
        for step in &enabled.steps {
            match step.preview.gate.filter(|it| !it.is_open) {
                Some(gate) => self.attempts.insert(
                    step.task,
                    Attempt { task: step.task, gate, position: self.events.len() },
                ),
                None => self.attempts.remove(&step.task),
            };
        }
    }

    /// The steps that would get somewhere.
    fn open(&self, enabled: &Enabled) -> Vec<Choice> {
        let is_open = |it: &&Step| {
            it.preview.gate.is_none_or(|gate| gate.is_open) && !self.pollers.is_parked(it.task)
        };
        enabled.steps.iter().filter(is_open).map(|it| Choice::Step(it.task)).collect()
    }

    fn injections(&self, enabled: &Enabled) -> Vec<Choice> {
        let victims = |are_first: bool| {
            enabled
                .living
                .iter()
                .filter(|&&it| (it == ProcessId::FIRST) == are_first)
                .map(|&it| Choice::Kill(it))
                .collect()
        };
        match self.injection.filter(|_| !enabled.living.is_empty()) {
            None => Vec::new(),
            Some(Injection::KillChild) => victims(false),
            Some(Injection::KillParent) => victims(true),
            Some(Injection::Interrupt) => vec![Choice::Interrupt],
        }
    }

    /// The same task while it can, and then the next. `None` if all are asleep.
    fn natural(&self, rivals: &[Choice]) -> Option<Choice> {
        let awake = Vec::from_iter(
            rivals
                .iter()
                .copied()
                .filter(|&it| self.asleep.iter().all(|sleeper| sleeper.choice != it)),
        );
        let mut earlier = self
            .events
            .iter()
            .rev()
            .map(|it| it.choice)
            .filter(|it| matches!(it, Choice::Step(_)))
            .peekable();
        let latest = earlier.peek().copied().unwrap_or(Choice::Step(TaskId(0)));
        let is_tired = awake.len() > 1
            && earlier.take(LONGEST_TURN as usize).take_while(|&it| it == latest).count()
                == LONGEST_TURN as usize;
        let comes_next = |it: &&Choice| {
            matches!(it, Choice::Step(_)) && (**it > latest || (**it == latest && !is_tired))
        };
        awake.iter().find(comes_next).or(awake.first()).copied()
    }

    /// Those that would block do so, and then time passes or the loops go on.
    fn forced(&mut self, enabled: &Enabled) -> Option<Choice> {
        let blocks = |it: &&Step| {
            it.preview.gate.is_some_and(|gate| !gate.is_open)
                && it.operation.action != Action::EndSleep
        };
        enabled
            .steps
            .iter()
            .find(blocks)
            .map(|it| Choice::Step(it.task))
            .or_else(|| self.round_robin.choose(enabled))
    }

    fn search(&mut self, enabled: &Enabled) -> Option<Choice> {
        let (open, is_wake) = (self.open(enabled), !enabled.waiters.is_empty());
        let (is_forced, signature) = (open.is_empty() && !is_wake, signature(enabled));
        self.doubts.extend(
            (enabled.withholds_a_sleep && !open.is_empty())
                .then_some(Incompleteness::SleepNearTimeout),
        );
        let mut rivals = match is_wake {
            true => enabled.waiters.iter().copied().map(Choice::Wake).collect(),
            false => [open, self.injections(enabled)].concat(),
        };
        let mut natural = if is_forced { self.forced(enabled) } else { self.natural(&rivals) };
        if natural == Some(Choice::Tick) {
            let ties = enabled.ties.iter().copied().map(Choice::TimeOut);
            natural = ties.clone().next().or(natural);
            rivals.extend(ties);
        }
        let choice = match self.path.get(self.events.len()) {
            Some(branch) if branch.node.signature != signature => {
                return self.give_up(Incompleteness::DoesNotRepeat, enabled);
            }
            _ if self.events.len() == MOST_EVENTS => {
                return self.give_up(Incompleteness::StoppedEarly, enabled);
            }
            Some(branch) => {
                // These are tried in every way, whatever they touch.
                let may_sleep =
                    |it: &Sleeper| !matches!(it.choice, Choice::Wake(_) | Choice::TimeOut(_));
                self.asleep.extend(branch.elders().into_iter().filter(may_sleep));
                branch.choice
            }
            None if natural.is_none() => {
                self.stage = Stage::Abandoned;
                return None;
            }
            None => natural?,
        };
        let is_injection = matches!(choice, Choice::Kill(_) | Choice::Interrupt);
        self.injection.take_if(|_| is_injection);
        let (mut cause, mut preview) =
            (self.offered.insert(choice, None).flatten(), Preview::default());
        if let Choice::Step(task) = choice {
            preview = enabled.step(task).map(|it| it.preview).unwrap_or_default();
            cause = cause.max(self.pollers.waker(task));
            self.attempts.remove(&task);
        }
        let spoilt = if is_wake { rivals.clone() } else { Vec::new() };
        let (footprint, asleep, is_forced) =
            (Footprint::default(), self.asleep.clone(), is_forced && !is_injection);
        self.events.push(Event {
            choice,
            footprint,
            preview,
            cause,
            is_forced,
            lap: Lap::None,
            signature,
            rivals,
            asleep,
            spoilt,
        });
        if choice == Choice::FastForward
            && enabled.livelock.is_some_and(|it| it.outlook == Outlook::Hopeless)
        {
            self.observe(&Enabled { latest: Footprint::default(), ..enabled.clone() });
            self.stage = Stage::Standing;
        }
        Some(choice)
    }

    fn give_up(&mut self, doubt: Incompleteness, enabled: &Enabled) -> Option<Choice> {
        self.doubts.insert(doubt);
        self.stage = Stage::Lost;
        self.round_robin.choose(enabled)
    }
}

impl Scheduler for Walk {
    fn choose(&mut self, enabled: &Enabled) -> Option<Choice> {
        match self.stage {
            _ if !enabled.is_concurrent => return self.round_robin.choose(enabled),
            Stage::Standing if enabled.livelock.is_none() => {
                return self.give_up(Incompleteness::WaitsOutside, enabled);
            }
            Stage::Standing => return self.round_robin.choose(enabled),
            _ => self.steps_left = self.steps_left.checked_sub(1)?,
        }
        if self.stage == Stage::Lost {
            return self.round_robin.choose(enabled);
        }
        // It counts as part of the latest event.
        let inner =
            enabled.steps.iter().find(|it| it.preview.is_inner && enabled.waiters.is_empty());
        if let Some(step) = inner {
            let so_far = self.unobserved.take().map(|it| it.followed_by(&enabled.latest));
            self.unobserved = so_far.or_else(|| Some(enabled.latest.clone()));
            return Some(Choice::Step(step.task));
        }
        self.observe(enabled);
        self.search(enabled)
    }
}

fn signature(enabled: &Enabled) -> u64 {
    // One that has been stopped in a loop of its own may stand anywhere in that.
    let look = |it: &Step| (it.operation.action != Action::RunOn).then_some(it.preview.look);
    let steps = enabled
        .steps
        .iter()
        .map(|it| (it.task, look(it), it.preview.gate.map(|gate| gate.is_open)));
    BuildHasherDefault::<DefaultHasher>::default()
        .hash_one((Vec::from_iter(steps), &enabled.waiters))
}
