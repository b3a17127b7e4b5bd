//! System calls, sorted by how they bear on the schedule.

use nix::libc;
use syscalls::Sysno::{self, *};

use crate::sync_check::control::task::Call;

/// The kernel's private errors, for a call that it begins again: unless a handler without
/// `SA_RESTART` runs; in any case; unless any handler runs; and the same, from saved state.
pub const ERESTARTSYS: i64 = -512;
const ERESTARTNOINTR: i64 = -513;
pub const ERESTARTNOHAND: i64 = -514;
pub const ERESTART_RESTARTBLOCK: i64 = -516;

pub const fn failure(errno: i32) -> i64 {
    -(errno as i64)
}

pub fn will_restart(result: i64) -> bool {
    matches!(result, ERESTARTSYS | ERESTARTNOINTR | ERESTARTNOHAND)
}

/// No other process can tell when it happens, so it is no step.
pub fn is_private(number: Sysno) -> bool {
    matches!(
        number,
        brk | mmap
            | munmap
            | mprotect
            | mremap
            | madvise
            | arch_prctl
            | set_tid_address
            | set_robust_list
            | rseq
            | prlimit64
            | getrlimit
            | getrandom
            | getpid
            | gettid
            | getuid
            | geteuid
            | getgid
            | getegid
            | getcwd
            | uname
            | sysinfo
            | sched_getaffinity
            | getcpu
            | rt_sigaction
            | rt_sigprocmask
            | rt_sigreturn
            | sigaltstack
            | lseek
            | getdents64
    )
}

pub fn reads_file(number: Sysno) -> bool {
    matches!(
        number,
        read | readv | pread64 | preadv | preadv2 | recvfrom | recvmsg | mq_timedreceive
    )
}

pub fn writes_file(number: Sysno) -> bool {
    matches!(
        number,
        write | writev | pwrite64 | pwritev | pwritev2 | sendto | sendmsg | mq_timedsend
    )
}

pub fn locks_file(call: &Call) -> bool {
    use libc::{F_GETLK, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW, F_SETLK, F_SETLKW};
    let commands = [F_GETLK, F_SETLK, F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW];
    call.number == flock || (call.number == fcntl && commands.contains(&call.int(1)))
}

pub fn polls(number: Sysno) -> bool {
    matches!(number, poll | ppoll | select | pselect6 | epoll_wait | epoll_pwait | epoll_pwait2)
}

pub fn forks(number: Sysno) -> bool {
    matches!(number, fork | vfork | clone | clone3)
}

pub fn opens(number: Sysno) -> bool {
    matches!(number, open | openat | creat)
}

/// Under `ptrace` even an ignored signal cuts a wait short, and these would then fail with `EINTR`.
pub fn never_restarts(number: Sysno) -> bool {
    matches!(number, semop | semtimedop | rt_sigtimedwait | epoll_wait | epoll_pwait | epoll_pwait2)
}

pub enum Effect {
    /// It only looked, or failed.
    None,
    /// It took or dropped a lock.
    Locking,
    Progress,
}

pub fn effect(call: &Call, result: i64) -> Effect {
    use libc::{IPC_RMID, SETALL, SETVAL};
    let only_looks = match call.number {
        sched_yield | getppid | stat | lstat | fstat | newfstatat | statx | access | faccessat
        | faccessat2 | readlink | rt_sigpending | futex => true,
        semctl => ![IPC_RMID, SETALL, SETVAL].contains(&call.int(2)),
        shmctl | msgctl => call.int(1) != IPC_RMID,
        kill => call.int(1) == 0,
        wait4 => result == 0,
        number => is_private(number) || polls(number) || (reads_file(number) && result == 0),
    };
    if only_looks || result < 0 {
        Effect::None
    } else if matches!(call.number, semop | semtimedop) || locks_file(call) {
        Effect::Locking
    } else {
        Effect::Progress
    }
}
