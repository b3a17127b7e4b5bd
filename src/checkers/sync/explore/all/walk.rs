//! The scheduler of one run of a search. It follows a path of the tree, and then goes on with few
//! context switches.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::polling::Pollers;
use super::transition::{HeldStep, Idle, Sleeper, Transition};
use super::tree::Branch;
use crate::checkers::sync::explore::round_robin::{LONGEST_TURN, RoundRobin};
use crate::checkers::sync::explore::scheduler::Scheduler;
use crate::checkers::sync::model::effect::{Object, Use};
use crate::checkers::sync::model::footprint::{Footprint, Incompleteness, Shortcut};
use crate::checkers::sync::model::ids::{ProcessId, TaskId};
use crate::checkers::sync::model::step::{Action, Choice, Enabled, Outlook, Step};
use crate::checkers::sync::settings::Injection;

/// The rest of a longer run is made, but not searched.
const MOST_TRANSITIONS: usize = 40_000;

/// What a walk has found.
pub struct Walked {
    pub path: Vec<Branch>,
    pub run: Vec<Transition>,
    pub held: Vec<HeldStep>,
    pub doubts: BTreeSet<Incompleteness>,
}

pub struct Walk {
    path: Vec<Branch>,
    wrong: BTreeSet<Shortcut>,
    run: Vec<Transition>,
    sleep_set: Vec<Sleeper>,
    /// All that was on offer before the latest transition, held back or not, each with its cause.
    offered: BTreeMap<Choice, Option<usize>>,
    /// The steps among those that would have been a timeout.
    timeouts: Vec<Choice>,
    held: BTreeMap<TaskId, HeldStep>,
    /// The effects of the latest choices, if inner steps have followed them.
    unobserved: Option<Footprint>,
    pollers: Pollers,
    /// The tasks whose latest step has begun a sleep, and those that have ended one.
    sleeping: BTreeSet<TaskId>,
    have_slept: BTreeSet<TaskId>,
    injection: Option<Injection>,
    round_robin: RoundRobin,
    steps_left: u64,
    stage: WalkStage,
    doubts: BTreeSet<Incompleteness>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum WalkStage {
    /// The latest transition is yet to get its footprint.
    Searching,
    /// The run only goes on to see whether its deadlock or livelock lasts.
    Stuck,
    /// The run goes on, but is not searched.
    Lost,
    /// All that could follow has been tried in another run.
    Abandoned,
}

impl Walk {
    /// It takes none of the `wrong` shortcuts, and stops its run after `most_steps`.
    pub(super) fn new(
        path: Vec<Branch>,
        wrong: BTreeSet<Shortcut>,
        injection: Option<Injection>,
        most_steps: u64,
    ) -> Self {
        Self {
            path,
            wrong,
            run: Vec::new(),
            sleep_set: Vec::new(),
            offered: BTreeMap::new(),
            timeouts: Vec::new(),
            held: BTreeMap::new(),
            unobserved: None,
            pollers: Pollers::default(),
            sleeping: BTreeSet::new(),
            have_slept: BTreeSet::new(),
            injection,
            round_robin: RoundRobin::default(),
            steps_left: most_steps,
            stage: WalkStage::Searching,
            doubts: BTreeSet::new(),
        }
    }

    pub fn is_abandoned(&self) -> bool {
        self.stage == WalkStage::Abandoned
    }

    /// `last` is the footprint of the run's last step, unless the run was stopped early.
    pub(super) fn end(mut self, last: Option<&Footprint>) -> Walked {
        match (self.stage, last) {
            (WalkStage::Searching, Some(last)) => {
                let enabled = Enabled { latest: last.clone(), ..Enabled::default() };
                self.observe(&without(&self.wrong, &enabled));
            }
            (WalkStage::Searching, None) => _ = self.run.pop(),
            _ => {}
        }
        if last.is_none() && !self.is_abandoned() {
            self.doubts.insert(Incompleteness::StoppedEarly);
        }
        if self.run.len() < self.path.len() {
            self.doubts.extend(last.map(|_| Incompleteness::DoesNotRepeat));
            (self.path, self.run) = Default::default();
        }
        let held = self.held.into_values().filter(|it| it.position <= self.run.len()).collect();
        Walked { path: self.path, run: self.run, held, doubts: self.doubts }
    }

