//! `futex`, on which semaphores, mutexes and barriers sleep. We do it ourselves, so that it follows
//! the program's clock and costs no real sleep.

use nix::libc::{self, FUTEX_WAIT, FUTEX_WAIT_BITSET, FUTEX_WAKE, FUTEX_WAKE_BITSET};

use super::call::prelude::*;
use crate::checkers::sync::model::fact::LockVerb;
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::library::{Primitive, Purpose};
use crate::checkers::sync::tracer::state::current::clock::UsesClock;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::tasks::task::{FutexKey, FutexWait, State};
use crate::checkers::sync::tracer::stepping::waking::{order_through, wake};

/// Where glibc's barrier has the number that it was made for.
const BARRIER_COUNT: u64 = 8;

struct Futex {
    address: u64,
    is_private: bool,
    operation: FutexOperation,
}

enum FutexOperation {
    Wait {
        expected: u32,
        bits: u32,
        limit: u64,
        clock: i32,
        is_absolute: bool,
    },
    Wake {
        most: u32,
        bits: u32,
    },
    /// It is left to the kernel, and may have a second word.
    Other {
        second: u64,
        limit: Option<Limit>,
    },
}

pub fn decode(number: Sysno, arguments: Arguments) -> Decoded {
    let ([address, _, value, limit, second, bits], flags) = (arguments.0, arguments.int(1));
    let (command, value) = (flags & libc::FUTEX_CMD_MASK, value as u32);
    let has_bits = matches!(command, FUTEX_WAIT_BITSET | FUTEX_WAKE_BITSET);
    let bits = if has_bits { bits as u32 } else { u32::MAX };
    let is_calendar = flags & libc::FUTEX_CLOCK_REALTIME != 0;
    let clock = if is_calendar { libc::CLOCK_REALTIME } else { libc::CLOCK_MONOTONIC };
    let operation = match command {
        _ if number != Sysno::futex => return None,
        FUTEX_WAIT | FUTEX_WAIT_BITSET => {
            FutexOperation::Wait { expected: value, bits, limit, clock, is_absolute: has_bits }
        }
        FUTEX_WAKE | FUTEX_WAKE_BITSET => FutexOperation::Wake { most: value, bits },
        libc::FUTEX_LOCK_PI => {
            FutexOperation::Other { second, limit: Some(Limit::Date(libc::CLOCK_REALTIME)) }
        }
        libc::FUTEX_LOCK_PI2 | libc::FUTEX_WAIT_REQUEUE_PI => {
            FutexOperation::Other { second, limit: Some(Limit::Date(clock)) }
        }
        _ => FutexOperation::Other { second, limit: None },
    };
    Some(Box::new(Futex { address, is_private: flags & libc::FUTEX_PRIVATE_FLAG != 0, operation }))
}

impl Futex {
    /// The word may lie anywhere in a condition or a barrier.
    fn lock(&self, current: &Current<'_>) -> Lock {
        let call = current.task().call().filter(|call| match call.function.purpose {
            Purpose::Await => call.arguments[1] != self.address,
            purpose => purpose != Purpose::Join,
        });
        current.lock_at(call.map_or(self.address, |call| call.arguments[0]))
    }

    /// Whether it is on private memory, and not part of a call on a lock that we know.
    fn is_bare(&self, current: &Current<'_>) -> bool {
        current.task().call().is_none() && current.space().mapping(self.address).is_none()
    }

    fn key(&self, current: &Current<'_>, address: u64) -> FutexKey {
        let shared = current.space().location(address).filter(|_| !self.is_private);
        shared.map_or(FutexKey::Private(current.task().space(), address), FutexKey::Shared)
    }
}

impl Syscall for Futex {
    /// A call on a lock declares the lock, and a word in watched memory shows as an access.
    fn effects(&self, caller: &Current<'_>, _: Option<&Exit>) -> Vec<Effect> {
        let word = Object::Word(caller.process(), self.address);
        Vec::from_iter(self.is_bare(caller).then_some(Write.of(word)))
    }

    fn may_change_descriptors(&self) -> bool {
        false
    }

    fn enter(&mut self, current: &mut Current<'_>, request: &mut Request) -> nix::Result<Route> {
        let (address, key) = (self.address, self.key(current, self.address));
        let site = current.site();
        let is_own = !site.is_in_library || site.library.is_some() || site.calls("syscall");
        if is_own && self.is_bare(current) && current.may_have_siblings() {
            current.doubt(Incompleteness::UnseenLocks);
        }
        match self.operation {
            FutexOperation::Wait { expected, bits, limit, clock, is_absolute } => {
                if limit != 0 {
                    current.limit_wait(
                        clock,
                        read_time(current, limit, Fraction::Nanos)?,
                        is_absolute,
                    );
                }
                order_through(current, address, Direction::Read);
                if u32::from_ne_bytes(current.memory().read_bytes(address)?) != expected {
                    return Ok(Route::Return(failure(libc::EAGAIN)));
                }
                current.note(Note::Blocks);
                if current.site().primitive() != Primitive::Futex {
                    current.tell_of_lock(self.lock(current), LockVerb::Blocks, None);
                }
                let since = current.journal().length();
                Ok(Route::Futex(FutexWait { key, address, expected, bits, since }))
            }
            FutexOperation::Wake { most, bits } => {
                order_through(current, address, Direction::Write);
                let fits = |wait: &FutexWait| wait.key == key && wait.bits & bits != 0;
                Ok(Route::Return(wake(current, most as usize, fits) as i64))
            }
            FutexOperation::Other { second, limit } => {
                limit.into_iter().for_each(|limit| request.limit_time(current, 3, limit));
                // A waiter must be ready to wake for no reason, so waking all is always right.
                let keys = [key, self.key(current, second)];
                order_through(current, address, Direction::Update);
                wake(current, usize::MAX, |wait| keys.contains(&wait.key));
                Ok(Route::Kernel)
            }
        }
    }

    /// The kernel may have handed over a priority-inheriting mutex.
    fn leave(&mut self, current: &mut Current<'_>, _: &mut Exit) -> nix::Result<Progress> {
        order_through(current, self.address, Direction::Read);
        Ok(Progress::None)
    }

    fn awaited(&self, current: &Current<'_>) -> Option<Awaited> {
        let State::OnFutex(wait) = current.task().state() else { return None };

        if current.site().calls("pthread_join") || current.site().calls("thrd_join") {
            return Some(Awaited::Child);
        }
        let meeting = current.task().call().filter(|it| it.function.purpose == Purpose::Meet);
        let address = meeting.map_or(self.address, |call| call.arguments[0] + BARRIER_COUNT);
        Some(Awaited::Word {
            lock: self.lock(current),
            value: current.memory().read_bytes(address).map_or(wait.expected, u32::from_ne_bytes),
            is_for_threads: matches!(wait.key, FutexKey::Private(..)),
        })
    }

    fn waits(&self, _: &Current<'_>) -> WaitsFor {
        WaitsFor::TheRun
    }
}
