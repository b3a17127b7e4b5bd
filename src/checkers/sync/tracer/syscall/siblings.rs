//! What the threads of a process have in common in the kernel, whichever family a call is of.

use super::call::prelude::*;
use crate::checkers::sync::model::program::Role;

/// The further effect of a call by a thread that may have siblings. `declared` are those of its family.
pub fn effect(
    caller: &Current<'_>,
    number: Sysno,
    forks: bool,
    declared: &[Effect],
) -> Option<Effect> {
    use Sysno::*;
    let (running, table) =
        (Object::Running(caller.process()), Object::Descriptors(caller.process()));
    let uses_a_number = declared.iter().any(|it| matches!(it.object, Object::Descriptor(..)));
    // The library unmaps only what it knows to be unused.
    let is_programs = caller.site().is_own && caller.site().role != Role::Internal;
    match number {
        // The child gets a copy of the memory, the locks and the descriptors as they are now.
        _ if forks => Some(Write.of(running)),
        munmap | mremap | madvise if is_programs => Some(Write.of(running)),
        chdir | fchdir | umask | shmdt | alarm | setitimer | timer_settime => {
            Some(Write.of(running))
        }
        // These take the lowest free number, which another thread may have closed and still use.
        open | openat | creat | dup | fcntl | pipe | pipe2 | socket | socketpair | accept
        | accept4 | recvmsg | eventfd | eventfd2 | signalfd | signalfd4 | timerfd_create
        | memfd_create | epoll_create | epoll_create1 | mq_open => Some(Write.of(table)),
        _ => uses_a_number.then_some(Use::Within.of(table)),
    }
}
