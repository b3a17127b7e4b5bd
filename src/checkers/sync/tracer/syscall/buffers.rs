//! Opens the watched private memory that a system call may use, since it has no alias.

use std::ops::Range;

use nix::libc::{SIGKILL, SIGSTOP, SS_DISABLE};

use super::request::Arguments;
use crate::checkers::sync::arch::{Sysno, page_size};
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::memory::actions::SignalAction;
use crate::checkers::sync::tracer::state::tasks::task::State;
use crate::checkers::sync::tracer::stepping::protection::{self, EVERYTHING};
use crate::checkers::sync::tracer::stepping::{delivery, handlers, threads};

/// An argument that follows an address may count elements of this size.
const LARGEST_ELEMENT: u64 = 64;

/// The task is about to enter the kernel with these arguments.
pub fn before_kernel(
    current: &mut Current<'_>,
    number: Sysno,
    arguments: Arguments,
    is_known: bool,
) -> nix::Result<()> {
    note_settings(current, number, arguments);
    let mut buffers = Vec::new();
    let real = current.task().thread().page_cache().real();
    let has_private =
        !real.forbidden().is_empty() || !current.space().private().watched().is_empty();
    if has_private {
        buffers = if is_known { buffers_of(number, arguments) } else { vec![EVERYTHING] };
        let (watched, forbidden) = (current.space().private().watched(), real.forbidden());
        buffers.retain(|it| watched.overlaps(it) || forbidden.overlaps(it));
    }
    // An alias stands in for shared memory, so only the private part of these is opened.
    buffers.iter().try_for_each(|it| protection::open_private(current, it))?;
    current.task_mut().tracking_mut().kernel_buffers = buffers;
    if uses_signal_frame(number) {
        protection::open(current, &protection::signal_frames(current))?;
    }
    protection::open_kernel_buffers(current)?;
    if number == Sysno::exit {
        threads::end(current);
    }
    Ok(())
}

/// These read a frame, or have a mask that lasts only until the next signal is delivered.
fn uses_signal_frame(number: Sysno) -> bool {
    use Sysno::*;
    matches!(number, rt_sigreturn | rt_sigsuspend | ppoll | pselect6 | epoll_pwait | epoll_pwait2)
}

fn buffers_of(number: Sysno, Arguments(arguments): Arguments) -> Vec<Range<u64>> {
    use Sysno::*;
    match number {
        mmap | munmap | mprotect | madvise | brk | exit_group | sched_yield | close => Vec::new(),
        // These follow pointers in memory, or hand the memory on.
        clone | clone3 | fork | vfork | execve | execveat | exit | readv | writev | preadv
        | pwritev | preadv2 | pwritev2 | vmsplice | sendmsg | recvmsg | pselect6 => {
            vec![EVERYTHING]
        }
        _ => {
            let counts =
                arguments.iter().skip(1).map(|&it| u32::try_from(it).unwrap_or(0)).chain([0]);
            let buffer = |(&start, count): (&u64, u32)| {
                start..start.saturating_add(page_size() + u64::from(count) * LARGEST_ELEMENT)
            };
            arguments
                .iter()
                .zip(counts)
                .map(buffer)
                .filter(|it| it.start >= page_size() && !it.is_empty())
                .collect()
        }
    }
}

/// Takes note of what the call changes about signals.
fn note_settings(current: &mut Current<'_>, number: Sysno, arguments: Arguments) {
    let [first, second, ..] = arguments.0;
    match number {
        Sysno::rt_sigaction if second != 0 && !is_borrowing_memory(current) => {
            let signal = arguments.int(0);
            if let Ok(action) = current.memory().read(second)
                && (1..=64).contains(&signal)
                && ![SIGKILL, SIGSTOP].contains(&signal)
            {
                delivery::note_action(current, signal, SignalAction(action));
            }
        }
        Sysno::sigaltstack if first != 0 => {
            if let Ok([start, flags, size]) = current.memory().read(first) {
                let is_on = flags as i32 & SS_DISABLE == 0 && size > 0;
                let stack = is_on.then(|| start..start.saturating_add(size));
                current.task_mut().tracking_mut().signal_stack = stack;
            }
        }
        Sysno::rt_sigreturn => handlers::leave(current),
        _ => {}
    }
}

/// The child of a `vfork` has its parent's memory, but actions of its own.
fn is_borrowing_memory(current: &Current<'_>) -> bool {
    current.tasks().all().any(|task| task.state() == State::InVfork(current.process()))
}
