//! Records what the kernel reads and writes through the arguments of a call, since that can race
//! like any other access.

use nix::libc::{self, siginfo_t, timespec};

use super::call::prelude::*;
use crate::checkers::sync::isolation::files::calls::Slot;
use crate::checkers::sync::model::program::Role;
use crate::checkers::sync::model::record::Segment;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::stepping::threads;

/// So much of a buffer is searched for addresses that it passes on.
const MOST_SEARCHED: u64 = 4096;

/// The task is about to make the call. The data of a transfer or a message is its family's business.
pub fn note_reads(current: &mut Current<'_>, number: Sysno, request: &Request) {
    use Sysno::*;
    let Arguments([first, second, third, fourth, ..]) = request.given();
    let (address, length) = match number {
        nanosleep => (first, size::<timespec>()),
        clock_nanosleep => (third, size::<timespec>()),
        semop | semtimedop => (second, third.saturating_mul(size::<libc::sembuf>())),
        poll | ppoll => (first, second.saturating_mul(size::<libc::pollfd>())),
        bind | connect => (second, third),
        rt_sigqueueinfo => (third, size::<siginfo_t>()),
        rt_tgsigqueueinfo => (fourth, size::<siginfo_t>()),
        _ => (0, 0),
    };
    note(current, address, length, Direction::Read);
    for path in &request.paths {
        if let Slot::Argument(index) = path.slot {
            let length = path.text.as_os_str().len() as u64 + 1;
            touch(current, request.given().0[index], length, Direction::Read);
        }
    }
}

/// The call has come back with `result`.
pub fn note_writes(current: &mut Current<'_>, number: Sysno, request: &Request, result: i64) {
    use Sysno::*;
    let Ok(count) = u64::try_from(result) else { return };
    let Arguments([first, second, third, fourth, fifth, _]) = request.given();
    let (address, length) = match number {
        wait4 if count > 0 => (second, size::<i32>()),
        waitid => (third, size::<siginfo_t>()),
        rt_sigtimedwait => (second, size::<siginfo_t>()),
        rt_sigprocmask => (third, fourth),
        rt_sigpending => (first, second),
        stat | lstat | fstat => (second, size::<libc::stat>()),
        newfstatat => (third, size::<libc::stat>()),
        statx => (fifth, size::<libc::statx>()),
        pipe | pipe2 => (first, size::<[i32; 2]>()),
        socketpair => (fourth, size::<[i32; 2]>()),
        poll | ppoll => (first, second.saturating_mul(size::<libc::pollfd>())),
        epoll_wait | epoll_pwait => (second, count * size::<libc::epoll_event>()),
        clock_gettime => (second, size::<timespec>()),
        gettimeofday => (first, size::<libc::timeval>()),
        time => (first, size::<libc::time_t>()),
        getrusage => (second, size::<libc::rusage>()),
        getrandom | getcwd => (first, count),
        readlink => (second, count),
        readlinkat => (third, count),
        _ => (0, 0),
    };
    touch(current, address, length, Direction::Write);
}

/// Records the kernel's use of a buffer whose contents go to another task, or come from one.
pub fn note(current: &mut Current<'_>, address: u64, length: u64, direction: Direction) {
    touch(current, address, length, direction);
    if direction == Direction::Read && length > 0 && current.space().private().has_threads() {
        let mut contents = vec![0; MOST_SEARCHED.min(length) as usize];
        if current.memory().read_some(address, &mut contents).is_ok() {
            threads::note_contents(current, &contents, 0);
        }
    }
}

fn touch(current: &mut Current<'_>, address: u64, length: u64, direction: Direction) {
    if address == 0 || length == 0 || !current.is_concurrent() {
        return;
    }
    current.touch_for_kernel(address, length, direction);
    // On the heap, the program's buffers cannot be told from those that a library keeps under a lock.
    if current.space().private().segment(address) == Some(Segment::Heap)
        && current.site().role == Role::Other
    {
        current.doubt(Incompleteness::UnwatchedMemory);
    }
}

fn size<T>() -> u64 {
    size_of::<T>() as u64
}
