//! What the passing of the program's time does: sleeps end, waits time out and timers fire.

use std::os::fd::AsFd;

use nix::libc;

use super::calls::kinds::failure;
use super::clock::{Effect, Instant, TimerId};
use super::task::{Next, State, Task};
use super::world::{Stirred, World};
use super::{call, life};
use crate::os::tracing::ipc::set_timer_file;
use crate::sync_check::order::schedule::TaskId;
use crate::sync_check::order::trace::Note;

/// A sleep that ends early may use up this share of the time until the next timeout.
const SHARE_OF_TIMEOUT: u32 = 8;

/// Does all that is due by now.
pub fn catch_up(world: &mut World<'_>) {
    let now = world.clock.now;
    let due = world.tasks.iter().filter(|(_, task)| task.deadline().is_some_and(|it| it <= now));
    for id in Vec::from_iter(due.map(|(&id, _)| id)) {
        if world.tasks.contains_key(&id) && end_wait(world, id).is_err() {
            life::await_death(world, id);
        }
    }
    for timer in
        world.clock.timers.iter_mut().filter(|timer| timer.due.is_some_and(|due| due <= now))
    {
        let next = timer
            .due
            .filter(|_| !timer.period.is_zero())
            .map(|due| due.saturating_add(timer.period));
        timer.due =
            next.map(|next| if next > now { next } else { now.saturating_add(timer.period) });
        let owner = world.processes[timer.owner.index()].leader;
        match (&timer.effect, timer.id) {
            (&Effect::Signal { signal, thread, value }, TimerId::Posix(id)) => {
                owner.signal_as_timer(thread, signal, id, value)
            }
            (&Effect::Signal { signal, .. }, _) => owner.signal(signal),
            (Effect::Readable(file), _) => set_timer_file(file.as_fd(), true),
            (Effect::None, _) => {}
        }
        world.stirred = Stirred::Signals;
    }
}

/// The earliest time at which a timer fires, or the wait of one of the chosen tasks ends.
pub fn next_event(world: &World<'_>, is_chosen: impl Fn(&Task) -> bool) -> Option<Instant> {
    let waits = world.tasks.values().filter(|task| is_chosen(task)).filter_map(Task::deadline);
    waits.chain(world.clock.timers.iter().filter_map(|timer| timer.due)).min()
}

/// The sleeps that end by this time may be ended now.
///
/// That moves everybody's clock, as if the others had been slow. They are never so slow that a
/// timeout fires, since a program may trust a generous one.
pub fn latest_early_wake(world: &World<'_>, anybody_is_busy: bool) -> Instant {
    let is_timing = |task: &Task| matches!(task.state, State::Ready(_)) && task.clock_grace > 0;
    if anybody_is_busy && world.tasks.values().any(is_timing) {
        return world.clock.now;
    }
    match next_event(world, |task| task.state != State::Asleep) {
        Some(timeout) if anybody_is_busy => {
            world.clock.now + world.clock.until(timeout) / SHARE_OF_TIMEOUT
        }
        Some(timeout) => timeout,
        None => Instant::MAX,
    }
}

fn end_wait(world: &mut World<'_>, id: TaskId) -> nix::Result<()> {
    let task = world.task(id);
    match task.state {
        State::Asleep => {
            task.state = State::Ready(Next::Return(0));
            world.note(id, Note::Wakes);
        }
        State::OnFutex(_) => {
            task.state = State::Ready(Next::Return(failure(libc::ETIMEDOUT)));
            world.note(id, Note::TimesOut);
        }
        _ => {
            task.tracee.interrupt()?;
            world.note(id, Note::TimesOut);
            call::follow(world, id)?;
        }
    }
    Ok(())
}
