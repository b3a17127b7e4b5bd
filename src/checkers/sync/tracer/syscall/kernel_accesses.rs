//! Records what the kernel reads and writes through the arguments of a call, since that can race
//! like any other access.

use std::ops::Range;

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
const MOST_ENTRIES: u64 = 1024;
/// The bytes of a `struct pollfd` that the kernel reads, and those that it writes.
const ASKED: Range<u64> = 0..6;
const ANSWERED: Range<u64> = 6..8;

/// The task is about to make the call. The data of a transfer or a message is its family's business.
pub fn note_reads(current: &mut Current<'_>, number: Sysno, request: &Request) {
    use Sysno::*;
    let Arguments([first, second, third, fourth, fifth, sixth]) = request.given();
    let (address, length) = match number {
        nanosleep => (first, size::<timespec>()),
        clock_nanosleep => (third, size::<timespec>()),
        semop | semtimedop => (second, third.saturating_mul(size::<libc::sembuf>())),
        poll | ppoll => return touch_entries(current, [first, second], ASKED, Direction::Read),
        epoll_ctl => (fourth, size::<libc::epoll_event>()),
        bind | connect => (second, third),
        sendto => (fifth, sixth),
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
    let Arguments([first, second, third, fourth, fifth, sixth]) = request.given();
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
        poll | ppoll => return touch_entries(current, [first, second], ANSWERED, Direction::Write),
        select | pselect6 => {
            let length = u64::from(first as u32).div_ceil(u64::BITS.into()) * size::<u64>();
            let sets = [second, third, fourth].into_iter();
            return sets.for_each(|it| touch(current, it, length, Direction::Write));
        }
        accept | accept4 | getsockname | getpeername => socket_address(current, second, third),
        recvfrom => socket_address(current, fifth, sixth),
        mq_timedreceive => (fourth, size::<u32>()),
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
            threads::note_contents(current, &contents);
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

/// Records the use of one part of each `struct pollfd` in an array.
fn touch_entries(
    current: &mut Current<'_>,
    [first, count]: [u64; 2],
    part: Range<u64>,
    direction: Direction,
) {
    for index in 0..count.min(MOST_ENTRIES) {
        let address = first.wrapping_add(index * size::<libc::pollfd>() + part.start);
        touch(current, address, part.end - part.start, direction);
    }
}

/// The kernel has stored the address's length at `length`. A longer one may have been cut short.
fn socket_address(current: &Current<'_>, address: u64, length: u64) -> (u64, u64) {
    let length = current.memory().read_bytes(length).map_or(0, u32::from_ne_bytes);
    (address, size::<libc::sockaddr>().min(length.into()))
}

fn size<T>() -> u64 {
    size_of::<T>() as u64
}
