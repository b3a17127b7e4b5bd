//! After a step, finds out whom it has woken, signalled or killed. The kernel marks a thread as
//! runnable before the waker's call returns, so the answer never depends on timing.

use nix::errno::Errno;
use nix::libc;

use super::effects;
use super::state::current::Current;
use super::state::machine::Machine;
use super::state::signals::Dirty;
use super::state::tasks::task::{Next, State};
use super::stepping::{life, waking};
use super::syscall::dispatch::Syscalls;
use crate::checkers::os::process::is_dying;
use crate::checkers::sync::model::effect::{Object, Use};
use crate::checkers::sync::model::trace::Note;
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::state::current::signals::UsesSignals;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;

/// It stops short where a futex has to choose among its waiters.
pub fn settle(machine: &mut Machine, syscalls: &mut Syscalls) {
    machine.signals.take_deferred_kills().into_iter().for_each(|it| machine.tasks.kill(it));
    while waking::pay_undisputed(machine)
        && let Some(dirty) = machine.signals.take_dirty()
    {
        // A death may end a wait, which must then find it in the trace.
        while dirty == Dirty::Signals && take_in_deaths(machine) {}
        for id in machine.tasks.ids() {
            life::attend(machine, id, |current| look_at(current, syscalls, dirty));
        }
        // A call that still waits may have got a part of its data.
        machine.memory().forget_contents();
    }
}

/// True if there was one.
fn take_in_deaths(machine: &mut Machine) -> bool {
    let living = machine.tasks.count();
    for id in machine.tasks.ids() {
        life::attend(machine, id, |current| {
            if is_killed(current)? {
                life::await_death(current);
            }
            Ok(())
        });
    }
    machine.tasks.count() < living
}

fn is_killed(current: &mut Current<'_>) -> nix::Result<bool> {
    let tracee = current.tracee();
    Ok(match current.task().state() {
        State::Retired => !current.has_siblings(),
        State::InKernel => !current.tasks_mut().tracer().is_at_rest(tracee) && is_dying(tracee.0)?,
        // Nothing else takes a thread out of its stop.
        _ => tracee.blocked_signals() == Err(Errno::ESRCH),
    })
}

fn look_at(current: &mut Current<'_>, syscalls: &mut Syscalls, dirty: Dirty) -> nix::Result<()> {
    let (tracee, process) = (current.tracee(), current.process());
    match current.task().state() {
        State::InKernel if !current.tasks_mut().tracer().is_at_rest(tracee) => {
            syscalls.follow(current)?;
            // The end of one wait can end another.
            if current.state().is_some_and(|state| state != State::InKernel) {
                current.signals_mut().mark_dirty(Dirty::Waits);
            }
        }
        State::InKernel | State::Retired => {}
        _ if dirty != Dirty::Signals => {}
        State::Stopped if tracee.pending_signals()?.contains(libc::SIGCONT) => {
            current.hold_before(Next::Run(0));
            current.declare([Use::Read.of(Object::Signal(process, libc::SIGCONT))]);
            current.note(Note::Wakes);
            current.declare(effects::of_state_change(current));
        }
        // Linux queues an ignored signal only for a traced process, so that one must end no wait.
        _ => {
            let due = tracee.deliverable_signals()?;
            current.task_mut().note_pending(due.0 != 0, tracee.heeds_any(due)?);
        }
    }
    Ok(())
}
