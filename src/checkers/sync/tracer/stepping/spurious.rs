//! Ends a wait on a condition with no signal, as POSIX allows.
//!
//! The C library goes back to sleep if its futex merely wakes. So the call is replaced by one that
//! unlocks the mutex and one that locks it again, which other threads may come between.

use crate::checkers::sync::model::effect::{Object, Use};
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::library::Purpose;
use crate::checkers::sync::model::trace::Note;
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::locks::UsesLocks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::machine::Machine;
use crate::checkers::sync::tracer::state::tasks::caught_call::Call;
use crate::checkers::sync::tracer::state::tasks::task::{Next, State, Task};

/// The tasks that are about to wait on a condition. There are none once one has woken spuriously.
pub fn candidates(machine: &Machine) -> Vec<TaskId> {
    let is_about_to_wait = |task: &&Task| {
        task.state() == State::Ready(Next::Call)
            && !task.may_have_signal()
            && task.call().is_some_and(|it| it.function.purpose == Purpose::Await)
    };
    let all = machine.tasks.all().filter(|_| !machine.locks.has_woken_spuriously());
    all.filter(is_about_to_wait).map(Task::id).collect()
}

/// The task is about to wait on a condition. It is now at the start of `pthread_mutex_unlock`.
pub fn begin(current: &mut Current<'_>) {
    let unlock = current.space().breakpoints().start_of("pthread_mutex_unlock");
    let Some((unlock, wait)) = unlock.zip(current.task_mut().end_call(|_| true)) else { return };
    let [condition, mutex, _] = wait.arguments;
    current.note(Note::WakesSpuriously(current.lock_at(condition)));
    current.declare([Use::Write.of(Object::WaitOf(current.id))]);
    current.locks_mut().note_spurious_wake();
    current.task_mut().tracking_mut().owed_mutex = Some(mutex);
    let registers = current.registers().redirected(unlock, mutex);
    current.thread().set_registers(registers);
}

/// The task takes the first step of `call`. A search must know how that stands to [`begin`].
pub fn declare(current: &mut Current<'_>, call: Call) {
    let is_replaced = current.task().tracking().owed_mutex.is_some();
    if is_replaced || call.function.purpose == Purpose::Await {
        let how = if is_replaced { Use::Await } else { Use::Read };
        current.declare([how.of(Object::WaitOf(current.id))]);
    }
}

/// The task has returned from `call`. If that was the unlock of [`begin`], it now calls the lock.
pub fn go_on(current: &mut Current<'_>, call: Call) {
    let owed = &mut current.task_mut().tracking_mut().owed_mutex;
    if let Some(mutex) = owed.take_if(|it| *it == call.arguments[0])
        && let Some(lock) = current.space().breakpoints().start_of("pthread_mutex_lock")
    {
        let registers = current.registers().calling_again(lock).redirected(lock, mutex);
        current.thread().set_registers(registers);
        current.task_mut().leave_breakpoint();
    }
}
