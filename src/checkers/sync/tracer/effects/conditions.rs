//! The end of a wait on a condition variable, as a search sees it. The task takes the mutex again
//! like any other taker, and so can be held back until the mutex is free.

use crate::checkers::sync::model::effect::{Object, Use};
use crate::checkers::sync::model::footprint::{EnablingCondition, Incompleteness};
use crate::checkers::sync::model::ids::{Location, Lock};
use crate::checkers::sync::model::library::Purpose;
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::footprints::holders::FREE;
use crate::checkers::sync::tracer::state::tasks::task::{Next, State, Task};

/// The part of a mutex that glibc uses to take it.
const MUTEX_SIZE: u64 = 40;

/// The mutex of the wait that the task is in, if that is in shared memory and the task's next
/// access is to it. A step ends there, so that leaving the condition variable and taking the mutex
/// are two steps.
pub fn mutex_ahead(current: &Current<'_>) -> Option<Location> {
    let call = current.task().call().filter(|it| it.function.purpose == Purpose::Await)?;
    let State::Ready(Next::Access { address, .. }) = current.task().state() else { return None };
    let (mutex, is_in_it) =
        (call.arguments[1], address.wrapping_sub(call.arguments[1]) < MUTEX_SIZE);
    if let Lock::Word(at) = current.lock_at(mutex) { is_in_it.then_some(at) } else { None }
}

/// A thread that has been woken, with both objects in private memory. It does both in one step.
#[derive(Clone, Copy)]
pub struct Woken {
    mutex: Object,
    level: i32,
    /// In glibc a later signal may wait until this thread has run.
    holds_up_a_signal: bool,
}

impl Woken {
    pub fn of(current: &mut Current<'_>) -> Option<Self> {
        let call = current.task().call().filter(|it| it.function.purpose == Purpose::Await)?;
        let [condition, mutex, _] = call.arguments;
        let (
            State::Ready(Next::Return(_)),
            Lock::Private { .. },
            Lock::Private { process, address },
        ) = (current.task().state(), current.lock_at(condition), current.lock_at(mutex))
        else {
            return None;
        };
        let is_held_up = |task: &Task| {
            let call = task.call().map(|it| (it.function.purpose, it.arguments[0]));
            matches!(task.state(), State::OnFutex(_))
                && task.actor().process == process
                && call == Some((Purpose::Signal, condition))
        };
        let (mutex, holds_up_a_signal) =
            (Object::Word(process, address), current.tasks().all().any(is_held_up));
        Some(Self { mutex, level: current.footprints()?.holders.level(mutex), holds_up_a_signal })
    }

    pub fn condition(self) -> EnablingCondition {
        EnablingCondition { object: self.mutex, is_met: self.level >= FREE, need: Some(FREE) }
    }

    /// It only lets the signal go on, and then sleeps on the mutex.
    pub fn is_inner(self) -> bool {
        self.holds_up_a_signal && !self.condition().is_met
    }

    pub fn declare(self, current: &mut Current<'_>) {
        if self.is_inner() {
            return;
        }
        current.declare([Use::Write.of(self.mutex).at_level(Some(self.level))]);
        // It takes the mutex in the same step, so the signaller has no chance to come first.
        if self.holds_up_a_signal {
            current.doubt(Incompleteness::SignalHeldUp);
        }
    }
}
