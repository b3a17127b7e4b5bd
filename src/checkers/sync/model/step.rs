//! What an execution offers, and what a scheduler answers.

use super::footprint::{Footprint, Preview};
use super::ids::{ProcessId, TaskId};
use super::trace::AccessKind;

/// All that can happen next.
#[derive(Clone, Debug, Default)]
pub struct Enabled {
    /// In order of creation.
    pub steps: Vec<Step>,
    /// If there are any, a futex is to wake one of them first. The longest waiting comes first.
    pub waiters: Vec<TaskId>,
    /// The processes that a signal from outside could reach.
    pub living: Vec<ProcessId>,
    pub time: Time,
    /// The tasks whose timeouts or timers come next, if they are so close that any might be the first.
    pub ties: Vec<TaskId>,
    /// The tasks that are about to wait on a condition, and may be woken from it with no signal.
    pub may_wake_spuriously: Vec<TaskId>,
    pub livelock: Option<Livelock>,
    /// There has been a second process or thread. A schedule begins there.
    pub is_concurrent: bool,
    /// The footprint of the latest choice. It is empty unless the run is part of a search.
    pub latest: Footprint,
    /// A short sleep may not end yet, or a timeout would come too near.
    pub withholds_a_sleep: bool,
}

/// What one task would do next, up to its next such operation.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub task: TaskId,
    pub readiness: Readiness,
    pub action: Action,
    pub preview: Preview,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    Busy,
    /// It looks again at what it has already seen, so it probably waits for another.
    Polling,
    /// It could go on, if the others were slow enough for its sleep or its short timeout to end.
    Sleeping,
}

/// What a step begins with. Its effects are known only afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Access(AccessKind),
    Syscall(&'static str),
    /// A call of the C library, by a thread, on a lock in private memory.
    Call,
    /// Runs its own code: it has just been created, or the kernel has ended its wait.
    RunOn,
    /// Comes back from a wait that we kept for it.
    Return,
    EndSleep,
    /// Gives up a wait whose timeout may expire at any point.
    TimeOut,
}

/// Whether a sleep, a timeout or a timer is to end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Time {
    #[default]
    NothingAhead,
    Ahead,
    Due,
}

/// Every task is blocked, or in a loop that it cannot leave by itself.
#[derive(Clone, Copy, Debug)]
pub struct Livelock {
    /// How many tasks still take steps or sleep.
    pub movers: u64,
    pub outlook: Outlook,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// Time will change something.
    Event,
    /// The loops only pass locks round, and wait for nothing.
    Endless,
    Hopeless,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Choice {
    Step(TaskId),
    /// Of a futex's waiters, the one that is woken.
    Wake(TaskId),
    /// What is due happens. If nothing is, time passes until something is.
    Tick,
    /// Time passes, but only the timeout of one of the ties fires.
    TimeOut(TaskId),
    /// The wait on a condition that the task is about to begin will end with no signal.
    SpuriousWake(TaskId),
    /// Skips the loops of a livelock: time passes to its next event, or the run ends.
    FastForward,
    /// SIGKILL from outside.
    Kill(ProcessId),
    /// SIGINT to all, as by Ctrl-C.
    Interrupt,
}

impl Enabled {
    pub fn step(&self, task: TaskId) -> Option<&Step> {
        self.steps.iter().find(|step| step.task == task)
    }

    pub fn has(&self, readiness: Readiness) -> bool {
        self.steps.iter().any(|step| step.readiness == readiness)
    }

    pub fn allows(&self, choice: Choice) -> bool {
        match choice {
            Choice::Wake(task) => self.waiters.contains(&task),
            _ if !self.waiters.is_empty() => false,
            Choice::Step(task) => self.step(task).is_some(),
            // Nobody is so slow that a timeout fires, since a program may trust a generous one.
            Choice::Tick if self.time == Time::Ahead => !self.has(Readiness::Busy),
            Choice::Tick => self.time == Time::Due,
            Choice::TimeOut(task) => self.ties.contains(&task) && self.allows(Choice::Tick),
            Choice::FastForward => self.livelock.is_some_and(|it| it.outlook != Outlook::Endless),
            Choice::Kill(process) => self.living.contains(&process),
            Choice::SpuriousWake(task) => self.may_wake_spuriously.contains(&task),
            Choice::Interrupt => true,
        }
    }
}
