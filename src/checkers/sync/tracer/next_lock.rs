//! The lock that a task is about to take. The test of a fix holds the task back by it, or frees it.

use super::state::current::Current;
use super::state::tasks::task::{Next, State};
use super::syscall::dispatch::Syscalls;
use crate::checkers::os::system_v::{post_semaphore, semaphore_value};
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::library::{Primitive, Purpose};

/// A free mutex of glibc begins with three words of 0: its state, its count and its owner.
const FREE_MUTEX: [u8; 12] = [0; 12];

/// `None` also for a task that has a signal to take first.
pub fn find(current: &Current<'_>, syscalls: &Syscalls) -> Option<Lock> {
    match address(current) {
        _ if current.task().is_signalled() => None,
        Some((address, _)) => Some(current.lock_at(address)),
        None if current.state() == Some(State::Ready(Next::Syscall)) => {
            syscalls.lock_to_take(current)
        }
        None => None,
    }
}

/// Makes the lock available, if it is not. True if that has changed it.
pub fn free(current: &Current<'_>, syscalls: &Syscalls) -> bool {
    let memory = current.memory();
    match (find(current, syscalls), address(current)) {
        (Some(Lock::SystemV(it)), _) => {
            semaphore_value(it.set, it.number) == Some(0) && post_semaphore(it.set, it.number)
        }
        (Some(_), Some((address, Primitive::Semaphore))) => {
            memory.semaphore_value(address) == Some(0)
                && memory.write_bytes(address, &1i32.to_ne_bytes()).is_ok()
        }
        (Some(_), Some((address, Primitive::Mutex))) => {
            memory.read_bytes(address).is_ok_and(|state: [u8; 4]| state != [0; 4])
                && memory.write_bytes(address, &FREE_MUTEX).is_ok()
        }
        _ => false,
    }
}

/// The lock that a call of the C library is to take. A wait on a condition takes its mutex again.
fn address(current: &Current<'_>) -> Option<(u64, Primitive)> {
    let call = current.task().call()?;
    match call.function.purpose {
        Purpose::Take | Purpose::TryToTake => Some((call.arguments[0], call.primitive())),
        Purpose::Await if call.has_begun => Some((call.arguments[1], Primitive::Mutex)),
        _ => None,
    }
}
