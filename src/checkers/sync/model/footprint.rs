//! What a search of all schedules is told of each step, and why it may be incomplete.

use super::effect::{Effect, Object, Serial};

/// All the effects of one step. Two steps whose effects do not conflict commute.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    pub effects: Vec<Effect>,
    /// The first serial that had not been given out before the step.
    pub fresh: Serial,
}

/// What a step would wait for, if it were taken now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnablingCondition {
    pub object: Object,
    pub is_met: bool,
    /// The level that the step needs, if others can take that away.
    pub need: Option<i32>,
}

/// What is known of a step before it is taken.
#[derive(Clone, Copy, Debug, Default)]
pub struct Preview {
    pub condition: Option<EnablingCondition>,
    /// The same whenever the task is at the same place, about to use the same address.
    pub position: u64,
    /// A hash of all the task's private state. It is taken only when the task seems to loop.
    pub fingerprint: Option<u64>,
    /// The task has a signal to take that it does not ignore.
    pub has_signal: bool,
    /// The step is bookkeeping of the C library, and counts as part of the step before it.
    pub is_inner: bool,
}

/// A way to save runs that is right for most programs. If a run shows that it may be wrong for
/// this one, the search begins again without it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shortcut {
    /// A loop that only reaps children counts as one wait.
    Reaping,
    /// A wait on this object is held back until it need not block. That is the same as blocking,
    /// unless something cuts the wait short or loses its wake-up.
    HoldingBack(Object),
}

/// Why a search may have left schedules out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Incompleteness {
    DoesNotRepeat,
    DrawsOnChance,
    StoppedEarly,
    UnknownCall(&'static str),
    UnseenLocks,
    UnseenOutput,
    UnwatchedMemory,
    UnwatchedHandler,
    HandlerChangesErrno,
    StoppedInAWait,
    SeveralReceivers,
    UncertainRace,
    SleepNearTimeout,
    SignalHeldUp,
    WaitsOutside,
    Mispredicted,
    WaitAcrossTimeout,
    ExitInParts,
    Unreadable,
    /// A random schedule has shown something that the search had not.
    FailedSelfCheck,
    /// The time ran out before the random schedules were made.
    NoSelfCheck,
    DependsOnClock,
    WrongShortcut(Shortcut),
}

impl Shortcut {
    /// The kernel's objects are numbered anew in each run, so all of one kind count as one.
    pub fn holding_back(object: Object) -> Self {
        Self::HoldingBack(object.blurred(Serial(0)))
    }
}

impl Footprint {
    pub fn followed_by(mut self, next: &Self) -> Self {
        self.effects.extend(&next.effects);
        self
    }

    /// The first effect on `object`.
    pub fn of(&self, object: Object) -> Option<&Effect> {
        self.effects.iter().find(|it| it.object == object)
    }
}
