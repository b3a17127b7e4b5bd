//! The schedule of a seed. It goes by turns: one step, and then perhaps more of the same task.

use std::time::Duration;

use super::patience::LoopTimer;
use super::scheduler::Scheduler;
use super::strategy::RandomChooser;
use crate::checkers::sync::model::ids::{ProcessId, TaskId};
use crate::checkers::sync::model::step::{Action, Choice, Enabled, Readiness, Step, Time};
use crate::checkers::sync::model::trace::AccessKind;
use crate::checkers::sync::settings::Injection;

const MINOR_STEPS_IN_A_ROW: u32 = 32;

pub struct Seeded {
    chooser: RandomChooser,
    /// The turn changes only at calls. Races show in any schedule, and without them no other matters.
    is_coarse: bool,
    /// With the step at which it is due.
    injection: Option<(Injection, u64)>,
    /// A wait that could end spuriously does so in one turn out of so many.
    spurious_odds: Option<u64>,
    steps: u64,
    most_steps: u64,
    patience: LoopTimer,
    stage: TurnStage,
    clock_skew: Duration,
}

/// How far the turn has come.
#[derive(Clone, Copy)]
enum TurnStage {
    Start,
    Ticked,
    FastForwarded,
    /// The task takes another step whatever it is, or only so many minor ones.
    Going {
        task: TaskId,
        takes_another: bool,
        minor_steps: u32,
    },
}

impl Seeded {
    /// The injection comes within the given number of steps. After `most_steps` the run is stopped.
    pub fn new(seed: u64, injection: Option<(Injection, u64)>, most_steps: u64) -> Self {
        let mut chooser = RandomChooser::new(seed);
        let injection =
            injection.map(|(injection, steps)| (injection, chooser.below(steps.max(1))));
        let (is_coarse, patience) = (seed % 3 != 1, LoopTimer::default());
        let spurious_odds = seed.is_multiple_of(2).then(|| 1 << (seed / 2 % 7));
        Self {
            chooser,
            spurious_odds,
            is_coarse,
            injection,
            steps: 0,
            most_steps,
            patience,
            stage: TurnStage::Start,
            clock_skew: Duration::ZERO,
        }
    }

    pub fn with_clock_skew(self, clock_skew: Duration) -> Self {
        Self { clock_skew, ..self }
    }

    /// The steps since the second process or thread was created.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    fn go_on(&mut self, enabled: &Enabled) -> Option<Choice> {
        let TurnStage::Going { task, takes_another, minor_steps } = self.stage else { return None };
        self.stage = TurnStage::Start;
        let Step { readiness, action, .. } = *enabled.step(task)?;
        let minor_steps = match (readiness, action) {
            (_, Action::EndSleep | Action::TimeOut) => return None,
            _ if takes_another => minor_steps,
            (Readiness::Busy, action) if is_minor(action) && minor_steps > 0 => {
                self.steps += u64::from(enabled.is_concurrent);
                minor_steps - 1
            }
            _ => return None,
        };
        self.stage = TurnStage::Going { task, takes_another: false, minor_steps };
        Some(Choice::Step(task))
    }

    fn inject(&mut self, enabled: &Enabled) -> Option<Choice> {
        let (injection, _) = self.injection.filter(|&(_, due)| self.steps > due)?;
        let (first, children): (Vec<ProcessId>, Vec<ProcessId>) =
            enabled.living.iter().partition(|&&it| it == ProcessId::FIRST);
        let choice = match injection {
            Injection::KillChild if children.is_empty() => return None,
            Injection::KillChild => Some(Choice::Kill(self.chooser.pick(&children))),
            Injection::KillParent => first.first().copied().map(Choice::Kill),
            Injection::Interrupt => Some(Choice::Interrupt),
        };
        self.injection = None;
        choice
    }

    /// Every other seed has one. The seeds differ in how many waits they tend to let pass first.
    fn spurious_wake(&mut self, enabled: &Enabled) -> Option<Choice> {
        let odds = self.spurious_odds.filter(|_| !enabled.may_wake_spuriously.is_empty())?;
        (self.chooser.below(odds) == 0)
            .then(|| Choice::SpuriousWake(self.chooser.pick(&enabled.may_wake_spuriously)))
    }

    fn begin_turn(&mut self, enabled: &Enabled) -> Choice {
        let Some(Step { task, action, .. }) = self.chooser.next(enabled) else {
            self.stage = TurnStage::Ticked;
            return if enabled.time == Time::NothingAhead {
                Choice::FastForward
            } else {
                Choice::Tick
            };
        };
        self.steps += u64::from(enabled.is_concurrent);
        self.patience.count_turn();
        // Or a newborn would nearly always lose the first lock to its parent.
        let takes_another = action == Action::RunOn && self.chooser.below(2) == 0;
        let minor_steps = if self.is_coarse { MINOR_STEPS_IN_A_ROW } else { 0 };
        self.stage = TurnStage::Going { task, takes_another, minor_steps };
        Choice::Step(task)
    }
}

/// The C library changes the signal mask around each creation of a thread. If the turn changed
/// there, the first threads would be done before the last had begun.
fn is_minor(action: Action) -> bool {
    matches!(action, Action::Access(AccessKind::Plain) | Action::Syscall("rt_sigprocmask"))
}

impl Scheduler for Seeded {
    fn clock_skew(&self) -> Duration {
        self.clock_skew
    }

    fn choose(&mut self, enabled: &Enabled) -> Option<Choice> {
        let longest_waiter = enabled.waiters.first().copied().map(Choice::Wake);
        if let Some(choice) = longest_waiter.or_else(|| self.go_on(enabled)) {
            return Some(choice);
        }
        let (stage, choice) = match self.stage {
            TurnStage::FastForwarded => return Some(self.begin_turn(enabled)),
            TurnStage::Start if enabled.time == Time::Due => (TurnStage::Ticked, Choice::Tick),
            _ if self.steps >= self.most_steps && !self.patience.has_given_up() => return None,
            _ => match self.inject(enabled).or_else(|| self.spurious_wake(enabled)) {
                Some(injection) => (TurnStage::Start, injection),
                None if self.patience.is_spent(enabled) => {
                    (TurnStage::FastForwarded, Choice::FastForward)
                }
                None => return Some(self.begin_turn(enabled)),
            },
        };
        self.stage = stage;
        Some(choice)
    }
}