    /// Takes in what the latest transition has done.
    fn observe(&mut self, enabled: &Enabled) {
        let whole = self
            .unobserved
            .take()
            .map(|it| Enabled { latest: it.followed_by(&enabled.latest), ..enabled.clone() });
        let enabled = whole.as_ref().unwrap_or(enabled);
        // A wake is part of the step that gives it.
        let latest = self.run.iter().rposition(|it| !matches!(it.choice, Choice::Wake(_)));
        let woken_in_time = self.note_offer(enabled, latest);
        let (Some(latest), Some(last)) = (latest, self.run.last()) else { return };
        let (choice, unmet) = (last.choice, last.preview.condition.filter(|it| !it.is_met));
        let footprint = &mut self.run[latest].footprint;
        if footprint.effects.is_empty() {
            footprint.fresh = enabled.latest.fresh;
        }
        footprint.effects.extend(&enabled.latest.effects);
        self.sleep_set.retain(|it| it.choice != choice && !it.is_woken_by(&enabled.latest));
        if let Choice::Step(task) = choice
            && unmet.is_some_and(|it| {
                it.object != Object::Clock && enabled.latest.of(it.object).is_some()
            })
            && enabled.step(task).is_some()
        {
            self.doubts.insert(Incompleteness::Mispredicted);
        }
        if let Some(first) = self.pollers.observe(&mut self.run, enabled) {
            self.sleep_set = self.run[first].sleep_set.clone();
            self.sleep_set.retain(|it| it.choice != choice);
        }
        let (open, injections) = (self.open(enabled), self.injections(enabled));
        let transition = &mut self.run[latest];
        let is_disabled = |it: &Choice| match it {
            Choice::Step(_) => {
                !open.contains(it) || woken_in_time.contains(it) || transition.disabled.contains(it)
            }
            _ => transition.is_forced || !injections.contains(it),
        };
        let others = transition.alternatives.iter().copied().filter(|it| *it != transition.choice);
        transition.disabled = others.filter(is_disabled).collect();
        // A signal does something else to a wait that has begun, so the held step is also tried first.
        let signalled = enabled.steps.iter().filter(|it| {
            it.preview.has_signal
                && self.held.get(&it.task).is_some_and(|it| it.condition.object != Object::Clock)
        });
        transition.disabled.extend(signalled.map(|it| Choice::Step(it.task)));
        self.note_held_steps(enabled);
    }

    /// Gives each new choice `latest` for its cause. Returns the steps that were a timeout, and are
    /// now the return from a wait that `latest` has ended.
    fn note_offer(&mut self, enabled: &Enabled, latest: Option<usize>) -> Vec<Choice> {
        let timeouts = enabled.steps.iter().filter(|it| it.action == Action::TimeOut);
        let timeouts = Vec::from_iter(timeouts.map(|it| Choice::Step(it.task)));
        let mut woken = std::mem::replace(&mut self.timeouts, timeouts);
        woken.retain(|it| !self.timeouts.contains(it));
        woken.iter().for_each(|it| _ = self.offered.remove(it));
        let choices =
            enabled.steps.iter().map(|it| Choice::Step(it.task)).chain(self.injections(enabled));
        self.offered =
            choices.map(|it| (it, self.offered.get(&it).copied().unwrap_or(latest))).collect();
        woken
    }

    fn note_held_steps(&mut self, enabled: &Enabled) {
        for &Step { task, preview, .. } in &enabled.steps {
            let former = self.held.remove(&task).map(|it| it.condition.object);
            // Its object has been removed, say. That does something else to a wait that has begun.
            if let Some(object) =
                former.filter(|_| preview.condition.is_none() && !preview.has_signal)
            {
                self.doubts.insert(Incompleteness::WrongShortcut(Shortcut::holding_back(object)));
            }
            if let Some(condition) = preview.condition.filter(|it| !it.is_met) {
                self.held.insert(task, HeldStep { task, condition, position: self.run.len() });
            }
        }
    }

    /// The steps that would get somewhere.
    fn open(&self, enabled: &Enabled) -> Vec<Choice> {
        let is_open = |it: &&Step| {
            it.preview.condition.is_none_or(|it| it.is_met) && !self.pollers.is_parked(it.task)
        };
        enabled.steps.iter().filter(is_open).map(|it| Choice::Step(it.task)).collect()
    }

