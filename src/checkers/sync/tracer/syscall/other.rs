//! The calls of no family.

use nix::libc::{
    ENOSYS, EPERM, F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, FIOCLEX, PR_SET_CHILD_SUBREAPER,
    PR_SET_PDEATHSIG, TCGETS, TIOCGWINSZ,
};

use super::call::prelude::*;
use super::files::shares_offset;
use crate::checkers::sync::tracer::state::current::clock::UsesClock;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::random::UsesRandom;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::stepping::calls;

const MOST_RANDOM_BYTES: u64 = 1 << 20;

/// These commands are about the descriptor, and not about the open file that it may share.
const OWN_COMMANDS: [i32; 4] = [F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD];

enum Other {
    Private,
    /// Every C library makes this call once its code is mapped, and before `main`.
    Loaded {
        id_address: u64,
    },
    /// It is the first of what `sysinfo` gives.
    Uptime {
        address: u64,
    },
    Yield,
    PendingSignals,
    /// It only follows a path, or then changes only the process itself.
    LookUp {
        writes: bool,
    },

    /// It changes only the process itself, or makes a descriptor that no other has yet.
    Local,
    /// `prctl` asks for a signal at the death of the parent.
    HeedParent,

    ListFolder {
        descriptor: i32,
    },
    Random {
        address: u64,
        length: u64,
    },
    Refused(i32),
    Unknown(Sysno),
}

pub fn decode(number: Sysno, arguments: Arguments) -> Box<dyn Syscall> {
    use Sysno::*;
    Box::new(match number {
        madvise | arch_prctl | set_robust_list => Other::Private,
        // The kernel would write into each thread's record at any time, though that may be forbidden.
        rseq => Other::Refused(ENOSYS),
        set_tid_address => Other::Loaded { id_address: arguments.0[0] },
        getpid | gettid | getuid | geteuid | getgid | getegid | getcwd => Other::Private,
        prlimit64 | sched_setaffinity if arguments.int(0) != 0 => Other::Unknown(number),
        prlimit64 | getrlimit | uname | sched_getaffinity | getcpu => Other::Private,
        sigaltstack => Other::Private,
        sysinfo => Other::Uptime { address: arguments.0[0] },
        getdents64 => Other::ListFolder { descriptor: arguments.int(0) },
        sched_yield => Other::Yield,
        rt_sigpending => Other::PendingSignals,
        readlink | readlinkat => Other::LookUp { writes: false },
        chdir | statfs => Other::LookUp { writes: true },
        getrandom => Other::Random { address: arguments.0[0], length: arguments.0[1] },
        fcntl if OWN_COMMANDS.contains(&arguments.int(1)) => Other::Local,
        pipe | pipe2 | dup | socket | socketpair | eventfd | eventfd2 => Other::Local,
        signalfd | signalfd4 | memfd_create | epoll_create | epoll_create1 => Other::Local,
        prctl if arguments.int(0) == PR_SET_PDEATHSIG => Other::HeedParent,
        // It changes who gets the orphans.
        prctl if arguments.int(0) == PR_SET_CHILD_SUBREAPER => Other::Unknown(number),
        umask | fchdir | prctl | getrusage | clock_getres | getpgrp | getgroups => Other::Local,
        fsync | fdatasync | msync | fadvise64 | fstatfs | sched_setaffinity => Other::Local,
        ioctl if [TCGETS, TIOCGWINSZ, FIOCLEX].contains(&arguments.0[1]) => Other::Local,
        // Every program is ready for a kernel that lacks these.
        io_uring_setup | nfsservctl => Other::Refused(ENOSYS),
        // The program's date is not the machine's.
        clock_settime | settimeofday => Other::Refused(EPERM),
        _ => Other::Unknown(number),
    })
}

impl Syscall for Other {
    fn is_step(&self, _: &Current<'_>) -> bool {
        !matches!(
            self,
            Self::Private
                | Self::Uptime { .. }
                | Self::Loaded { .. }
                | Self::Refused(_)
                | Self::Random { .. }
        )
    }

    fn effects(&self, caller: &Current<'_>, _: Option<&Exit>) -> Vec<Effect> {
        Vec::from_iter(match *self {
            Self::ListFolder { descriptor } => {
                let folder = OpenFile::of(caller, descriptor);
                let is_in_proc = folder.as_ref().is_some_and(|it| it.name().starts_with("/proc"));
                let listing = Read.of(if is_in_proc { Object::Everything } else { Object::Names });
                let offset = match folder.filter(|_| shares_offset(caller, descriptor)) {
                    Some(folder) => folder.object(caller, Part::Contents),
                    None => Object::Descriptor(caller.process(), descriptor),
                };
                return vec![listing, Write.of(offset).unsynchronised()];
            }
            Self::PendingSignals => Some(Read.of(Object::Signals(caller.process()))),
            // The signal comes only if the death is still to come.
            Self::HeedParent => {
                caller.parent().map(|it| Read.of(Object::Life(it)).unsynchronised())
            }
            Self::Unknown(_) => Some(Effect::UNKNOWN),
            _ => None,
        })
    }

    fn may_change_descriptors(&self) -> bool {
        matches!(self, Self::Local | Self::Unknown(_))
    }

    fn makes_progress(&self) -> bool {
        matches!(self, Self::Local | Self::LookUp { writes: true } | Self::Unknown(_))
    }

    fn waits(&self, _: &Current<'_>) -> WaitsFor {
        if matches!(self, Self::Unknown(_)) { WaitsFor::Anyone } else { WaitsFor::Nobody }
    }

    fn enter(&mut self, current: &mut Current<'_>, _: &mut Request) -> nix::Result<Route> {
        match *self {
            Self::Random { address, length } => {
                let mut bytes = vec![0; length.min(MOST_RANDOM_BYTES) as usize];
                current.fill_at_random(&mut bytes);
                current.memory().write_bytes(address, &bytes)?;
                current.tasks_mut().note_progress();
                Ok(Route::Return(bytes.len() as i64))
            }
            Self::Refused(errno) => Ok(Route::Return(failure(errno))),
            Self::Loaded { id_address } => {
                let id = current.id;
                current.tasks_mut().note_id_address(id, id_address);
                current.space_mut().private_mut().note_loaded();
                calls::watch(current).map(|()| Route::Kernel)
            }
            Self::HeedParent => {
                let process = current.process();
                current.tasks_mut().note_heeding_parent(process);
                Ok(Route::Kernel)
            }
            _ => Ok(Route::Kernel),
        }
    }

    fn leave(&mut self, current: &mut Current<'_>, exit: &mut Exit) -> nix::Result<Progress> {
        match *self {
            Self::Uptime { address } if exit.result == 0 => {
                current.memory().write(address, [current.clock().now().as_secs()])?
            }
            // They ask the kernel for a signal or a message when another process does something.
            Self::Unknown(Sysno::mq_notify | Sysno::fcntl) => current.journal_mut().note_relay(),
            _ => {}
        }
        Ok(if self.makes_progress() { Progress::Made } else { Progress::None })
    }
}
