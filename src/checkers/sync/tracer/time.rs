//! What the passing of the program's time does: sleeps end, waits time out and timers fire.

use std::time::Duration;

use nix::libc;

use super::state::clock::Instant;
use super::state::current::Current;
use super::state::machine::Machine;
use super::state::results::failure;
use super::state::signals::Dirty;
use super::state::tasks::task::{Next, State, Task};
use super::stepping::life;
use super::syscall::dispatch::Syscalls;
use crate::checkers::sync::model::effect::{Object, Use};
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::step::Time;
use crate::checkers::sync::model::trace::Note;
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::state::clock::SHORT_TIMEOUT;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;

/// A sleep that ends early may use up this share of the time until the next timeout.
const SHARE_OF_TIMEOUT: u32 = 8;

pub fn outlook(machine: &Machine) -> Time {
    match next_event(machine, |_| true) {
        None => Time::NothingAhead,
        Some(next) if next <= machine.clock.now() => Time::Due,
        Some(_) => Time::Ahead,
    }
}

pub fn tick(machine: &mut Machine, syscalls: &mut Syscalls) {
    if let Some(next) = next_event(machine, |_| true) {
        pass_until(machine, syscalls, next, None);
    }
}

/// Two timeouts of one length differ only by the time that steps take, and so by the schedule.
pub fn ties(machine: &Machine) -> Vec<TaskId> {
    let Some(next) = next_event(machine, |task| !task.looping().is_cycling()) else {
        return Vec::new();
    };
    let latest = next.max(machine.clock.now()).saturating_add(tie_width(machine));
    let is_tied = |&id: &TaskId| {
        !machine.tasks[id].looping().is_cycling()
            && next_event_of(machine, id).is_some_and(|it| it <= latest)
    };
    let ties = Vec::from_iter(machine.tasks.ids().into_iter().filter(is_tied));
    if ties.len() > 1 { ties } else { Vec::new() }
}

/// A program may trust that timeouts which lie further apart than this come in turn.
fn tie_width(machine: &Machine) -> Duration {
    machine.clock.worked().min(SHORT_TIMEOUT)
}

pub fn time_out(machine: &mut Machine, syscalls: &mut Syscalls, id: TaskId) {
    if let Some(next) = next_event_of(machine, id) {
        pass_until(machine, syscalls, next, Some(id));
    }
}

/// The timers of a process count as those of its first thread.
fn next_event_of(machine: &Machine, id: TaskId) -> Option<Instant> {
    let process = machine.tasks[id].actor().process;
    let is_first = machine.tasks.of(process).next() == Some(id);
    let timer = machine.clock.timers().next(|owner| is_first && owner == process);
    timer.into_iter().chain(machine.tasks[id].deadline()).min()
}

/// Ends the task's sleep or its wait, if it is in one. Another sleeper whose time has passed sleeps
/// on, since nobody can tell when its sleep has begun.
pub fn end_early(machine: &mut Machine, syscalls: &mut Syscalls, id: TaskId) {
    let Some(end) = machine.tasks[id].deadline() else { return };
    if machine.tasks.all().any(Task::is_busy) {
        machine.clock.skip_to(end, id);
    }
    machine.clock.reach(end);
    life::attend(machine, id, |current| {
        current.declare([Use::Add.of(Object::Clock)]);
        if current.task().may_expire() {
            current.footprints().into_iter().for_each(|it| it.note_timeout(id));
        }
        end_wait(current, syscalls)
    });
}

/// The earliest time at which a timer fires, or the wait of one of the chosen tasks ends.
pub fn next_event(machine: &Machine, is_chosen: impl Fn(&Task) -> bool) -> Option<Instant> {
    let waits = machine.tasks.all().filter(|task| is_chosen(task)).filter_map(Task::deadline);
    waits.chain(machine.clock.timers().next(|_| true)).min()
}

/// The sleeps that end by this time may be ended now.
///
/// That moves everybody's clock, as if the others had been slow. They are never so slow that a
/// timeout fires, since a program may trust a generous one.
pub fn latest_early_wake(machine: &Machine, anybody_is_busy: bool) -> Instant {
    let clock = &machine.clock;
    match next_event(machine, |task| task.state() != State::Asleep && !task.may_expire()) {
        Some(timeout) if anybody_is_busy => clock.now() + clock.until(timeout) / SHARE_OF_TIMEOUT,
        Some(timeout) => timeout,
        None => Instant::MAX,
    }
}

/// `latest` is that of [`latest_early_wake`]. A long sleep lasts while the others get anywhere.
pub fn may_wake(machine: &Machine, sleeper: &Task, latest: Instant) -> bool {
    let Some(end) = sleeper.deadline().filter(|&end| end <= latest) else { return false };
    let gets_on = |task: &Task| {
        task.is_busy()
            || (!task.looping().is_polling() && task.deadline().is_some_and(|it| it < end))
    };
    sleeper
        .sleeps_until_step()
        .is_none_or(|step| step <= machine.tasks.steps() && !machine.tasks.all().any(gets_on))
}

/// With `only`, what is due for the others stays so.
fn pass_until(
    machine: &mut Machine,
    syscalls: &mut Syscalls,
    instant: Instant,
    only: Option<TaskId>,
) {
    machine.clock.reach(instant);
    let now = machine.clock.now();
    let due = machine.tasks.iter().filter(|(_, task)| task.deadline().is_some_and(|it| it <= now));
    let due = Vec::from_iter(due.map(|(id, _)| id).filter(|&id| only.is_none_or(|it| it == id)));
    let process = only.map(|id| machine.tasks[id].actor().process);
    for id in due {
        life::attend(machine, id, |current| end_wait(current, syscalls));
    }
    // The timeouts that are now near may come before or after whatever the woken tasks do.
    for id in machine.tasks.ids() {
        if machine.tasks[id]
            .deadline()
            .is_some_and(|it| it <= now.saturating_add(tie_width(machine)))
        {
            machine.tasks[id].let_expire();
        }
    }
    if machine.clock.timers_mut().fire_due(now, |owner| process.is_none_or(|it| it == owner)) {
        machine.signals.mark_dirty(Dirty::Signals);
    }
}

fn end_wait(current: &mut Current<'_>, syscalls: &mut Syscalls) -> nix::Result<()> {
    let (result, note) = match current.task().state() {
        State::Asleep => (0, Note::Wakes),
        State::OnFutex(_) => (failure(libc::ETIMEDOUT), Note::TimesOut),
        _ => {
            current.tracee().interrupt()?;
            current.note(Note::TimesOut);
            return syscalls.follow(current);
        }
    };
    current.hold_before(Next::Return(result));
    current.note(note);
    Ok(())
}
