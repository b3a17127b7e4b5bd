//! What each blocked task waits for.

use syscalls::Sysno::*;

use super::calls::{kinds, ordering};
use super::record::{Awaited, Waiter};
use super::sleepers::kernel_state;
use super::task::{Call, FutexKey, State, Task};
use super::world::{Lock, World};
use crate::os::tracing::ipc::semaphore_value;
use crate::sync_check::order::schedule::TaskId;

pub fn waiters(world: &World<'_>) -> Vec<Waiter> {
    let waiter = |(&id, task): (&TaskId, &Task)| {
        Some(Waiter { actor: task.actor(), awaited: awaited(world, id)? })
    };
    world.tasks.iter().filter_map(waiter).collect()
}

/// Whether only another process of the run could end the task's wait, if it has one.
pub fn depends_on_the_run(world: &World<'_>, id: TaskId) -> bool {
    let task = &world.tasks[&id];
    let Some(call) = task.call.as_ref().filter(|_| task.state == State::InKernel) else {
        return true;
    };
    let is_inside = match (call.number, call.file.as_deref()) {
        (
            semop | semtimedop | msgsnd | msgrcv | wait4 | waitid | pause | rt_sigsuspend
            | rt_sigtimedwait,
            _,
        ) => true,
        (mq_timedsend | mq_timedreceive | futex, _) => true,
        (_, Some(file)) if file.starts_with("/dev/") && !file.starts_with("/dev/shm/") => false,
        (_, Some(file)) if !file.starts_with("socket:") && file != "anon_inode:inotify" => true,
        (number, file) => {
            kinds::opens(number)
                || ((file.is_some() || kinds::polls(number)) && !world.reaches_outside)
        }
    };
    is_inside && kernel_state(task.tracee) == 'S'
}

fn awaited(world: &World<'_>, id: TaskId) -> Option<Awaited> {
    let task = &world.tasks[&id];
    match task.state {
        State::OnFutex(wait) => {
            let at = world.space(id).location(wait.address);
            Some(Awaited::Word {
                at,
                value: world.read_bytes(id, wait.address).map_or(wait.expected, u32::from_ne_bytes),
                is_private: matches!(wait.key, FutexKey::Private(..)),
                taker: at.and_then(|at| world.takers.get(&Lock::Word(at)).copied()),
            })
        }
        State::InKernel => task.call.as_ref().map(|call| in_kernel(world, id, call)),
        State::Stopped => Some(Awaited::Continuation),
        State::InVfork(_) => Some(Awaited::Child),
        State::Ready(_) | State::Asleep | State::Spinning | State::Retired => None,
    }
}

fn in_kernel(world: &World<'_>, id: TaskId, call: &Call) -> Awaited {
    let other = Awaited::Call { name: call.number.name(), file: call.file.clone() };
    match call.number {
        wait4 | waitid => Awaited::Child,
        pause | rt_sigsuspend | rt_sigtimedwait => Awaited::Signal,
        semop | semtimedop => {
            let stuck = ordering::operations(world, id, call).into_iter().find_map(|operation| {
                let (semaphore, wants_zero) = (operation.semaphore, operation.change == 0);
                let value = semaphore_value(semaphore.set, semaphore.number)?;
                let taker = world.takers.get(&Lock::SystemV(semaphore)).copied();
                let is_stuck =
                    if wants_zero { value != 0 } else { value + i32::from(operation.change) < 0 };
                is_stuck.then_some(Awaited::SystemV { semaphore, value, wants_zero, taker })
            });
            stuck.unwrap_or(other)
        }
        _ => other,
    }
}
