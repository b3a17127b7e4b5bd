//! Wakes the waiters of futexes. Where there are more of them than wakes, a scheduler says who.

use nix::libc::{FUTEX_OWNER_DIED, FUTEX_TID_MASK, FUTEX_WAITERS};

use crate::checkers::os::tracing::tracee::Tracee;
use crate::checkers::sync::model::effect::{Object, Use};
use crate::checkers::sync::model::ids::{Location, TaskId};
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction, Event, Note};
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::locks::UsesLocks;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::machine::Machine;
use crate::checkers::sync::tracer::state::tasks::task::{FutexKey, FutexWait, Next, Task};

/// Wakes at most `most` of the waiters that fit, now or after this step. Gives how many.
pub fn wake(waker: &mut Current<'_>, most: usize, fits: impl Fn(&FutexWait) -> bool) -> usize {
    let waits = waker.tasks().iter().filter_map(|(id, task)| Some((id, task.futex_wait()?)));
    let mut waits = Vec::from_iter(waits.filter(|(_, wait)| fits(wait)));
    waits.sort_by_key(|(_, wait)| wait.since);
    let waiters = Vec::from_iter(waits.into_iter().map(|(id, _)| id));
    if waiters.len() <= most {
        waiters.iter().for_each(|&id| wake_one(&mut waker.other(id)));
    } else {
        (0..most).for_each(|_| waker.locks_mut().owe_wake(waiters.clone()));
    }
    most.min(waiters.len())
}

/// The waiters among whom the next wake is to be given, the longest waiting first.
pub fn candidates(machine: &Machine) -> Vec<TaskId> {
    let waiters = machine.locks.owed_wake().unwrap_or_default().iter().copied();
    waiters.filter(|&id| machine.tasks.get(id).and_then(Task::futex_wait).is_some()).collect()
}

pub fn wake_chosen(machine: &mut Machine, id: TaskId) {
    machine.locks.settle_wake();
    wake_one(&mut machine.as_task(id));
}

/// Gives the wakes for which there is no choice. False if there is one to make.
pub fn pay_undisputed(machine: &mut Machine) -> bool {
    while machine.locks.owed_wake().is_some() {
        match candidates(machine)[..] {
            [] => machine.locks.settle_wake(),
            [only] => wake_chosen(machine, only),
            _ => return false,
        }
    }
    true
}

/// Does what the kernel does for the waiters when a thread ends. It cannot mark a robust mutex,
/// since the memory is forbidden to it too.
pub fn release_waiters(dead: &mut Current<'_>) {
    let (process, tracee) = (dead.process(), dead.tracee());
    for (at, holder) in dead.locks().robust_mutexes(process) {
        if (holder == tracee || dead.is_leader()) && orphan_mutex(dead, at, holder).is_some() {
            let (direction, kind) = (Direction::Write, AccessKind::Primitive);
            dead.record(Event::Access(Access {
                at,
                size: 4,
                direction,
                kind,
                continues: true,
                changes: true,
                value: None,
            }));
            dead.declare([Use::Write.of(Object::Byte(at))]);
            dead.footprints().into_iter().for_each(|it| it.holders.forget(Object::Byte(at)));
            wake(dead, 1, |wait| wait.key == FutexKey::Shared(at));
        }
    }
    // For `pthread_join`, the kernel has cleared a word.
    for id in Vec::from_iter(dead.tasks().of(process)) {
        if let Some(wait) = dead.tasks()[id].futex_wait()
            && dead.other(id).memory().read_bytes(wait.address) != Ok(wait.expected.to_ne_bytes())
        {
            wake_one(&mut dead.other(id));
        }
    }
}

/// Records that the task has used a futex's word.
pub fn order_through(current: &mut Current<'_>, address: u64, direction: Direction) {
    current.touch(address..address.saturating_add(4), direction, AccessKind::Primitive, true);
}

fn wake_one(waiter: &mut Current<'_>) {
    let Some(wait) = waiter.task().futex_wait() else { return };
    waiter.hold_before(Next::Return(0));
    waiter.note(Note::Wakes);
    order_through(waiter, wait.address, Direction::Read);
}

/// Marks the mutex's owner as dead, through any other thread that has it mapped.
fn orphan_mutex(dead: &mut Current<'_>, at: Location, holder: Tracee) -> Option<()> {
    let own = dead.id;
    dead.tasks().ids().into_iter().filter(|&id| id != own).find_map(|id| {
        let other = dead.other(id);
        let address = other.space().address_of(at)?;
        let word = u32::from_ne_bytes(other.memory().read_bytes(address).ok()?);
        let marked = (word & FUTEX_WAITERS | FUTEX_OWNER_DIED).to_ne_bytes();
        let is_held = word & FUTEX_TID_MASK == holder.0.as_raw().cast_unsigned();
        is_held.then(|| other.memory().write_bytes(address, &marked).ok())?
    })
}