    /// The choices that may be made or not: the signal of `--inject`, and a spurious wake-up.
    fn injections(&self, enabled: &Enabled) -> Vec<Choice> {
        let victims = |are_first: bool| {
            let living = enabled.living.iter().filter(|&&it| (it == ProcessId::FIRST) == are_first);
            living.map(|&it| Choice::Kill(it)).collect()
        };
        let signals = match self.injection.filter(|_| !enabled.living.is_empty()) {
            None => Vec::new(),
            Some(Injection::KillChild) => victims(false),
            Some(Injection::KillParent) => victims(true),
            Some(Injection::Interrupt) => vec![Choice::Interrupt],
        };
        let wakes = enabled.may_wake_spuriously.iter().copied().map(Choice::SpuriousWake);
        signals.into_iter().chain(wakes).collect()
    }

    /// The same task while it can, and then the next. `None` if all are in the sleep set.
    fn natural(&self, alternatives: &[Choice]) -> Option<Choice> {
        let is_awake = |choice: &Choice| self.sleep_set.iter().all(|it| it.choice != *choice);
        let awake = Vec::from_iter(alternatives.iter().copied().filter(is_awake));
        let choices = self.run.iter().rev().map(|it| it.choice);
        let mut earlier = choices.filter(|it| matches!(it, Choice::Step(_))).peekable();
        let latest = earlier.peek().copied().unwrap_or(Choice::Step(TaskId(0)));
        let longest = LONGEST_TURN as usize;
        let is_preempted = awake.len() > 1
            && earlier.take(longest).take_while(|&it| it == latest).count() == longest;
        let comes_next = |it: &&Choice| {
            matches!(it, Choice::Step(_)) && (**it > latest || (**it == latest && !is_preempted))
        };
        awake.iter().find(comes_next).or(awake.first()).copied()
    }

    /// The steps that would block do so, and then time passes or the loops go on.
    fn forced(&mut self, enabled: &Enabled) -> Option<Choice> {
        let blocks = |it: &&Step| {
            it.preview.condition.is_some_and(|it| !it.is_met) && it.action != Action::EndSleep
        };
        let blocking = enabled.steps.iter().find(blocks).map(|it| Choice::Step(it.task));
        blocking.or_else(|| self.round_robin.choose(enabled))
    }

    fn search(&mut self, enabled: &Enabled) -> Option<Choice> {
        let (open, is_wake) = (self.open(enabled), !enabled.waiters.is_empty());
        let (is_forced, signature) = (open.is_empty() && !is_wake, signature(enabled));
        if enabled.withholds_a_sleep && !open.is_empty() {
            self.doubts.insert(Incompleteness::SleepNearTimeout);
        }
        let steps = enabled.steps.iter().map(|it| Choice::Step(it.task));
        let withheld = steps.filter(|it| !open.contains(it)).collect();
        let mut alternatives = match is_wake {
            true => enabled.waiters.iter().copied().map(Choice::Wake).collect(),
            false => [open, self.injections(enabled)].concat(),
        };
        let mut natural =
            if is_forced { self.forced(enabled) } else { self.natural(&alternatives) };
        if natural == Some(Choice::Tick) {
            self.doubt_a_delayed_sleep(enabled);
            let ties = enabled.ties.iter().copied().map(Choice::TimeOut);
            natural = ties.clone().next().or(natural);
            alternatives.extend(ties);
        }
        let choice = match self.path.get(self.run.len()) {
            Some(branch) if branch.node.signature != signature => {
                return self.give_up(Incompleteness::DoesNotRepeat, enabled);
            }
            _ if self.run.len() == MOST_TRANSITIONS => {
                return self.give_up(Incompleteness::StoppedEarly, enabled);
            }
            Some(branch) => {
                // Wakes and ties are tried in every way, whatever their effects.
                let may_sleep =
                    |it: &Sleeper| !matches!(it.choice, Choice::Wake(_) | Choice::TimeOut(_));
                self.sleep_set.extend(branch.elders().into_iter().filter(may_sleep));
                branch.choice
            }
            None if natural.is_none() => {
                self.stage = WalkStage::Abandoned;
                return None;
            }
            None => natural?,
        };
        let is_injection = matches!(choice, Choice::Kill(_) | Choice::Interrupt);
        self.injection.take_if(|_| is_injection);
        let task = if let Choice::Step(task) = choice { Some(task) } else { None };
        if let Some(step) = task.and_then(|it| enabled.step(it)) {
            self.note_step(step);
        }
        self.run.push(Transition {
            choice,
            footprint: Footprint::default(),
            preview: task.and_then(|it| enabled.step(it)).map(|it| it.preview).unwrap_or_default(),
            cause: self
                .offered
                .insert(choice, None)
                .flatten()
                .max(task.and_then(|it| self.pollers.waker(it))),
            is_forced: is_forced && !is_injection,
            idle: Idle::No,
            signature,
            disabled: if is_wake { alternatives.clone() } else { Vec::new() },
            alternatives,
            withheld,
            sleep_set: self.sleep_set.clone(),
        });
        if choice == Choice::FastForward
            && enabled.livelock.is_some_and(|it| it.outlook == Outlook::Hopeless)
        {
            self.observe(&Enabled { latest: Footprint::default(), ..enabled.clone() });
            self.stage = WalkStage::Stuck;
        }
        Some(choice)
    }

