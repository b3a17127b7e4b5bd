//! `futex`, on which semaphores, mutexes and barriers sleep. We do it ourselves, so that it follows
//! the program's clock and costs no real sleep.

use nix::errno::Errno;
use nix::libc;
use syscalls::Sysno;

use super::virtual_time::read_time;
use crate::os::tracing::tracee::Tracee;
use crate::sync_check::control::clock::Fraction;
use crate::sync_check::control::task::{Call, FutexKey, FutexWait, Next, State};
use crate::sync_check::control::world::World;
use crate::sync_check::order::schedule::TaskId;
use crate::sync_check::order::trace::{Access, Direction, Event, Location, Manner, Note};

const ALL_BITS: u32 = u32::MAX;

/// `None` for another call, or for an operation that is left to the kernel.
pub fn answer(world: &mut World<'_>, id: TaskId, call: &mut Call) -> nix::Result<Option<State>> {
    if call.number != Sysno::futex {
        return Ok(None);
    }
    let [address, _, value, limit, other_address, bits] = call.arguments;
    let operation = call.int(1) & libc::FUTEX_CMD_MASK;
    let has_bits = matches!(operation, libc::FUTEX_WAIT_BITSET | libc::FUTEX_WAKE_BITSET);
    let (key, bits) =
        (key_of(world, id, call, address), if has_bits { bits as u32 } else { ALL_BITS });
    match operation {
        libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET => {
            if limit != 0 {
                let is_calendar = call.int(1) & libc::FUTEX_CLOCK_REALTIME != 0;
                let clock = if is_calendar { libc::CLOCK_REALTIME } else { libc::CLOCK_MONOTONIC };
                let time = read_time(world, id, limit, Fraction::Nanos)?;
                call.deadline.get_or_insert(world.clock.deadline(clock, time, has_bits));
            }
            order_through(world, id, address, Direction::Read);
            let expected = value as u32;
            if u32::from_ne_bytes(world.read_bytes(id, address)?) != expected {
                return Err(Errno::EAGAIN);
            }
            world.note(id, Note::Blocks);
            Ok(Some(State::OnFutex(FutexWait {
                key,
                address,
                expected,
                bits,
                since: world.trace.len(),
            })))
        }
        libc::FUTEX_WAKE | libc::FUTEX_WAKE_BITSET => {
            order_through(world, id, address, Direction::Write);
            let count = wake(world, value as u32 as usize, |_, wait| {
                wait.key == key && wait.bits & bits != 0
            });
            Ok(Some(State::Ready(Next::Return(count as i64))))
        }
        _ => {
            // A waiter must be ready to wake for no reason, so waking all is always right.
            let keys = [key, key_of(world, id, call, other_address)];
            order_through(world, id, address, Direction::Update);
            wake(world, usize::MAX, |_, wait| keys.contains(&wait.key));
            Ok(None)
        }
    }
}

/// After an operation that the kernel did, such as handing over a priority-inheriting mutex.
pub fn after(world: &mut World<'_>, id: TaskId, call: &Call) {
    if call.number == Sysno::futex {
        order_through(world, id, call.arguments[0], Direction::Read);
    }
}

/// Does what the kernel does for the waiters when a thread ends. It cannot mark a robust mutex,
/// since the memory is forbidden to it too.
pub fn bury(world: &mut World<'_>, id: TaskId) {
    let (process, dead) = (world.tasks[&id].process, world.tasks[&id].tracee);
    for (at, holder) in world.process_of(id).robust_mutexes.clone() {
        if (holder == dead || dead == world.process_of(id).leader)
            && orphan_mutex(world, id, at, holder).is_some()
        {
            let access = Access {
                at,
                size: 4,
                direction: Direction::Write,
                manner: Manner::Primitive,
                continues: true,
            };
            world.record(id, Event::Access(access));
            wake(world, 1, |_, wait| wait.key == FutexKey::Shared(at));
        }
    }
    // For `pthread_join`, the kernel has cleared a word.
    let siblings = world.tasks.iter().filter(|(_, task)| task.process == process);
    let has_changed = |id: TaskId, wait: &FutexWait| {
        world.read_bytes(id, wait.address) != Ok(wait.expected.to_ne_bytes())
    };
    let joiners = siblings.filter(
        |&(&id, task)| matches!(&task.state, State::OnFutex(wait) if has_changed(id, wait)),
    );
    let joiners: Vec<TaskId> = joiners.map(|(&id, _)| id).collect();
    wake(world, usize::MAX, |id, _| joiners.contains(&id));
}

/// Marks the mutex's owner as dead, through any other thread that has it mapped.
fn orphan_mutex(world: &World<'_>, dead: TaskId, at: Location, holder: Tracee) -> Option<()> {
    world.tasks.iter().filter(|&(&id, _)| id != dead).find_map(|(&id, task)| {
        let address = world.space(id).reachable_address_of(at)?;
        let word = u32::from_ne_bytes(world.read_bytes(id, address).ok()?);
        let marked = (word & libc::FUTEX_WAITERS | libc::FUTEX_OWNER_DIED).to_ne_bytes();
        let is_held = word & libc::FUTEX_TID_MASK == holder.0.as_raw().cast_unsigned();
        is_held.then(|| task.tracee.write(address, &marked).ok())?
    })
}

fn key_of(world: &World<'_>, id: TaskId, call: &Call, address: u64) -> FutexKey {
    let shared =
        world.space(id).location(address).filter(|_| call.int(1) & libc::FUTEX_PRIVATE_FLAG == 0);
    let space = world.processes[world.tasks[&id].process.index()].space;
    shared.map_or(FutexKey::Private(space, address), FutexKey::Shared)
}

fn order_through(world: &mut World<'_>, id: TaskId, address: u64, direction: Direction) {
    world.touch(id, address..address.saturating_add(4), direction, Manner::Primitive, true);
}

/// Wakes at most `most` of the chosen waiters, the longest waiting first. Returns how many.
fn wake(
    world: &mut World<'_>,
    most: usize,
    is_chosen: impl Fn(TaskId, &FutexWait) -> bool,
) -> usize {
    let waiters = world.tasks.iter().filter_map(|(&id, task)| match task.state {
        State::OnFutex(wait) if is_chosen(id, &wait) => Some((wait.since, id, wait.address)),
        _ => None,
    });
    let mut waiters: Vec<(usize, TaskId, u64)> = waiters.collect();
    waiters.sort_unstable();
    waiters.truncate(most);
    for &(_, id, address) in &waiters {
        world.task(id).state = State::Ready(Next::Return(0));
        world.note(id, Note::Wakes);
        order_through(world, id, address, Direction::Read);
    }
    waiters.len()
}
