//! After a step, finds out whom it has woken, signalled or killed. The kernel marks a thread as
//! runnable before the waker's call returns, so the answer never depends on timing.

use nix::libc;

use super::calls::signals::has_signal;
use super::sleepers::is_at_rest;
use super::task::{Next, State};
use super::world::{Stirred, World};
use super::{call, life};
use crate::sync_check::order::schedule::TaskId;
use crate::sync_check::order::trace::{Channel, Note};

pub fn settle(world: &mut World<'_>) {
    while world.stirred != Stirred::Nothing {
        let stirred = std::mem::replace(&mut world.stirred, Stirred::Nothing);
        for id in Vec::from_iter(world.tasks.keys().copied()) {
            if world.tasks.contains_key(&id) && look_at(world, id, stirred).is_err() {
                life::await_death(world, id);
            }
        }
    }
}

/// Fails if the task has been killed.
fn look_at(world: &mut World<'_>, id: TaskId, stirred: Stirred) -> nix::Result<()> {
    let task = &world.tasks[&id];
    let (tracee, process) = (task.tracee, task.process);
    let state = task.state;
    match state {
        State::InKernel if !is_at_rest(&mut world.tracer, tracee) => {
            call::follow(world, id)?;
            // The end of one wait can end another.
            if world.tasks.get(&id).is_some_and(|task| task.state != State::InKernel) {
                world.stir(Stirred::Waits);
            }
        }
        State::InKernel => {}
        _ if stirred != Stirred::Signals => {}
        State::Retired
            if world.tasks.values().filter(|task| task.process == process).count() == 1 =>
        {
            life::await_death(world, id);
        }
        State::Retired => {}
        State::Stopped if tracee.pending_signals()?.contains(libc::SIGCONT) => {
            world.task(id).state = State::Ready(Next::Run(0));
            world.acquire(id, [Channel::Signal(process, libc::SIGCONT)]);
            world.note(id, Note::Wakes);
        }
        state => {
            let task = world.task(id);
            task.is_signalled = has_signal(tracee)?;
            task.state = match state {
                State::Asleep | State::OnFutex(_) if task.is_signalled => {
                    State::Ready(Next::BreakOff)
                }
                State::Spinning if task.is_signalled => State::Ready(Next::Run(0)),
                _ => state,
            };
        }
    }
    Ok(())
}