    fn note_step(&mut self, &Step { task, action, .. }: &Step) {
        self.held.remove(&task);
        self.sleeping.remove(&task);
        match action {
            Action::Syscall(name) if name.ends_with("sleep") => _ = self.sleeping.insert(task),
            Action::EndSleep => _ = self.have_slept.insert(task),
            _ => {}
        }
    }

    /// A timeout is about to come before the end of some sleep. Sleeps commute, but how far they have
    /// moved the clocks depends on whether they overlapped. So in an equivalent schedule that sleep
    /// might have ended in time.
    fn doubt_a_delayed_sleep(&mut self, enabled: &Enabled) {
        let is_delayed = |task: &TaskId| {
            enabled.step(*task).is_none() && self.have_slept.iter().any(|it| it != task)
        };
        if self.sleeping.iter().any(is_delayed) {
            self.doubts.insert(Incompleteness::SleepNearTimeout);
        }
    }

    fn give_up(&mut self, doubt: Incompleteness, enabled: &Enabled) -> Option<Choice> {
        self.doubts.insert(doubt);
        self.stage = WalkStage::Lost;
        self.round_robin.choose(enabled)
    }
}

impl Scheduler for Walk {
    fn choose(&mut self, enabled: &Enabled) -> Option<Choice> {
        match self.stage {
            _ if !enabled.is_concurrent => return self.round_robin.choose(enabled),
            WalkStage::Stuck if enabled.livelock.is_none() => {
                return self.give_up(Incompleteness::WaitsOutside, enabled);
            }
            WalkStage::Stuck => return self.round_robin.choose(enabled),
            _ => self.steps_left = self.steps_left.checked_sub(1)?,
        }
        if self.stage == WalkStage::Lost {
            return self.round_robin.choose(enabled);
        }
        let enabled = &*without(&self.wrong, enabled);
        if let Some(inner) =
            enabled.steps.iter().find(|it| it.preview.is_inner && enabled.waiters.is_empty())
        {
            let so_far = self.unobserved.take().map(|it| it.followed_by(&enabled.latest));
            self.unobserved = so_far.or_else(|| Some(enabled.latest.clone()));
            return Some(Choice::Step(inner.task));
        }
        self.observe(enabled);
        self.search(enabled)
    }
}

/// The offer without the `wrong` shortcuts. A wait on such an object is tried whether or not it
/// would block, and so it has to wait for nothing and commutes with nothing.
fn without<'a>(wrong: &BTreeSet<Shortcut>, enabled: &'a Enabled) -> Cow<'a, Enabled> {
    if wrong.iter().all(|it| *it == Shortcut::Reaping) {
        return Cow::Borrowed(enabled);
    }
    let is_tried = |object: Object| wrong.contains(&Shortcut::holding_back(object));
    let mut plain = enabled.clone();
    for preview in plain.steps.iter_mut().map(|it| &mut it.preview) {
        if preview.condition.take_if(|it| is_tried(it.object)).is_some() {
            preview.is_inner = false;
        }
    }
    for effect in &mut plain.latest.effects {
        effect.how = match effect.how {
            Use::Give | Use::Take if is_tried(effect.object) => Use::Write,
            // The end of a pipe is awaited on another object than its data.
            Use::Await
                if is_tried(effect.object) || matches!(effect.object, Object::Kernel(..)) =>
            {
                Use::Read
            }
            how => how,
        };
    }
    Cow::Owned(plain)
}

fn signature(enabled: &Enabled) -> u64 {
    // A task that has been stopped in a loop of its own may stand anywhere in that.
    let position = |it: &Step| (it.action != Action::RunOn).then_some(it.preview.position);
    let steps = enabled
        .steps
        .iter()
        .map(|it| (it.task, position(it), it.preview.condition.map(|it| it.is_met)));
    BuildHasherDefault::<DefaultHasher>::default()
        .hash_one((Vec::from_iter(steps), &enabled.waiters))
}
